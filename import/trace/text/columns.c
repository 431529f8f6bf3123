#include "import/trace/text/line.h"

enum {
	COMM_WIDTH = 16,
	FLAGS_LEAST = 3,
	FLAGS_MOST = 8,
	SECOND_DECIMALS = 9,
};

/* trace-cmd puts "INSTANCE: " before the task's column, which is then too wide for a name. */
static void skip_instance(struct scan *text)
{
	struct scan rest = *text;

	if (LIKELY(scan_length(*text) <= COMM_WIDTH))
		return;
	scan_spaces(&rest);

	struct scan word = scan_word(&rest);

	if (scan_back_text(&word, ":") && scan_length(rest) > COMM_WIDTH)
		*text = rest;
}

bool line_parse_task(struct line_parser *parser, struct scan text, struct trace_task *task)
{
	uint64_t tid;

	scan_back_blanks(&text);
	if (!scan_back_decimal(&text, &tid) || !scan_back_text(&text, "-") || tid > INT32_MAX)
		return false;
	skip_instance(&text);
	scan_spaces(&text);
	task->tid = (uint32_t)tid;
	task->comm = scan_starts_with(text, "<...>") ? 0 : line_intern(parser, text);
	return true;
}

/* "(  123)" or "(-----)". */
static uint32_t take_tgid(struct scan *text)
{
	struct scan rest = *text;
	uint64_t tgid;

	scan_back_blanks(&rest);
	if (!scan_back_text(&rest, ")"))
		return 0;
	scan_back_decimal(&rest, &tgid);
	while (scan_back_text(&rest, " ") || scan_back_text(&rest, "-"))
		;
	if (!scan_back_text(&rest, "("))
		return 0;
	*text = rest;
	return (uint32_t)tgid;
}

bool line_parse_flags(struct scan *line, struct trace_event *event)
{
	struct scan rest = *line;
	const char first = scan_peek(*line);

	if (first != '.' && first != 'd' && first != 'b' && first != 'D' && first != 'X')
		return false;

	scan_to_either(&rest, ' ', ' ');

	const struct scan flags = { line->at, rest.at };

	if (scan_length(flags) < FLAGS_LEAST || scan_length(flags) > FLAGS_MOST ||
	    scan_is_empty(rest))
		return false;

	/* Real-time kernels put a second need-resched flag before the one that matters here. */
	for (const char *flag = flags.at + 2; flag < flags.end; flag++) {
		if (*flag == 'h' || *flag == 'H' || *flag == 'z' || *flag == 'Z')
			event->context = TRACE_IN_IRQ;
		else if (*flag == 's')
			event->context = TRACE_IN_SOFTIRQ;
	}
	*line = rest;
	return true;
}

/* "-0x35", as trace-cmd report -R prints them. */
static bool take_raw_flags(struct scan *line, struct trace_event *event)
{
	uint64_t flags;

	if (!scan_text(line, "-0x") || !scan_hex(line, &flags))
		return false;
	event->context = trace_context_of(flags);
	return true;
}

/* Seconds; a clock's own ticks; or microseconds and a delay mark, as in "  123us+:". */
static bool parse_time(struct line_parser *parser, struct scan *line, uint64_t *time)
{
	struct scan unused;

	if (!scan_decimal(line, time))
		return false;
	if (LIKELY(scan_peek(*line) == '.')) {
		scan_fraction(line, SECOND_DECIMALS, time);
	} else if (scan_text(line, "us") && scan_length(*line)) {
		*time *= NS_PER_US;
		line->at += *line->at != ':';
	} else if (scan_peek(*line) == ':') {
		parser->counts_ticks = true;
	}
	if (!scan_char(line, ':'))
		return false;
	scan_spaces(line);
	/* trace-cmd report --ts-diff */
	if (UNLIKELY(scan_starts_with(*line, "(+")) && scan_until(line, ")", &unused))
		scan_spaces(line);
	return true;
}

/* From the CPU's number onward. `who` is all that stands before it. */
static bool parse_around_cpu(struct line_parser *parser, struct scan who, struct scan *line,
			     bool bracketed, struct trace_record *record)
{
	uint64_t cpu;

	if (!scan_decimal(line, &cpu) || cpu >= TRACE_CPU_LIMIT)
		return false;
	if (bracketed && !scan_char(line, ']'))
		return false;
	if (bracketed)
		scan_spaces(line);
	record->event.context = TRACE_IN_TASK;
	if (!line_parse_flags(line, &record->event) && !take_raw_flags(line, &record->event) &&
	    !bracketed)
		return false;
	scan_spaces(line);
	record->cpu = (uint32_t)cpu;
	record->pid = take_tgid(&who);
	return parse_time(parser, line, &record->time) &&
	       line_parse_task(parser, who, &record->task);
}

/* A task's name may hold anything, so each place where the CPU could stand is tried. */
bool line_parse_columns(struct line_parser *parser, struct scan *line, struct trace_record *record)
{
	enum {
		TASK_COLUMNS_LIMIT = 256
	};
	const char *limit = line->at + MIN(scan_length(*line), TASK_COLUMNS_LIMIT);

	for (const char *at = line->at; (at = memchr(at, '[', (size_t)(limit - at))); at++) {
		struct scan rest = { at + 1, line->end };

		if (parse_around_cpu(parser, (struct scan){ line->at, at }, &rest, true, record)) {
			*line = rest;
			return true;
		}
	}
	for (const char *at = line->at + 1; at < limit && *at != '|'; at++) {
		struct scan rest = { at, line->end };

		if (at[-1] == ' ' && scan_is_digit(*at) &&
		    parse_around_cpu(parser, (struct scan){ line->at, at }, &rest, false, record)) {
			*line = rest;
			return true;
		}
	}
	return false;
}
