/* Interns walks. A thread's next stack mostly shares its outer frames, which need no hashing. */
#pragma once

#include "unwind/walk/walk.h"

struct stack_link {
	frame_id frame;
	stack_id stack; /* the frame on top of its callers */
};

/* All zero is an empty memo. */
struct stack_memo {
	VECTOR(struct stack_link) links; /* outermost first */
};

static inline void stack_memo_fini(struct stack_memo *memo)
{
	vector_fini(&memo->links);
}

/* The frames are innermost first. */
static inline stack_id stack_memo_intern(struct stack_memo *memo, struct catalog *catalog,
					 const struct walk_frame *frames, size_t count)
{
	const size_t known = MIN(memo->links.count, count);
	size_t depth = 0;

	while (depth < known && memo->links.items[depth].frame == frames[count - 1 - depth].frame)
		depth++;

	stack_id stack = depth ? memo->links.items[depth - 1].stack : 0;

	vector_reserve(&memo->links, count);
	for (; depth < count; depth++) {
		const frame_id frame = frames[count - 1 - depth].frame;

		stack = catalog_push_frame(catalog, stack, frame);
		memo->links.items[depth] = (struct stack_link){ frame, stack };
	}
	memo->links.count = count;
	return stack;
}
