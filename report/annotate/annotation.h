/*
 * One function as rows to show: its hottest source lines, then its instructions in order of address
 * with each source line before the run that came from it.
 *
 * A sample belongs to the innermost call of the function on its stack, so that each column adds up
 * to the function's own weight, also with recursion.
 */
#pragma once

#include "base/buffer.h"
#include "report/profile/profile.h"

enum annotation_kind {
	ANNOTATION_HEADING,
	ANNOTATION_NOTE,
	ANNOTATION_HOT_LINE, /* has all of a line's weight */
	ANNOTATION_SOURCE,   /* has that of the instructions under it */
	ANNOTATION_INSTRUCTION,
};

struct annotation_row {
	enum annotation_kind kind;
	uint64_t self;	/* spent here, inlined code included */
	uint64_t total; /* and in what is called from here */
	uint64_t address;
	uint32_t line;
	const char *file; /* printable, as is the text */
	const char *text;
};

typedef VECTOR(struct annotation_row) annotation_rows;

/* All zero is empty. */
struct annotation {
	annotation_rows rows;
	uint64_t self;
	uint64_t total;
	bool is_interpreted; /* so it has source rows, and no instructions */
	struct string_set strings;
};

void annotation_fini(struct annotation *annotation);

/* `event` may be a copy with only some of its entries. */
void annotation_build(struct annotation *annotation, const struct profile *profile,
		      const struct profile_event *event, function_id function);

/* Appends a row as a line of text with no end. */
void annotation_append_row(const struct annotation *annotation, const struct annotation_row *row,
			   struct buffer *out);

/* The row's share, in percent, of the function's self or total weight: whichever is larger. */
double annotation_heat(const struct annotation *annotation, const struct annotation_row *row);
