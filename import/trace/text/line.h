/*
 * One line of a text trace as a record. A line has columns (columns.c), which say who, where and
 * when, and then a message: an event's name and fields (message.c, fields.c), or a step of a
 * function graph (graph_line.c).
 */
#pragma once

#include "import/trace/record.h"
#include "import/trace/schema.h"
#include "import/trace/text/recent_names.h"

enum line_result {
	LINE_NOT_UNDERSTOOD,
	LINE_RECORD,
	LINE_NAME_ONLY, /* a record of the kind TRACE_OTHER, since its fields are not understood */
	LINE_BARE_WORD, /* a record, if the function tracer was on and printed no callers */
	LINE_NOTHING,	/* understood, and no record */
};

/* What a word at the start of a message stands for. */
struct line_name {
	struct schema schema;
	struct schema syscall_entry; /* as in "sys_read(fd: 3)" */
	struct schema syscall_exit;  /* as in "sys_read -> 0x1" */
};

enum {
	TASK_COLUMN_LIMIT = 40,
	TASK_COLUMNS_KEPT = 16,
};

/* A function graph's task column with its bar, as one CPU last had it. */
struct task_column {
	char text[TASK_COLUMN_LIMIT];
	size_t length;
	struct trace_task task;
};

struct line_parser {
	struct string_set *strings;
	VECTOR(struct line_name *) names; /* by the word's string_id; NULL until needed */
	const struct schema *call, *call_return, *function;
	struct recent_names *recent;
	struct task_column task_columns[TASK_COLUMNS_KEPT];
	unsigned graph_columns;	 /* those that the latest line of a function graph had */
	bool unterminated;	 /* the line may be cut */
	bool entering_interrupt; /* a function graph said so of its next call */
	bool counts_ticks;	 /* a timestamp was no time in seconds */
};

void line_parser_init(struct line_parser *parser, struct string_set *strings);
void line_parser_fini(struct line_parser *parser);

static inline string_id line_intern(struct line_parser *parser, struct scan text)
{
	return recent_names_intern(parser->recent, parser->strings, text);
}

/* The columns of the usual layout and of the latency layout. Leaves `line` at the message. */
bool line_parse_columns(struct line_parser *parser, struct scan *line, struct trace_record *record);

/* "COMM-TID", with any spaces around it. */
bool line_parse_task(struct line_parser *parser, struct scan text, struct trace_task *task);

/* The flags column, such as "d.h1". */
bool line_parse_flags(struct scan *line, struct trace_event *event);

enum line_result line_parse_message(struct line_parser *parser, struct scan message,
				    struct trace_event *event);

/* The fields of a known event, in any of their spellings. */
bool line_parse_fields(struct line_parser *parser, const struct schema *schema, struct scan text,
		       struct trace_event *event);

/* A whole line of function_graph, with any of its columns. */
enum line_result line_parse_graph(struct line_parser *parser, struct scan line,
				  struct trace_record *record);

/* Its duration and call alone, as trace-cmd prints them after an event's name. */
enum line_result line_parse_graph_step(struct line_parser *parser, struct scan text,
				       struct trace_event *event);

/* Its banner between two tasks: " 0)  sh-12  =>  ls-13". */
bool line_parse_graph_switch(struct line_parser *parser, struct scan line, uint32_t *cpu,
			     struct trace_task *prev, struct trace_task *next);
