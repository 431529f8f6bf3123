#include "unwind/births.h"

#include "base/clock.h"
#include "unwind/live.h"

/* Later, the kernel may have aged a page that the child did use. */
#define COPY_LIFE_NS NS_PER_SECOND
#define WANT_NS (10 * NS_PER_SECOND)

enum {
	COPY_SIZE = 32 * 1024,
	/* ARM kernels copy in blocks, and lose the one that runs into an unreadable page. */
	BLOCK_SIZE = 64,
	FORK_WRAPPER_FRAMES = 2,
};

void births_fini(struct births *births)
{
	for (size_t i = 0; i < BIRTH_COUNT; i++) {
		buffer_fini(&births->recent[i].stack);
		vector_fini(&births->recent[i].frames);
	}
	buffer_fini(&births->joined);
}

static struct birth *birth_of(struct births *births, const struct thread *thread)
{
	for (size_t i = 0; i < BIRTH_COUNT; i++)
		if (births->recent[i].serial == thread->stitch.serial)
			return &births->recent[i];
	return NULL;
}

static void copy_dump(struct birth *birth, const struct catalog *catalog,
		      const struct user_state *dump, const struct walk *walk)
{
	birth->address = dump->dump_address;
	birth->copied_at = 0;
	buffer_append(&birth->stack, dump->dump, dump->dump_size);
	vector_for_each(frame, &walk->frames)
		vector_push(
			&birth->frames,
			(struct birth_frame){ frame->sp, *catalog_frame(catalog, frame->frame) });
}

static void copy_live_stack(struct birth *birth, const struct thread *child)
{
	birth->address = child->root_sp - COPY_SIZE;
	birth->stack.size = live_read(child->tid, birth->address,
				      buffer_reserve(&birth->stack, COPY_SIZE), COPY_SIZE);
	birth->copied_at = clock_now_ns();
}

void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, const struct event *fork, const struct walk *walk)
{
	struct birth *birth = birth_of(births, parent);

	/* The parent's pages are shared again, and each is unreadable while it is being copied. */
	if (birth)
		birth->serial = 0;
	if (!births_are_wanted(births, fork->time) || (!walk && child->root_sp < COPY_SIZE))
		return;
	birth = &births->recent[births->count++ % BIRTH_COUNT];
	birth->serial = child->stitch.serial;
	birth->stack.size = birth->frames.count = 0;
	if (walk)
		copy_dump(birth, births->steps->catalog, fork->parent_state, walk);
	else
		copy_live_stack(birth, child);
}

/* Whether the walk ended in one of the `count` innermost calls that were under way at the fork. */
static bool ends_in_old_call(const struct births *births, const struct birth *birth, size_t count,
			     const struct arch *arch, const struct walk *walk)
{
	struct objects *objects = births->steps->objects;
	const struct walk_frame *last = &walk->frames.items[walk->last.index];
	const struct frame *now = catalog_frame(births->steps->catalog, last->frame);

	for (size_t i = 0; i < MIN(count, birth->frames.count); i++) {
		const struct frame *then = &birth->frames.items[i].frame;

		if (birth->frames.items[i].sp != last->sp || then->image != now->image)
			continue;

		const uint64_t function = objects_read_frame(objects, arch, now).function;

		if (then->offset == now->offset ||
		    (function && function == objects_read_frame(objects, arch, then).function))
			return true;
	}
	return false;
}

/* Only the page that stopped the dump is known to be unused. Elsewhere the copy may be stale. */
static bool has_missing_word(const struct births *births, const struct birth *birth,
			     const struct user_state *user, const struct walk *walk)
{
	const uint64_t end = user->dump_address + user->dump_size, rest = -end % SMALLEST_PAGE;
	const uint64_t unused_page = (end + (rest < BLOCK_SIZE ? rest : 0)) / SMALLEST_PAGE;
	const uint64_t page = walk->missing / SMALLEST_PAGE;
	const struct arch *arch = arch_by_id(user->arch);

	if (page == unused_page)
		return true;
	if (page < unused_page)
		return ends_in_old_call(births, birth, SIZE_MAX, arch, walk);
	return !user->dump_size && ends_in_old_call(births, birth, FORK_WRAPPER_FRAMES, arch, walk);
}

bool births_complete(struct births *births, const struct thread *thread,
		     const struct user_state *user, const struct walk *walk, uint64_t time,
		     struct stack_view *whole)
{
	const uint64_t end = user->dump_address + user->dump_size;
	const struct birth *birth = birth_of(births, thread);

	if (!thread->forked_at || time - thread->forked_at > COPY_LIFE_NS ||
	    user->dump_size >= user->dump_asked)
		return false;
	/* An empty dump is also what other machines give while they copy the page. */
	if (user->dump_size)
		births->wanted_until = time + WANT_NS;
	if (!birth || time < birth->copied_at || end - birth->address >= birth->stack.size ||
	    !has_missing_word(births, birth, user, walk))
		return false;

	const size_t skipped = (size_t)(end - birth->address);

	buffer_clear(&births->joined);
	buffer_append(&births->joined, user->dump, user->dump_size);
	buffer_append(&births->joined, birth->stack.bytes + skipped, birth->stack.size - skipped);
	*whole = (struct stack_view){ births->joined.bytes, births->joined.size,
				      user->dump_address };
	return true;
}
