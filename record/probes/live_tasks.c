#include "record/probes/live_tasks.h"

#include "record/system/procfs.h"

void live_tasks_fini(struct live_tasks *live_tasks)
{
	map_fini(&live_tasks->tasks);
}

/* A thread that runs exec takes over its leader's id, and no exit is told for its own. */
static void forget_threads(struct live_tasks *live_tasks, uint32_t pid)
{
	CLEANUP(vector_fini) id_list tids = { 0 };
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&live_tasks->tasks, &at));)
		if (entry->value == pid)
			vector_push(&tids, (uint32_t)entry->key);
	vector_for_each(tid, &tids)
		map_set(&live_tasks->tasks, *tid, 0);
}

void live_tasks_follow(struct live_tasks *live_tasks, const struct event *event)
{
	if (event->kind == EVENT_EXEC)
		forget_threads(live_tasks, event->task.pid);
	if (event->kind == EVENT_EXEC || event->kind == EVENT_FORK)
		map_set(&live_tasks->tasks, event->task.tid, event->task.pid);
	if (event->kind == EVENT_EXIT) {
		map_set(&live_tasks->tasks, event->task.tid, 0);
		live_tasks->has_seen_exit = true;
	}
}

bool live_tasks_still_run(const struct live_tasks *live_tasks)
{
	const struct map_entry *entry;
	struct task_status status;

	for (size_t at = 0; (entry = map_next(&live_tasks->tasks, &at));)
		if (procfs_read_status((uint32_t)entry->value, (uint32_t)entry->key, &status) &&
		    task_status_is_alive(&status, false))
			return true;
	return false;
}
