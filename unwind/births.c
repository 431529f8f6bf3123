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

/* Takes the place of the thread's earlier copy, or of the one that was used longest ago. */
static struct birth *begin_copy(struct births *births, const struct thread *thread,
				uint64_t address)
{
	struct birth *birth = birth_of(births, thread);

	if (!birth) {
		birth = births->recent;
		for (size_t i = 1; i < BIRTH_COUNT; i++)
			if (births->recent[i].last_use < birth->last_use)
				birth = &births->recent[i];
	}
	*birth = (struct birth){ thread->stitch.serial, .last_use = ++births->uses,
				 .address = address, .stack = birth->stack };
	buffer_clear(&birth->stack);
	return birth;
}

static void append_live_stack(struct buffer *stack, const struct thread *thread, uint64_t address)
{
	stack->size += live_read(thread->tid, address, buffer_reserve(stack, COPY_SIZE), COPY_SIZE);
}

/* What the copy has from `address` on; nothing if it is not older than `time`. */
static struct stack_view rest_of(const struct birth *birth, uint64_t address, uint64_t time)
{
	if (!birth || time < birth->copied_at || address - birth->address >= birth->stack.size)
		return (struct stack_view){ 0 };

	const size_t skipped = (size_t)(address - birth->address);

	return (struct stack_view){ birth->stack.bytes + skipped, birth->stack.size - skipped,
				    address };
}

static uint64_t dump_end(const struct user_state *user)
{
	return user->dump_address + user->dump_size;
}

/* Where the page that stopped the dump begins, or the dump's end if that lies in it. */
static uint64_t unread_page_start(const struct user_state *user)
{
	const uint64_t lost = -dump_end(user) % SMALLEST_PAGE;

	return dump_end(user) + (lost < BLOCK_SIZE ? lost : 0);
}

/* A lost block was in use. New frames in it would have changed the bytes below it too. */
static bool agrees_below_end(const struct birth *birth, const struct user_state *user,
			     uint64_t time)
{
	const struct stack_view old = rest_of(birth, dump_end(user) - BLOCK_SIZE, time);

	return user->dump_size >= BLOCK_SIZE && old.size >= BLOCK_SIZE &&
	       memcmp(old.bytes, user->dump + user->dump_size - BLOCK_SIZE, BLOCK_SIZE) == 0;
}

static bool is_young(const struct thread *thread, uint64_t time)
{
	return thread->forked_at && time - thread->forked_at <= COPY_LIFE_NS;
}

/*
 * Appends the pages that the parent, once forked itself, has not used. An older copy gives them if
 * it is young, or if they are still the same. False if they are unknown.
 */
static bool append_unused_pages(struct births *births, const struct thread *parent,
				const struct user_state *user, uint64_t time)
{
	const uint64_t end = dump_end(user);
	const struct birth *own = birth_of(births, parent);
	const struct stack_view earlier = rest_of(own, end, time);
	struct buffer *joined = &births->joined;
	const size_t start = joined->size;

	if (parent->root_sp && end >= parent->root_sp)
		return true;
	if (earlier.size && is_young(parent, time) &&
	    (unread_page_start(user) == end || agrees_below_end(own, user, time))) {
		buffer_append(joined, earlier.bytes, earlier.size);
		return true;
	}
	append_live_stack(joined, parent, end);

	const size_t size = joined->size - start;

	if (!size ||
	    (earlier.size == size && memcmp(earlier.bytes, joined->bytes + start, size) == 0))
		return true;

	struct birth *copy = begin_copy(births, parent, end);

	buffer_append(&copy->stack, joined->bytes + start, size);
	copy->copied_at = clock_now_ns();
	copy->has_forked = true;
	return false;
}

static bool copy_from_parent(struct births *births, const struct thread *parent,
			     const struct thread *child, const struct event *fork)
{
	const struct user_state *user = fork->parent_state;

	if (!user || user->dump_size >= user->dump_asked)
		return false;
	buffer_clear(&births->joined);
	buffer_append(&births->joined, user->dump, user->dump_size);
	if (!append_unused_pages(births, parent, user, fork->time))
		return false;
	buffer_append(&begin_copy(births, child, user->dump_address)->stack, births->joined.bytes,
		      births->joined.size);
	return true;
}

void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, const struct event *fork)
{
	struct birth *birth = birth_of(births, parent);

	if (birth) {
		birth->has_forked = true;
		birth->last_use = ++births->uses;
	}
	if (!births_are_wanted(births, fork->time) ||
	    copy_from_parent(births, parent, child, fork) || child->root_sp < COPY_SIZE)
		return;
	birth = begin_copy(births, child, child->root_sp - COPY_SIZE);
	append_live_stack(&birth->stack, child, birth->address);
	birth->copied_at = clock_now_ns();
}

bool births_complete(struct births *births, const struct thread *thread,
		     const struct user_state *user, const struct walk *walk, uint64_t time,
		     struct stack_view *whole)
{
	const uint64_t unread = unread_page_start(user);
	const bool is_in_lost_block = walk->missing - dump_end(user) < unread - dump_end(user);
	const struct birth *birth = birth_of(births, thread);

	if (!is_young(thread, time) || user->dump_size >= user->dump_asked ||
	    (!is_in_lost_block && walk->missing / SMALLEST_PAGE != unread / SMALLEST_PAGE))
		return false;
	/* An empty dump is also what other machines give while they copy the page. */
	if (user->dump_size)
		births->wanted_until = time + WANT_NS;

	const struct stack_view rest = rest_of(birth, dump_end(user), time);

	if (!rest.size || birth->has_forked ||
	    (is_in_lost_block && !agrees_below_end(birth, user, time)))
		return false;
	buffer_clear(&births->joined);
	buffer_append(&births->joined, user->dump, user->dump_size);
	buffer_append(&births->joined, rest.bytes, rest.size);
	*whole = (struct stack_view){ births->joined.bytes, births->joined.size,
				      user->dump_address };
	return true;
}
