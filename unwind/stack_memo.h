/* Interns walks. A thread's next stack mostly shares its outer frames, which need no hashing. */
#pragma once

#include "unwind/walk.h"

struct stack_link {
	frame_id frame;
	stack_id stack; /* the frame on top of its callers */
};

/* All zero is an empty memo. */
struct stack_memo {
	stack_id base;
	VECTOR(struct stack_link) links; /* outermost first */
};

static inline void stack_memo_fini(struct stack_memo *memo)
{
	vector_fini(&memo->links);
}

/* Puts frames, innermost first, on top of `base`. */
static inline stack_id stack_memo_intern(struct stack_memo *memo, struct catalog *catalog,
					 stack_id base, const struct walk_frame *frames,
					 size_t count)
{
	const size_t known = memo->base == base ? MIN(memo->links.count, count) : 0;
	size_t depth = 0;

	while (depth < known && memo->links.items[depth].frame == frames[count - 1 - depth].frame)
		depth++;

	stack_id stack = depth ? memo->links.items[depth - 1].stack : base;

	vector_reserve(&memo->links, count);
	for (; depth < count; depth++) {
		const frame_id frame = frames[count - 1 - depth].frame;

		stack = catalog_push_frame(catalog, stack, frame);
		memo->links.items[depth] = (struct stack_link){ frame, stack };
	}
	memo->base = base;
	memo->links.count = count;
	return stack;
}

/* The callers of one of the frames that were last interned. */
static inline stack_id stack_memo_callers(const struct stack_memo *memo, size_t index)
{
	const size_t depth = memo->links.count - 1 - index;

	return depth ? memo->links.items[depth - 1].stack : memo->base;
}
