#include "runtime/v8/isolate.h"

#include <stdlib.h>

enum {
	VECTOR_SHARED = 24,
};

struct v8_known_code {
	struct v8_code code;
	uint64_t shared; /* where its SharedFunctionInfo last was */
	uint64_t since, until;
	/* 1 plus the last epoch in which it ran. It stays where it is for as long as that lasts. */
	uint64_t live_epoch;
};

/* What is at a frame's address now. */
struct sighting {
	struct v8_code_key key;
	struct v8_code_objects objects;
	bool is_vouched; /* the frame leads to the same function by another way */
};

static void known_free(struct v8_known_code *known)
{
	v8_code_fini(&known->code);
	free(known);
}

void v8_isolate_fini(struct v8_isolate *isolate)
{
	vector_for_each(known, &isolate->codes)
		known_free(*known);
	vector_fini(&isolate->codes);
	map_fini(&isolate->foreign);
	v8_scripts_fini(&isolate->scripts);
	*isolate = (struct v8_isolate){ 0 };
}

size_t v8_isolate_size(const struct v8_isolate *isolate)
{
	return isolate->code_bytes + isolate->scripts.bytes +
	       isolate->foreign.capacity * sizeof *isolate->foreign.entries;
}

void v8_isolate_begin(struct v8_isolate *isolate, struct v8_memory *memory)
{
	struct v8_heap *heap = &isolate->heap;
	const uint64_t time = memory->sample->time;

	if (heap->ended_at && time > heap->ended_at)
		v8_isolate_fini(isolate);
	if (heap->address && time > heap->until)
		v8_heap_observe(heap, memory);
	if (time > isolate->pending.time) {
		isolate->dated = isolate->pending;
		isolate->pending = isolate->newest;
	}
}

/* The index of the first code that ends after an address. */
static size_t first_after(const struct v8_isolate *isolate, uint64_t address)
{
	size_t low = 0, high = isolate->codes.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct v8_code_key *key = &isolate->codes.items[middle]->code.key;

		if (key->start + key->size <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct v8_known_code *find_known(const struct v8_isolate *isolate, struct v8_memory *memory,
					const struct v8_frame *frame)
{
	const uint64_t address =
		frame->pc ?: v8_address(frame->bytecode) + v8_constant(memory, V8_BYTECODE_DATA);
	const size_t index = first_after(isolate, address);

	if (index == isolate->codes.count)
		return NULL;

	struct v8_known_code *known = isolate->codes.items[index];
	const struct v8_code_key *key = &known->code.key;

	if (key->tier == V8_TIER_BYTECODE)
		return !frame->pc && key->start == address ? known : NULL;
	return frame->pc && key->start <= address ? known : NULL;
}

/* It takes the place of all that it overlaps. */
static void add_known(struct v8_isolate *isolate, struct v8_known_code *known)
{
	const struct v8_code_key *key = &known->code.key;
	const size_t first = first_after(isolate, key->start);
	size_t end = first;

	for (; end < isolate->codes.count &&
	       isolate->codes.items[end]->code.key.start < key->start + key->size;
	     end++) {
		isolate->code_bytes -= v8_code_size(&isolate->codes.items[end]->code);
		known_free(isolate->codes.items[end]);
	}
	vector_reserve(&isolate->codes, isolate->codes.count + 1);
	memmove(&isolate->codes.items[first + 1], &isolate->codes.items[end],
		(isolate->codes.count - end) * sizeof *isolate->codes.items);
	isolate->codes.items[first] = known;
	isolate->codes.count += first + 1 - end;
	isolate->code_bytes += v8_code_size(&known->code);
}

static bool covers(const struct v8_isolate *isolate, const struct v8_known_code *known,
		   uint64_t time)
{
	const bool is_live = known->live_epoch == isolate->heap.epoch + 1;

	return known->since <= time && time <= (is_live ? isolate->heap.until : known->until);
}

static bool has_bytecode(struct v8_memory *memory, uint64_t shared, uint64_t bytecode)
{
	return bytecode && v8_function_bytecode(memory, shared) == bytecode;
}

static uint64_t shared_of(struct v8_memory *memory, uint64_t function)
{
	return v8_field(memory, function, v8_constant(memory, V8_FUNCTION_SHARED));
}

/* Until its frame is built, the function is in a register. */
static uint64_t find_in_registers(struct v8_memory *memory, uint64_t bytecode)
{
	const struct registers *registers = memory->sample->registers;

	for (unsigned i = 0; i < ARRAY_COUNT(registers->value); i++) {
		const uint64_t shared =
			registers_has(registers, i) ? shared_of(memory, registers->value[i]) : 0;

		if (has_bytecode(memory, shared, bytecode))
			return shared;
	}
	return 0;
}

/*
 * Bytecode does not point to its function, so each guess is tested by whether it points back. The
 * place that a closure has moved from keeps its fields until it is used again.
 */
static void find_owner(const struct v8_isolate *isolate, struct v8_memory *memory,
		       const struct v8_frame *frame, const struct v8_known_code *known,
		       struct sighting *sighting)
{
	struct v8_code_objects *objects = &sighting->objects;
	const uint64_t claimed = shared_of(memory, frame->function);

	if (objects->shared) {
		sighting->is_vouched = objects->shared == claimed;
		return;
	}
	objects->shared = has_bytecode(memory, claimed, objects->bytecode)
				  ? claimed
				  : v8_field(memory, frame->vector, VECTOR_SHARED);
	if (has_bytecode(memory, objects->shared, objects->bytecode)) {
		sighting->is_vouched = objects->bytecode == frame->bytecode;
		return;
	}
	if (!known)
		known = find_known(isolate, memory,
				   &(struct v8_frame){ .bytecode = objects->bytecode });
	objects->shared = known && has_bytecode(memory, known->shared, objects->bytecode)
				  ? known->shared
				  : find_in_registers(memory, objects->bytecode);
}

static enum v8_finding sight(const struct v8_isolate *isolate, struct v8_memory *memory,
			     const struct v8_frame *frame, const struct v8_known_code *known,
			     struct sighting *sighting)
{
	struct v8_code_key *key = &sighting->key;
	struct v8_code_objects *objects = &sighting->objects;
	const uint64_t heap = isolate->heap.address;

	if (frame->pc ? !v8_code_find(memory, heap, frame->pc, key, objects)
		      : !v8_code_of_bytecode(memory, frame->bytecode, key, objects))
		return V8_FOREIGN;
	if (key->tier >= V8_TIER_REGEXP)
		return V8_FOUND;
	/* A thread may run several isolates, but only its first is followed. */
	if (!frame->pc && v8_heap_of(memory, frame->bytecode) != heap)
		return V8_DOUBTED;
	find_owner(isolate, memory, frame, known, sighting);
	return v8_function_identify(memory, objects->shared, &key->function) ? V8_FOUND
									     : V8_DOUBTED;
}

static bool is_same(const struct v8_code_key *left, const struct v8_code_key *right)
{
	return left->start == right->start && left->size == right->size &&
	       left->tier == right->tier && left->optimization == right->optimization &&
	       memcmp(&left->function, &right->function, sizeof left->function) == 0;
}

/*
 * A program that makes, runs and drops functions in a loop can put a new closure and its new code
 * just where the old pair was. So code that is newer than the sample may be is not believed.
 */
static bool predates(const struct v8_isolate *isolate, const struct v8_code_key *key, uint64_t time)
{
	return time < isolate->heap.found_at ||
	       (isolate->dated.time <= time && key->function.script <= isolate->dated.script &&
		key->optimization <= isolate->dated.optimization);
}

static void note_serials(struct v8_isolate *isolate, const struct v8_code_key *key, uint64_t now)
{
	struct v8_serials *newest = &isolate->newest;

	if (key->function.script > newest->script || key->optimization > newest->optimization)
		*newest = (struct v8_serials){ MAX(key->function.script, newest->script),
					       MAX(key->optimization, newest->optimization), now };
}

/* NULL if it cannot be read, or if a mark-compact may have changed it meanwhile. */
static struct v8_known_code *learn(struct v8_isolate *isolate, struct v8_memory *memory,
				   const struct sighting *sighting)
{
	struct v8_known_code *known = xcalloc(1, sizeof *known);
	const uint64_t epoch = isolate->heap.epoch;

	known->code.key = sighting->key;
	if (!v8_code_read(&known->code, memory, &isolate->scripts, &sighting->objects) ||
	    !v8_heap_observe(&isolate->heap, memory) || isolate->heap.epoch != epoch) {
		known_free(known);
		return NULL;
	}
	known->since = memory->sample->now();
	note_serials(isolate, &sighting->key, known->since);
	add_known(isolate, known);
	return known;
}

static enum v8_finding read_code(struct v8_isolate *isolate, struct v8_memory *memory,
				 const struct v8_frame *frame, struct v8_known_code **known)
{
	struct v8_heap *heap = &isolate->heap;
	const uint64_t time = memory->sample->time, before = memory->sample->now();
	struct sighting sighting = { 0 };
	const enum v8_finding finding = sight(isolate, memory, frame, *known, &sighting);

	if (finding == V8_FOUND && !(*known && is_same(&(*known)->code.key, &sighting.key)))
		*known = learn(isolate, memory, &sighting);
	else if (!v8_heap_observe(heap, memory))
		return V8_DOUBTED;
	if (finding == V8_FOREIGN && frame->pc && v8_heap_is_settled(heap, time)) {
		map_set(&isolate->foreign, frame->pc, heap->epoch + 1);
		return V8_FOREIGN;
	}
	if (finding != V8_FOUND || !*known)
		return V8_DOUBTED;
	(*known)->shared = sighting.objects.shared;
	(*known)->until = before;
	if (v8_heap_is_settled(heap, time)) {
		(*known)->since = MIN((*known)->since, heap->since);
		(*known)->live_epoch = heap->epoch + 1;
	}
	return (*known)->since <= time ||
			       (sighting.is_vouched && predates(isolate, &sighting.key, time))
		       ? V8_FOUND
		       : V8_DOUBTED;
}

enum v8_finding v8_isolate_find_code(struct v8_isolate *isolate, struct v8_memory *memory,
				     const struct v8_frame *frame, struct v8_code **code)
{
	struct v8_heap *heap = &isolate->heap;
	const uint64_t time = memory->sample->time;
	struct v8_known_code *known = find_known(isolate, memory, frame);
	enum v8_finding finding = V8_FOUND;

	if (!heap->address &&
	    !v8_heap_find(heap, memory, v8_heap_of(memory, frame->pc ?: frame->bytecode)))
		return V8_DOUBTED;
	if (!known || !covers(isolate, known, time)) {
		const uint64_t epoch = heap->epoch;

		if (map_get(&isolate->foreign, frame->pc) == epoch + 1 &&
		    v8_heap_is_settled(heap, time))
			return V8_FOREIGN;
		finding = read_code(isolate, memory, frame, &known);
		if (finding == V8_DOUBTED && heap->epoch != epoch) {
			known = find_known(isolate, memory, frame);
			finding = read_code(isolate, memory, frame, &known);
		}
	}
	*code = finding == V8_FOUND ? &known->code : NULL;
	return finding;
}
