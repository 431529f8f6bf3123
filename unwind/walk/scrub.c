#include "unwind/walk/scrub.h"

#include "unwind/walk/walk.h"

enum {
	/* A frame that begins in the dump may end this far beyond it. */
	STACK_REACH = 1024 * 1024,
	WIDE_STACK_REACH = 256 * 1024 * 1024, /* where no 32-bit number can fall within it */
	GRANULE_BITS = 20,
	GRANULE_COUNT = 2048,
};

/* Which values are addresses that a walk can use. */
struct sieve {
	const struct space *space;
	uint64_t address_mask;
	uint64_t stack_start;
	uint64_t stack_span;
	uint64_t other_stack; /* where the frame records go on after they leave the dump, or 0 */
	/* By address, modulo its size: false where none of these can be, which spares a search. */
	bool granules[GRANULE_COUNT];
};

void scrubber_fini(struct scrubber *scrubber)
{
	buffer_fini(&scrubber->dump);
	vector_fini(&scrubber->chain);
}

static void mark_granules(struct sieve *sieve, uint64_t first, uint64_t last)
{
	const uint64_t extra = (last >> GRANULE_BITS) - (first >> GRANULE_BITS);

	for (uint64_t i = 0; i <= MIN(extra, GRANULE_COUNT); i++)
		sieve->granules[((first >> GRANULE_BITS) + i) % GRANULE_COUNT] = true;
}

/* A return address may lie just after its region's last byte, and have the Thumb bit. */
static bool is_code(const struct sieve *sieve, uint64_t value)
{
	const uint64_t address = value & sieve->address_mask;

	return space_find(sieve->space, address) || space_find(sieve->space, address - 1);
}

static inline uint64_t sift(const struct sieve *sieve, uint64_t value)
{
	if (value - sieve->stack_start < sieve->stack_span)
		return value;
	if (sieve->granules[(value >> GRANULE_BITS) % GRANULE_COUNT] && value > SCRUBBED_WORD &&
	    (value == sieve->other_stack || is_code(sieve, value)))
		return value;
	return value ? SCRUBBED_WORD : 0;
}

/* The first record outside the dump, if the kernel found a return address in it; else 0. */
static uint64_t find_other_stack(const struct sieve *sieve, const struct arch *arch,
				 const struct sample *sample)
{
	const struct user_state *user = sample->user;
	const struct stack_view stack = user_stack_view(user);
	uint64_t record =
		registers_has(&user->registers, arch->fp) ? user->registers.value[arch->fp] : 0;

	for (uint32_t i = 1; i < sample->user_chain.count; i++) {
		if (!stack_view_holds(&stack, record, 2 * arch->word_size))
			return is_code(sieve, sample->user_chain.addresses[i]) ? record : 0;
		record = stack_view_word(&stack, record, arch->word_size);
	}
	return 0;
}

static void sieve_init(struct sieve *sieve, const struct arch *arch, const struct space *space,
		       const struct sample *sample)
{
	const struct user_state *user = sample->user;
	const uint64_t reach = user->dump_address > (uint64_t)UINT32_MAX + WIDE_STACK_REACH
				       ? WIDE_STACK_REACH
				       : STACK_REACH;
	const uint64_t below = MIN(reach, user->dump_address / 2);

	*sieve = (struct sieve){
		.space = space,
		.address_mask = space_address_mask(space, arch),
		.stack_start = user->dump_address - below,
		.stack_span = below + user->dump_size + reach,
	};
	vector_for_each(region, &space->regions)
		mark_granules(sieve, region->start, region->end);
	sieve->other_stack = find_other_stack(sieve, arch, sample);
	if (sieve->other_stack)
		mark_granules(sieve, sieve->other_stack, sieve->other_stack);
}

/* `word` is a constant, so that each size gets its own loop. */
static inline __attribute__((always_inline)) void sift_words(const struct sieve *sieve,
							     const uint8_t *from,
							     uint8_t *restrict to, size_t size,
							     const unsigned word)
{
	for (size_t at = 0; at + word <= size; at += word) {
		uint64_t value = 0;

		memcpy(&value, from + at, word);
		value = htole64(sift(sieve, le64toh(value)));
		memcpy(to + at, &value, word);
	}
}

/* Hand-written code may leave sp off the word boundaries, on which its callers' frames lie. */
static void keep_unaligned_pointers(const struct sieve *sieve, const struct stack_view *stack,
				    uint8_t *to, unsigned word)
{
	for (size_t at = 0; at + word <= stack->size; at += word)
		if (sift(sieve, stack_view_word(stack, stack->address + at, word)) > SCRUBBED_WORD)
			memcpy(to + at, stack->bytes + at, word);
}

static void sift_dump(const struct sieve *sieve, const struct stack_view *stack, uint8_t *to,
		      unsigned word)
{
	const size_t head = MIN((size_t)(-stack->address % word), stack->size);
	const size_t size = (stack->size - head) / word * word;

	memset(to, 0, head);
	memset(to + head + size, 0, stack->size - head - size);
	if (word == 8)
		sift_words(sieve, stack->bytes + head, to + head, size, 8);
	else
		sift_words(sieve, stack->bytes + head, to + head, size, 4);
	if (head)
		keep_unaligned_pointers(sieve, stack, to, word);
}

void scrubber_scrub(struct scrubber *scrubber, const struct space *space, struct sample *sample)
{
	const struct arch *arch = arch_by_id(sample->user->arch);
	const struct stack_view stack = user_stack_view(sample->user);
	struct user_state *user = &scrubber->user;
	struct sieve sieve;

	sieve_init(&sieve, arch, space, sample);
	*user = *sample->user;
	if (stack.size) {
		uint8_t *copy = buffer_reserve(&scrubber->dump, stack.size);

		sift_dump(&sieve, &stack, copy, arch->word_size);
		user->dump = copy;
	}
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (registers_has(&user->registers, i) && i != arch->pc && i != arch->sp)
			user->registers.value[i] = sift(&sieve, user->registers.value[i]);
	/* The kernel follows whatever is in fp, so its chain can hold any word of memory. */
	scrubber->chain.count = 0;
	for (uint32_t i = 0; i < sample->user_chain.count; i++)
		vector_push(&scrubber->chain, i ? sift(&sieve, sample->user_chain.addresses[i])
						: sample->user_chain.addresses[0]);
	sample->user = user;
	sample->user_chain.addresses = scrubber->chain.items;
}
