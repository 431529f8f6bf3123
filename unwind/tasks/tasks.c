#include "unwind/tasks/tasks.h"

void tasks_init(struct tasks *tasks, struct image_store *images, bool frees_processes)
{
	*tasks = (struct tasks){ images, frees_processes, .kernel = space_new() };
}

static void process_free(struct process *process)
{
	space_release(process->space);
	free(process);
}

/* A process lasts while it has a thread or, if processes are kept, while its pid names it. */
static void leave_process(struct tasks *tasks, struct process *process)
{
	if (--process->thread_count)
		return;
	if (map_get_pointer(&tasks->processes, process->pid) == process) {
		if (!tasks->frees_processes)
			return;
		map_set(&tasks->processes, process->pid, 0);
		image_store_forget_process(tasks->images, process->pid);
	}
	process_free(process);
}

static void thread_free(struct tasks *tasks, struct thread *thread)
{
	leave_process(tasks, thread->process);
	free(thread->waits);
	free(thread);
}

void tasks_fini(struct tasks *tasks)
{
	const struct map_entry *entry;

	tasks->frees_processes = false;
	for (size_t at = 0; (entry = map_next(&tasks->threads, &at));)
		thread_free(tasks, map_entry_pointer(entry));
	for (size_t at = 0; (entry = map_next(&tasks->processes, &at));)
		process_free(map_entry_pointer(entry));
	map_fini(&tasks->threads);
	map_fini(&tasks->processes);
	space_release(tasks->kernel);
}

/* Takes over the reference to `space`. Threads of an earlier process with this pid keep that. */
static struct process *start_process(struct tasks *tasks, uint32_t pid, struct space *space)
{
	struct process *old = map_get_pointer(&tasks->processes, pid);
	struct process *process = xmalloc(sizeof *process);

	if (old)
		image_store_forget_process(tasks->images, pid);
	if (old && !old->thread_count)
		process_free(old);
	*process = (struct process){ .pid = pid, .space = space };
	map_set_pointer(&tasks->processes, pid, process);
	return process;
}

string_id tasks_comm(const struct tasks *tasks, const struct task *task)
{
	const struct thread *thread = map_get_pointer(&tasks->threads, task->tid);

	if (!thread || !thread->comm)
		thread = map_get_pointer(&tasks->threads, task->pid);
	return thread ? thread->comm : 0;
}

struct thread *tasks_thread(struct tasks *tasks, const struct task *task)
{
	struct thread *thread = map_get_pointer(&tasks->threads, task->tid);
	struct process *process = map_get_pointer(&tasks->processes, task->pid);

	if (!process)
		process = start_process(tasks, task->pid, space_new());
	if (!thread) {
		thread = xmalloc(sizeof *thread);
		*thread = (struct thread){ .tid = task->tid, .serial = ++tasks->serial };
		map_set_pointer(&tasks->threads, task->tid, thread);
	}
	if (thread->process != process) {
		if (thread->process)
			leave_process(tasks, thread->process);
		thread->process = process;
		process->thread_count++;
	}
	return thread;
}

static void remove_thread(struct tasks *tasks, struct thread *thread)
{
	map_set(&tasks->threads, thread->tid, 0);
	thread_free(tasks, thread);
}

/* Anonymous code leaves in place the parts of files of which it is a copy, as on huge pages. */
static bool map_around_moved_text(struct tasks *tasks, struct process *process,
				  const struct mapping *mapping)
{
	const struct catalog *catalog = image_store_catalog(tasks->images);
	const struct space *space = process->space;
	const uint64_t end = mapping->start + mapping->length;
	CLEANUP(vector_fini) VECTOR(struct region) copied = { 0 };

	for (size_t i = space_first_above(space, mapping->start);
	     i < space->regions.count && space->regions.items[i].start < end; i++) {
		const struct region old = space->regions.items[i];

		if (catalog_image(catalog, old.image)->kind == IMAGE_FILE &&
		    image_store_is_moved_text(tasks->images, process->pid, mapping,
					      &(struct mapping){ .start = old.start,
								 .length = old.end - old.start,
								 .offset = old.offset,
								 .image = old.image }))
			vector_push(&copied, old);
	}

	const bool has_changed =
		space_map(&process->space, (struct region){ .start = mapping->start,
							    .end = end,
							    .offset = mapping->offset,
							    .image = mapping->image });

	vector_for_each(region, &copied)
		space_map(&process->space, *region);
	return has_changed;
}

static void follow_mapping(struct tasks *tasks, const struct task *task, struct mapping *mapping)
{
	const bool is_new = !mapping->image;

	image_store_identify(tasks->images, task->pid, mapping);

	const struct region region = { mapping->start, mapping->start + mapping->length,
				       mapping->offset, mapping->image };
	const struct image *image = catalog_image(image_store_catalog(tasks->images), region.image);

	if (!region.image)
		return;
	if (mapping->in_kernel) {
		struct region clipped = region;

		/* Old versions of perf give the kernel a length that runs to the end of memory. */
		clipped.end = region.end < region.start ? UINT64_MAX : region.end;
		space_map(&tasks->kernel, clipped);
		return;
	}

	struct process *process = tasks_thread(tasks, task)->process;

	if (!process->arch && image->kind == IMAGE_FILE)
		process->arch = image->arch;
	if (is_new && image->kind == IMAGE_JIT ? map_around_moved_text(tasks, process, mapping)
					       : space_map(&process->space, region))
		process->announced = 0;
}

/* Parent and child may go on to put different code at one address. */
static void inherit_jit_code(struct tasks *tasks, struct process *child, uint64_t time)
{
	for (size_t i = 0; i < child->space->regions.count; i++) {
		struct region region = child->space->regions.items[i];

		if (catalog_image(image_store_catalog(tasks->images), region.image)->kind !=
		    IMAGE_JIT)
			continue;
		region.image =
			image_store_inherit_jit(tasks->images, region.image, child->pid, time);
		space_map(&child->space, region);
	}
}

static void follow_fork(struct tasks *tasks, const struct task *task, const struct task *parent,
			uint64_t time)
{
	const string_id comm = tasks_comm(tasks, parent);
	struct thread *old = tasks_find_thread(tasks, task->tid);
	/* The threads of a running process can be listed more than once. */
	const bool is_listed_again = old && !old->has_exited && task->pid == parent->pid &&
				     old->process->pid == task->pid;

	if (task->pid != parent->pid && task->pid == task->tid) {
		const struct process *from = tasks_find_process(tasks, parent->pid);
		const enum arch_id arch = from ? from->arch : ARCH_UNKNOWN;
		struct process *child = start_process(
			tasks, task->pid, from ? space_share(from->space) : space_new());

		child->arch = arch;
		image_store_note_start(tasks->images, task->pid, time);
		inherit_jit_code(tasks, child, time);
	}
	if (old && !is_listed_again)
		remove_thread(tasks, old);
	tasks_thread(tasks, task)->comm = task->comm ? task->comm : comm;
}

static void follow_exec(struct tasks *tasks, const struct task *task)
{
	const struct process *old = tasks_find_process(tasks, task->pid);
	const struct process before = old ? *old : (struct process){ 0 };
	struct process *process = start_process(tasks, task->pid, space_new());
	struct thread *thread = tasks_thread(tasks, task);

	process->is_starting = true;
	process->cgroup = before.cgroup;
	process->cpu = before.cpu;
	/* A thread that calls exec takes the id of the main thread, which has just exited. */
	if (thread->has_exited)
		thread->serial = ++tasks->serial;
	thread->has_exited = false;
}

static void follow_exit(struct tasks *tasks, const struct task *task)
{
	struct thread *thread = tasks_find_thread(tasks, task->tid);

	if (task->tid == task->pid)
		image_store_note_exit(tasks->images, task->pid);
	if (!thread)
		return;
	thread->has_exited = true;

	struct exited_thread *slot = &tasks->exited[tasks->exit_count++ % TASKS_EXIT_GRACE];
	const struct exited_thread oldest = *slot;
	struct thread *gone = map_get_pointer(&tasks->threads, oldest.tid);

	*slot = (struct exited_thread){ task->tid, thread->serial };
	if (gone && gone->serial == oldest.serial)
		remove_thread(tasks, gone);
}

void tasks_follow(struct tasks *tasks, struct event *event)
{
	switch (event->kind) {
	case EVENT_MAP:
		image_store_note_time(tasks->images, event->time);
		follow_mapping(tasks, &event->task, &event->mapping);
		break;
	case EVENT_EXEC:
		follow_exec(tasks, &event->task);
		image_store_note_start(tasks->images, event->task.pid, event->time);
		break;
	case EVENT_FORK:
		follow_fork(tasks, &event->task, &event->parent, event->time);
		break;
	case EVENT_RENAME:
		tasks_thread(tasks, &event->task)->comm = event->task.comm;
		break;
	case EVENT_EXIT:
		follow_exit(tasks, &event->task);
		break;
	default:
		return;
	}
	tasks->change_count++;
}
