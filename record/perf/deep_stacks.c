#include "record/perf/deep_stacks.h"

#include "base/clock.h"

enum {
	/* Room for a stack to grow, and the first guess at what lies beyond a cut. */
	REACH = 1024 * 1024,
	/* Room for the calls of a signal handler, and of the code that it interrupts. */
	HANDLER_REACH = 64 * 1024,
	ROOT_FRAME_SIZE = 512,
	MAP_READ_DUTY_DIVISOR = 10,
};

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define STORE(field, value) __atomic_store_n(&(field), (uintptr_t)(value), __ATOMIC_RELAXED)

/* Stacks lie next to each other, so the nearest end above is that of the right one. -1 for none. */
static int find_index(const struct deep_stacks *stacks, uint64_t sp)
{
	const int count = (int)MIN(LOAD(stacks->added), DEEP_STACK_COUNT);
	uint64_t nearest = UINT64_MAX;
	int found = -1;

	for (int i = 0; i < count; i++) {
		const uint64_t high = LOAD(stacks->entries[i].high);

		if (sp < high && high < nearest && sp >= LOAD(stacks->entries[i].low)) {
			nearest = high;
			found = i;
		}
	}
	return found;
}

struct address_range deep_stacks_find(const struct deep_stacks *stacks, uint64_t sp)
{
	const int index = find_index(stacks, sp);

	if (index < 0)
		return (struct address_range){ 0 };
	return (struct address_range){ .start = LOAD(stacks->entries[index].start),
				       .end = LOAD(stacks->entries[index].end) };
}

static uint64_t below(uint64_t address, uint64_t distance)
{
	return address - MIN(address, distance);
}

/* For a stack that runs from the sample's sp up to `end`. */
static struct deep_stack_entry one_stack(uint64_t sp, uint64_t end)
{
	const uintptr_t low = (uintptr_t)below(sp, MAX(REACH, end - sp));

	return (struct deep_stack_entry){
		.low = low, .high = (uintptr_t)end, .start = low, .end = (uintptr_t)end
	};
}

/* False if it is too soon to tell, or nothing is there. */
static bool locate_rest(struct deep_stacks *stacks, const struct deep_stack *stack,
			struct deep_stack_entry *entry)
{
	const uint64_t began = clock_now_ns(), sp = stack->sp, missing = stack->missing;
	struct address_range mapping;

	if (began < stacks->next_map_read)
		return false;

	const uint64_t used = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	const bool is_mapped = procfs_find_mapping(stack->tid, missing, &mapping);

	stacks->next_map_read =
		began + MAP_READ_DUTY_DIVISOR * (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used);
	if (!is_mapped)
		return false;
	if (mapping.start <= sp && sp <= missing)
		*entry = one_stack(sp, MIN(mapping.end, missing + MAX(REACH, 4 * (missing - sp))));
	else
		*entry = (struct deep_stack_entry){
			.low = (uintptr_t)below(sp, HANDLER_REACH),
			.high = (uintptr_t)(sp + HANDLER_REACH / 4),
			.start = (uintptr_t)MAX(mapping.start, below(missing, HANDLER_REACH)),
			.end = (uintptr_t)MIN(mapping.end, missing + REACH),
		};
	return true;
}

void deep_stacks_note(struct deep_stacks *stacks, const struct deep_stack *stack)
{
	const int index = find_index(stacks, stack->sp);
	struct deep_stack_entry entry =
		index < 0 ? (struct deep_stack_entry){ 0 } : stacks->entries[index];
	const uint64_t needed = stack->missing ?: stack->root;
	const bool is_covered = entry.start <= needed && needed < entry.end;
	/* Such a walk crossed the other stack, and returned to the sample's own. */
	const bool came_back = stack->is_beyond_dump && entry.high != entry.end;

	if (stack->missing) {
		if (is_covered || !locate_rest(stacks, stack, &entry))
			return;
	} else if (is_covered && entry.high != entry.end) {
		entry.end = (uintptr_t)(stack->root + ROOT_FRAME_SIZE);
	} else if (!came_back && stack->sp <= stack->root) {
		const uintptr_t low = is_covered ? entry.low : UINTPTR_MAX;

		entry = one_stack(stack->sp, stack->root + ROOT_FRAME_SIZE);
		entry.low = entry.start = MIN(entry.low, low);
	} else {
		return;
	}

	struct deep_stack_entry *place =
		&stacks->entries[index < 0 ? stacks->added % DEEP_STACK_COUNT : (unsigned)index];

	STORE(place->low, entry.low);
	STORE(place->high, entry.high);
	STORE(place->start, entry.start);
	STORE(place->end, entry.end);
	if (index < 0)
		__atomic_store_n(&stacks->added, stacks->added + 1, __ATOMIC_RELAXED);
}
