/*
 * function_graph's lines. Each column can be turned off, and those that remain keep this order:
 *
 *   384.905 |   12 us |   1)  ping-15  |  d..2 | + 15.986 us  |    finish_task_switch();
 */
#include "base/text.h"
#include "import/trace/text/line.h"

enum {
	INDENT = 2,
	SECOND_DECIMALS = 9,
	MICROSECOND_DECIMALS = 3,
};

enum column {
	COLUMN_ABSOLUTE_TIME = 1 << 0,
	COLUMN_RELATIVE_TIME = 1 << 1,
	COLUMN_CPU = 1 << 2,
	COLUMN_TASK = 1 << 3,
	COLUMN_FLAGS = 1 << 4,
	EVERY_COLUMN = (1 << 5) - 1,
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
static bool take_relative_time(struct scan *line, uint64_t *time)
{
	struct scan rest = *line;
	uint64_t value;
	uint32_t cpu;

	scan_spaces(&rest);
	if (!scan_decimal(&rest, &value) || !scan_text(&rest, " us") || !take_bar(&rest))
		return false;

	struct scan after = rest;

	if (!take_cpu(&after, &cpu))
		return false;
	*line = rest;
	if (!*time)
		*time = value * NS_PER_US;
	return true;
}

static bool take_task(struct line_parser *parser, struct scan *line, struct trace_record *record)
{
	struct task_column *latest = &parser->task_columns[record->cpu % TASK_COLUMNS_KEPT];

	if (!latest->length || latest->length > scan_length(*line) ||
	    memcmp(line->at, latest->text, latest->length) != 0) {
		const char *bar = memchr(line->at, '|', MIN(scan_length(*line), TASK_COLUMN_LIMIT));

		if (!bar || !line_parse_task(parser, (struct scan){ line->at, bar }, &latest->task))
			return false;
		latest->length = (size_t)(bar + 1 - line->at);
		memcpy(latest->text, line->at, latest->length);
	}
	record->task = latest->task;
	line->at += latest->length;
	return true;
}

/* Only newer kernels put a bar after the flags. */
static bool take_flags(struct scan *line, struct trace_event *event)
{
	struct scan rest = *line;

	scan_spaces(&rest);

	const char *at = rest.at;
	struct trace_event flagged = { 0 };

	if (!line_parse_flags(&rest, &flagged) || scan_starts_with(rest, " ["))
		return false;
	/* A short name, as in "dput() {", starts like flags. */
	for (; at < rest.at; at++)
		if (*at == '(')
			return false;
	event->context = flagged.context;
	if (scan_starts_with(rest, " |") && scan_length(rest) > 2)
		rest.at += 2;
	*line = rest;
	return true;
}

static bool is_delay_mark(char character)
{
	return character == '+' || character == '!' || character == '#' || character == '*' ||
	       character == '@' || character == '$';
}

static bool take_duration(struct scan *line, uint64_t *duration)
{
	struct scan rest = *line;
	uint64_t value = DURATION_UNKNOWN;

	scan_spaces(&rest);
	if (is_delay_mark(scan_peek(rest))) {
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

/* "}", and perhaps a comment that starts with the name. */
static string_id parse_returning_name(struct line_parser *parser, struct scan text)
{
	struct scan unused;

	if (!scan_text(&text, " /* "))
		return 0;
	scan_char(&text, '.');
	if (!text_is_name_part(scan_peek(text)) || scan_starts_with(text, "ret="))
		return 0;

	struct scan name = scan_word(&text);

	if (scan_starts_with(text, " [") && scan_until(&text, "]", &unused))
		name.end = text.at;
	return line_intern(parser, name);
}

/* From the opening parenthesis: "ARGUMENTS) {" or "ARGUMENTS);", and perhaps a comment. */
static enum trace_kind kind_of_call(struct scan text)
{
	for (struct scan arguments; scan_char(&text, ')') || scan_until(&text, ")", &arguments);) {
		if (scan_peek(text) == ';')
			return TRACE_LEAF_CALL;
		if (scan_starts_with(text, " {"))
			return TRACE_CALL;
	}
	return TRACE_OTHER;
}

/* "NAME(" or "NAME [MODULE](", and the rest of a call. */
static bool parse_call(struct line_parser *parser, struct scan text, struct trace_event *event)
{
	scan_char(&text, '.'); /* of code, on 64-bit PowerPC */

	struct scan name = text, module;

	if (!text_is_name_part(scan_peek(text)))
		return false;
	scan_to_either(&text, '(', ' ');
	if (!scan_char(&text, '(') &&
	    !(scan_starts_with(text, " [") && scan_until(&text, "(", &module)))
		return false;
	name.end = text.at - 1;
	event->kind = (uint8_t)kind_of_call(text);
	if (event->kind == TRACE_OTHER)
		return false;
	event->name = parser->call->name;
	event->call.function = line_intern(parser, name);
	return true;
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

/* Takes those of the `wanted` columns that are there, and says which. */
static unsigned take_columns(struct line_parser *parser, struct scan *line, unsigned wanted,
			     struct trace_record *record)
{
	unsigned found = 0;

	*record = (struct trace_record){ .cpu = CPU_UNKNOWN, .task.tid = TID_UNKNOWN };
	if (wanted & COLUMN_ABSOLUTE_TIME && take_absolute_time(line, &record->time))
		found |= COLUMN_ABSOLUTE_TIME;
	if (wanted & COLUMN_RELATIVE_TIME && take_relative_time(line, &record->time))
		found |= COLUMN_RELATIVE_TIME;
	if (wanted & COLUMN_CPU && take_cpu(line, &record->cpu))
		found |= COLUMN_CPU;
	if (wanted & COLUMN_TASK && take_task(parser, line, record))
		found |= COLUMN_TASK;
	if (wanted & COLUMN_FLAGS && take_flags(line, &record->event))
		found |= COLUMN_FLAGS;
	return found;
}

static size_t margin_after(unsigned columns)
{
	return columns == COLUMN_ABSOLUTE_TIME ? INDENT : columns != 0;
}

/* Lines nearly always have the columns of the one before, so those are tried first. */
__attribute__((flatten)) enum line_result
line_parse_graph(struct line_parser *parser, struct scan line, struct trace_record *record)
{
	for (unsigned wanted = parser->graph_columns;; wanted = EVERY_COLUMN) {
		struct scan rest = line;
		const unsigned found = take_columns(parser, &rest, wanted, record);
		const enum line_result result =
			found == wanted || wanted == EVERY_COLUMN
				? parse_step(parser, rest, margin_after(found), &record->event)
				: LINE_NOT_UNDERSTOOD;

		if (LIKELY(result))
			parser->graph_columns = found;
		if (LIKELY(result) || wanted == EVERY_COLUMN)
			return result;
	}
}

bool line_parse_graph_switch(struct line_parser *parser, struct scan line, uint32_t *cpu,
			     struct trace_task *prev, struct trace_task *next)
{
	struct scan before;

	return take_cpu(&line, cpu) && scan_until(&line, " => ", &before) &&
	       line_parse_task(parser, before, prev) && line_parse_task(parser, line, next);
}
