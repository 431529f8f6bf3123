#include "unwind/chains/reentry.h"

enum {
	SEARCH_LIMIT = 256, /* instructions that one search decodes */
	NO_PATH = 2 * SEARCH_LIMIT,
	/* A skid is known only by the shortest path it can have taken, so a longer has no bound. */
	SHORT_SKID = 2,
	SKID_MARGIN = 2,
	CONVINCING_SAMPLES = 32,
	RARE_END_RATIO = 100, /* samples for each whose call had ended */
};

/* A breadth-first search through the instructions of one function. It passes over calls. */
struct path_search {
	struct function_bounds bounds;
	struct visit {
		uint64_t address;
		uint32_t distance;
	} queue[SEARCH_LIMIT];
	size_t count;
	uint32_t horizon; /* the least distance that it has left unexplored, or NO_PATH */
};

/* The fewest instructions that run before a place is reached, and until the function is left. */
struct distances {
	uint32_t to_goal;
	uint32_t to_exit;
};

void reentry_fini(struct reentry *reentry)
{
	map_fini(&reentry->samples);
	map_fini(&reentry->ended);
	map_fini(&reentry->paths);
}

void reentry_forget_frames(struct reentry *reentry)
{
	map_fini(&reentry->paths);
	reentry->paths = (struct map){ 0 };
}

static bool is_inside(const struct path_search *search, uint64_t address)
{
	return address >= search->bounds.start && address < search->bounds.end;
}

static void enqueue(struct path_search *search, uint64_t address, uint32_t distance)
{
	for (size_t i = search->count; i--;)
		if (search->queue[i].address == address)
			return;
	if (search->count < SEARCH_LIMIT)
		search->queue[search->count++] =
			(struct visit){ .address = address, .distance = distance };
	else
		search->horizon = MIN(search->horizon, distance);
}

static struct distances measure(const struct arch *arch, struct binary *binary, uint64_t from,
				uint64_t goal)
{
	const struct code code = elf_file_code_at(binary_file(binary), from);
	const bool is_thumb = binary_code_kind(binary, from) == CODE_THUMB;
	struct distances found = { .to_goal = NO_PATH, .to_exit = NO_PATH };
	struct path_search search = { .horizon = NO_PATH };

	binary_function_bounds(binary, from, &search.bounds);
	enqueue(&search, from, 0);
	for (size_t i = 0; i < search.count && MAX(found.to_goal, found.to_exit) == NO_PATH; i++) {
		const struct visit at = search.queue[i];
		const uint32_t next = at.distance + 1;
		struct instruction instruction;

		if (!arch->decode(&code, at.address, is_thumb, &instruction)) {
			search.horizon = MIN(search.horizon, at.distance);
			continue;
		}
		if (goal - at.address < instruction.length)
			found.to_goal = MIN(found.to_goal, at.distance);

		const bool jumps = instruction.flow == FLOW_JUMP;

		if (jumps && !instruction.has_target)
			search.horizon = MIN(search.horizon, next);
		else if (jumps && is_inside(&search, instruction.target))
			enqueue(&search, instruction.target, next);
		else if (jumps || instruction.flow == FLOW_RETURN)
			found.to_exit = MIN(found.to_exit, next);
		if ((instruction.flow <= FLOW_CALL || instruction.conditional) &&
		    is_inside(&search, at.address + instruction.length))
			enqueue(&search, at.address + instruction.length, next);
	}
	return (struct distances){ .to_goal = MIN(found.to_goal, search.horizon),
				   .to_exit = MIN(found.to_exit, search.horizon) };
}

/* The fewest instructions from the event to the interrupt. */
struct paths {
	uint32_t within_call;
	uint32_t through_caller;
};

static struct paths find_paths(struct reentry *reentry, const struct edges *edges,
			       const struct arch *arch, struct skid_span span)
{
	const uint64_t key = (uint64_t)span.event << 32 | span.interrupt;
	uint64_t packed = map_get(&reentry->paths, key), event, interrupt;

	if (!packed) {
		struct binary *binary = edges_locate(edges, span.event, &event);

		edges_locate(edges, span.interrupt, &interrupt);

		const struct distances onward = measure(arch, binary, event, interrupt);
		const struct distances anew =
			measure(arch, binary, edges_function(edges, span.event).address, interrupt);
		/* A landing pad or the way back from a cold part has no path from the entry. */
		const uint32_t from_entry = anew.to_goal == NO_PATH ? 0 : anew.to_goal;

		packed = (uint64_t)onward.to_goal << 32 | (onward.to_exit + 1 + from_entry);
		map_set(&reentry->paths, key, packed);
	}
	return (struct paths){ .within_call = (uint32_t)(packed >> 32),
			       .through_caller = (uint32_t)packed };
}

static uint64_t key_of(struct function_start function)
{
	return (uint64_t)function.image << 40 ^ function.address;
}

static void note_sample(struct reentry *reentry, struct function_start function, uint32_t skid)
{
	reentry->longest_skid = MAX(reentry->longest_skid, skid);
	reentry->sample_count++;
	map_add(&reentry->samples, key_of(function), 1);
}

void reentry_note_ended(struct reentry *reentry, struct function_start function, uint32_t skid)
{
	note_sample(reentry, function, skid);
	map_add(&reentry->ended, key_of(function), 1);
}

/* The most instructions that a skid may take. */
static uint32_t bound_skid(const struct reentry *reentry)
{
	if (reentry->sample_count < CONVINCING_SAMPLES || reentry->longest_skid > SHORT_SKID)
		return NO_PATH - 1;
	return SKID_MARGIN * reentry->longest_skid;
}

static bool outlasts_skid(const struct reentry *reentry, struct function_start function)
{
	const uint64_t samples = map_get(&reentry->samples, key_of(function));

	return samples >= CONVINCING_SAMPLES &&
	       map_get(&reentry->ended, key_of(function)) * RARE_END_RATIO <= samples;
}

bool reentry_is_possible(struct reentry *reentry, const struct edges *edges,
			 const struct arch *arch, struct skid_span span)
{
	const struct function_start function = edges_function(edges, span.event);

	if (!function.address)
		return false;

	const struct paths paths = find_paths(reentry, edges, arch, span);
	const uint32_t to_other_call = span.is_recursive ? 1 : paths.through_caller;

	if (paths.within_call == NO_PATH) {
		reentry_note_ended(reentry, function, to_other_call < NO_PATH ? to_other_call : 0);
		return true;
	}
	note_sample(reentry, function, MIN(paths.within_call, to_other_call));
	return to_other_call <= bound_skid(reentry) && !outlasts_skid(reentry, function);
}
