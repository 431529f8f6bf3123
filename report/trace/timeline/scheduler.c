/* The states of threads, and which thread each CPU runs. */
#include "report/trace/timeline/timeline.h"

static bool is_blocked(enum thread_state state)
{
	return state == THREAD_SLEEPING || state == THREAD_UNINTERRUPTIBLE;
}

static void add_stretch(struct timeline *timeline, struct trace_thread *thread,
			enum thread_state state, uint64_t end, struct wake wake)
{
	const struct open_syscall *open = thread->open_syscalls;

	if (end <= thread->since)
		return;
	if (LIKELY(!timeline->options->filter->cpus.count) ||
	    timeline_selects_cpu(timeline, thread->cpu))
		thread->times[state] += timeline_overlap(timeline, thread->since, end);
	if (timeline->keeps_stretches && (state != THREAD_ABSENT || wake.cause))
		vector_push(&thread->stretches,
			    (struct stretch){ thread->since, end, wake,
					      open[SYSCALLS_NAMED].key
						      ? open[SYSCALLS_NAMED].key
						      : open[SYSCALLS_NUMBERED].key,
					      (uint16_t)thread->cpu, (uint16_t)state });
	thread->since = end;
}

/* Ends the present state now. False if a gap hides some of it. */
static bool change_state(struct timeline *timeline, struct trace_thread *thread,
			 enum thread_state state, struct wake wake)
{
	const uint64_t known = thread->state == THREAD_RUNNING
				       ? timeline->now
				       : timeline_known_until(timeline, thread->since);

	add_stretch(timeline, thread, thread->state, known,
		    known == timeline->now ? wake : (struct wake){ 0 });
	if (UNLIKELY(known < timeline->now) && thread->state != THREAD_ABSENT)
		add_stretch(timeline, thread, THREAD_UNKNOWN, timeline->now, (struct wake){ 0 });
	thread->state = state;
	thread->since = timeline->now;
	return known == timeline->now;
}

static void end_slice(struct timeline *timeline, struct trace_cpu *cpu, uint64_t end)
{
	const struct trace_thread *thread = cpu->current;

	cpu_count_until(timeline, cpu, end);
	if (timeline->keeps_slices && end > cpu->current_since) {
		const uint64_t time = timeline_overlap(timeline, cpu->current_since, end);

		map_add(&cpu->thread_times, thread->index, time);
		if (time)
			vector_push(&cpu->slices,
				    (struct slice){ cpu->current_since, end, thread->index });
	}
	cpu->current = NULL;
}

/* What it ran is known up to its latest event. */
void scheduler_forget_cpu(struct timeline *timeline, struct trace_cpu *cpu)
{
	struct trace_thread *thread = cpu->current;

	if (thread)
		end_slice(timeline, cpu, cpu->latest);
	if (thread && thread_is_real(thread)) {
		add_stretch(timeline, thread, THREAD_RUNNING, cpu->latest, (struct wake){ 0 });
		thread->state = THREAD_UNKNOWN;
	}
	cpu->previous = NULL;
	cpu->interrupt_depth = 0;
	cpu->is_in_timer = cpu->has_completed_request = false;
}

static void miss_switch(struct timeline *timeline, struct trace_cpu *cpu)
{
	cpu->misses_switches = cpu->has_just_missed = true;
	scheduler_forget_cpu(timeline, cpu);
}

static void note_wakeup(struct trace_thread *thread, struct wakeup wakeup)
{
	size_t at = thread->worst_wakeups.count;

	histogram_add(&thread->wakeup_latency, wakeup.latency);
	if (at < WORST_WAKEUP_COUNT)
		vector_push(&thread->worst_wakeups, wakeup);
	else if (thread->worst_wakeups.items[--at].latency >= wakeup.latency)
		return;

	struct wakeup *worst = thread->worst_wakeups.items;

	for (; at && worst[at - 1].latency < wakeup.latency; at--)
		worst[at] = worst[at - 1];
	worst[at] = wakeup;
}

/* `previous` is NULL where the switch itself is not in the trace. */
static void start_running(struct timeline *timeline, const struct timeline_event *input,
			  struct trace_thread *thread, struct trace_thread *previous)
{
	struct trace_cpu *cpu = input->cpu;

	if (UNLIKELY(thread->state == THREAD_RUNNING))
		miss_switch(timeline, timeline->cpus.items[thread->cpu]);
	cpu_count_until(timeline, cpu, timeline->now);
	cpu->current = thread;
	cpu->current_since = timeline->now;
	cpu->previous = previous;
	if (!thread_is_real(thread))
		return;

	const struct wakeup wakeup = { thread->since, timeline->now - thread->since, cpu->number,
				       previous };
	const bool was_woken = thread->state == THREAD_WOKEN;

	if (!previous && thread->state != THREAD_ABSENT)
		thread->state = THREAD_UNKNOWN;
	/* Waiting to run is counted at the CPU that it was waiting for. */
	if (!is_blocked(thread->state))
		thread->cpu = cpu->number;
	if (change_state(timeline, thread, THREAD_RUNNING, thread->pending) && was_woken &&
	    previous && input->is_selected && timeline->keeps_wakeups)
		note_wakeup(thread, wakeup);
	thread->cpu = cpu->number;
	thread->runs += input->is_selected;
	thread->pending = (struct wake){ 0 };
}

static void expect_running(struct timeline *timeline, const struct timeline_event *input,
			   struct trace_thread *thread)
{
	struct trace_cpu *cpu = input->cpu;

	if (cpu->current == thread)
		return;
	if (cpu->current)
		miss_switch(timeline, cpu);
	start_running(timeline, input, thread, NULL);
}

/*
 * Every event shows which thread is on its CPU, though just after a switch that is still the old
 * one. A switch's own fields are trusted over its task column.
 */
void scheduler_see(struct timeline *timeline, const struct timeline_event *input)
{
	struct trace_cpu *cpu = input->cpu;
	struct trace_thread *thread = input->thread;

	if (UNLIKELY(!cpu->has_events)) {
		cpu->has_events = true;
		cpu->counted_until = timeline->first;
	}
	if (input->event->kind == TRACE_SWITCH)
		expect_running(timeline, input,
			       timeline_thread(timeline, input->event->change.prev));
	else if (LIKELY(thread == cpu->current))
		cpu->previous = NULL;
	else if (thread != cpu->previous && thread->tid != TID_UNKNOWN)
		expect_running(timeline, input, thread);
	cpu->latest = timeline->now;
}

void scheduler_switch(struct timeline *timeline, const struct timeline_event *input)
{
	static const enum thread_state states[] = {
		[TRACE_PREEMPTED] = THREAD_PREEMPTED,
		[TRACE_SLEEPING] = THREAD_SLEEPING,
		[TRACE_UNINTERRUPTIBLE] = THREAD_UNINTERRUPTIBLE,
		[TRACE_DEAD] = THREAD_ABSENT,
	};
	const struct trace_event *event = input->event;
	struct trace_cpu *cpu = input->cpu;

	if (!cpu)
		return;

	struct trace_thread *previous = cpu->current;

	end_slice(timeline, cpu, timeline->now);
	timeline->misses_switches |= cpu->has_switched && cpu->has_just_missed;
	cpu->has_switched = true;
	cpu->has_just_missed = false;
	cpu->switches += input->is_selected;
	cpu->interrupt_depth = 0;
	cpu->is_in_timer = cpu->has_completed_request = false;
	timeline->has_sleeping_idle_task |=
		!previous->tid && event->change.departure == TRACE_SLEEPING;
	if (thread_is_real(previous)) {
		change_state(timeline, previous, states[event->change.departure],
			     (struct wake){ 0 });
		if (event->change.departure == TRACE_DEAD)
			syscall_abandon(timeline, previous);
	}
	start_running(timeline, input, timeline_thread(timeline, event->change.next), previous);
}

static bool may_be_waiting(const struct timeline *timeline, const struct trace_thread *thread)
{
	if (thread->state == THREAD_WOKEN || thread->state == THREAD_PREEMPTED)
		return timeline_known_until(timeline, thread->since) < timeline->now;
	return thread->state != THREAD_RUNNING;
}

/*
 * A wait ends at the first of sched_waking and sched_wakeup. Only the first comes in the waker's
 * context, and it may come before the thread has left its CPU.
 */
void scheduler_wake(struct timeline *timeline, const struct timeline_event *input)
{
	struct trace_thread *thread = timeline_thread(timeline, input->event->subject);
	const bool is_waking = input->event->kind == TRACE_WAKING;

	if (!thread_is_real(thread))
		return;
	if (is_waking || !thread->pending.cause)
		thread->pending = cpu_explain_wake(timeline, input);
	if (may_be_waiting(timeline, thread))
		change_state(timeline, thread, THREAD_WOKEN, thread->pending);
	else if (is_waking)
		return;
	thread->pending = (struct wake){ 0 };
}

void scheduler_fork(struct timeline *timeline, const struct timeline_event *input)
{
	const struct trace_task task = input->event->subject;
	struct trace_thread *old = map_get_pointer(&timeline->thread_index, task.tid);

	if (old && (!thread_is_real(old) || old->state == THREAD_RUNNING))
		return;
	/* Its tid is in use again, so it has ended unseen. */
	if (old && old->state != THREAD_ABSENT) {
		old->state = THREAD_UNKNOWN;
		change_state(timeline, old, THREAD_ABSENT, (struct wake){ 0 });
	}

	struct trace_thread *child = timeline_add_thread(timeline, task.tid);

	timeline_thread(timeline, task);
	child->pending = (struct wake){ WAKE_THREAD, input->thread->index };
}

void scheduler_finish(struct timeline *timeline)
{
	vector_for_each(item, &timeline->cpus) {
		struct trace_cpu *cpu = *item;

		if (!cpu)
			continue;
		cpu_set_frequency(timeline, cpu, 0);
		if (!cpu->has_events)
			continue;
		if (cpu->misses_switches)
			scheduler_forget_cpu(timeline, cpu);
		if (cpu->current)
			end_slice(timeline, cpu, timeline->now);
		cpu_count_until(timeline, cpu, timeline->now);
	}
	vector_for_each(thread, &timeline->threads) {
		change_state(timeline, *thread, THREAD_ABSENT, (struct wake){ 0 });
		syscall_abandon(timeline, *thread);
	}
}
