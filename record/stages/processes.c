#include "record/stages/processes.h"

#include "base/clock.h"
#include "base/text.h"
#include "libsample/event_queue.h"
#include "record/system/procfs.h"

/* The record of an exec is written before the arguments are in place. The delay then doubles. */
#define FIRST_RETRY_NS (200 * NS_PER_US)
/* Without perf events, it takes up to this long to learn of an exec. */
#define POLLING_LAG_NS (150 * NS_PER_MS)
/* cgrec may sleep for long, and a line that is unchecked at the end is lost. */
#define CHECK_DELAY_NS (20 * NS_PER_MS)
/* A task that was attached to twice has each record twice. No exec is this quick. */
#define REPEAT_NS (30 * NS_PER_US)

enum {
	RETRY_LIMIT = 12,
	ANCESTOR_LIMIT = 64,
};

enum line_state {
	LINE_SETTLED,	/* it is known, or will never be */
	LINE_UNNAMED,	/* the program's name comes next */
	LINE_UNREAD,	/* try again at `retry_at` */
	LINE_UNCHECKED, /* it was read by `read_at`, in `round` */
};

struct followed {
	uint32_t pid;
	uint32_t parent;
	uint32_t serial; /* changes at an exec, which ends the other threads */
	uint32_t thread_count;
	uint32_t announced; /* the stage's `file_count` when it was last told of, or 0 */
	string_id name;
	bool was_found; /* running its present program */
	uint64_t executed_at;

	enum line_state state;
	char *command;
	unsigned tries;
	uint64_t retry_at;
	uint64_t read_at;
	uint64_t round;
};

struct stage {
	struct source source;
	struct source *inner;
	const struct target *target;
	bool is_polled; /* there are no perf events */
	struct event_queue queue;
	struct map processes;  /* by pid */
	struct map threads;    /* tid -> the serial of its process */
	id_list unsettled;     /* may list a process twice, or one that is gone */
	VECTOR(char *) unused; /* command lines to which queued events may still point */
	uint32_t serial;
	uint32_t file_count;
	uint32_t active_pid; /* is announced */
	uint64_t round;
	uint64_t time;
};

static struct followed *find(const struct stage *stage, uint32_t pid)
{
	return map_get_pointer(&stage->processes, pid);
}

static void give(struct stage *stage, const struct followed *process, enum process_change change)
{
	const struct task task = { .pid = process->pid,
				   .tid = process->pid,
				   .comm = process->name };

	event_queue_add(&stage->queue, EVENT_PROCESS, task)->process = (struct process_step){
		.change = change,
		.parent = process->parent,
		.command = change == PROCESS_COMMAND ? process->command : "",
	};
}

static void announce(struct stage *stage, struct followed *process, unsigned depth)
{
	if (!process || process->announced == stage->file_count || depth > ANCESTOR_LIMIT)
		return;
	process->announced = stage->file_count;
	announce(stage, find(stage, process->parent), depth + 1);
	give(stage, process, PROCESS_FOUND);
	if (process->command && process->state == LINE_SETTLED)
		give(stage, process, PROCESS_COMMAND);
}

static void forget_line(struct stage *stage, struct followed *process)
{
	if (process->command)
		vector_push(&stage->unused, process->command);
	process->command = NULL;
	process->state = LINE_SETTLED;
}

static void accept_line(struct stage *stage, struct followed *process)
{
	process->state = LINE_SETTLED;
	if (process->announced == stage->file_count)
		give(stage, process, PROCESS_COMMAND);
}

static bool has_kept_name(const struct stage *stage, const struct followed *process)
{
	struct task_status status;

	return procfs_read_status(process->pid, 0, &status) &&
	       text_equal(status.comm, catalog_text(stage->queue.catalog, process->name));
}

static void read_line(struct stage *stage, struct followed *process)
{
	CLEANUP(buffer_fini) struct buffer line = { 0 };
	const bool exists = procfs_read_command(process->pid, &line);

	process->read_at = clock_now_ns();
	process->state = LINE_SETTLED;
	if (line.size && (!stage->is_polled || has_kept_name(stage, process))) {
		process->state = LINE_UNCHECKED;
		process->command = xstrdup(buffer_text(&line));
		process->round = stage->round;
	} else if (exists && !line.size && !process->was_found && process->tries < RETRY_LIMIT) {
		process->state = LINE_UNREAD;
		process->retry_at = process->read_at + (FIRST_RETRY_NS << process->tries++);
	}
}

/* Its program ends now. */
static void end_program(struct stage *stage, struct followed *process)
{
	if (process->state == LINE_UNCHECKED && process->read_at < stage->time)
		accept_line(stage, process);
	forget_line(stage, process);
}

static void keep_only_leader(struct stage *stage, struct followed *process)
{
	process->serial = ++stage->serial;
	process->thread_count = 1;
	map_set(&stage->threads, process->pid, process->serial);
}

static void remove_process(struct stage *stage, struct followed *process)
{
	forget_line(stage, process);
	map_set(&stage->processes, process->pid, 0);
	stage->active_pid = 0;
	free(process);
}

static struct followed *add_process(struct stage *stage, uint32_t pid, uint32_t parent)
{
	struct followed *process = xmalloc(sizeof *process);

	*process = (struct followed){ .pid = pid, .parent = parent };
	keep_only_leader(stage, process);
	map_set_pointer(&stage->processes, pid, process);
	return process;
}

static bool is_command(const struct stage *stage, uint32_t pid)
{
	return stage->target->kind == TARGET_COMMAND && pid == stage->target->tasks.items[0];
}

static void follow_exec(struct stage *stage, const struct event *event)
{
	const uint32_t pid = event->task.pid;
	struct followed *process = find(stage, pid);
	struct task_status status;

	/* Among perf's records, one with no CPU only lists a process that runs. */
	const bool is_listing = !stage->is_polled && event->cpu == CPU_UNKNOWN;

	if (process && (is_listing || stage->time - process->executed_at < REPEAT_NS))
		return;
	if (process) {
		announce(stage, process, 0);
		end_program(stage, process);
		keep_only_leader(stage, process);
		process->was_found = false;
	} else {
		process = add_process(stage, pid,
				      procfs_read_status(pid, 0, &status) ? status.parent : 0);
		process->was_found = (is_listing || stage->is_polled) && !is_command(stage, pid);
	}
	process->executed_at = stage->time;
	process->state = LINE_UNNAMED;
	process->tries = 0;
}

static void follow_rename(struct stage *stage, struct followed *process, const struct task *task)
{
	if (task->tid != task->pid || process->state != LINE_UNNAMED)
		return;
	process->name = task->comm;
	if (!process->was_found) {
		process->announced = stage->file_count;
		give(stage, process, PROCESS_EXECUTED);
	} else if (stage->target->kind == TARGET_PROCESSES) {
		announce(stage, process, 0);
	}
	read_line(stage, process);
	vector_push(&stage->unsettled, process->pid);
}

static void follow_fork(struct stage *stage, const struct event *event)
{
	struct followed *process = find(stage, event->task.pid);
	struct followed *parent = find(stage, event->parent.pid);

	if (event->task.pid == event->parent.pid) {
		if (process && map_get(&stage->threads, event->task.tid) != process->serial) {
			map_set(&stage->threads, event->task.tid, process->serial);
			process->thread_count++;
		}
		return;
	}
	/* One with no parent was found running, and its exec comes next. */
	if (!event->parent.pid || (process && process->parent == event->parent.pid))
		return;
	if (process) {
		give(stage, process, PROCESS_GONE);
		remove_process(stage, process);
	}
	announce(stage, parent, 0);
	process = add_process(stage, event->task.pid, event->parent.pid);
	process->name = parent ? parent->name : 0;
	process->announced = stage->file_count;
	give(stage, process, PROCESS_FORKED);
}

static void follow_exit(struct stage *stage, struct followed *process, uint32_t tid)
{
	const bool is_counted = process && map_get(&stage->threads, tid) == process->serial;

	map_set(&stage->threads, tid, 0);
	if (!is_counted || --process->thread_count)
		return;
	announce(stage, process, 0);
	end_program(stage, process);
	give(stage, process, stage->is_polled ? PROCESS_GONE : PROCESS_EXITED);
	remove_process(stage, process);
}

/* Among lost records there may be an exec. */
static void doubt_lines(struct stage *stage)
{
	vector_for_each(pid, &stage->unsettled) {
		struct followed *process = find(stage, *pid);

		if (process && process->state != LINE_SETTLED && !has_kept_name(stage, process))
			forget_line(stage, process);
	}
}

static void follow(struct stage *stage, const struct event *event)
{
	struct followed *process = find(stage, event->task.pid);

	if (event->kind == EVENT_EXEC) {
		follow_exec(stage, event);
	} else if (event->kind == EVENT_FORK) {
		follow_fork(stage, event);
	} else if (event->kind == EVENT_EXIT) {
		follow_exit(stage, process, event->task.tid);
	} else if (event->kind == EVENT_LOSS) {
		doubt_lines(stage);
	} else if (process && event->kind == EVENT_RENAME) {
		follow_rename(stage, process, &event->task);
	} else if (process && event->kind == EVENT_SAMPLE) {
		announce(stage, process, 0);
		stage->active_pid = process->pid;
	}
}

/* Returns when a line is next to be read. */
static uint64_t end_round(struct stage *stage)
{
	const uint64_t now = stage->unsettled.count ? clock_now_ns() : 0;
	uint64_t due = NEVER;
	size_t kept = 0;

	vector_for_each(pid, &stage->unsettled) {
		struct followed *process = find(stage, *pid);

		if (!process)
			continue;
		if (process->state == LINE_UNREAD && process->retry_at <= now + FIRST_RETRY_NS)
			read_line(stage, process);
		/* A whole round since has given every record from before the reading. */
		if (process->state == LINE_UNCHECKED && process->round < stage->round &&
		    (!stage->is_polled || now > process->read_at + POLLING_LAG_NS))
			accept_line(stage, process);
		if (process->state == LINE_UNREAD)
			due = MIN(due, process->retry_at);
		if (process->state == LINE_UNCHECKED)
			due = MIN(due, now + CHECK_DELAY_NS);
		if (process->state != LINE_SETTLED)
			stage->unsettled.items[kept++] = *pid;
	}
	stage->unsettled.count = kept;
	stage->round++;
	return due;
}

static void free_unused(struct stage *stage)
{
	while (stage->unused.count)
		free(stage->unused.items[--stage->unused.count]);
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct stage *stage = (struct stage *)source;

	for (;;) {
		enum pull pull = event_queue_pull(&stage->queue, stage->time, event);

		if (pull != PULL_END)
			return pull;
		free_unused(stage);
		pull = source_next(stage->inner, event, error);
		if (pull == PULL_EVENT) {
			stage->time = event->time;
			if (event->kind != EVENT_SAMPLE || event->task.pid != stage->active_pid)
				follow(stage, event);
		}
		if (pull != PULL_WAIT)
			return pull;

		const uint64_t due = end_round(stage);

		event_queue_end_with_wait(&stage->queue, MIN(event->due, due));
	}
}

static void free_stage(struct source *source)
{
	struct stage *stage = (struct stage *)source;
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&stage->processes, &at));) {
		forget_line(stage, map_entry_pointer(entry));
		free(map_entry_pointer(entry));
	}
	free_unused(stage);
	vector_fini(&stage->unused);
	vector_fini(&stage->unsettled);
	map_fini(&stage->processes);
	map_fini(&stage->threads);
	event_queue_fini(&stage->queue);
	source_free(stage->inner);
	free(stage);
}

struct source *processes_stage_new(struct source *inner, const struct sampler *sampler,
				   const struct target *target, struct catalog *catalog)
{
	struct stage *stage = xmalloc(sizeof *stage);

	*stage = (struct stage){ .source = { .next = next, .free = free_stage },
				 .inner = inner,
				 .target = target,
				 .is_polled = sampler->lacks_perf_events,
				 .queue.catalog = catalog,
				 .file_count = 1 };
	return &stage->source;
}

void processes_stage_forget_announced(struct source *source)
{
	struct stage *stage = (struct stage *)source;

	stage->file_count++;
	stage->active_pid = 0;
}
