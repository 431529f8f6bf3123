/*
 * Which events mean something to an analysis, and which of their fields matter. A decoder of text
 * or of binary records reads those fields as values, and schema_build() makes the event of them.
 */
#pragma once

#include "libsample/trace.h"

enum {
	SCHEMA_FIELD_LIMIT = 5,
	SYSCALL_ARGUMENT_COUNT = 6,
};

enum field_type {
	FIELD_NUMBER,
	FIELD_HEX,	 /* a number that text may give in hexadecimal with no "0x" */
	FIELD_STATE,	 /* a number, or in text the letters that stand for its bits */
	FIELD_WORD,	 /* its value is a string_id, as with the next two */
	FIELD_TEXT,	 /* may hold spaces: in text, it ends where the next field begins */
	FIELD_FUNCTION,	 /* in binary, an address */
	FIELD_ARGUMENTS, /* of a system call; its value is their enum trace_argument_hint */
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

/* No other hint matters after TRACE_HAS_64_BIT_VALUE. */
static inline unsigned schema_argument_hint(uint64_t argument)
{
	/* Programs start here on i386, and the last page holds small negative numbers. */
	const uint32_t first_address = 0x08048000, last_page = 0xfffff000;

	if (argument > UINT32_MAX)
		return TRACE_HAS_64_BIT_VALUE;
	return argument >= first_address && argument < last_page ? TRACE_HAS_32_BIT_ADDRESS : 0;
}

/* The bits of sched_switch's prev_state that every kernel agrees on. */
enum task_state {
	STATE_INTERRUPTIBLE = 0x01,
	STATE_UNINTERRUPTIBLE = 0x02,
	STATE_ZOMBIE = 0x20,
};
