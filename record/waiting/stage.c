#include "record/waiting/stage.h"

#include "base/clock.h"
#include "record/waiting/counter.h"
#include "record/waiting/waits.h"

#include <sched.h>
#include <sys/prctl.h>

/* Ticks grow rarer as a recording gathers them, and when no thread has run for a while. */
#define SHORTEST_CELL_NS NS_PER_MS
#define LONGEST_CELL_NS (5 * NS_PER_MS)
#define IDLE_CELL_NS (10 * NS_PER_MS)
#define QUIET_NS NS_PER_SECOND
/* A short wait may be over before cgrec has woken, so it starts looking before the tick. */
#define LEAD_IN_NS (250 * NS_PER_US)
/* It sleeps between looks, so that a thread on the same CPU can run. */
#define LEAD_IN_STEP_NS (15 * NS_PER_US)
/* After so long without a very short wait, it spins no more. */
#define SPIN_NS (10 * NS_PER_MS)
#define ACCOUNT_NS (250 * NS_PER_MS)

enum {
	WANTED_TICKS = 4000,
	THREADS_PER_TICK = 4,
	LOOKS_PER_ROUND = 64,
	LOAD_SMOOTHING = 16,
};

struct waiting_stage {
	struct source source;
	struct source *inner;
	struct tasks *tasks;
	const struct wait_timing *timing;
	struct waits waits;

	bool is_on;
	uint64_t on_since;
	uint32_t generation; /* of the catalog */
	uint64_t time;
	uint64_t round_began; /* a round gives every event from before this; 0 between rounds */
	uint64_t accounts_due;
	struct look_demand load; /* LOAD_SMOOTHING times that of a usual cell */
	size_t next_watched;
	uint32_t switch_cpu; /* of the last switch */
};

static struct waiter *find_waiter(const struct waiting_stage *stage, uint32_t tid)
{
	const struct thread *thread = tasks_find_thread(stage->tasks, tid);

	return thread ? thread->waits : NULL;
}

static struct waiter *add_waiter(struct waiting_stage *stage, struct thread *thread, uint64_t time)
{
	const struct target *target = stage->waits.target;

	if (!thread || !thread->tid || thread->has_exited ||
	    (target->kind == TARGET_THREADS && !id_list_has(&target->tasks, thread->tid)))
		return NULL;

	struct waiter *waiter = thread->waits = xcalloc(1, sizeof *waiter);

	waiter->thread = thread;
	waiter->comm = tasks_comm(
		stage->tasks, &(struct task){ .pid = thread->process->pid, .tid = thread->tid });
	waiter->since = waiter->began = time;
	waits_watch(&stage->waits, waiter);
	return waiter;
}

static void remove_waiter(struct waiting_stage *stage, struct waiter *waiter, uint64_t time)
{
	stage->timing->count(&stage->waits, waiter, time, true);
	waits_give_account(&stage->waits, waiter);
	waiter->thread->waits = NULL;
	free(waiter);
}

/* Visits every thread that has a waiter, from `*position` = 0. */
static struct waiter *next_waiter(const struct waiting_stage *stage, size_t *position)
{
	for (const struct map_entry *entry; (entry = map_next(&stage->tasks->threads, position));) {
		const struct thread *thread = map_entry_pointer(entry);

		if (thread->waits)
			return thread->waits;
	}
	return NULL;
}

/* This depends only on the past, so that a tick's weight is the inverse of its chance. */
static uint64_t next_cell_length(const struct waiting_stage *stage)
{
	const struct waits *waits = &stage->waits;
	const uint64_t time = waits->schedule.cell_end;

	if (time > waits->active_at + QUIET_NS)
		return IDLE_CELL_NS;
	return MIN(MAX((time - stage->on_since) / WANTED_TICKS, SHORTEST_CELL_NS), LONGEST_CELL_NS);
}

/* So that a tick needs only a few looks, however many threads there are. */
static void choose_strides(struct waiting_stage *stage)
{
	struct waits *waits = &stage->waits;
	struct look_demand *load = &stage->load;

	load->waits += waits->demand.waits - load->waits / LOAD_SMOOTHING;
	load->thread_ns += waits->demand.thread_ns - load->thread_ns / LOAD_SMOOTHING;

	const uint64_t threads = load->thread_ns / LOAD_SMOOTHING / waits->schedule.cell_length;

	waits->stride = load->waits / LOAD_SMOOTHING > THREADS_PER_TICK
				? 1 + (uint32_t)MIN(threads, stage->tasks->threads.count) /
						  (THREADS_PER_TICK + 1)
				: 1;
	waits->idle_stride = 1 + waits->idle_count / (THREADS_PER_TICK + 1);
	waits->demand = (struct look_demand){ 0 };
	waits->idle_count = 0;
}

static void pass_tick(struct waiting_stage *stage)
{
	struct waits *waits = &stage->waits;
	size_t kept = 0;

	vector_for_each(tid, &waits->watched) {
		struct waiter *waiter = find_waiter(stage, *tid);

		/* A thread that took over the id of another may be listed twice. */
		if (!waiter || waiter->selected_in_cell == waits->schedule.cell_number)
			continue;
		waiter->selected_in_cell = waits->schedule.cell_number;
		waiter->is_watched = stage->timing->select(waits, waiter);
		if (waiter->is_watched)
			waits->watched.items[kept++] = *tid;
	}
	waits->watched.count = kept;
	choose_strides(stage);
	waits->last_tick = waits->schedule.tick;
	waits->lead_in = waits->last_tick < waits->short_wait_at + QUIET_NS ? LEAD_IN_NS : 0;
	schedule_advance(&waits->schedule, next_cell_length(stage));
}

static void pass_ticks(struct waiting_stage *stage, uint64_t time)
{
	while (stage->waits.schedule.tick <= time)
		pass_tick(stage);
}

static void turn_on(struct waiting_stage *stage, uint64_t time)
{
	struct waits *waits = &stage->waits;
	const struct map_entry *entry;

	stage->on_since = waits->active_at = time;
	stage->accounts_due = time + ACCOUNT_NS;
	waits->stride = waits->idle_stride = 1;
	schedule_start(&waits->schedule, time, SHORTEST_CELL_NS);
	for (size_t position = 0; (entry = map_next(&stage->tasks->threads, &position));)
		add_waiter(stage, map_entry_pointer(entry), time);
}

static void turn_off(struct waiting_stage *stage, uint64_t time)
{
	struct waiter *waiter;

	pass_ticks(stage, time);
	stage->time = MAX(stage->time, time);
	for (size_t position = 0; (waiter = next_waiter(stage, &position));)
		remove_waiter(stage, waiter, time);
	stage->waits.watched.count = 0;
}

/* The catalog has dropped its stacks, so they are read again. */
static void forget_stacks(struct waiting_stage *stage)
{
	struct waiter *waiter;

	stage->generation = stage->waits.queue.catalog->generation;
	stack_reader_forget_stacks(&stage->waits.reader);
	for (size_t position = 0; (waiter = next_waiter(stage, &position));) {
		account_forget_stacks(&waiter->account);
		waiter_forget_stack(waiter);
		waits_watch(&stage->waits, waiter);
	}
}

/* Any thread may have switched unseen. */
static void forget_states(struct waiting_stage *stage, uint64_t time)
{
	struct waiter *waiter;

	for (size_t position = 0; (waiter = next_waiter(stage, &position));) {
		if (waiter->state == WAITER_RUNNING)
			waiter->since = time;
		waiter->state = WAITER_UNKNOWN;
		waiter->began = time;
		waiter->switches.has_seen_start = false;
		waiter_forget_stack(waiter);
		waits_watch(&stage->waits, waiter);
	}
}

static void queue_copy(struct waiting_stage *stage, const struct event *event)
{
	*event_queue_add(&stage->waits.queue, event->kind, event->task) = *event;
}

/* Returns whether the event goes on at once. */
static bool follow(struct waiting_stage *stage, const struct event *event)
{
	struct waits *waits = &stage->waits;

	if (event->kind == EVENT_SAMPLING) {
		stage->is_on = event->sampling.is_on;
		if (stage->is_on)
			turn_on(stage, event->sampling.since);
		else
			turn_off(stage, event->sampling.since);
		queue_copy(stage, event);
		return false;
	}
	if (!stage->is_on)
		return stage->timing->follow(waits, NULL, event);
	pass_ticks(stage, event->time);
	if (event->kind == EVENT_SWITCH_OUT || event->kind == EVENT_SWITCH_IN)
		stage->switch_cpu = event->cpu;
	if (event->kind == EVENT_LOSS && event->loss.cause == LOSS_RING_FULL &&
	    stage->timing == &timing_by_switches)
		forget_states(stage, event->time);

	struct thread *thread = tasks_find_thread(stage->tasks, event->task.tid);
	struct waiter *waiter = thread ? thread->waits : NULL;

	if (!waiter && (event->kind == EVENT_FORK || event->kind == EVENT_RENAME))
		waiter = add_waiter(stage, thread, event->time);
	if (waiter && event->kind == EVENT_EXIT) {
		remove_waiter(stage, waiter, event->time);
		queue_copy(stage, event);
		return false;
	}
	if (waiter && event->kind == EVENT_RENAME) {
		waits_give_account(waits, waiter);
		waiter->comm = event->task.comm;
	}
	return stage->timing->follow(waits, waiter, event);
}

/* Returns whether it got to every thread. */
static bool visit_watched(struct waiting_stage *stage)
{
	const id_list *watched = &stage->waits.watched;
	const uint64_t now = clock_now_ns();
	unsigned looks = 0;

	for (size_t left = watched->count; left && looks < LOOKS_PER_ROUND; left--) {
		struct waiter *waiter =
			find_waiter(stage, watched->items[stage->next_watched++ % watched->count]);

		looks += waiter && stage->timing->visit(&stage->waits, waiter, now);
	}
	return looks < LOOKS_PER_ROUND;
}

static void give_accounts(struct waiting_stage *stage, uint64_t time)
{
	struct waiter *waiter;

	stage->accounts_due = time + ACCOUNT_NS;
	stack_reader_trim(&stage->waits.reader);
	for (size_t position = 0; (waiter = next_waiter(stage, &position));) {
		stage->timing->count(&stage->waits, waiter, time, false);
		waits_give_account(&stage->waits, waiter);
	}
}

/* A sleep and its wake-up take half of a short wait. On another CPU, cgrec need not sleep. */
static bool may_spin(const struct waiting_stage *stage, uint64_t now)
{
	return now < stage->waits.shortest_wait_at + SPIN_NS && stage->switch_cpu != CPU_UNKNOWN &&
	       (uint32_t)sched_getcpu() != stage->switch_cpu;
}

/* The stream has caught up, so what it says of each thread is fresh. Returns when to look again. */
static uint64_t end_round(struct waiting_stage *stage)
{
	const struct waits *waits = &stage->waits;

	pass_ticks(stage, stage->round_began);

	const bool is_done = visit_watched(stage);

	if (stage->round_began >= stage->accounts_due)
		give_accounts(stage, stage->round_began);
	if (!event_queue_is_empty(&waits->queue))
		stage->time = MAX(stage->time, stage->round_began);

	const uint64_t now = clock_now_ns(), tick = waits->schedule.tick;

	if (!is_done)
		return now + SHORTEST_CELL_NS;
	if (waits->has_switch_samples && now > waits->active_at + QUIET_NS)
		return stage->accounts_due;
	if (!waits_is_tick_near(waits, now))
		return tick - waits->lead_in;
	if (may_spin(stage, now))
		return now;
	return now < waits->shortest_wait_at + QUIET_NS ? MIN(now + LEAD_IN_STEP_NS, tick) : tick;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct waiting_stage *stage = (struct waiting_stage *)source;

	for (;;) {
		enum pull pull = event_queue_pull(&stage->waits.queue, stage->time, event);

		if (pull != PULL_END)
			return pull;
		stage->round_began = stage->round_began ?: clock_now_ns();
		pull = source_next(stage->inner, event, error);
		if (UNLIKELY(stage->generation != stage->waits.queue.catalog->generation))
			forget_stacks(stage);
		if (pull == PULL_WAIT) {
			const uint64_t due = stage->is_on ? end_round(stage) : NEVER;

			event_queue_end_with_wait(&stage->waits.queue, MIN(event->due, due));
			stage->round_began = 0;
		} else if (pull != PULL_EVENT) {
			return pull;
		} else {
			const bool passes = follow(stage, event);

			event->time = stage->time = MAX(stage->time, event->time);
			if (passes)
				return PULL_EVENT;
		}
	}
}

static void free_stage(struct source *source)
{
	struct waiting_stage *stage = (struct waiting_stage *)source;

	vector_fini(&stage->waits.watched);
	event_queue_fini(&stage->waits.queue);
	task_files_fini(&stage->waits.run_counts);
	stack_reader_fini(&stage->waits.reader);
	source_free(stage->inner);
	free(stage);
}

struct source *waiting_stage_new(struct source *inner, const struct sampler *sampler,
				 struct source *runtimes, struct tasks *tasks,
				 const struct record_options *options)
{
	struct catalog *catalog = image_store_catalog(tasks->images);
	const struct counter counter = waiting_counter(catalog, options->call_graph);
	struct waiting_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct waiting_stage){
		.source = { .next = next, .free = free_stage },
		.inner = inner,
		.tasks = tasks,
		.timing = sampler->lacks_perf_events ? &timing_by_polling : &timing_by_switches,
		.waits = { .target = &options->target,
			   .counter = catalog_intern_counter(catalog, &counter),
			   .has_switch_samples = sampler->sees_kernel,
			   .run_counts.name = "schedstat",
			   .queue.catalog = catalog },
		.switch_cpu = CPU_UNKNOWN,
		.generation = catalog->generation,
		.time = clock_now_ns(),
	};
	stack_reader_init(&stage->waits.reader, tasks->images, runtimes,
			  options->call_graph != CALL_GRAPH_NONE);
	/* By default a sleep may end 50 microseconds late. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	event_queue_add_note(
		&stage->waits.queue, "%s",
		sampler->sees_kernel
			? "waiting time is exact: every wait is timed and has its stack"
			: "waiting time is measured, and the stacks of short waits are sampled");
	return &stage->source;
}
