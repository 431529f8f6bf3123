#include "report/trace/analyses/path.h"

enum {
	CANDIDATES_SHOWN = 5
};

const char *const path_activity_names[PATH_ACTIVITY_COUNT] = {
	"running", "runnable", "timer", "disk", "network", "interrupt", "blocked", "unknown",
};

struct walk {
	struct critical_path *path;
	const struct timeline *timeline;
	bool *is_waiting; /* by thread: it is further out on the path, so it can wake nobody */
};

static enum path_activity activity_of(const struct stretch *stretch)
{
	static const enum path_activity waits[WAKE_CAUSE_COUNT] = {
		[WAKE_NONE] = PATH_BLOCKED,    [WAKE_THREAD] = PATH_BLOCKED,
		[WAKE_TIMER] = PATH_TIMER,     [WAKE_DISK] = PATH_DISK,
		[WAKE_NETWORK] = PATH_NETWORK, [WAKE_INTERRUPT] = PATH_INTERRUPT,
	};

	if (stretch->state == THREAD_RUNNING)
		return PATH_RUNNING;
	if (stretch->state == THREAD_WOKEN || stretch->state == THREAD_PREEMPTED)
		return PATH_RUNNABLE;
	return stretch->state == THREAD_UNKNOWN ? PATH_UNKNOWN : waits[stretch->wake.cause];
}

static void add_step(struct walk *walk, struct path_step step)
{
	if (step.start < step.end && timeline_overlap(walk->timeline, step.start, step.end))
		vector_push(&walk->path->steps, step);
}

static size_t first_stretch_after(const struct trace_thread *thread, uint64_t time)
{
	size_t low = 0, high = thread->stretches.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (thread->stretches.items[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * A preempted thread stays in the queue of the CPU that it lost. A woken one is taken to wait for
 * the CPU on which it then runs.
 */
static uint32_t awaited_cpu(const struct trace_thread *thread, const struct stretch *stretch)
{
	const bool is_first = stretch == thread->stretches.items;
	const bool is_last = stretch == &vector_last(&thread->stretches);

	if (stretch->state == THREAD_PREEMPTED && !is_first && stretch[-1].state == THREAD_RUNNING)
		return stretch[-1].cpu;
	return is_last || stretch[1].state == THREAD_UNKNOWN ? CPU_UNKNOWN : stretch->cpu;
}

/* Explains the time of `whole`, which says whose it is and how deep. */
static void follow(struct walk *walk, struct path_step whole)
{
	const uint32_t index = critical_path_link(walk->path, whole.link).thread;
	const struct trace_thread *thread = walk->timeline->threads.items[index];
	uint64_t time = whole.start;

	walk->is_waiting[index] = true;
	for (size_t i = first_stretch_after(thread, time);
	     i < thread->stretches.count && thread->stretches.items[i].start < whole.end; i++) {
		const struct stretch *stretch = &thread->stretches.items[i];
		const struct wake wake = stretch->wake;
		struct path_step step = { MAX(time, stretch->start), MIN(whole.end, stretch->end),
					  whole.link, whole.depth, activity_of(stretch) };

		add_step(walk, (struct path_step){ time, step.start, whole.link, whole.depth,
						   PATH_UNKNOWN });
		time = step.end;
		if (step.activity == PATH_BLOCKED && wake.cause == WAKE_THREAD &&
		    !walk->is_waiting[wake.source] && whole.depth < PATH_DEPTH_LIMIT) {
			const struct path_link link = { whole.link, wake.source };

			step.link = key_set_intern(&walk->path->links, &link, sizeof link);
			step.depth++;
			follow(walk, step);
			continue;
		}
		if (step.activity > PATH_RUNNABLE && step.activity < PATH_UNKNOWN)
			step.syscall = stretch->syscall;
		step.cpu =
			step.activity == PATH_RUNNABLE ? awaited_cpu(thread, stretch) : CPU_UNKNOWN;
		step.interrupt = step.activity == PATH_INTERRUPT ? wake.source : 0;
		add_step(walk, step);
	}
	add_step(walk,
		 (struct path_step){ time, whole.end, whole.link, whole.depth, PATH_UNKNOWN });
	walk->is_waiting[index] = false;
}

/* Of threads that had one tid in turn, the first is taken. */
static bool choose_thread(struct critical_path *path, const struct timeline *timeline,
			  struct error *error)
{
	CLEANUP(buffer_fini) struct buffer tids = { 0 };
	size_t count = 0;

	vector_for_each(item, &timeline->threads) {
		const struct trace_thread *thread = *item;

		if (!thread_is_real(thread) || !thread->stretches.count ||
		    !timeline_selects_thread(timeline, thread) ||
		    (count && thread->tid == path->thread->tid))
			continue;
		path->thread = count ? path->thread : thread;
		if (count++ < CANDIDATES_SHOWN)
			buffer_printf(&tids, "%s%u", tids.size ? ", " : "", thread->tid);
	}
	if (count == 1)
		return true;
	if (!count) {
		error_set(error, "the trace shows no state of such a thread");
		return error_remedy(error, "--analysis threads lists those that it has");
	}
	error_set(error, "a critical path is one thread's, and %zu match", count);
	return error_remedy(error, "pick one with --tid: %s%s", buffer_text(&tids),
			    count > CANDIDATES_SHOWN ? " and so on" : "");
}

bool critical_path_find(struct critical_path *path, const struct timeline *timeline,
			struct error *error)
{
	if (!choose_thread(path, timeline, error))
		return false;

	AUTO_FREE bool *is_waiting = xcalloc(timeline->threads.count, sizeof *is_waiting);
	struct walk walk = { path, timeline, is_waiting };
	const struct number_range extent = timeline_selected_extent(timeline);
	const struct path_link root = { UINT32_MAX, path->thread->index };
	const struct stretch *first = path->thread->stretches.items;
	const uint64_t start =
		MAX(extent.first, first->state == THREAD_ABSENT ? first->end : first->start);
	const uint64_t end = MIN(extent.last, vector_last(&path->thread->stretches).end);

	key_set_intern(&path->links, &root, sizeof root);
	if (start < end)
		follow(&walk, (struct path_step){ start, end });
	return true;
}

static size_t first_slice_after(const struct trace_cpu *cpu, uint64_t time)
{
	size_t low = 0, high = cpu->slices.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (cpu->slices.items[middle].end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int compare_holders(const void *left, const void *right)
{
	const struct cpu_holder *a = left, *b = right;

	if (a->time != b->time)
		return COMPARE(b->time, a->time);
	return COMPARE(a->thread ? a->thread->index : UINT32_MAX,
		       b->thread ? b->thread->index : UINT32_MAX);
}

void critical_path_find_holders(const struct timeline *timeline, const struct path_step *step,
				cpu_holder_list *holders)
{
	const struct trace_cpu *cpu =
		step->cpu < timeline->cpus.count ? timeline->cpus.items[step->cpu] : NULL;
	uint64_t unknown = timeline_overlap(timeline, step->start, step->end);
	CLEANUP(map_fini) struct map times = { 0 };
	const struct map_entry *entry;

	for (size_t i = cpu ? first_slice_after(cpu, step->start) : 0;
	     cpu && i < cpu->slices.count && cpu->slices.items[i].start < step->end; i++) {
		const struct slice *slice = &cpu->slices.items[i];
		const uint64_t time = timeline_overlap(timeline, MAX(slice->start, step->start),
						       MIN(slice->end, step->end));

		if (time && timeline->threads.items[slice->index]->tid != TID_UNKNOWN) {
			map_add(&times, slice->index, time);
			unknown -= time;
		}
	}
	holders->count = 0;
	for (size_t position = 0; (entry = map_next(&times, &position));)
		vector_push(holders,
			    (struct cpu_holder){ .thread = timeline->threads.items[entry->key],
						 .time = entry->value });
	if (unknown)
		vector_push(holders, (struct cpu_holder){ .time = unknown });
	vector_sort(holders, compare_holders);
}

void critical_path_fini(struct critical_path *path)
{
	key_set_fini(&path->links);
	vector_fini(&path->steps);
}
