#include "record/waiting/waits.h"

#include "base/clock.h"
#include "base/map.h"
#include "record/event_queue.h"
#include "record/id_list.h"
#include "record/waiting/counter.h"
#include "record/waiting/peek.h"

#define PEEK_INTERVAL_MS 5
/* A long wait is given in parts, so that a file holds it while it lasts. */
#define PART_NS (500 * NS_PER_MS)

enum waiter_state {
	THREAD_UNKNOWN, /* no switch has been seen since sampling began */
	THREAD_RUNNING,
	THREAD_BLOCKED,
	THREAD_PREEMPTED,
};

struct waiter {
	struct task task;
	enum waiter_state state;
	uint64_t since;	   /* the time off the CPU is counted up to here */
	uint64_t placed;   /* of that time, what belongs to its last stack and is not yet given */
	uint64_t unplaced; /* and what awaits the next peek */
	bool has_stack;	   /* its last stack is that of this wait */
	uint64_t wait;	   /* for peek_at() */
};

struct waits_stage {
	struct source source;
	struct source *inner;
	struct sampler *sampler;
	struct sampling_change sampling;
	const struct target *target;
	counter_id counter;
	bool exact; /* the kernel gives a stack at each switch */

	struct map threads; /* by tid */
	struct event_queue queue;
	struct peek peek;
	id_list to_visit;
	enum pull after_visits;
	bool visiting;

	bool enabled;
	bool has_new_code; /* a tracer learns of mappings late, perhaps after a peek needed them */
	uint32_t generation;
	uint64_t time;
	uint64_t next_visit;
};

static void give_placed(struct waits_stage *stage, struct waiter *thread)
{
	if (thread->placed)
		event_queue_add(&stage->queue, EVENT_SAMPLE, thread->task)->sample =
			waiting_at_last_stack(stage->counter, thread->placed);
	thread->placed = 0;
}

static void count_up_to(const struct waits_stage *stage, struct waiter *thread, uint64_t time)
{
	if (thread->state < THREAD_BLOCKED || time <= thread->since)
		return;
	if (stage->exact || thread->state == THREAD_PREEMPTED)
		thread->placed += time - thread->since;
	else
		thread->unplaced += time - thread->since;
	thread->since = time;
}

static void end_wait(struct waits_stage *stage, struct waiter *thread, uint64_t time)
{
	count_up_to(stage, thread, time);
	give_placed(stage, thread);
	thread->state = THREAD_RUNNING;
	thread->has_stack = false;
}

static void place_all(struct waiter *thread)
{
	thread->placed += thread->unplaced;
	thread->unplaced = 0;
}

/* No further peek will come. */
static void close_account(struct waits_stage *stage, struct waiter *thread, uint64_t time)
{
	count_up_to(stage, thread, time);
	place_all(thread);
	end_wait(stage, thread, time);
	thread->state = THREAD_UNKNOWN;
}

static struct waiter *add_thread(struct waits_stage *stage, struct task task)
{
	if (!task.tid || (stage->target->kind == TARGET_THREADS &&
			  !id_list_has(&stage->target->tasks, task.tid)))
		return NULL;

	struct waiter *thread = xcalloc(1, sizeof *thread);

	thread->task = (struct task){ task.pid, task.tid };
	map_set_pointer(&stage->threads, task.tid, thread);
	return thread;
}

/* Returns whether the event goes on at once. */
static bool follow(struct waits_stage *stage, struct event *event)
{
	struct waiter *thread = map_get_pointer(&stage->threads, event->task.tid);
	const bool is_switch_sample = event->kind == EVENT_SAMPLE &&
				      event->sample.counter == stage->counter && stage->exact;

	if (event->kind == EVENT_SAMPLING)
		stage->sampling = event->sampling;
	if (event->kind == EVENT_MAP && stage->sampler->lacks_perf_events)
		stage->has_new_code = true;
	if (!thread && (event->kind == EVENT_FORK || event->kind == EVENT_RENAME))
		thread = add_thread(stage, event->task);
	if (!thread || event_is_not_sampled(event))
		return !is_switch_sample;
	switch (event->kind) {
	case EVENT_SWITCH_OUT:
		if (thread->state < THREAD_BLOCKED)
			thread->since = event->time;
		thread->state = event->preempted ? THREAD_PREEMPTED : THREAD_BLOCKED;
		return false;
	case EVENT_SWITCH_IN:
		end_wait(stage, thread, event->time);
		return false;
	case EVENT_SAMPLE:
		/* It runs, so if it seems to wait, a record was lost and the length is unknown. */
		if (stage->exact && thread->state >= THREAD_BLOCKED)
			thread->state = THREAD_RUNNING;
		if (is_switch_sample)
			event->sample.period = 0;
		thread->has_stack = is_switch_sample;
		return true;
	case EVENT_EXIT:
		close_account(stage, thread, event->time);
		event_queue_add(&stage->queue, EVENT_EXIT, event->task);
		map_set(&stage->threads, event->task.tid, 0);
		free(thread);
		return false;
	default:
		return true;
	}
}

static void look_for_stack(struct waits_stage *stage, struct waiter *thread)
{
	struct peek *peek = &stage->peek;
	const enum peek_result result = peek_at(peek, thread->task, &thread->wait);

	if (thread->state == THREAD_BLOCKED && result == PEEK_NOT_BLOCKED &&
	    stage->sampler->lacks_perf_events)
		close_account(stage, thread, stage->time);
	if (thread->state == THREAD_UNKNOWN ||
	    (thread->state == THREAD_RUNNING && stage->sampler->lacks_perf_events)) {
		thread->state = result == PEEK_NOT_BLOCKED ? THREAD_RUNNING : THREAD_BLOCKED;
		thread->since = stage->time;
	}
	thread->has_stack = result != PEEK_NOT_BLOCKED;
	if (result == PEEK_NEW_WAIT || result == PEEK_HIDDEN) {
		give_placed(stage, thread);
		/* With no length it only sets the thread's stack. A hidden one has no pc. */
		peek->pc = result == PEEK_HIDDEN ? 0 : peek->pc;
		event_queue_add(&stage->queue, EVENT_SAMPLE, thread->task)->sample =
			(struct sample){ stage->counter, .count = 1, .user_chain = { &peek->pc, 1 },
					 .user = peek->pc && peek->dump_size ? &peek->state
									     : NULL };
	}
}

static void visit(struct waits_stage *stage, struct waiter *thread)
{
	/* A cgroup's members are known only once they switch. */
	const bool unseen = thread->state == THREAD_UNKNOWN && !stage->target->cgroup;

	if (!stage->enabled) {
		close_account(stage, thread, stage->sampling.since);
		return;
	}
	if (unseen || stage->sampler->lacks_perf_events ||
	    (thread->state == THREAD_BLOCKED && !thread->has_stack))
		look_for_stack(stage, thread);
	count_up_to(stage, thread, stage->time);
	if (thread->has_stack)
		place_all(thread);
	if (thread->placed >= PART_NS)
		give_placed(stage, thread);
}

/* Begins a round of visits if one is due, now that the stream has caught up. */
static bool begin_visits(struct waits_stage *stage)
{
	const uint64_t now = clock_now_ns();
	const bool enabled = stage->sampling.is_on;
	const bool stacks_are_stale =
		stage->has_new_code || stage->generation != stage->queue.catalog->generation;
	const struct map_entry *entry;

	if (enabled == stage->enabled && (!enabled || now < stage->next_visit))
		return false;
	stage->enabled = enabled;
	stage->has_new_code = false;
	stage->generation = stage->queue.catalog->generation;
	stage->time = MAX(stage->time, now);
	stage->next_visit = now + (stage->exact ? PART_NS / 2 : PEEK_INTERVAL_MS * NS_PER_MS);
	for (size_t position = 0; (entry = map_next(&stage->threads, &position));) {
		struct waiter *thread = map_entry_pointer(entry);

		if (stacks_are_stale || thread->state == THREAD_UNKNOWN) {
			thread->has_stack = false;
			thread->wait = 0;
		}
		vector_push(&stage->to_visit, thread->task.tid);
	}
	return true;
}

static enum pull rest(const struct waits_stage *stage, enum pull pull, struct event *event)
{
	event->due = stage->enabled && !stage->exact ? stage->next_visit : NEVER;
	return pull;
}

static enum pull next(struct source *source, struct event *event, struct error *error)
{
	struct waits_stage *stage = (struct waits_stage *)source;

	while (!event_queue_take(&stage->queue, stage->time, event)) {
		if (stage->to_visit.count) {
			const uint32_t tid = stage->to_visit.items[--stage->to_visit.count];

			visit(stage, map_get_pointer(&stage->threads, tid));
			continue;
		}
		if (stage->visiting) {
			stage->visiting = false;
			return rest(stage, stage->after_visits, event);
		}

		const enum pull pull = source_next(stage->inner, event, error);

		if (pull == PULL_EVENT) {
			const bool passes = follow(stage, event);

			event->time = stage->time = MAX(stage->time, event->time);
			if (passes)
				break;
		} else if (pull == PULL_FAILED || !begin_visits(stage)) {
			return rest(stage, pull, event);
		} else {
			stage->visiting = true;
			stage->after_visits = pull;
		}
	}
	return PULL_EVENT;
}

static void free_stage(struct source *source)
{
	struct waits_stage *stage = (struct waits_stage *)source;
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&stage->threads, &position));)
		free(map_entry_pointer(entry));
	map_fini(&stage->threads);
	vector_fini(&stage->to_visit);
	event_queue_fini(&stage->queue);
	buffer_fini(&stage->peek.dump);
	source_free(stage->inner);
	free(stage);
}

struct source *waits_stage_new(struct source *inner, struct sampler *sampler,
			       const struct record_options *options, struct catalog *catalog)
{
	const struct counter counter = waiting_counter(catalog, options->call_graph);
	struct waits_stage *stage = xmalloc(sizeof *stage);
	const bool has_graph = options->call_graph != CALL_GRAPH_NONE;

	*stage = (struct waits_stage){
		.source = { next, free_stage },
		.inner = inner,
		.sampler = sampler,
		.target = &options->target,
		.counter = catalog_intern_counter(catalog, &counter),
		.exact = sampler->sees_kernel,
		.queue.catalog = catalog,
		/* Stopping every process of the system, even for a moment, would be too much. */
		.peek = { sampler, has_graph && options->target.kind != TARGET_SYSTEM,
			  has_graph ? DUMP_SIZE_LIMIT : 0 },
	};
	stage->time = clock_now_ns();
	if (stage->exact)
		event_queue_add_note(
			&stage->queue,
			"waiting time is exact: every wait is timed and has its stack");
	else
		event_queue_add_note(&stage->queue,
				     "each thread's waiting time is %s, and is shared among stacks "
				     "by looking every %d ms, so one wait can be off by that much",
				     sampler->lacks_perf_events ? "sampled" : "exact",
				     PEEK_INTERVAL_MS);
	return &stage->source;
}
