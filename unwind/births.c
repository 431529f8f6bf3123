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

static uint64_t dump_end(const struct user_state *user)
{
	return user->dump_address + user->dump_size;
}

void births_note_fork(struct births *births, const struct thread *parent,
		      const struct thread *child, const struct event *fork)
{
	const struct user_state *dump = fork->parent_state;
	/* A parent that was forked itself may have a short dump too. */
	const bool is_whole = dump && dump_end(dump) >= parent->root_sp;
	struct birth *birth = birth_of(births, parent);

	/* The parent's pages are shared again, and each is unreadable while it is being copied. */
	if (birth)
		birth->serial = 0;
	if (!births_are_wanted(births, fork->time) || (!is_whole && child->root_sp < COPY_SIZE))
		return;
	birth = &births->recent[births->count++ % BIRTH_COUNT];
	birth->serial = child->stitch.serial;
	buffer_clear(&birth->stack);
	if (is_whole) {
		birth->address = dump->dump_address;
		buffer_append(&birth->stack, dump->dump, dump->dump_size);
		birth->copied_at = 0;
	} else {
		birth->address = child->root_sp - COPY_SIZE;
		birth->stack.size = live_read(child->tid, birth->address,
					      buffer_reserve(&birth->stack, COPY_SIZE), COPY_SIZE);
		birth->copied_at = clock_now_ns();
	}
}

/* Where the page that stopped the dump begins, or the dump's end if that lies in it. */
static uint64_t unread_page_start(const struct user_state *user)
{
	const uint64_t lost = -dump_end(user) % SMALLEST_PAGE;

	return dump_end(user) + (lost < BLOCK_SIZE ? lost : 0);
}

static bool is_in_chain(struct chain chain, uint64_t address)
{
	for (uint32_t i = 0; i < chain.count; i++)
		if (chain.addresses[i] == address)
			return true;
	return false;
}

/*
 * A lost block lies in a page that was used, so the copy may have older calls there. The kernel's
 * chain did read it, and what could pass for a return address, but is not in the chain, is spoilt.
 */
static void spoil_old_calls(uint8_t *block, size_t size, const struct thread *thread,
			    const struct sample *sample)
{
	const unsigned word = arch_by_id(sample->user->arch)->word_size;

	for (size_t at = size; at >= word; at -= word) {
		struct cursor bytes = cursor_over(block + at - word, word);
		const uint64_t address = cursor_word(&bytes, word);

		if ((!address || space_find(thread->process->space, address)) &&
		    !is_in_chain(sample->user_chain, address))
			memset(block + at - word, UINT8_MAX, word);
	}
}

bool births_complete(struct births *births, const struct thread *thread,
		     const struct sample *sample, uint64_t missing, uint64_t time,
		     struct stack_view *whole)
{
	const struct user_state *user = sample->user;
	const uint64_t end = dump_end(user), unread = unread_page_start(user);
	const struct birth *birth = birth_of(births, thread);

	if (!thread->forked_at || time - thread->forked_at > COPY_LIFE_NS ||
	    user->dump_size >= user->dump_asked || missing < end ||
	    missing / SMALLEST_PAGE > unread / SMALLEST_PAGE)
		return false;
	/* An empty dump is also what other machines give while they copy the page. */
	if (user->dump_size)
		births->wanted_until = time + WANT_NS;
	if (!birth || time < birth->copied_at || end < birth->address ||
	    unread - birth->address >= birth->stack.size)
		return false;

	const size_t skipped = (size_t)(end - birth->address);

	buffer_clear(&births->joined);
	buffer_append(&births->joined, user->dump, user->dump_size);
	buffer_append(&births->joined, birth->stack.bytes + skipped, birth->stack.size - skipped);
	spoil_old_calls(births->joined.bytes + user->dump_size, (size_t)(unread - end), thread,
			sample);
	*whole = (struct stack_view){ births->joined.bytes, births->joined.size,
				      user->dump_address };
	return true;
}
