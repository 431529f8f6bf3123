#include "libsample/dump_coder.h"

enum {
	VECTOR_LENGTH_SHIFT = 40, /* in the mask of known registers */
	SHADOW_SIZE = 64 * 1024,
	RECENT_BITS = 15,
	BLOCK_WORDS = 32,
	NEAR_COUNT = 16,
	NEAR_DISTANCE = 64 * 1024,
	SMALL_VALUE = 64, /* its delta from 0 is one byte, which nothing beats */
};

/* What a new word can be a delta from. */
enum base {
	BASE_ZERO,
	BASE_ADDRESS,
	BASE_OLD,
	BASE_NEAR,
	BASE_COUNT = BASE_NEAR + NEAR_COUNT,
};

/* The first byte of a coded word, or of a run of unchanged ones. */
enum code {
	CODE_DELTA = 1 << (RECENT_BITS - 8), /* below it, the high bits of a recent word's index */
	CODE_REST_SAME = CODE_DELTA + 2 * BASE_COUNT,
	CODE_LONG_RUN, /* above it, runs of 1 and more */
};

/* Stacks repeat return addresses exactly, and pointers nearly. */
struct word_history {
	uint64_t recent[1 << RECENT_BITS];
	uint64_t near[NEAR_COUNT]; /* the latest from each of several areas, newest first */
};

struct dump_slot {
	uint32_t tid;
	uint64_t last_use;
	uint64_t address;
	uint64_t end;
	uint32_t asked;
	struct registers registers;
	uint8_t shadow[SHADOW_SIZE];
};

/* The state of one pass over a dump. */
struct words {
	struct dump_slot *slot;
	struct word_history *history;
	unsigned size;
	uint64_t first_address;
};

void dump_coder_fini(struct dump_coder *coder)
{
	for (size_t i = 0; i < DUMP_SLOT_COUNT; i++)
		free(coder->slots[i]);
	free(coder->history);
	buffer_fini(&coder->dump);
	vector_fini(&coder->chain);
	*coder = (struct dump_coder){ 0 };
}

static struct words words_start(struct dump_coder *coder, size_t slot, enum arch_id arch)
{
	if (!coder->slots[slot])
		coder->slots[slot] = xcalloc(1, sizeof(struct dump_slot));
	if (!coder->history)
		coder->history = xcalloc(1, sizeof *coder->history);
	return (struct words){ .slot = coder->slots[slot],
			       .history = coder->history,
			       .size = arch_id_word_size(arch) };
}

static uint64_t load_word(const uint8_t *bytes, unsigned size)
{
	struct cursor cursor = { bytes, bytes + size };

	return cursor_word(&cursor, size);
}

static void store_word(uint8_t *bytes, unsigned size, uint64_t value)
{
	value = htole64(value);
	if (size == 8)
		memcpy(bytes, &value, 8);
	else
		memcpy(bytes, &value, 4);
}

static uint64_t word_address(const struct words *words, size_t index)
{
	return words->first_address + index * words->size;
}

static uint8_t *shadow_word(const struct words *words, size_t index)
{
	return words->slot->shadow + (word_address(words, index) & (SHADOW_SIZE - words->size));
}

static size_t recent_index(uint64_t value)
{
	return (size_t)(value * 0x9e3779b97f4a7c15u >> (64 - RECENT_BITS));
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MIN(a - b, b - a);
}

static uint64_t base_value(const struct words *words, unsigned base, uint64_t address, uint64_t old)
{
	if (base >= BASE_NEAR)
		return words->history->near[base - BASE_NEAR];
	return base == BASE_OLD ? old : base == BASE_ADDRESS ? address : 0;
}

static void remember(struct word_history *history, uint64_t value, unsigned base)
{
	const bool same_area = base >= BASE_NEAR &&
			       distance(value, history->near[base - BASE_NEAR]) < NEAR_DISTANCE;

	history->recent[recent_index(value)] = value;
	if (value < NEAR_DISTANCE)
		return;
	memmove(history->near + 1, history->near,
		(same_area ? base - BASE_NEAR : NEAR_COUNT - 1) * sizeof *history->near);
	history->near[0] = value;
}

static void encode_word(struct words *words, uint64_t value, uint64_t address, uint64_t old,
			struct buffer *out)
{
	const size_t index = recent_index(value);
	unsigned best = BASE_ZERO;
	uint64_t from = 0;

	if (words->history->recent[index] == value && value >= SMALL_VALUE) {
		buffer_append_byte(out, (uint8_t)(index >> 8));
		buffer_append_byte(out, (uint8_t)index);
		return;
	}
	/* Only a clearly nearer base wins, since few different codes compress better. */
	for (unsigned base = BASE_ADDRESS; base < BASE_COUNT && value >= SMALL_VALUE; base++)
		if (distance(value, base_value(words, base, address, old)) <
		    distance(value, from) / 2) {
			best = base;
			from = base_value(words, base, address, old);
		}

	const int64_t difference = (int64_t)(value - from);
	const bool in_words = difference % words->size == 0;

	buffer_append_byte(out, (uint8_t)(CODE_DELTA + 2 * best + in_words));
	buffer_append_delta(out, (uint64_t)(in_words ? difference / words->size : difference), 0);
	remember(words->history, value, best);
}

static uint64_t decode_word(struct words *words, uint8_t code, uint64_t address, uint64_t old,
			    struct cursor *in)
{
	if (code < CODE_DELTA)
		return words->history->recent[code << 8 | cursor_u8(in)];
	if (code >= CODE_REST_SAME) {
		cursor_fail(in);
		return 0;
	}

	const unsigned base = (unsigned)(code - CODE_DELTA) / 2;
	const uint64_t value = base_value(words, base, address, old) +
			       cursor_delta(in, 0) * (code & 1 ? words->size : 1);

	remember(words->history, value, base);
	return value;
}

static size_t choose_slot(struct dump_coder *coder, uint32_t tid)
{
	size_t oldest = 0;

	for (size_t i = 0; i < DUMP_SLOT_COUNT; i++) {
		if (!coder->slots[i] || coder->slots[i]->tid == tid)
			return i;
		if (coder->slots[i]->last_use < coder->slots[oldest]->last_use)
			oldest = i;
	}
	return oldest;
}

static void encode_registers(struct words *words, const struct registers *now, struct buffer *out)
{
	struct registers *old = &words->slot->registers;
	uint64_t changed = 0;

	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (registers_has(now, i) && now->value[i] != old->value[i])
			changed |= UINT64_C(1) << i;
	buffer_append_varint(out, (now->known ^ old->known) |
					  (uint64_t)(now->vector_length ^ old->vector_length)
						  << VECTOR_LENGTH_SHIFT);
	buffer_append_varint(out, changed);
	old->known = now->known;
	old->vector_length = now->vector_length;
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (changed >> i & 1) {
			encode_word(words, now->value[i], words->first_address, old->value[i], out);
			old->value[i] = now->value[i];
		}
}

static void decode_registers(struct words *words, struct cursor *in)
{
	struct registers *old = &words->slot->registers;
	const uint64_t known = cursor_varint(in);
	const uint64_t changed = cursor_varint(in);

	old->known ^= known & ((UINT64_C(1) << VECTOR_LENGTH_SHIFT) - 1);
	old->vector_length ^= (uint8_t)(known >> VECTOR_LENGTH_SHIFT);
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (changed >> i & 1)
			old->value[i] = decode_word(words, cursor_u8(in), words->first_address,
						    old->value[i], in);
}

static bool is_unchanged(const struct words *words, const uint8_t *dump, size_t index)
{
	return load_word(dump + index * words->size, words->size) ==
	       load_word(shadow_word(words, index), words->size);
}

/* Most of a stack is as it was, so a run that has begun is followed a block at a time. */
static size_t skip_unchanged(const struct words *words, const uint8_t *dump, size_t index,
			     size_t count)
{
	const size_t block_size = BLOCK_WORDS * words->size;
	const uint8_t *last_block = words->slot->shadow + SHADOW_SIZE - block_size;

	while (index < count && is_unchanged(words, dump, index)) {
		const uint8_t *shadow = shadow_word(words, index);
		const bool skips_block =
			index % BLOCK_WORDS == 0 && count - index >= BLOCK_WORDS &&
			shadow <= last_block &&
			memcmp(dump + index * words->size, shadow, block_size) == 0;

		index += skips_block ? BLOCK_WORDS : 1;
	}
	return index;
}

static void encode_dump(struct words *words, const uint8_t *dump, size_t size, struct buffer *out)
{
	const size_t count = size / words->size;

	for (size_t index = 0; index < count;) {
		const size_t start = index;

		index = skip_unchanged(words, dump, index, count);
		if (index == count) {
			buffer_append_byte(out, CODE_REST_SAME);
			break;
		}
		if (index - start > UINT8_MAX - CODE_LONG_RUN) {
			buffer_append_byte(out, CODE_LONG_RUN);
			buffer_append_varint(out, index - start);
		} else if (index > start) {
			buffer_append_byte(out, (uint8_t)(CODE_LONG_RUN + index - start));
		}

		const uint64_t value = load_word(dump + index * words->size, words->size);
		uint8_t *shadow = shadow_word(words, index);

		encode_word(words, value, word_address(words, index),
			    load_word(shadow, words->size), out);
		store_word(shadow, words->size, value);
		index++;
	}
	if (size % words->size)
		buffer_append(out, dump + count * words->size, size % words->size);
}

static uint64_t read_run_length(uint8_t code, size_t words_left, struct cursor *in)
{
	if (code == CODE_REST_SAME)
		return words_left;
	return code == CODE_LONG_RUN ? cursor_varint(in) : (uint64_t)(code - CODE_LONG_RUN);
}

static void decode_dump(struct words *words, struct cursor *in, uint8_t *dump, size_t size)
{
	const size_t count = size / words->size;

	for (size_t index = 0; index < count && !in->failed;) {
		const uint8_t code = cursor_u8(in);
		uint8_t *shadow = shadow_word(words, index);
		uint64_t length = 1;

		if (code < CODE_REST_SAME)
			store_word(shadow, words->size,
				   decode_word(words, code, word_address(words, index),
					       load_word(shadow, words->size), in));
		else
			length = read_run_length(code, count - index, in);
		if (length > count - index)
			cursor_fail(in);
		for (; length && !in->failed; length--, index++)
			store_word(dump + index * words->size, words->size,
				   load_word(shadow_word(words, index), words->size));
	}
	cursor_copy(in, dump + count * words->size, size % words->size);
}

void dump_coder_encode(struct dump_coder *coder, uint32_t tid, const struct sample *sample,
		       struct buffer *out)
{
	const struct user_state *user = sample->user;
	const uint32_t size = MIN(user->dump_size, STORED_DUMP_LIMIT);
	const uint32_t chain_count = MIN(sample->user_chain.count, STACK_DEPTH_LIMIT);
	const size_t number = choose_slot(coder, tid);
	struct words words = words_start(coder, number, user->arch);
	struct dump_slot *slot = words.slot;

	slot->tid = tid;
	slot->last_use = ++coder->uses;
	buffer_append_varint(out, number);
	buffer_append_varint(out, (uint64_t)user->arch << 1 | user->pc_is_return);
	buffer_append_varint(out, user->inner_frames);
	buffer_append_delta(out, user->dump_address, slot->address);
	buffer_append_delta(out, user->dump_address + size, slot->end);
	buffer_append_delta(out, user->dump_asked, slot->asked);
	words.first_address = slot->address = user->dump_address;
	slot->end = user->dump_address + size;
	slot->asked = user->dump_asked;
	encode_registers(&words, &user->registers, out);
	encode_dump(&words, user->dump, size, out);
	buffer_append_varint(out, chain_count);
	for (uint32_t i = 0; i < chain_count; i++)
		encode_word(&words, sample->user_chain.addresses[i], slot->address, 0, out);
}

static void decode_chain(struct dump_coder *coder, struct words *words, struct cursor *in)
{
	const uint64_t count = cursor_varint(in);

	if (count > STACK_DEPTH_LIMIT)
		cursor_fail(in);
	coder->chain.count = 0;
	while (coder->chain.count < count && !in->failed)
		vector_push(&coder->chain,
			    decode_word(words, cursor_u8(in), words->first_address, 0, in));
}

uint32_t dump_coder_decode(struct dump_coder *coder, struct cursor *in, struct sample *sample)
{
	const uint64_t number = cursor_varint(in), arch_and_return = cursor_varint(in);
	const uint64_t inner_frames = cursor_varint(in);

	if (number >= DUMP_SLOT_COUNT || arch_and_return > UINT32_MAX ||
	    inner_frames > STACK_DEPTH_LIMIT) {
		cursor_fail(in);
		return ARCH_UNKNOWN;
	}
	coder->is_out_of_step |= arch_and_return >> 1 >= ARCH_COUNT;
	if (coder->is_out_of_step)
		return (uint32_t)(arch_and_return >> 1);

	const enum arch_id arch = (enum arch_id)(arch_and_return >> 1);
	struct words words = words_start(coder, (size_t)number, arch);
	struct dump_slot *slot = words.slot;

	words.first_address = slot->address = cursor_delta(in, slot->address);
	slot->end = cursor_delta(in, slot->end);
	slot->asked = (uint32_t)cursor_delta(in, slot->asked);
	if (slot->end - slot->address > STORED_DUMP_LIMIT) {
		cursor_fail(in);
		return arch;
	}

	const uint32_t size = (uint32_t)(slot->end - slot->address);

	decode_registers(&words, in);
	decode_dump(&words, in, buffer_reserve(&coder->dump, size), size);
	decode_chain(coder, &words, in);
	coder->user = (struct user_state){ .arch = arch,
					   .registers = slot->registers,
					   .pc_is_return = arch_and_return & 1,
					   .inner_frames = (uint32_t)inner_frames,
					   .dump_address = slot->address,
					   .dump = coder->dump.bytes,
					   .dump_size = size,
					   .dump_asked = slot->asked };
	sample->user = &coder->user;
	sample->user_chain = (struct chain){ coder->chain.items, (uint32_t)coder->chain.count };
	return arch;
}
