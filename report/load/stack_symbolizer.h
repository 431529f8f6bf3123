/*
 * Finds the functions and lines of the catalog's stacks. First say which stacks matter, then
 * resolve their frames all at once, then ask about them.
 */
#pragma once

#include "report/profile/profile.h"

struct naming_options {
	enum name_style style;
	bool no_inline;
	bool runtime_frames; /* an interpreter's own are not hidden */
	bool no_debuginfod;
	bool quiet;
};

struct stack_symbolizer;

struct stack_symbolizer *stack_symbolizer_new(struct profile *profile,
					      const struct naming_options *options,
					      unsigned details);
void stack_symbolizer_free(struct stack_symbolizer *symbolizer);

/* Begins another round, after one was resolved. Frames keep the names that they have. */
void stack_symbolizer_restart(struct stack_symbolizer *symbolizer);

/* While hurried it reads no debug data, and a later round names those frames again. */
void stack_symbolizer_hurry(struct stack_symbolizer *symbolizer, bool is_hurried);

void stack_symbolizer_want(struct stack_symbolizer *symbolizer, stack_id stack, uint64_t samples);
void stack_symbolizer_resolve(struct stack_symbolizer *symbolizer);

/* The stack's innermost frame; for shared code, a copy with the name that its caller gives it. */
frame_id stack_symbolizer_frame(struct stack_symbolizer *symbolizer, stack_id stack);

/* For a frame of a stack that was wanted. */
place_id stack_symbolizer_place(const struct stack_symbolizer *symbolizer, frame_id frame);

/* A frame for one of the language's functions in compiled code, in that function's own file. */
frame_id stack_symbolizer_source_frame(struct stack_symbolizer *symbolizer, place_id place);

/* The function that the stack's caller called, if it has since jumped to another; or 0. */
frame_id stack_symbolizer_tail_caller(struct stack_symbolizer *symbolizer, stack_id id);

/* Where a function starts, if only that tells it from another of its image; or else 0. */
uint64_t stack_symbolizer_namesake_start(const struct stack_symbolizer *symbolizer,
					 const struct frame *frame, const struct place *place);

/* Whether several functions of some image have this symbol. */
bool stack_symbolizer_has_namesakes(const struct stack_symbolizer *symbolizer, const char *symbol);

static inline bool naming_has_inlines(const struct naming_options *options, unsigned details)
{
	return !options->no_inline && !(details & DETAIL_NO_INLINES);
}
