#include "record/perf/overlap.h"

static void free_choices(struct map *chosen)
{
	map_fini(chosen);
	free(chosen);
}

void overlap_fini(struct overlap *overlap)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&overlap->threads, &position));)
		free_choices(map_entry_pointer(entry));
	map_fini(&overlap->threads);
}

bool overlap_is_repeated(struct overlap *overlap, const struct event *sample, uint32_t layout,
			 uint64_t id)
{
	struct map *chosen = map_get_pointer(&overlap->threads, sample->task.tid);
	const uint64_t key = (uint64_t)layout << 32 | sample->cpu;

	if (!chosen) {
		chosen = xcalloc(1, sizeof *chosen);
		map_set_pointer(&overlap->threads, sample->task.tid, chosen);
	}
	if (!map_get(chosen, key))
		map_set(chosen, key, id);
	return map_get(chosen, key) != id;
}

void overlap_forget_thread(struct overlap *overlap, uint32_t tid)
{
	struct map *chosen = map_get_pointer(&overlap->threads, tid);

	if (!chosen)
		return;
	free_choices(chosen);
	map_set(&overlap->threads, tid, 0);
}
