#include "record/target/children.h"

#include "libsample/facts.h"
#include "record/system/cpu_time.h"
#include "record/system/procfs.h"

/* The target's own time is known only in ticks. */
#define NOTABLE_NS (20 * NS_PER_MS)

static void copy_tasks(const struct target *target, id_list *tasks)
{
	tasks->count = 0;
	vector_for_each(task, &target->tasks)
		vector_push(tasks, *task);
}

void children_list_targets(const struct target *target, id_list *tasks)
{
	copy_tasks(target, tasks);
	if (target->has_children)
		procfs_add_descendants(tasks);
}

void other_children_init(struct other_children *children, const struct target *target)
{
	CLEANUP(vector_fini) id_list all = { 0 };
	uint64_t used;

	*children = (struct other_children){ 0 };
	if (target->kind != TARGET_PROCESSES || target->has_children)
		return;
	copy_tasks(target, &all);
	procfs_add_descendants(&all);
	for (size_t i = target->tasks.count; i < all.count; i++)
		if (cpu_time_of_process(all.items[i], &used)) {
			vector_push(&children->pids, all.items[i]);
			map_set(&children->used_ns, all.items[i], used + 1);
		}
}

void other_children_fini(struct other_children *children)
{
	vector_fini(&children->pids);
	map_fini(&children->used_ns);
}

void other_children_advise(const struct other_children *children, uint64_t target_samples,
			   uint64_t target_ns, struct event_queue *facts)
{
	const size_t count = children->pids.count;
	uint64_t gained = 0, used;

	if (!count)
		return;
	vector_for_each(pid, &children->pids)
		if (cpu_time_of_process(*pid, &used))
			gained += used - MIN(used, map_get(&children->used_ns, *pid) - 1);
	event_queue_add_number(facts, FACT_OTHER_CHILDREN, count);
	if (!target_samples || gained > target_ns + NOTABLE_NS)
		event_queue_add_note(
			facts,
			"%zu process%s that the target had already started %s not "
			"profiled; add --children to cgrec -p, or --with-children to cgprof top",
			count, count == 1 ? "" : "es", count == 1 ? "was" : "were");
}
