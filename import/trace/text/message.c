#include "base/text.h"
#include "import/trace/text/line.h"

static struct schema find_syscall(struct line_parser *parser, const char *prefix, const char *call)
{
	AUTO_FREE char *name = xasprintf("%s%s", prefix, call);

	return schema_find(parser->strings, string_set_intern(parser->strings, name));
}

static const struct line_name *find_name(struct line_parser *parser, string_id word)
{
	static const char prefix[] = "sys_";

	if (LIKELY(word < parser->names.count && parser->names.items[word]))
		return parser->names.items[word];

	struct line_name *name = xcalloc(1, sizeof *name);
	const char *text = string_set_text(parser->strings, word);

	name->schema = schema_find(parser->strings, word);
	if (text_starts_with(text, prefix)) {
		name->syscall_entry = find_syscall(parser, "sys_enter_", text + strlen(prefix));
		name->syscall_exit = find_syscall(parser, "sys_exit_", text + strlen(prefix));
	}
	vector_extend_to(&parser->names, (size_t)word + 1);
	parser->names.items[word] = name;
	return name;
}

static const struct schema *find_schema(struct line_parser *parser, const char *name)
{
	return &find_name(parser, string_set_intern(parser->strings, name))->schema;
}

void line_parser_init(struct line_parser *parser, struct string_set *strings)
{
	*parser = (struct line_parser){ .strings = strings,
					.recent = xcalloc(1, sizeof *parser->recent) };
	parser->call = find_schema(parser, "funcgraph_entry");
	parser->call_return = find_schema(parser, "funcgraph_exit");
	parser->function = find_schema(parser, "function");
}

void line_parser_fini(struct line_parser *parser)
{
	vector_for_each(name, &parser->names)
		free(*name);
	vector_fini(&parser->names);
	free(parser->recent);
}

static enum line_result only_count(struct trace_event *event, string_id name,
				   enum line_result result)
{
	event->kind = TRACE_OTHER;
	event->name = name;
	return result;
}

static enum line_result count_as(struct line_parser *parser, const char *name,
				 struct trace_event *event)
{
	return only_count(event, string_set_intern(parser->strings, name), LINE_RECORD);
}

static enum line_result parse_event(struct line_parser *parser, const struct schema *schema,
				    struct scan fields, struct trace_event *event)
{
	if (schema->kind == TRACE_OTHER)
		return only_count(event, schema->name, LINE_RECORD);
	if (line_parse_fields(parser, schema, fields, event))
		return LINE_RECORD;
	return only_count(event, schema->name, LINE_NAME_ONLY);
}

/* "NAME", with any of "+0x10/0x40", " [MODULE]", " <ADDRESS>" and "(ARGS)"; keeps the module. */
static string_id parse_function(struct line_parser *parser, struct scan *text)
{
	struct scan name = *text, unused;

	scan_to_either(text, ' ', '(');
	name.end = text->at;

	const char *offset = memchr(name.at, '+', scan_length(name));
	const char *module = text->at;
	string_id function;

	if (scan_starts_with(*text, " [") && scan_until(text, "]", &unused) && offset) {
		AUTO_FREE char *joined = xasprintf("%.*s%.*s", (int)(offset - name.at), name.at,
						   (int)(text->at - module), module);

		function = line_intern(parser, (struct scan){ joined, joined + strlen(joined) });
	} else {
		name.end = offset ? offset : text->at;
		function = line_intern(parser, name);
	}
	if (scan_starts_with(*text, " <") && !scan_starts_with(*text, " <-"))
		scan_until(text, ">", &unused);
	if (scan_peek(*text) == '(' && scan_until(text, ") <-", &unused))
		text->at = unused.end + 1;
	else if (scan_peek(*text) == '(' && text->end[-1] == ')')
		text->at = text->end;
	return function;
}

/* "NAME <-CALLER" from the kernel; "NAME <-- CALLER" or an indented name from trace-cmd. */
static enum line_result parse_function_call(struct line_parser *parser, struct scan text,
					    uint32_t depth, struct trace_event *event)
{
	uint64_t values[SCHEMA_FIELD_LIMIT] = { parse_function(parser, &text) };

	if (scan_text(&text, " <-")) {
		scan_text(&text, "- ");
		values[1] = parse_function(parser, &text);
		if (scan_text(&text, " (repeats: "))
			scan_decimal(&text, &values[2]);
	} else if (scan_length(text)) {
		return LINE_NOT_UNDERSTOOD;
	}
	schema_build(parser->function, values, event);
	event->call.depth = values[1] ? 0 : depth;
	return !values[0] ? LINE_NOT_UNDERSTOOD : values[1] ? LINE_RECORD : LINE_BARE_WORD;
}

/* "12:120:S", as the scheduler's own tracers print a task. */
static bool parse_tracer_task(struct scan *text, uint64_t *tid, char *state)
{
	uint64_t priority;

	scan_spaces(text);
	if (!scan_decimal(text, tid) || !scan_char(text, ':'))
		return false;
	scan_spaces(text);
	if (!scan_number(text, &priority) || !scan_char(text, ':') || scan_is_empty(*text))
		return false;
	*state = *text->at++;
	scan_spaces(text);
	return true;
}

/*
 * "12:120:S ==> [000] 13:120:R ls" for a switch, and the same with "+" for a wake-up. Early
 * versions of trace-cmd print sched_switch as "12:120:S ==> 13:120: ls".
 */
static bool parse_tracer_switch(struct line_parser *parser, struct scan text,
				struct trace_event *event)
{
	uint64_t prev, next;
	char state, next_state;
	struct scan cpu;

	if (!parse_tracer_task(&text, &prev, &state))
		return false;

	const bool is_switch = scan_text(&text, "==> ");

	if ((!is_switch && !scan_text(&text, "+ ")) ||
	    (scan_char(&text, '[') && !scan_until(&text, "]", &cpu)) ||
	    !parse_tracer_task(&text, &next, &next_state))
		return false;

	const uint64_t comm = line_intern(parser, text);
	const uint64_t bits = state == 'R'   ? 0
			      : state == 'D' ? STATE_UNINTERRUPTIBLE
					     : STATE_INTERRUPTIBLE;
	const uint64_t change[SCHEMA_FIELD_LIMIT] = { 0, prev, bits, comm, next };
	const uint64_t wakeup[SCHEMA_FIELD_LIMIT] = { comm, next };

	schema_build(find_schema(parser, is_switch ? "sched_switch" : "sched_wakeup"),
		     is_switch ? change : wakeup, event);
	return true;
}

/* After "NAME:". */
static enum line_result parse_after_name(struct line_parser *parser, const struct schema *schema,
					 struct scan text, struct trace_event *event)
{
	enum {
		/* trace-cmd pads "function:" so far, and then indents each level. */
		FUNCTION_PADDING = 13,
		FUNCTION_INDENT = 3,
	};
	const struct scan padded = text;
	const size_t spaces = scan_spaces(&text);
	const bool is_graph = schema->kind == TRACE_CALL || schema->kind == TRACE_RETURN;

	if (is_graph && !scan_starts_with(text, "func=")) {
		if (line_parse_graph_step(parser, padded, event) == LINE_RECORD)
			return LINE_RECORD;
		return only_count(event, schema->name, LINE_NAME_ONLY);
	}
	if (schema->kind == TRACE_FUNCTION && !scan_starts_with(text, "ip=")) {
		const size_t depth =
			(MAX(spaces, FUNCTION_PADDING) - FUNCTION_PADDING) / FUNCTION_INDENT;

		if (parse_function_call(parser, text, (uint32_t)depth, event) !=
		    LINE_NOT_UNDERSTOOD)
			return LINE_RECORD;
	}

	const enum line_result result = parse_event(parser, schema, text, event);

	if (UNLIKELY(result == LINE_NAME_ONLY) && schema->kind == TRACE_SWITCH &&
	    parse_tracer_switch(parser, text, event))
		return LINE_RECORD;
	return result;
}

static enum line_result parse_unnamed(struct line_parser *parser, struct scan message,
				      struct trace_event *event)
{
	if (scan_starts_with(message, "<stack trace>"))
		return count_as(parser, "kernel_stack", event);
	if (scan_starts_with(message, "<user stack trace>"))
		return count_as(parser, "user_stack", event);
	if (parse_tracer_switch(parser, message, event))
		return LINE_RECORD;

	if (!text_is_name_part(scan_peek(message)))
		return LINE_NOT_UNDERSTOOD;
	return parse_function_call(parser, message, 0, event);
}

/* Not a number, though a name such as "9p_client_req" starts like one. */
static bool is_event_name(struct scan word)
{
	return scan_length(word) &&
	       (!scan_is_digit(*word.at) || memchr(word.at, '_', scan_length(word)));
}

enum line_result line_parse_message(struct line_parser *parser, struct scan message,
				    struct trace_event *event)
{
	const char *at = message.at;

	/* Letters and '_' lie above ':', so most characters take one comparison. */
	while (at < message.end && (*at > ':' || (*at != ':' && *at != ' ' && *at != '(')))
		at++;

	const struct scan word = { message.at, at };
	struct scan rest = { at, message.end };

	if (is_event_name(word) && scan_char(&rest, ':'))
		return parse_after_name(
			parser, &find_name(parser, line_intern(parser, word))->schema, rest, event);
	if (scan_starts_with(word, "sys_")) {
		const struct line_name *name = find_name(parser, line_intern(parser, word));

		if (scan_char(&rest, '('))
			return parse_event(parser, &name->syscall_entry, rest, event);
		if (scan_text(&rest, " -> "))
			return parse_event(parser, &name->syscall_exit, rest, event);
	}
	/* Old kernels put the address of the caller, or 0, before a marker's text. */
	if (scan_starts_with(rest, ": ") && !memchr(word.at, '.', scan_length(word)) &&
	    scan_starts_with(word, "0"))
		return count_as(parser, "print", event);
	return parse_unnamed(parser, message, event);
}
