#include "record/stages/cgroup.h"

#include "base/file.h"
#include "base/text.h"
#include "record/system/procfs.h"

enum {
	LIST_SIZE_LIMIT = 64 * 1024,
	/* A process can be moved, so look again in each span of 2^30 ns, about a second. */
	SPAN_SHIFT = 30,
};

struct cgroup_stage {
	struct source source;
	struct source *inner;
	struct catalog *catalog;
	struct tasks *tasks;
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

static string_id read_user(struct cgroup_stage *stage, uint32_t pid, string_id otherwise)
{
	buffer_clear(&stage->text);
	return procfs_read_user(pid, &stage->text)
		       ? catalog_intern_text(stage->catalog, buffer_text(&stage->text))
		       : otherwise;
}

static struct process_cgroup look_up(struct cgroup_stage *stage, struct process *process,
				     uint64_t time)
{
	const uint32_t span = (uint32_t)(time >> SPAN_SHIFT) + 1;

	/* The old name stands if the process is gone before it is read again. */
	if (UNLIKELY(process->cgroup.span != span))
		process->cgroup = (struct process_cgroup){
			.name = read_group(stage, process->pid, process->cgroup.name),
			.user = read_user(stage, process->pid, process->cgroup.user),
			.span = span,
		};
	return process->cgroup;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct cgroup_stage *stage = (struct cgroup_stage *)source;
	const enum pull pull = source_next(stage->inner, event, error);
	struct process *process, *parent;

	if (pull != PULL_EVENT || !event->task.pid ||
	    !(process = tasks_find_process(stage->tasks, event->task.pid)))
		return pull;
	if (event->kind == EVENT_SAMPLE) {
		event->task.cgroup = look_up(stage, process, event->time).name;
		event->task.user = process->cgroup.user;
	} else if (event->kind == EVENT_EXEC) {
		process->cgroup = (struct process_cgroup){ .name = process->cgroup.name };
	} else if (event->kind == EVENT_FORK && event->task.pid != event->parent.pid &&
		   (parent = tasks_find_process(stage->tasks, event->parent.pid))) {
		process->cgroup = look_up(stage, parent, event->time);
	}
	return pull;
}

static void free_stage(struct source *source)
{
	struct cgroup_stage *stage = (struct cgroup_stage *)source;

	source_free(stage->inner);
	buffer_fini(&stage->text);
	free(stage);
}

struct source *cgroup_stage_new(struct source *inner, struct tasks *tasks, struct catalog *catalog)
{
	struct cgroup_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct cgroup_stage){ .source = { .next = next, .free = free_stage },
					.inner = inner,
					.catalog = catalog,
					.tasks = tasks };
	return &stage->source;
}
