#include "import/trace/text/reader.h"

#include "base/number.h"
#include "base/text.h"
#include "import/trace/text/line.h"
#include "import/trace/text/spool.h"
#include "libsample/event_queue.h"
#include "libsample/facts.h"

#include <inttypes.h>

enum {
	CONVINCING_LINES = 16
};

/* A function graph with no task column names its tasks only where they change. */
struct text_cpu {
	uint64_t time; /* of its latest line */
	struct trace_task task;
	struct trace_task first_task;
};

struct text_source {
	struct source source;
	struct lines *lines;
	struct line_parser parser;
	struct spool *spool;
	struct event_queue notices;
	VECTOR(struct text_cpu) cpus; /* by number plus one, so that CPU_UNKNOWN is first */
	bool is_read;
	bool is_page;		  /* of systrace */
	bool is_in_markup;	  /* around the page's trace */
	bool is_graph;		  /* the last line was, so the next is tried as one first */
	bool has_function_tracer; /* by its header */
	uint64_t odd_line;	  /* the first with fields that are not understood */
	uint64_t odd_count;
	uint64_t continued_line; /* the first that goes on with the free text before it */
	uint64_t continued_count;
	string_id latest_name;
	string_id unknown_name; /* for the task of a function graph that names none */
	struct trace_record record;
};

static inline struct text_cpu *find_cpu(struct text_source *text, uint32_t cpu)
{
	const size_t index = (uint32_t)(cpu + 1);
	const struct trace_task nobody = { TID_UNKNOWN, text->unknown_name };

	while (UNLIKELY(index >= text->cpus.count))
		vector_push(&text->cpus, (struct text_cpu){ 0, nobody, nobody });
	return &text->cpus.items[index];
}

/* Old systrace pages hold the trace as a JavaScript string. */
static inline struct scan unquoted_line(const struct line *line)
{
	struct scan scan = line_scan(line);

	if (UNLIKELY(line->length && (scan.end[-1] == '\\' || scan.end[-1] == ';')) &&
	    !scan_back_text(&scan, "\\n\\"))
		scan_back_text(&scan, "\\n\";");
	return scan;
}

static inline enum line_result parse_record(struct line_parser *parser, struct scan line,
					    bool *is_graph, struct trace_record *record)
{
	enum line_result result = LINE_NOT_UNDERSTOOD;

	if (*is_graph && (result = line_parse_graph(parser, line, record)))
		return result;
	*record = (struct trace_record){ 0 };
	if (line_parse_columns(parser, &line, record)) {
		*is_graph = false;
		return line_parse_message(parser, line, &record->event);
	}
	if (!*is_graph && (result = line_parse_graph(parser, line, record)))
		*is_graph = true;
	return result;
}

/* The gap starts after the CPU's latest line, so that is where the loss is sorted to. */
static void add_loss(struct text_source *text, uint32_t cpu, uint64_t count)
{
	*spool_place(text->spool) = (struct trace_record){ .time = find_cpu(text, cpu)->time,
							   .cpu = cpu,
							   .task.tid = TID_UNKNOWN,
							   .is_loss = true,
							   .lost = count };
	spool_keep(text->spool);
}

/* "CPU:2 [LOST 5 EVENTS]" or "CPU:2 [5 EVENTS DROPPED]", with or without the number. */
static bool read_loss(struct text_source *text, struct scan line)
{
	struct scan instance;
	uint64_t cpu, count;

	if (!scan_until(&line, "CPU:", &instance) || !scan_decimal(&line, &cpu) ||
	    cpu >= TRACE_CPU_LIMIT || !scan_text(&line, " ["))
		return false;
	scan_text(&line, "LOST ");
	scan_decimal(&line, &count);
	scan_spaces(&line);
	if (!scan_text(&line, "EVENTS"))
		return false;
	add_loss(text, (uint32_t)cpu, count);
	return true;
}

static void read_comment(struct text_source *text, struct scan line)
{
	uint64_t cpu, kept, written;
	struct scan before;

	if (scan_text(&line, "##### CPU ")) {
		if (scan_decimal(&line, &cpu) && cpu < TRACE_CPU_LIMIT &&
		    scan_text(&line, " buffer started"))
			add_loss(text, (uint32_t)cpu, 0);
	} else if (scan_text(&line, "# tracer: ")) {
		text->has_function_tracer = scan_text(&line, "function") && scan_is_empty(line);
	} else if (scan_text(&line, "# entries-in-buffer/entries-written: ") ||
		   (scan_text(&line, "# latency: ") && scan_until(&line, " #", &before))) {
		if (scan_decimal(&line, &kept) && scan_char(&line, '/') &&
		    scan_decimal(&line, &written) && written > kept)
			add_loss(text, CPU_UNKNOWN, written - kept);
	}
}

static bool read_graph_switch(struct text_source *text, struct scan line)
{
	struct trace_task prev, next;
	uint32_t number;

	if (!line_parse_graph_switch(&text->parser, line, &number, &prev, &next))
		return false;

	struct text_cpu *cpu = find_cpu(text, number);

	if (cpu->task.tid == TID_UNKNOWN)
		cpu->first_task = prev;
	cpu->task = next;
	return true;
}

/* What tools print around a trace, and the frames of a stack trace. */
static bool is_decoration(struct scan line)
{
	static const char *const starts[] = {
		"\t=>",	 "=>",	   "-----",	      "(Overruns:", "version = ",
		"cpus=", "TRACE:", "capturing trace", "Tracing \"", "Ending tracing",
		"^C",
	};

	for (size_t i = 0; i < ARRAY_COUNT(starts); i++)
		if (scan_starts_with(line, starts[i]))
			return true;
	if (scan_text(&line, "done") || scan_text(&line, "*/"))
		return scan_is_empty(line);
	return scan_is_empty(line) || scan_back_text(&line, " is empty");
}

/* Whether the latest record was text from a program or a driver, which may hold line ends. */
static bool follows_free_text(const struct text_source *text)
{
	const char *name = string_set_text(text->parser.strings, text->latest_name);

	return text_ends_with(name, "print") || text_equal(name, "bputs") ||
	       text_equal(name, "tracing_mark_write") || text_equal(name, "console");
}

static bool read_other_line(struct text_source *text, const struct line *line)
{
	struct scan scan = unquoted_line(line);

	if (read_graph_switch(text, scan))
		return true;
	scan_spaces(&scan);
	if (scan_peek(scan) == '#') {
		read_comment(text, scan);
		/* Among the records, an indented sign starts a task's name or marks a duration. */
		return *line->text == '#' || !text->latest_name;
	}
	if (is_decoration(scan) || read_loss(text, scan))
		return true;
	if (!follows_free_text(text) || line->unterminated || scan_peek(scan) == '<' ||
	    memchr(scan.at, '[', scan_length(scan)))
		return false;
	if (!text->continued_count++)
		text->continued_line = line->number;
	return true;
}

static void keep_record(struct text_source *text, struct trace_record *record)
{
	struct text_cpu *cpu = find_cpu(text, record->cpu);

	cpu->time = record->time;
	if (record->task.tid == TID_UNKNOWN)
		record->task = cpu->task;
	text->latest_name = record->event.name;
	spool_keep(text->spool);
}

/* False if it is not understood. */
static bool read_line(struct text_source *text, const struct line *line)
{
	struct trace_record *record = spool_place(text->spool);

	text->parser.unterminated = line->unterminated;
	switch (parse_record(&text->parser, unquoted_line(line), &text->is_graph, record)) {
	case LINE_NOT_UNDERSTOOD:
		return read_other_line(text, line);
	case LINE_NOTHING:
		return true;
	case LINE_BARE_WORD:
		if (line->unterminated || !text->has_function_tracer)
			return false;
		break;
	case LINE_NAME_ONLY:
		if (line->unterminated)
			return false;
		if (!text->odd_count++)
			text->odd_line = line->number;
		break;
	case LINE_RECORD:
		break;
	}
	keep_record(text, record);
	return true;
}

bool trace_text_is_page(struct cursor start)
{
	enum {
		HEAD_LIMIT = 512
	};
	static const char title[] = "<title>Android System Trace";

	return memmem(start.at, MIN(cursor_left(&start), HEAD_LIMIT), title, strlen(title));
}

/* A systrace page has a viewer and other data around the trace, which is inside a script. */
static bool skip_markup(struct text_source *text, const struct line *line)
{
	struct scan scan = unquoted_line(line);

	scan_spaces(&scan);
	if (text->is_in_markup)
		text->is_in_markup = !scan_starts_with(scan, "# tracer: ");
	else if (text->is_page)
		text->is_in_markup = scan_starts_with(scan, "</script>");
	else if (!text->latest_name)
		text->is_in_markup = text->is_page =
			scan_starts_with(scan, "<!DOCTYPE") || scan_starts_with(scan, "<html");
	return text->is_in_markup;
}

static void read_all(struct text_source *text)
{
	for (struct line line; lines_next(text->lines, &line);) {
		if (UNLIKELY(text->is_in_markup) && skip_markup(text, &line))
			continue;
		if (!read_line(text, &line) && !skip_markup(text, &line))
			lines_reject(text->lines, &line);
	}
	spool_rewind(text->spool);
	for (const char *warning; (warning = lines_next_warning(text->lines));)
		event_queue_add_warning(&text->notices, "%s", warning);
	if (text->odd_count)
		event_queue_add_warning(&text->notices,
					"%s: line %" PRIu64
					" has fields that are not understood, so the analyses "
					"leave it out (%s in all)",
					lines_name(text->lines), text->odd_line,
					number_format_count(text->odd_count).text);
	if (text->continued_count) {
		AUTO_FREE char *note = xasprintf(
			TRACE_CONTINUED_NOTE "%s, from line %" PRIu64 " on.",
			number_format_count(text->continued_count).text, text->continued_line);

		event_queue_add_text(&text->notices, FACT_NOTE, note);
	}
	if (text->parser.counts_ticks)
		event_queue_add_text(&text->notices, FACT_NOTE, TRACE_TICKS_NOTE);
	text->is_read = true;
}

static enum pull text_next(struct source *source, struct event *event, struct error *error)
{
	struct text_source *text = (struct text_source *)source;
	struct trace_record *record = &text->record;

	if (UNLIKELY(!text->is_read))
		read_all(text);
	if (event_queue_take(&text->notices, 0, event))
		return PULL_EVENT;

	const enum pull pull = spool_next(text->spool, record, error);

	if (UNLIKELY(pull == PULL_END && !text->latest_name)) {
		error_fill(error, 0, "%s is a trace that holds no events", lines_name(text->lines));
		error_fill_remedy(
			error,
			"turn on some events or a tracer, and tracing_on, before reading it");
		return PULL_FAILED;
	}
	if (pull != PULL_EVENT)
		return pull;
	if (UNLIKELY(record->task.tid == TID_UNKNOWN) && !record->is_loss)
		record->task = find_cpu(text, record->cpu)->first_task;
	trace_record_present(record, event);
	return PULL_EVENT;
}

static void text_free(struct source *source)
{
	struct text_source *text = (struct text_source *)source;

	line_parser_fini(&text->parser);
	spool_free(text->spool);
	event_queue_fini(&text->notices);
	vector_fini(&text->cpus);
	free(text);
}

struct source *trace_text_open(struct lines *lines, struct catalog *catalog)
{
	struct text_source *text = xcalloc(1, sizeof *text);

	text->source = (struct source){ text_next, text_free };
	text->lines = lines;
	text->notices.catalog = catalog;
	text->spool = spool_new();
	text->unknown_name = catalog_intern_text(catalog, "[unknown]");
	line_parser_init(&text->parser, &catalog->strings);
	return &text->source;
}

void trace_text_unwrap(struct input *input)
{
	enum {
		PREAMBLE_LIMIT = 64,
		ZLIB_METHOD = 0x78,
		ZLIB_CHECK = 31,
	};
	struct scan start = scan_of_cursor(input_peek(input, PREAMBLE_LIMIT)), before;

	start.end = start.at + MIN(scan_length(start), PREAMBLE_LIMIT);
	if (!scan_until(&start, "TRACE:\n", &before) || scan_length(start) < 2 ||
	    *start.at != ZLIB_METHOD || (ZLIB_METHOD << 8 | (uint8_t)start.at[1]) % ZLIB_CHECK)
		return;
	input_consume(input, (size_t)(start.at - before.at));
	input_inflate_rest(input);
}

/*
 * With no header, most lines must fit: perf script has a few that do, where it prints a tid of -1.
 * And any source code can look like a function graph with no columns.
 */
bool trace_text_recognise(struct lines *preview)
{
	CLEANUP(string_set_fini) struct string_set strings = { 0 };
	CLEANUP(line_parser_fini) struct line_parser parser;
	uint64_t fitting = 0, others = 0;
	bool is_graph = false;

	line_parser_init(&parser, &strings);
	for (struct line line; fitting < others + CONVINCING_LINES && lines_next(preview, &line);) {
		struct scan scan = unquoted_line(&line);
		struct trace_record record;

		if (scan_starts_with(scan, "# tracer: ") ||
		    trace_text_is_page(cursor_over(line.text, line.length)))
			return true;
		if (parse_record(&parser, scan, &is_graph, &record) == LINE_RECORD &&
		    (record.cpu != CPU_UNKNOWN || memchr(scan.at, '|', scan_length(scan)))) {
			fitting++;
			continue;
		}
		scan_spaces(&scan);
		others += !is_decoration(scan) && !line_is_comment(&line);
	}
	return fitting && fitting >= others;
}
