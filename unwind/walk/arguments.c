#include "unwind/walk/arguments.h"

enum {
	PUSHED_WORD_LIMIT = 4,	   /* argc, or what uClibc puts in its place */
	AUXILIARY_WORD_COUNT = 24, /* at least so many lie between the lists and their strings */
	STRING_REACH = 1024 * 1024,
	CONVINCING_COUNT = 8,
};

static uint64_t word_at(const struct stack_view *stack, uint64_t at, unsigned size)
{
	return stack_view_holds(stack, at, size) ? stack_view_word(stack, at, size) : UINT64_MAX;
}

static bool holds_string(const struct stack_view *stack, uint64_t at, unsigned size)
{
	return word_at(stack, at, size) - (at + AUXILIARY_WORD_COUNT * size) < STRING_REACH;
}

static bool is_argv(const struct stack_view *stack, uint64_t at, unsigned size)
{
	unsigned count = 0;

	for (; holds_string(stack, at, size); at += size)
		if (++count == CONVINCING_COUNT)
			return true;
	if (!count || word_at(stack, at, size))
		return false;
	/* The environment may be empty, and setenv() may have moved a variable to the heap. */
	return holds_string(stack, at + size, size) || holds_string(stack, at + 2 * size, size) ||
	       (!word_at(stack, at + size, size) && word_at(stack, at + 2 * size, size));
}

bool arguments_lie_at(const struct stack_view *stack, uint64_t sp, unsigned word_size)
{
	for (unsigned pushed = 1; pushed <= PUSHED_WORD_LIMIT; pushed++)
		if (word_at(stack, sp + (pushed - 1) * word_size, word_size) &&
		    is_argv(stack, sp + pushed * word_size, word_size))
			return true;
	return false;
}
