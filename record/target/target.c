#include "record/target/target.h"

#include "base/text.h"

#include <unistd.h>

bool target_watch_init(struct target_watch *watch, const struct target *target, struct error *error)
{
	const bool threads = target->kind == TARGET_THREADS;

	vector_for_each(id, &target->tasks) {
		struct watched_task task = { procfs_process_of(*id), threads ? *id : 0 };

		if (!task.pid && access("/proc/self/stat", R_OK) != 0) {
			error_set(error, "cgrec needs /proc");
			return error_remedy(error, "run: sudo mount -t proc proc /proc");
		}
		if (!task.pid || !procfs_read_status(task.pid, task.tid, &task.last) ||
		    !task_status_is_alive(&task.last, !threads)) {
			error_set(error, "no such %s: %u%s", threads ? "thread" : "process", *id,
				  task.pid ? " has exited" : "");
			return error_remedy(error, "to list them, run: ps -e%sf",
					    threads ? "L" : "");
		}
		vector_push(&watch->tasks, task);
	}
	return true;
}

void target_watch_fini(struct target_watch *watch)
{
	vector_fini(&watch->tasks);
}

bool target_watch_update(struct target_watch *watch, bool was_sampling)
{
	bool alive = !watch->tasks.count;

	vector_for_each(task, &watch->tasks) {
		struct task_status now;

		if (!procfs_read_status(task->pid, task->tid, &now))
			continue;
		if (was_sampling) {
			watch->user_ns += now.user_ns - MIN(now.user_ns, task->last.user_ns);
			watch->kernel_ns +=
				now.kernel_ns - MIN(now.kernel_ns, task->last.kernel_ns);
		}
		task->last = now;
		alive = alive || task_status_is_alive(&now, !task->tid);
	}
	return alive;
}

static void append_ids(struct buffer *text, const char *label, const id_list *ids)
{
	vector_for_each(id, ids)
		buffer_printf(text, "%s%u", id == ids->items ? label : ",", *id);
}

void target_describe(const struct record_options *options, struct buffer *text)
{
	const struct target *target = &options->target;
	struct task_status status;

	if (target->kind == TARGET_SYSTEM) {
		buffer_printf(text, target->cgroup ? "cgroup %s" : "the whole system",
			      target->cgroup);
		append_ids(text, " on CPU ", &target->cpus);
	} else if (target->kind != TARGET_COMMAND) {
		append_ids(text, target->kind == TARGET_THREADS ? "thread " : "process ",
			   &target->tasks);
		if (target->tasks.count == 1 &&
		    procfs_read_status(target->tasks.items[0], 0, &status))
			buffer_printf(text, " (%s)", status.comm);
		if (target->has_children)
			buffer_append_text(text, " with children");
	}
	if (options->command && text->size)
		buffer_append_text(text, " during");
	for (const char *const *word = options->command; word && *word; word++) {
		buffer_append_text(text, text->size ? " " : "");
		text_append_shell_word(text, *word);
	}
}
