#include "libsample/dump_coder.h"

enum {
	SHADOW_SIZE = 64 * 1024,
	RECENT_BITS = 13,
};

/* A changed word starts with one of these bytes, or with the high bits of an index of recent words.
 */
enum word_code {
	WORD_RECENT_END = 1 << (RECENT_BITS - 8),
	WORD_PLAIN = WORD_RECENT_END,
	WORD_NEAR_ADDRESS,
	WORD_NEAR_OLD,
	WORD_NEAR_LAST,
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
	uint64_t *recent;
	unsigned size;
	uint64_t first_address;
	uint64_t last; /* the latest word that was not among the recent ones */
};

void dump_coder_fini(struct dump_coder *coder)
{
	for (size_t i = 0; i < DUMP_SLOT_COUNT; i++)
		free(coder->slots[i]);
	free(coder->recent_words);
	buffer_fini(&coder->dump);
	vector_fini(&coder->chain);
	*coder = (struct dump_coder){ 0 };
}

static struct words words_start(struct dump_coder *coder, size_t slot, enum arch_id arch)
{
	if (!coder->slots[slot])
		coder->slots[slot] = xcalloc(1, sizeof(struct dump_slot));
	if (!coder->recent_words)
		coder->recent_words = xcalloc(1 << RECENT_BITS, sizeof(uint64_t));
	return (struct words){ .slot = coder->slots[slot],
			       .recent = coder->recent_words,
			       .size = arch == ARCH_I386 || arch == ARCH_ARM ? 4 : 8 };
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

static void encode_word(struct words *words, uint64_t value, uint64_t address, uint64_t old,
			struct buffer *out)
{
	const size_t index = recent_index(value);
	const uint64_t bases[] = { 0, address, old, words->last };
	size_t best = 0;

	if (words->recent[index] == value && value >= 64) {
		buffer_append_byte(out, (uint8_t)(index >> 8));
		buffer_append_byte(out, (uint8_t)index);
		return;
	}
	for (size_t i = 1; i < ARRAY_COUNT(bases) && value >= 64; i++)
		if (distance(value, bases[i]) < distance(value, bases[best]))
			best = i;
	buffer_append_byte(out, (uint8_t)(WORD_PLAIN + best));
	buffer_append_delta(out, value, bases[best]);
	words->recent[index] = words->last = value;
}

static uint64_t decode_word(struct words *words, uint64_t address, uint64_t old, struct cursor *in)
{
	const uint64_t bases[] = { 0, address, old, words->last };
	const uint8_t code = cursor_u8(in);

	if (code < WORD_RECENT_END)
		return words->recent[code << 8 | cursor_u8(in)];
	if (code > WORD_NEAR_LAST) {
		cursor_fail(in);
		return 0;
	}
	words->last = cursor_delta(in, bases[code - WORD_PLAIN]);
	words->recent[recent_index(words->last)] = words->last;
	return words->last;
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
	buffer_append_varint(out, now->known ^ old->known);
	buffer_append_varint(out, changed);
	old->known = now->known;
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (changed >> i & 1) {
			encode_word(words, now->value[i], words->first_address, old->value[i], out);
			old->value[i] = now->value[i];
		}
}

static void decode_registers(struct words *words, struct cursor *in)
{
	struct registers *old = &words->slot->registers;

	old->known ^= cursor_varint(in);

	const uint64_t changed = cursor_varint(in);

	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		if (changed >> i & 1)
			old->value[i] = decode_word(words, words->first_address, old->value[i], in);
}

static bool is_unchanged(const struct words *words, const uint8_t *dump, size_t index)
{
	return load_word(dump + index * words->size, words->size) ==
	       load_word(shadow_word(words, index), words->size);
}

static void encode_dump(struct words *words, const uint8_t *dump, size_t size, struct buffer *out)
{
	const size_t count = size / words->size;

	for (size_t index = 0; index < count;) {
		const size_t start = index;

		while (index < count && is_unchanged(words, dump, index))
			index++;
		/* Most runs are of no length, so each word carries the run before it. */
		if (index == count) {
			buffer_append_varint(out, 0);
			break;
		}
		buffer_append_varint(out, index - start + 1);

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

static void decode_dump(struct words *words, struct cursor *in, uint8_t *dump, size_t size)
{
	const size_t count = size / words->size;

	for (size_t index = 0; index < count && !in->failed;) {
		const uint64_t step = cursor_varint(in);

		if (step > count - index) {
			cursor_fail(in);
			return;
		}
		for (size_t end = step ? index + (size_t)step - 1 : count; index < end; index++)
			store_word(dump + index * words->size, words->size,
				   load_word(shadow_word(words, index), words->size));
		if (!step)
			break;

		uint8_t *shadow = shadow_word(words, index);
		const uint64_t value = decode_word(words, word_address(words, index),
						   load_word(shadow, words->size), in);

		store_word(shadow, words->size, value);
		store_word(dump + index++ * words->size, words->size, value);
	}
	cursor_copy(in, dump + count * words->size, size % words->size);
}

void dump_coder_encode(struct dump_coder *coder, uint32_t tid, const struct sample *sample,
		       struct buffer *out)
{
	const struct user_state *user = sample->user;
	const uint32_t size = MIN(user->dump_size, DUMP_SIZE_LIMIT);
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
		vector_push(&coder->chain, decode_word(words, words->first_address, 0, in));
}

void dump_coder_decode(struct dump_coder *coder, struct cursor *in, struct sample *sample)
{
	const uint64_t number = cursor_varint(in), arch_and_return = cursor_varint(in);
	const uint64_t inner_frames = cursor_varint(in);

	if (number >= DUMP_SLOT_COUNT || arch_and_return >> 1 >= ARCH_COUNT ||
	    inner_frames > STACK_DEPTH_LIMIT) {
		cursor_fail(in);
		return;
	}

	const enum arch_id arch = (enum arch_id)(arch_and_return >> 1);
	struct words words = words_start(coder, (size_t)number, arch);
	struct dump_slot *slot = words.slot;

	words.first_address = slot->address = cursor_delta(in, slot->address);
	slot->end = cursor_delta(in, slot->end);
	slot->asked = (uint32_t)cursor_delta(in, slot->asked);
	if (slot->end - slot->address > DUMP_SIZE_LIMIT) {
		cursor_fail(in);
		return;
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
}
