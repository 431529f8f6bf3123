/*
 * function_graph's lines. Each column can be turned off, and those that remain keep this order:
 *
 *   384.905 |   12 us |   1)  ping-15  |  d..2 | + 15.986 us  |    finish_task_switch();
 */
#include "import/trace/line.h"

#include <ctype.h>

enum {
	INDENT = 2,
	TASK_COLUMN_LIMIT = 40,
	SECOND_DECIMALS = 9,
	MICROSECOND_DECIMALS = 3,
};

static bool take_bar(struct scan *line)
{
	scan_spaces(line);
	return scan_char(line, '|');
}

static bool take_absolute_time(struct scan *line, uint64_t *time)
{
	struct scan rest = *line;
	uint64_t value;

	scan_spaces(&rest);
	if (!scan_fixed(&rest, SECOND_DECIMALS, &value) || !take_bar(&rest))
		return false;
	*time = value;
	*line = rest;
	return true;
}

static bool take_cpu(struct scan *line, uint32_t *cpu)
{
	struct scan rest = *line;
	uint64_t value;

	scan_spaces(&rest);
	if (!scan_decimal(&rest, &value) || !scan_char(&rest, ')') || value >= TRACE_CPU_LIMIT)
		return false;
	*cpu = (uint32_t)value;
	*line = rest;
	return true;
}

/* Unlike a duration, it has no fraction and stands before the CPU. */
static void take_relative_time(struct scan *line, uint64_t *time)
{
	struct scan rest = *line;
	uint64_t value;
	uint32_t cpu;

	scan_spaces(&rest);
	if (!scan_decimal(&rest, &value) || !scan_text(&rest, " us") || !take_bar(&rest))
		return;

	struct scan after = rest;

	if (!take_cpu(&after, &cpu))
		return;
	*line = rest;
	if (!*time)
		*time = value * NS_PER_US;
}

static bool take_task(struct line_parser *parser, struct scan *line, struct trace_task *task)
{
	const char *bar = memchr(line->at, '|', MIN(scan_left(line), TASK_COLUMN_LIMIT));

	if (!bar || !line_parse_task(parser, (struct scan){ line->at, bar }, task))
		return false;
	line->at = bar + 1;
	return true;
}

/* Only newer kernels put a bar after the flags. */
static bool take_flags(struct scan *line, struct trace_event *event)
{
	struct scan rest = *line;

	scan_spaces(&rest);

	const struct scan start = rest;
	struct trace_event flagged = { 0 };

	/* A short name, as in "dput() {", starts like flags. */
	if (!line_parse_flags(&rest, &flagged) ||
	    memchr(start.at, '(', (size_t)(rest.at - start.at)) || scan_starts_with(rest, " ["))
		return false;
	event->context = flagged.context;
	if (scan_starts_with(rest, " |") && scan_left(&rest) > 2)
		rest.at += 2;
	*line = rest;
	return true;
}

static bool take_duration(struct scan *line, uint64_t *duration)
{
	struct scan rest = *line;
	uint64_t value = DURATION_UNKNOWN;

	scan_spaces(&rest);
	if (scan_left(&rest) && *rest.at != '|' && ispunct((unsigned char)*rest.at)) {
		rest.at++;
		scan_spaces(&rest);
	}
	if (scan_fixed(&rest, MICROSECOND_DECIMALS, &value) && !scan_text(&rest, " us"))
		return false;
	if (!take_bar(&rest))
		return false;
	*duration = value;
	*line = rest;
	return true;
}

static bool is_name_start(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* "}", and perhaps a comment that starts with the name. */
static string_id parse_returning_name(struct line_parser *parser, struct scan text)
{
	struct scan unused;

	if (!scan_text(&text, " /* ") || !is_name_start(scan_peek(&text)) ||
	    scan_starts_with(text, "ret="))
		return 0;

	struct scan name = scan_word(&text);

	if (scan_starts_with(text, " [") && scan_until(&text, "]", &unused))
		name.end = text.at;
	return scan_intern(name, parser->strings);
}

/* "NAME(ARGUMENTS) {" or "NAME(ARGUMENTS);", and perhaps a comment. */
static bool parse_call(struct line_parser *parser, struct scan text, struct trace_event *event)
{
	struct scan name, arguments;

	if (!is_name_start(scan_peek(&text)) || !scan_until(&text, "(", &name))
		return false;

	struct scan module = name;

	scan_word(&module);
	if (scan_left(&module) && !scan_starts_with(module, " ["))
		return false;
	while (scan_until(&text, ")", &arguments)) {
		const bool is_leaf = scan_char(&text, ';');

		if (is_leaf || scan_text(&text, " {")) {
			event->kind = is_leaf ? TRACE_LEAF_CALL : TRACE_CALL;
			event->name = parser->call->name;
			event->call.function = scan_intern(name, parser->strings);
			return true;
		}
	}
	return false;
}

/* An event, or the free text of trace_printk(). */
static enum line_result parse_comment(struct line_parser *parser, struct scan text,
				      struct trace_event *event)
{
	if (!scan_back_text(&text, " */") && parser->unterminated)
		return LINE_NOT_UNDERSTOOD;

	const enum line_result result = line_parse_message(parser, text, event);

	if (result == LINE_RECORD || result == LINE_NAME_ONLY)
		return result;
	event->kind = TRACE_OTHER;
	event->name = string_set_intern(parser->strings, "print");
	return LINE_RECORD;
}

/* `margin` is how many spaces stand before an outermost call if there is no duration column. */
static enum line_result parse_step(struct line_parser *parser, struct scan text, size_t margin,
				   struct trace_event *event)
{
	uint64_t duration = DURATION_UNKNOWN;

	if (take_duration(&text, &duration))
		margin = INDENT;

	const size_t spaces = scan_spaces(&text);

	if (scan_char(&text, '}')) {
		event->kind = TRACE_RETURN;
		event->name = parser->call_return->name;
		event->call.function = parse_returning_name(parser, text);
	} else if (scan_text(&text, "/* ")) {
		return parse_comment(parser, text, event);
	} else if (scan_starts_with(text, "==========>") || scan_starts_with(text, "<==========")) {
		parser->entering_interrupt = *text.at == '=';
		return LINE_NOTHING;
	} else if (!parse_call(parser, text, event)) {
		return LINE_NOT_UNDERSTOOD;
	}
	if (parser->entering_interrupt)
		event->context = TRACE_IN_IRQ;
	parser->entering_interrupt = false;
	event->call.duration = duration;
	event->call.depth = (uint32_t)((MAX(spaces, margin) - margin) / INDENT);
	return LINE_RECORD;
}

enum line_result line_parse_graph_step(struct line_parser *parser, struct scan text,
				       struct trace_event *event)
{
	return parse_step(parser, text, 0, event);
}

enum line_result line_parse_graph(struct line_parser *parser, struct scan line,
				  struct trace_record *record)
{
	size_t margin = 0;

	*record = (struct trace_record){ .cpu = CPU_UNKNOWN, .task.tid = TID_UNKNOWN };
	if (take_absolute_time(&line, &record->time))
		margin = INDENT;
	take_relative_time(&line, &record->time);
	if (take_cpu(&line, &record->cpu))
		margin = 1;
	if (take_task(parser, &line, &record->task))
		margin = 1;
	if (take_flags(&line, &record->event))
		margin = 1;
	return parse_step(parser, line, margin, &record->event);
}

bool line_parse_graph_switch(struct line_parser *parser, struct scan line, uint32_t *cpu,
			     struct trace_task *prev, struct trace_task *next)
{
	struct scan before;

	return take_cpu(&line, cpu) && scan_until(&line, " => ", &before) &&
	       line_parse_task(parser, before, prev) && line_parse_task(parser, line, next);
}
