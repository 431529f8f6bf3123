#include "unwind/outer.h"

#include "unwind/live.h"

enum {
	OVERLAP_SIZE = 4096,
	WINDOW_SIZE = 64 * 1024,
	WINDOW_LEAD = 1024, /* a rule reads a little below the first address that it missed */
	WINDOW_COUNT_LIMIT = 256,
};

void outer_reader_fini(struct outer_reader *reader)
{
	walk_fini(&reader->walk);
	free(reader->window);
}

static bool keeps_frames(const struct walk *outer, const struct walk *cut, size_t first)
{
	if (outer->frames.count <= cut->last.index)
		return false;
	for (size_t i = first; i <= cut->last.index; i++)
		if (outer->frames.items[i].frame != cut->frames.items[i].frame ||
		    outer->frames.items[i].sp != cut->frames.items[i].sp)
			return false;
	return true;
}

/* The dump without its outer end, so that the live walk has something to agree with. */
static struct stack_view shortened(const struct user_state *user, const struct walk *cut)
{
	struct stack_view dump = user_stack_view(user);

	/* A frame that spans the overlap is the landmark, and what it calls may have changed. */
	if (cut->missing - cut->frames.items[cut->last.index].sp < OVERLAP_SIZE &&
	    cut->last.is_return)
		dump.size -= MIN(dump.size, OVERLAP_SIZE);
	return dump;
}

bool outer_read(struct outer_reader *reader, struct walker *walker,
		const struct walk_subject *subject, const struct user_state *user,
		const struct walk *cut, size_t *first)
{
	struct walk *walk = &reader->walk;
	uint64_t tried = 0;

	if (!reader->window)
		reader->window = xmalloc(WINDOW_SIZE);
	reader->bytes_read = 0;
	walk_begin(walk, user, FRAME_BY_REGISTERS);
	walk_continue(walker, subject, shortened(user, cut), walk);
	*first = walk->last.index;
	for (unsigned count = 0; count < WINDOW_COUNT_LIMIT && walk->end == STACK_DUMP_EXHAUSTED &&
				 walk->missing != tried;
	     count++) {
		const uint64_t sp = walk->frames.items[walk->last.index].sp;
		const uint64_t start =
			walk->missing - sp > WINDOW_LEAD ? walk->missing - WINDOW_LEAD : sp;
		const size_t size = live_read(subject->tid, start, reader->window, WINDOW_SIZE);

		tried = walk->missing;
		reader->bytes_read += size;
		walk_continue(walker, subject, (struct stack_view){ reader->window, size, start },
			      walk);
	}
	return walk->end == STACK_ROOT && keeps_frames(walk, cut, *first);
}
