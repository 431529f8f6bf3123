#include "record/cgroup_stage.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "record/procfs.h"

enum {
	LIST_SIZE_LIMIT = 64 * 1024,
	/* A process can be moved, so look again in each span of 2^30 ns, about a second. */
	SPAN_SHIFT = 30,
	/* A sample can follow its task's exit, and leave an entry behind. */
	ENTRY_LIMIT = 16 * 1024,
};

struct cgroup_stage {
	struct source source;
	struct source *inner;
	struct catalog *catalog;
	struct map groups; /* pid -> the span when it was read, plus 1, above the group's name */
	struct buffer text;
};

static string_id read_group(struct cgroup_stage *stage, uint32_t pid, string_id otherwise)
{
	const char *best = NULL;
	struct error ignored;

	buffer_clear(&stage->text);
	if (!file_read_all(procfs_path(pid, 0, "cgroup").text, LIST_SIZE_LIMIT, &stage->text,
			   &ignored))
		return otherwise;
	for (char *rest = buffer_text(&stage->text), *line; (line = strsep(&rest, "\n"));) {
		const char *path = strstr(line, ":/");

		if (path &&
		    (strstr(line, "perf_event:") || (text_starts_with(line, "0::") && !best)))
			best = path + 1;
	}
	return best ? catalog_intern_text(stage->catalog, best) : otherwise;
}

static string_id group_of(struct cgroup_stage *stage, uint32_t pid, uint64_t time)
{
	const uint64_t span = (uint32_t)(time >> SPAN_SHIFT) + 1;
	uint64_t known = map_get(&stage->groups, pid);

	if (UNLIKELY(known >> 32 != span)) {
		known = span << 32 | read_group(stage, pid, (string_id)known);
		if (stage->groups.count >= ENTRY_LIMIT) {
			map_fini(&stage->groups);
			stage->groups = (struct map){ 0 };
		}
		map_set(&stage->groups, pid, known);
	}
	return (string_id)known;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct cgroup_stage *stage = (struct cgroup_stage *)source;
	const enum pull pull = source_next(stage->inner, event, error);
	const struct task *task = &event->task;

	if (pull != PULL_EVENT || !task->pid)
		return pull;
	if (event->kind == EVENT_SAMPLE)
		event->task.cgroup = group_of(stage, task->pid, event->time);
	/* The old name stands if the process is gone before it is read again. */
	else if (event->kind == EVENT_EXEC)
		map_set(&stage->groups, task->pid, (string_id)map_get(&stage->groups, task->pid));
	else if (event->kind == EVENT_FORK && task->pid != event->parent.pid)
		map_set(&stage->groups, task->pid, group_of(stage, event->parent.pid, event->time));
	else if (event->kind == EVENT_EXIT && task->tid == task->pid)
		map_set(&stage->groups, task->pid, 0);
	return pull;
}

static void free_stage(struct source *source)
{
	struct cgroup_stage *stage = (struct cgroup_stage *)source;

	source_free(stage->inner);
	map_fini(&stage->groups);
	buffer_fini(&stage->text);
	free(stage);
}

struct source *cgroup_stage_new(struct source *inner, struct catalog *catalog)
{
	struct cgroup_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct cgroup_stage){ { next, free_stage }, inner, catalog };
	return &stage->source;
}
