#include "record/probes/survivors.h"

#include "record/system/procfs.h"

void survivors_fini(struct survivors *survivors)
{
	map_fini(&survivors->tasks);
}

/* A thread that runs exec takes over its leader's id, and no exit is told for its own. */
static void forget_threads(struct survivors *survivors, uint32_t pid)
{
	CLEANUP(vector_fini) id_list tids = { 0 };
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&survivors->tasks, &at));)
		if (entry->value == pid)
			vector_push(&tids, (uint32_t)entry->key);
	vector_for_each(tid, &tids)
		map_set(&survivors->tasks, *tid, 0);
}

void survivors_follow(struct survivors *survivors, const struct event *event)
{
	if (event->kind == EVENT_EXEC)
		forget_threads(survivors, event->task.pid);
	if (event->kind == EVENT_EXEC || event->kind == EVENT_FORK)
		map_set(&survivors->tasks, event->task.tid, event->task.pid);
	if (event->kind == EVENT_EXIT) {
		map_set(&survivors->tasks, event->task.tid, 0);
		survivors->has_seen_exit = true;
	}
}

bool survivors_are_alive(const struct survivors *survivors)
{
	const struct map_entry *entry;
	struct task_status status;

	for (size_t at = 0; (entry = map_next(&survivors->tasks, &at));)
		if (procfs_read_status((uint32_t)entry->value, (uint32_t)entry->key, &status) &&
		    task_status_is_alive(&status, false))
			return true;
	return false;
}
