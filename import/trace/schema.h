/*
 * Which events mean something to an analysis, and which of their fields matter. A decoder of text
 * or of binary records reads those fields as values, and schema_build() makes the event of them.
 */
#pragma once

#include "libsample/trace.h"

enum {
	SCHEMA_FIELD_LIMIT = 5
};

enum field_type {
	FIELD_NUMBER,
	FIELD_HEX,	/* a number that text may give in hexadecimal with no "0x" */
	FIELD_STATE,	/* a number, or in text the letters that stand for its bits */
	FIELD_WORD,	/* its value is a string_id, as with the next two */
	FIELD_TEXT,	/* may hold spaces: in text, it ends where the next field begins */
	FIELD_FUNCTION, /* in binary, an address */
};

struct schema_field {
	const char *name; /* NULL after the last */
	uint8_t length;	  /* of the name */
	uint8_t type;	  /* enum field_type */
	bool optional;	  /* its value is 0 if it is missing */
};

struct schema {
	enum trace_kind kind;
	const struct schema_field *fields;
	string_id name;
	string_id syscall; /* of sys_enter_NAME and sys_exit_NAME */
};

/* Events that no analysis uses are of the kind TRACE_OTHER. */
struct schema schema_find(struct string_set *strings, string_id name);

/* Takes a value for each field, in their order, and fills all but the event's context. */
void schema_build(const struct schema *schema, const uint64_t *values, struct trace_event *event);

/* The bits of sched_switch's prev_state that every kernel agrees on. */
enum task_state {
	STATE_INTERRUPTIBLE = 0x01,
	STATE_UNINTERRUPTIBLE = 0x02,
	STATE_ZOMBIE = 0x20,
};
