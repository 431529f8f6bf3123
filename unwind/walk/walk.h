/*
 * The walker: from registers and a copy of the stack to frames, and the reason why they end. A
 * frame is added only once the step that found it has passed its checks.
 */
#pragma once

#include "unwind/rules/cache.h"
#include "unwind/rules/execute.h"
#include "unwind/tasks/space.h"

enum {
	WALK_DEPTH_LIMIT = STACK_DEPTH_LIMIT - 1024, /* leaves room for the kernel's frames */
};

struct walker {
	struct rule_cache cache;
	struct region helper_page; /* as last looked up */
};

/* Whose stack it is. */
struct walk_subject {
	const struct arch *arch;
	const struct space *space;
	uint32_t tid;		  /* while the thread can still be read; else 0 */
	struct walk_guide *guide; /* or NULL */
};

struct walk_frame {
	uint64_t sp; /* 0 where it is unknown */
	frame_id frame;
	string_id rule;
};

/* A frame, with all that is needed to walk on from it. */
struct walk_point {
	struct registers registers;
	bool is_return;
	enum frame_method method;
	size_t index; /* in the walk's frames */
};

/* All zero is an empty walk, which can be used again and again. */
struct walk {
	VECTOR(struct walk_frame) frames; /* innermost first */
	enum stack_end end;
	struct stack_view
		dump; /* that it began with, to which it may come back from another stack */
	struct walk_point last; /* the outermost frame, unless that is the root */
	uint64_t missing;	/* after STACK_DUMP_EXHAUSTED: the address that was needed */
	bool lacks_registers;	/* it began with little more than sp and pc */
	bool may_skip_caller;	/* a frame pointer led past what may be a return address */
	bool was_refused;	/* its last step failed a check */
	bool has_guess;
	struct walk_point guess; /* the first frame in a file for which no table had a rule */
};

enum guidance {
	GUIDE_PASSES, /* the walker's rules decide */
	GUIDE_STEPS,
	GUIDE_CUTS,
	GUIDE_LACKS_STACK, /* at `machine->missing` */
};

/* One who knows a process's generated code. It sees each frame before the walker's rules do. */
struct walk_guide {
	/* From `walk->last`, which is the outermost frame. */
	enum guidance (*step)(struct walk_guide *guide, struct machine *machine,
			      const struct walk *walk, struct registers *caller);
	/* May replace frames, before they are interned. */
	void (*finish)(struct walk_guide *guide, struct walk *walk);
};

struct guide_request {
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	const struct user_state *user; /* lasts until the walk is finished */
	const struct space *space;     /* NULL where no leaf can have been interrupted */
};

/* `find` may be NULL, and gives NULL for most processes. */
struct guide_finder {
	struct walk_guide *(*find)(void *context, const struct guide_request *request);
	void *context;
};

static inline struct walk_guide *guide_find(struct guide_finder finder,
					    const struct guide_request *request)
{
	return finder.find ? finder.find(finder.context, request) : NULL;
}

/* Another way to fill a walk's `frames` and `end`. */
struct walk_engine {
	void *(*new_state)(struct walker *walker, struct image_store *images);
	void (*free_state)(void *state);
	void (*walk)(void *state, const struct walk_subject *subject, const struct user_state *user,
		     struct walk *walk);
};

static inline void walk_fini(struct walk *walk)
{
	vector_fini(&walk->frames);
}

/* A walk that may have skipped a caller is not whole, and no later walk may make it so. */
static inline void walk_admit_doubt(struct walk *walk)
{
	if (!walk->may_skip_caller)
		return;
	walk->has_guess = false;
	if (walk->end == STACK_ROOT)
		walk->end = STACK_UNCHECKED;
}

static inline struct stack_view user_stack_view(const struct user_state *user)
{
	return (struct stack_view){ user->dump, user->dump_size, user->dump_address };
}

/* Empties the walk, so that walk_continue() starts from the user state. */
void walk_begin(struct walk *walk, const struct user_state *user, enum frame_method method);

/* Puts a frame named [gap], for callers that may be missing, just inside the outermost frame. */
void walk_insert_gap(struct walker *walker, struct walk *walk);

/* Walks on from `walk->last`, as far as this view of the stack allows. */
void walk_continue(struct walker *walker, const struct walk_subject *subject,
		   struct stack_view stack, struct walk *walk);

/*
 * The entry for a pc as it was stored, or NULL if no code is mapped there. With `check`, also NULL
 * if the code shows that no call can have left that return address.
 */
struct rule_entry *walker_look_up(struct walker *walker, const struct walk_subject *subject,
				  uint64_t pc, bool is_return, bool check);

/* The frame of an interrupted pc, without looking for its rule. */
frame_id walker_leaf_frame(struct walker *walker, const struct walk_subject *subject, uint64_t pc);
