/*
 * The functions that each open call has passed through. A call that has jumped from one function
 * to another leaves no trace of the first on the stack, and a report may put that one back.
 */
#pragma once

#include "image/store/store.h"
#include "unwind/tasks/space.h"

/* Has no padding, so that lists can be compared as bytes. */
struct visit {
	uint64_t start; /* of the function, as an offset in its image */
	image_id image; /* 0 where the code is in no known function */
	uint32_t depth; /* how many calls are open outside it */
};

typedef VECTOR(struct visit) visit_list;

/* All zero is ready for use. */
struct visits {
	visit_list open;    /* outermost first; each but the last of its depth was left by a jump */
	uint64_t low, high; /* the run-time addresses of the newest function */
	struct visit newest;
};

/* Call it at each instruction. `by_jump` says how that was reached. */
void visits_follow(struct visits *visits, struct image_store *images, const struct space *space,
		   uint64_t pc, uint32_t depth, bool by_jump);

/* Replaces `left` with the functions that open calls have entered and then left by a jump. */
void visits_list_left(const struct visits *visits, visit_list *left);
