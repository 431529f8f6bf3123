#include "unwind/births.h"

#include "base/clock.h"
#include "unwind/live.h"

/* Later, the kernel may have aged a page that the child did use. */
#define COPY_LIFE_NS NS_PER_SECOND
#define WANT_NS (10 * NS_PER_SECOND)

enum {
	COPY_SIZE = 32 * 1024
};

void births_fini(struct births *births)
{
	for (size_t i = 0; i < BIRTH_COUNT; i++)
		buffer_fini(&births->recent[i].stack);
	buffer_fini(&births->joined);
}

static struct birth *birth_of(struct births *births, const struct thread *thread)
{
	for (size_t i = 0; i < BIRTH_COUNT; i++)
		if (births->recent[i].serial == thread->stitch.serial)
			return &births->recent[i];
	return NULL;
}

void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, uint64_t time)
{
	struct birth *birth = birth_of(births, parent);

	/* The parent's pages are shared again, and each is unreadable while it is being copied. */
	if (birth)
		birth->serial = 0;
	if (!births_are_wanted(births, time) || child->root_sp < COPY_SIZE)
		return;
	birth = &births->recent[births->count++ % BIRTH_COUNT];
	birth->serial = child->stitch.serial;
	birth->address = child->root_sp - COPY_SIZE;
	buffer_clear(&birth->stack);
	birth->stack.size = live_read(child->tid, birth->address,
				      buffer_reserve(&birth->stack, COPY_SIZE), COPY_SIZE);
	birth->copied_at = clock_now_ns();
}

bool births_complete(struct births *births, const struct thread *thread,
		     const struct user_state *user, const struct walk *walk, uint64_t time,
		     struct stack_view *whole)
{
	const uint64_t end = user->dump_address + user->dump_size;
	const struct birth *birth = birth_of(births, thread);

	if (!thread->forked_at || time - thread->forked_at > COPY_LIFE_NS ||
	    user->dump_size >= user->dump_asked ||
	    walk->missing / SMALLEST_PAGE != end / SMALLEST_PAGE)
		return false;
	/* An empty dump is also what other machines give while they copy the page. */
	if (user->dump_size)
		births->wanted_until = time + WANT_NS;
	if (!birth || time < birth->copied_at || end - birth->address >= birth->stack.size)
		return false;

	const size_t skipped = (size_t)(end - birth->address);

	buffer_clear(&births->joined);
	buffer_append(&births->joined, user->dump, user->dump_size);
	buffer_append(&births->joined, birth->stack.bytes + skipped, birth->stack.size - skipped);
	*whole = (struct stack_view){ births->joined.bytes, births->joined.size,
				      user->dump_address };
	return true;
}
