#include "runtime/v8/heap.h"

/*
 * No symbol describes the counters of class Heap. They are found by what follows them: a random
 * multiple of 2^32, and a ring of freed pages, each with one of two tags, that V8 keeps for those
 * who read its crash dumps.
 */
enum {
	SEARCHED_SIZE = 1024,
	COUNTERS_NONCE = 16,
	COUNTERS_RING_INDEX = 24,
	COUNTERS_RING = 32,
	RING_LENGTH = 128,
	RING_TAG = 5, /* the end of both; later versions put them on an address from malloc */
	LARGEST_STATE_DISTANCE = 40,

	PAGE_METADATA = 8,
};

enum heap_state {
	STATE_MARK_COMPACT = 2,
	STATE_TEAR_DOWN = 4,
};

uint64_t v8_heap_of(struct v8_memory *memory, uint64_t object)
{
	const struct v8_version *version = memory->layout->version;
	uint64_t metadata = object & ~(uint64_t)(V8_PAGE_SIZE - 1);

	if (version->has_page_metadata)
		metadata = v8_number(memory, metadata + PAGE_METADATA, V8_WORD);
	return metadata ? v8_number(memory, metadata + version->page_heap, V8_WORD) : 0;
}

static bool are_counters(struct v8_memory *memory, uint64_t at)
{
	const uint64_t nonce = v8_number(memory, at + COUNTERS_NONCE, V8_WORD);

	if (!nonce || (uint32_t)nonce ||
	    v8_number(memory, at + COUNTERS_RING_INDEX, sizeof(uint32_t)) >= RING_LENGTH)
		return false;
	for (uint64_t i = 0; i < RING_LENGTH; i++) {
		const uint64_t page = v8_number(memory, at + COUNTERS_RING + i * V8_WORD, V8_WORD);

		if (memory->sample->memory->failed || (page && page % V8_WORD != RING_TAG))
			return false;
	}
	return true;
}

bool v8_heap_find(struct v8_heap *heap, struct v8_memory *memory, uint64_t address)
{
	for (uint64_t into = LARGEST_STATE_DISTANCE; address && into < SEARCHED_SIZE;
	     into += V8_WORD) {
		if (!are_counters(memory, address + into))
			continue;

		struct v8_heap found = {
			.address = address,
			.counters = address + into,
			.nonce = v8_number(memory, address + into + COUNTERS_NONCE, V8_WORD),
			.found_at = memory->sample->now(),
		};

		if (!v8_heap_observe(&found, memory))
			return false;
		*heap = found;
		return true;
	}
	return false;
}

/*
 * V8 sets the state, adds to the count, collects, and resets the state. The count is read on both
 * sides of the state, so that a pair from two moments cannot pass for an epoch.
 */
static bool read_epoch(const struct v8_heap *heap, struct v8_memory *memory, uint64_t *epoch,
		       uint32_t *state)
{
	const uint64_t counters = heap->counters;
	const uint64_t state_address = counters - memory->layout->version->state_before_count;
	const struct iovec pieces[] = {
		{ (void *)(uintptr_t)counters, sizeof(uint32_t) },
		{ (void *)(uintptr_t)state_address, sizeof(uint32_t) },
		{ (void *)(uintptr_t)counters, sizeof(uint32_t) },
		{ (void *)(uintptr_t)(counters + COUNTERS_NONCE), V8_WORD },
	};
	uint8_t bytes[3 * sizeof(uint32_t) + V8_WORD];
	struct cursor fields = cursor_over(bytes, sizeof bytes);

	if (memory->sample->fetch(memory->sample->pid, pieces, ARRAY_COUNT(pieces), bytes,
				  sizeof bytes) != sizeof bytes)
		return false;

	const uint64_t count = cursor_u32(&fields);

	*state = cursor_u32(&fields);
	*epoch = 2 * count + (cursor_u32(&fields) != count || *state == STATE_MARK_COMPACT);
	return cursor_u64(&fields) == heap->nonce && *state <= STATE_TEAR_DOWN;
}

bool v8_heap_observe(struct v8_heap *heap, struct v8_memory *memory)
{
	const uint64_t before = memory->sample->now();
	uint64_t epoch;
	uint32_t state;
	const bool is_there = read_epoch(heap, memory, &epoch, &state);

	if (!heap->ended_at && (!is_there || state == STATE_TEAR_DOWN))
		heap->ended_at = memory->sample->now();
	if (!is_there)
		return false;
	if (epoch != heap->epoch) {
		heap->epoch = epoch;
		heap->since = memory->sample->now();
		jit_reread(memory->sample);
	}
	heap->until = before;
	return true;
}
