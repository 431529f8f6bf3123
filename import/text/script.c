#include "import/text/script.h"

#include "arch/arch.h"
#include "base/text.h"
#include "import/text/frames.h"
#include "import/text/script_line.h"
#include "libsample/facts.h"

#define KERNEL_START UINT64_C(0xffff000000000000)

enum line_kind {
	LINE_BLANK,
	LINE_COMMENT, /* or a header, if frames start under it */
	LINE_HEADER,
	LINE_FRAME,
	LINE_SOURCE,
	LINE_OTHER, /* a header, if the file has no better ones and frames follow */
};

/* What the first lines show of the fields that were chosen. */
struct dialect {
	uint64_t headers; /* that cannot be mistaken */
	uint64_t frames;
	uint64_t frames_with_image;
	uint64_t others;
	bool names_samples; /* some line stands above frames; else blank lines alone part samples */
	bool has_times;
};

struct script {
	struct source source;
	struct lines *lines;
	struct catalog *catalog;
	struct dialect dialect;
	string_id default_event;
	uint64_t time;

	/* Most frame lines repeat, so each distinct one is parsed once. */
	struct string_set frame_texts;
	named_frame_list frames_by_text;

	bool in_sample;
	bool in_record; /* under a line that is not a sample */
	struct event sample;
	bool has_header_frame; /* if more frames follow, that was the address of the data */
	named_frame_list frames;

	/* A doubtful header, kept to be rejected if no frame follows. */
	struct line doubtful;
	struct buffer doubtful_text;
	bool doubtful_is_comment;

	struct line line; /* which ended the last sample, if `line_waits` */
	bool line_waits;
	bool after_blank;
	bool ended;
};

static bool is_indented(struct scan text)
{
	return *text.at == ' ' || *text.at == '\t';
}

static bool ends_in_image(const struct line *line)
{
	return line->text[line->length - 1] == ')';
}

/* What -F +srccode adds, as in "|12   return 0;". */
static bool is_source_code(struct scan text)
{
	uint64_t line;

	return *text.at++ == '|' && scan_is_decimal(scan_next_word(&text), &line);
}

/* `header` is filled for LINE_HEADER, LINE_COMMENT and LINE_OTHER. */
static enum line_kind classify(const struct line *line, bool has_stacks,
			       struct script_header *header)
{
	const struct scan text = line_scan(line);
	struct script_source source;
	struct scan rest = text;
	uint64_t address;

	if (!line->length)
		return LINE_BLANK;

	const bool has_address = scan_is_hex(scan_next_word(&rest), &address);

	if (LIKELY(has_address && *text.at == '\t'))
		return LINE_FRAME;
	script_parse_header(text, header);
	/* A command's name can start like either. */
	if (UNLIKELY(*text.at == '#' || is_source_code(text)) && !header->has_full_time)
		return LINE_COMMENT;
	if (header->certain)
		return LINE_HEADER;
	/* A short tid is padded, and reads as an address too. */
	if (header->tid != TASK_NOT_GIVEN && scan_is_empty(header->comm) &&
	    scan_is_empty(header->frame))
		return LINE_OTHER;
	if (has_address && has_stacks && is_indented(text))
		return LINE_FRAME;
	if (!scan_is_empty(header->frame))
		return LINE_HEADER;
	return script_parse_source(text, &source) ? LINE_SOURCE : LINE_OTHER;
}

static struct dialect detect_dialect(struct lines *preview)
{
	enum line_kind last = LINE_BLANK;
	struct dialect dialect = { 0 };
	struct script_header header;
	bool has_stacks = false;
	struct line line;

	while (lines_next(preview, &line)) {
		const enum line_kind kind = classify(&line, has_stacks, &header);

		if (kind == LINE_HEADER) {
			dialect.headers++;
			has_stacks = scan_is_empty(header.frame);
		}
		dialect.frames += kind == LINE_FRAME;
		dialect.frames_with_image += kind == LINE_FRAME && ends_in_image(&line);
		dialect.others += kind == LINE_OTHER;
		dialect.names_samples |=
			kind == LINE_HEADER || (kind == LINE_FRAME && last == LINE_OTHER);
		dialect.has_times |= kind == LINE_HEADER && header.has_full_time;
		last = kind;
	}
	return dialect;
}

bool script_recognise(struct lines *preview)
{
	const struct dialect dialect = detect_dialect(preview);
	const uint64_t understood = dialect.headers + dialect.frames;

	return understood && understood * 2 >= dialect.others;
}

static bool is_kernel(const struct script_frame *frame)
{
	struct scan image = frame->image;

	if (scan_equals(image, "[vsyscall]"))
		return false;
	return (frame->address >= KERNEL_START && frame->address < (uint64_t)-4096) ||
	       scan_starts_with(image, "[kernel.") || scan_contains(image, "/vmlinux") ||
	       scan_back_text(&image, ".ko") || scan_contains(image, ".ko.");
}

static struct named_frame name_frame(struct scan text, struct catalog *catalog)
{
	struct script_frame parsed = { 0 };

	script_parse_frame(text, &parsed);
	scan_back_text(&parsed.image, " (deleted)");

	const struct image image = { IMAGE_NAMED, .path = name_intern(parsed.image, catalog) };
	struct named_frame frame = {
		.address = parsed.address,
		.image = catalog_intern_image(catalog, &image),
		.function = name_intern(parsed.symbol, catalog),
		.in_kernel = is_kernel(&parsed),
		.inlined = parsed.inlined,
	};

	frame.alone = named_frame_intern(&frame, catalog);
	return frame;
}

static void add_frame(struct script *script, struct scan text)
{
	const string_id id =
		string_set_intern_bytes(&script->frame_texts, text.at, scan_length(text));

	if (id > script->frames_by_text.count)
		vector_push(&script->frames_by_text, name_frame(text, script->catalog));
	if (script->frames.count <= STACK_DEPTH_LIMIT)
		vector_push(&script->frames, script->frames_by_text.items[id - 1]);
}

static void add_source(struct script *script, struct scan text)
{
	struct named_frame *frame = &vector_last(&script->frames);
	struct script_source source;

	script_parse_source(text, &source);
	frame->file = name_intern(source.file, script->catalog);
	frame->line = source.line;
	frame->inlined |= source.inlined;
	frame->alone = 0;
}

static void start_sample(struct script *script, const struct script_header *header)
{
	struct catalog *catalog = script->catalog;
	const bool is_clock = scan_starts_with(header->event, "cpu-clock") ||
			      scan_starts_with(header->event, "task-clock");
	const struct counter counter = {
		.name = scan_is_empty(header->event) ? script->default_event
						     : name_intern(header->event, catalog),
		.period = MAX(header->period, 1),
		.flags = is_clock && header->period ? COUNTER_IN_NANOSECONDS : 0,
		.call_graph = script->dialect.frames ? CALL_GRAPH_GIVEN : CALL_GRAPH_NONE,
	};

	script->time = MAX(script->time, header->time);
	script->sample = (struct event){
		.kind = EVENT_SAMPLE,
		.time = script->time,
		.cpu = header->cpu,
		.task = { header->pid, header->tid, name_intern(header->comm, catalog) },
		.sample = { catalog_intern_counter(catalog, &counter), 1, counter.period },
	};
	script->in_sample = true;
	script->frames.count = 0;
	script->has_header_frame = !scan_is_empty(header->frame);
	if (script->has_header_frame)
		add_frame(script, header->frame);
}

static void reject_doubtful(struct script *script)
{
	if (script->doubtful.length && !script->doubtful_is_comment)
		lines_reject(script->lines, &script->doubtful);
	script->doubtful.length = 0;
}

static void keep_doubtful(struct script *script, enum line_kind kind)
{
	reject_doubtful(script);
	script->doubtful_is_comment = kind == LINE_COMMENT;
	buffer_clear(&script->doubtful_text);
	buffer_append(&script->doubtful_text, script->line.text, script->line.length);
	script->doubtful = script->line;
	script->doubtful.text = buffer_text(&script->doubtful_text);
}

static void read_frame_line(struct script *script)
{
	struct script_header header;

	if (!script->in_sample && (script->doubtful.length || !script->dialect.names_samples)) {
		script_parse_header(line_scan(&script->doubtful), &header);
		script->doubtful.length = 0;
		start_sample(script, &header);
	}

	const bool is_cut = script->line.unterminated && !ends_in_image(&script->line) &&
			    script->dialect.frames_with_image * 2 > script->dialect.frames;

	if (!script->in_sample || is_cut) {
		lines_reject(script->lines, &script->line);
		return;
	}
	if (script->has_header_frame)
		script->frames.count = 0;
	script->has_header_frame = false;
	add_frame(script, line_scan(&script->line));
}

/* Of the lines that --show-lost-events and its like add, only losses matter. */
static bool read_loss(const struct script *script, struct scan record, struct event *event)
{
	uint64_t count;

	if (!scan_starts_with(record, "PERF_RECORD_LOST") ||
	    !scan_is_decimal(scan_back_word(&record), &count))
		return false;
	*event = (struct event){ EVENT_LOSS, script->time, CPU_UNKNOWN,
				 .loss = { LOSS_RING_FULL, count } };
	return true;
}

/* The lines of --header, such as "# hostname : box". */
static bool read_comment(struct script *script, struct scan text, struct event *event)
{
	static const char *const keys[][2] = {
		{ "# hostname : ", FACT_HOST },
		{ "# os release : ", FACT_KERNEL },
		{ "# arch : ", FACT_ARCH },
		{ "# cpudesc : ", FACT_CPU_MODEL },
	};
	static const char event_key[] = "# event : name = ";
	struct catalog *catalog = script->catalog;

	if (scan_starts_with(text, event_key) && !scan_contains(text, "= dummy")) {
		text.at += strlen(event_key);
		script->default_event = name_intern(scan_field(&text, ','), catalog);
		return false;
	}
	for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
		if (!scan_starts_with(text, keys[i][0]))
			continue;
		text.at += strlen(keys[i][0]);

		const char *value = catalog_text(catalog, name_intern(text, catalog));
		const struct arch *arch = arch_by_name(value);

		if (arch && text_equal(keys[i][1], FACT_ARCH))
			value = arch->name;
		*event = (struct event){ EVENT_FACT, script->time, CPU_UNKNOWN,
					 .fact = { keys[i][1], value } };
		return true;
	}
	return false;
}

static void finish_sample(struct script *script, struct event *event)
{
	*event = script->sample;
	named_frames_make_stack(&script->frames, script->catalog, &event->sample);
	script->in_sample = false;
}

/* Frames under a header that is not understood must not join the sample before as its callers. */
static bool ends_sample(const struct script *script, enum line_kind kind)
{
	const struct dialect *dialect = &script->dialect;
	const bool between_samples = script->after_blank && script->frames.count;

	switch (kind) {
	case LINE_HEADER:
		return true;
	case LINE_OTHER:
		return !dialect->headers || between_samples;
	case LINE_COMMENT:
		return between_samples;
	case LINE_BLANK:
		return !dialect->names_samples;
	default:
		return false;
	}
}

/* Where the text has no times. The last line of --header is a lone #. */
static bool may_be_header(const struct script *script, struct scan text,
			  const struct script_header *header)
{
	const struct dialect *dialect = &script->dialect;

	return !dialect->has_times && dialect->names_samples && !scan_equals(text, "#") &&
	       (header->certain || header->tid != TASK_NOT_GIVEN || !script->doubtful.length);
}

/* As the list of namespaces, which has lines of its own. */
static bool continues_record(const struct script *script, struct scan text)
{
	return script->in_record && is_indented(text) && *scan_trim(text).at == '[';
}

/* The last line may simply lack its end, but then it has all that the one before had. */
static bool is_cut_header(const struct script *script, const struct script_header *header)
{
	const counter_id last = script->sample.sample.counter;
	const bool had_event =
		catalog_counter(script->catalog, last)->name != script->default_event;

	return script->line.unterminated && last &&
	       (script->dialect.frames || (had_event && scan_is_empty(header->event)) ||
		(script->has_header_frame && scan_is_empty(header->frame)));
}

/* True if the line gave an event. */
static bool read_line(struct script *script, struct event *event)
{
	const struct scan text = line_scan(&script->line);
	struct script_header header;
	const enum line_kind kind = classify(&script->line, script->dialect.frames, &header);

	script->line_waits = script->in_sample && ends_sample(script, kind);
	if (script->line_waits) {
		finish_sample(script, event);
		return true;
	}
	script->after_blank = kind == LINE_BLANK;
	if (kind == LINE_FRAME) {
		read_frame_line(script);
	} else if (kind == LINE_HEADER && !is_cut_header(script, &header)) {
		reject_doubtful(script);
		script->in_record = !scan_is_empty(header.record);
		if (script->in_record)
			return read_loss(script, header.record, event);
		start_sample(script, &header);
	} else if (kind == LINE_COMMENT) {
		if (!script->in_sample && may_be_header(script, text, &header))
			keep_doubtful(script, kind);
		return !script->in_sample && read_comment(script, text, event);
	} else if (kind == LINE_SOURCE && script->in_sample && script->frames.count) {
		add_source(script, text);
	} else if (kind == LINE_OTHER && !script->dialect.headers) {
		keep_doubtful(script, kind);
	} else if (kind != LINE_BLANK && !continues_record(script, text)) {
		lines_reject(script->lines, &script->line);
	}
	return false;
}

static enum pull script_next(struct source *source, struct event *event, struct error *error)
{
	struct script *script = (struct script *)source;

	(void)error;
	while (!script->ended && (script->line_waits || lines_next(script->lines, &script->line)))
		if (read_line(script, event))
			return PULL_EVENT;
	script->ended = true;
	if (script->in_sample) {
		finish_sample(script, event);
		return PULL_EVENT;
	}
	reject_doubtful(script);
	*event = (struct event){ EVENT_WARNING, script->time, CPU_UNKNOWN,
				 .warning = lines_next_warning(script->lines) };
	return event->warning ? PULL_EVENT : PULL_END;
}

static void script_free(struct source *source)
{
	struct script *script = (struct script *)source;

	string_set_fini(&script->frame_texts);
	vector_fini(&script->frames_by_text);
	vector_fini(&script->frames);
	buffer_fini(&script->doubtful_text);
	free(script);
}

struct source *script_open(struct lines *lines, struct catalog *catalog)
{
	CLEANUP(lines_freep) struct lines *preview = lines_preview(lines);
	struct script *script = xmalloc(sizeof *script);

	*script = (struct script){
		.source = { script_next, script_free },
		.lines = lines,
		.catalog = catalog,
		.dialect = detect_dialect(preview),
		.default_event = catalog_intern_text(catalog, "samples"),
		.doubtful.text = "",
	};
	return &script->source;
}
