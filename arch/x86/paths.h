/*
 * Follows every path through x86 code from one address, within a budget. A call may never return,
 * and then what follows it is other code, so the paths that cross the fewest calls come first.
 */
#pragma once

#include "arch/site.h"
#include "arch/x86/effects.h"

struct path {
	uint64_t address; /* of the next instruction */
	struct effects effects;
	uint16_t calls;
	struct value call_sp;  /* the highest sp at any of the calls */
	bool may_have_strayed; /* since that call, it met padding or a new frame */
	bool is_after_call;
};

enum path_verdict {
	PATH_GOES_ON,
	PATH_ENDS,
	PATH_FOUND, /* ends the whole search */
};

/* Sees each instruction before the path takes it. */
typedef enum path_verdict path_visitor(void *context, const struct path *path,
				       const struct x86_instruction *x86,
				       const struct instruction *flow);

struct path_search {
	const struct site *site;
	unsigned budget; /* in instructions; what is left of it afterwards */
	path_visitor *visit;
	void *context;
};

bool x86_is_padding(const struct x86_instruction *x86);

void path_init(struct path *path, uint64_t address, unsigned word);

/* Makes the path one on which a call has just returned. */
void path_cross_call(struct path *path);

/* Whether the visitor found what it sought. */
bool paths_follow(struct path_search *search, const struct path *start);
