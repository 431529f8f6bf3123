#include "report/profile/heap_history.h"

#include "base/macros.h"

#define FIRST_STEP_NS (100 * NS_PER_US)

enum {
	STEP_LIMIT = 1024
};

void heap_history_drop(struct heap_history **history)
{
	if (!*history)
		return;
	vector_fini(&(*history)->highest);
	map_fini(&(*history)->changes);
	free(*history);
	*history = NULL;
}

static void raise_level(struct heap_level *level, struct heap_level other)
{
	level->heap = MAX(level->heap, other.heap);
	level->resident = MAX(level->resident, other.resident);
}

static void double_steps(struct heap_history *history)
{
	CLEANUP(map_fini) struct map old = history->changes;
	struct heap_level *levels = history->highest.items;
	const struct map_entry *entry;

	history->step *= 2;
	for (size_t i = 0; i < history->highest.count; i++)
		if (i % 2)
			raise_level(&levels[i / 2], levels[i]);
		else
			levels[i / 2] = levels[i];
	history->highest.count = (history->highest.count + 1) / 2;
	history->changes = (struct map){ 0 };
	for (size_t at = 0; (entry = map_next(&old, &at));)
		map_add(&history->changes, entry->key >> 32 << 32 | (uint32_t)entry->key / 2,
			entry->value);
}

void heap_history_advance(struct heap_history *history, uint64_t time)
{
	if (!history->step) {
		history->start = time;
		history->step = FIRST_STEP_NS;
	}

	const uint64_t elapsed = time - MIN(time, history->start);

	while (elapsed / history->step >= STEP_LIMIT)
		double_steps(history);
	while (history->highest.count <= elapsed / history->step)
		vector_push(&history->highest, history->now);
}

void heap_history_change(struct heap_history *history, uint32_t site, uint64_t bytes)
{
	map_add(&history->changes, (uint64_t)site << 32 | (history->highest.count - 1), bytes);
}

void heap_history_note(struct heap_history *history, uint64_t heap, uint64_t resident)
{
	history->now = (struct heap_level){ .heap = heap, .resident = resident };
	raise_level(&vector_last(&history->highest), history->now);
}

bool heap_history_next_growth(const struct heap_history *history, size_t *position,
			      struct heap_growth *growth)
{
	const struct map_entry *entry = map_next(&history->changes, position);

	if (entry)
		*growth = (struct heap_growth){
			.site = (uint32_t)(entry->key >> 32),
			.time = history->start + (uint32_t)entry->key * history->step,
			.bytes = entry->value > INT64_MAX ? -entry->value : entry->value,
			.has_shrunk = entry->value > INT64_MAX,
		};
	return entry;
}
