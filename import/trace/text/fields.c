/* The kernel, trace-cmd's plugins and `trace-cmd report -R` spell some events differently. */
#include "import/trace/text/line.h"

enum {
	DEVICE_MINOR_BITS = 20
};

/* Moves to the value of the next "NAME=" that begins a word. `*key` is where that begins. */
static bool find_field(struct scan *text, const char *start, const struct schema_field *field,
		       const char **key)
{
	if (scan_length(*text) <= field->length)
		return false;
	for (const char *at = text->at + field->length; at < text->end; at++) {
		if (*at != '=' && !(at = memchr(at, '=', (size_t)(text->end - at))))
			break;
		*key = at - field->length;
		if (at[-1] == field->name[field->length - 1] &&
		    (*key == start || (*key)[-1] == ' ') &&
		    memcmp(*key, field->name, field->length) == 0) {
			text->at = at + 1;
			return true;
		}
	}
	return false;
}

static bool parse_state(struct scan *text, uint64_t *state)
{
	const char letter = scan_peek(*text);

	if (scan_is_digit(letter))
		return scan_number(text, state);
	if (!((letter >= 'A' && letter <= 'Z') || letter == 't' || letter == 'x'))
		return false;
	if (letter == 'R')
		*state = 0;
	else if (letter == 'D')
		*state = STATE_UNINTERRUPTIBLE;
	else if (letter == 'Z' || letter == 'X' || letter == 'x' || letter == 'P')
		*state = STATE_ZOMBIE;
	else
		*state = STATE_INTERRUPTIBLE;
	text->at++;
	return true;
}

/* "(3, 7ffe0babe8fc, 1000, 0, 0, 0)" */
static unsigned parse_argument_hints(struct scan text)
{
	unsigned hints = 0;
	uint64_t argument;

	if (!scan_text(&text, " ("))
		return 0;
	while (!(hints & TRACE_HAS_64_BIT_VALUE) && scan_hex(&text, &argument)) {
		hints |= schema_argument_hint(argument);
		scan_text(&text, ", ");
	}
	return hints;
}

/* "ARRAY[03, 00, ...]": their bytes, which are little-endian wherever calls have names here. */
static unsigned parse_raw_argument_hints(struct scan text)
{
	uint64_t arguments[SYSCALL_ARGUMENT_COUNT] = { 0 }, byte;
	unsigned hints = 0;

	if (!scan_text(&text, "ARRAY["))
		return 0;
	for (size_t i = 0; i < sizeof arguments; i++) {
		if (!scan_hex(&text, &byte))
			return 0;
		arguments[i / sizeof *arguments] |= byte << i % sizeof *arguments * 8;
		scan_text(&text, ", ");
	}
	for (size_t i = 0; i < ARRAY_COUNT(arguments); i++)
		hints |= schema_argument_hint(arguments[i]);
	return hints;
}

static bool parse_value(struct line_parser *parser, const struct schema_field *field,
			const char *start, struct scan *text, uint64_t *value)
{
	struct scan rest = *text;
	const char *next_key;

	switch (field->type) {
	case FIELD_NUMBER:
		return scan_number(text, value) && (text->at == text->end || *text->at == ' ');
	case FIELD_HEX:
		scan_text(text, "0x");
		return scan_hex(text, value);
	case FIELD_STATE:
		return parse_state(text, value);
	case FIELD_ARGUMENTS:
		*value = parse_raw_argument_hints(*text);
		return true;
	case FIELD_TEXT:
		if (!field[1].name)
			text->at = text->end;
		else if (find_field(text, start, field + 1, &next_key))
			rest.end = text->at = next_key - 1;
		else
			return false;
		*value = line_intern(parser, rest);
		return true;
	default:
		*value = line_intern(parser, scan_word(text));
		return true;
	}
}

/* "NAME=VALUE NAME=VALUE", usually in the schema's order. */
static bool parse_named(struct line_parser *parser, const struct schema *schema, struct scan *text,
			uint64_t *values)
{
	const struct scan whole = *text;

	for (const struct schema_field *field = schema->fields; field->name; field++, values++) {
		struct scan again = whole;
		const char *key;

		if (UNLIKELY(!find_field(text, whole.at, field, &key))) {
			if (find_field(&again, whole.at, field, &key))
				*text = again;
			else if (field->optional)
				continue;
			else
				return false;
		}
		if (!parse_value(parser, field, whole.at, text, values))
			return false;
	}
	return true;
}

/* "COMM:TID [PRIORITY]" */
static bool parse_plugin_task(struct line_parser *parser, struct scan text, uint64_t *values)
{
	uint64_t priority;

	if (!scan_back_text(&text, "]") || !scan_back_decimal(&text, &priority))
		return false;
	scan_back_text(&text, "-");
	if (!scan_back_text(&text, " [") || !scan_back_decimal(&text, &values[1]) ||
	    !scan_back_text(&text, ":"))
		return false;
	values[0] = line_intern(parser, text);
	return true;
}

/* Cuts the text after its last ']', and gives what followed. */
static struct scan split_after_bracket(struct scan *text)
{
	const char *bracket = memrchr(text->at, ']', scan_length(*text));
	struct scan rest = { bracket ? bracket + 1 : text->end, text->end };

	text->end = rest.at;
	scan_spaces(&rest);
	return rest;
}

/* "sh:12 [120] S ==> ls:13 [120]", or in the oldest kernels "task sh:12 [120] (S) ==> ...". */
static bool parse_plugin_switch(struct line_parser *parser, struct scan text, uint64_t *values)
{
	struct scan prev;

	if (!scan_until(&text, " ==> ", &prev))
		return false;

	struct scan state = split_after_bracket(&prev);

	if (scan_char(&state, '('))
		scan_text(&prev, "task ");
	return parse_plugin_task(parser, prev, values) && parse_state(&state, &values[2]) &&
	       parse_plugin_task(parser, text, values + 3);
}

/* "ls:13 [120] success=1 CPU:001", or "ls:13 [120]<CANT FIND FIELD success> CPU:001". */
static bool parse_plugin_wakeup(struct line_parser *parser, struct scan text, uint64_t *values)
{
	scan_text(&text, "task ");
	for (struct scan rest = text, unused; scan_until(&rest, "]", &unused);)
		if (parse_plugin_task(parser, (struct scan){ text.at, rest.at }, values))
			return true;
	return false;
}

/* "8,0 WS 4096 () 123 + 8 [dd]", where only some have the size in bytes. */
static bool parse_block(struct line_parser *parser, struct scan text, uint64_t *values)
{
	uint64_t major, minor;
	struct scan command;

	if (!scan_decimal(&text, &major) || !scan_char(&text, ',') ||
	    !scan_decimal(&text, &minor) || !scan_char(&text, ' '))
		return false;
	values[0] = major << DEVICE_MINOR_BITS | minor;
	values[3] = line_intern(parser, scan_word(&text));
	return scan_until(&text, ") ", &command) && scan_number(&text, &values[1]) &&
	       scan_text(&text, " + ") && scan_decimal(&text, &values[2]);
}

/* "NR 1 = 5", or the result alone. */
static bool parse_syscall_exit(struct scan text, uint64_t *values)
{
	if (scan_text(&text, "NR ") && !(scan_number(&text, &values[1]) && scan_text(&text, " = ")))
		return false;
	return scan_number(&text, &values[0]);
}

static bool parse_other_spelling(struct line_parser *parser, const struct schema *schema,
				 struct scan text, uint64_t *values)
{
	switch (schema->kind) {
	case TRACE_SWITCH:
		return !scan_starts_with(text, "prev_") &&
		       parse_plugin_switch(parser, text, values);
	case TRACE_WAKING:
	case TRACE_WAKEUP:
	case TRACE_EXIT:
		return !scan_starts_with(text, "comm=") &&
		       parse_plugin_wakeup(parser, text, values);
	case TRACE_SYSCALL_ENTRY:
		if (!scan_text(&text, "NR ") || !scan_number(&text, &values[0]))
			return false;
		values[1] = parse_argument_hints(text);
		return true;
	case TRACE_SYSCALL_EXIT:
		return parse_syscall_exit(text, values);
	case TRACE_BLOCK_INSERT:
	case TRACE_BLOCK_ISSUE:
	case TRACE_BLOCK_REQUEUE:
	case TRACE_BLOCK_COMPLETE:
		return parse_block(parser, text, values);
	default:
		return false;
	}
}

/* A tid at the very end of the input may have lost its last digits. */
static bool may_be_cut(const struct line_parser *parser, const struct schema *schema,
		       const struct scan *rest)
{
	return parser->unterminated && scan_is_empty(*rest) &&
	       (schema->kind == TRACE_SWITCH || schema->kind == TRACE_WAKING ||
		schema->kind == TRACE_WAKEUP);
}

bool line_parse_fields(struct line_parser *parser, const struct schema *schema, struct scan text,
		       struct trace_event *event)
{
	uint64_t values[SCHEMA_FIELD_LIMIT] = { 0 };
	struct scan rest = text, unused;

	if (!parse_other_spelling(parser, schema, text, values) &&
	    (!parse_named(parser, schema, &rest, values) || may_be_cut(parser, schema, &rest)))
		return false;
	/* The kernel prints a failed allocation as page frame 0. */
	if (schema->kind == TRACE_PAGE_ALLOC && !values[0] && scan_until(&text, "pfn=", &unused))
		values[0] = UINT64_MAX;
	schema_build(schema, values, event);
	return true;
}
