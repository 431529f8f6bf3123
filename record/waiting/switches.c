/*
 * Times waits by the kernel's switch records. Those also tell which wait a tick fell in, and
 * whether a thread ran while its stack was being read. So it does not matter when cgrec runs: a
 * late look can only miss a wait, and never take another in its place.
 */
#include "record/waiting/waits.h"

#include "base/clock.h"

/* Waking for a tick takes a part of a shorter wait that matters. */
#define SHORT_WAIT_NS (4 * NS_PER_MS)
#define SHORTEST_WAIT_NS (600 * NS_PER_US)

enum {
	PREEMPTION_STRIDE = 16 /* no tick falls in a preemption, so short ones are picked in turn */
};

static struct wait_stack stack_of(const struct waiter *waiter)
{
	return waiter->has_stack ? waiter->stack : (struct wait_stack){ .end = STACK_WAIT_MISSED };
}

/* Whether the kernel gave a stack to which the thread's memory can add, while the wait lasts. */
static bool lacks_frames(const struct waiter *waiter)
{
	return waiter->has_stack && !waiter->read_by &&
	       (waiter->stack.end == STACK_DUMP_EXHAUSTED ||
		waiter->stack.end == STACK_RUNTIME_WAIT_MISSED);
}

static bool needs_stack(const struct waiter *waiter)
{
	if (waiter->has_stack)
		return waiter->state >= WAITER_BLOCKED && lacks_frames(waiter);
	return waiter->state == WAITER_BLOCKED && !waiter->switches.woken_by;
}

/* Otherwise most short waits would lack their language's frames, even as root. */
static bool needs_ticks(const struct waits *waits, const struct waiter *waiter)
{
	return !waits->has_switch_samples ||
	       (waiter->state == WAITER_BLOCKED && waiter->has_stack &&
		waiter->stack.end == STACK_RUNTIME_WAIT_MISSED);
}

static void count_short_wait(struct waits *waits, struct waiter *waiter, uint64_t length)
{
	struct account *account = &waiter->account;

	account->total += length;
	account->tick_weight =
		MAX(account->tick_weight, waits->schedule.cell_length * waits->stride);
	if (!waiter->has_stack)
		account->missed += waiter->weight;
	else if (waiter->weight)
		account_add_ticks(account, waiter->stack, waiter->weight);
	if (account_is_full(account))
		waits_give_account(waits, waiter);
}

static void count_state(struct waits *waits, struct waiter *waiter, uint64_t time)
{
	const uint64_t length = time - MIN(time, waiter->since);

	if (waiter->state == WAITER_PREEMPTED && !waiter->has_stack)
		waiter->preempted_ns += length;
	else if (waiter->state == WAITER_BLOCKED && time < waiter->switches.long_at)
		count_short_wait(waits, waiter, length);
	else if (waiter->state >= WAITER_BLOCKED)
		waits_give(waits, waiter, stack_of(waiter), length,
			   waiter->state == WAITER_PREEMPTED ? WAIT_PREEMPTED : 0);
	waiter->since += length;
	waiter->weight = 0;
}

/* No record tells of a wake-up, but a look may have shown that only a CPU was lacking. */
static void count_up_to(struct waits *waits, struct waiter *waiter, uint64_t time)
{
	const uint64_t woken_by = waiter->switches.woken_by;

	if (waiter->state == WAITER_BLOCKED && woken_by && woken_by < time) {
		count_state(waits, waiter, woken_by);
		waiter->state = WAITER_PREEMPTED;
	}
	count_state(waits, waiter, time);
}

/* How many waits like it a short one stands for, where not each has its stack; often none. */
static uint32_t count_alike(struct waiter *waiter, uint64_t length)
{
	if (waiter->state == WAITER_BLOCKED)
		return (uint32_t)MIN((waiter->weight + length / 2) / length, UINT32_MAX);
	return ++waiter->switches.short_preemptions % PREEMPTION_STRIDE ? 0 : PREEMPTION_STRIDE;
}

/* Counts the rest of the wait, and then tells of it as a whole. */
static void finish_wait(struct waits *waits, struct waiter *waiter, uint64_t time, bool has_ended)
{
	const bool is_preempted = waiter->state == WAITER_PREEMPTED && !waiter->switches.woken_by;
	const bool is_summed = is_preempted ? !waiter->has_stack : time < waiter->switches.long_at;
	struct single_wait wait = {
		.length = waiter->state >= WAITER_BLOCKED ? time - MIN(time, waiter->began) : 0,
		.count = 1,
		.flags = (is_preempted ? WAIT_PREEMPTED : 0) |
			 (has_ended && waiter->switches.has_seen_start ? 0 : WAIT_PARTIAL),
	};

	if (wait.length && wait.length < NOTABLE_WAIT_NS && is_summed) {
		wait.count = count_alike(waiter, wait.length);
		wait.flags |= WAIT_SAMPLED;
	}
	count_up_to(waits, waiter, time);
	if (wait.length && wait.count)
		waits_give_single(waits, waiter,
				  is_preempted && !waiter->has_stack
					  ? (struct wait_stack){ .end = STACK_PREEMPTED }
					  : stack_of(waiter),
				  wait);
}

static void begin_wait(struct waits *waits, struct waiter *waiter, const struct event *event)
{
	if (waiter->read_by)
		waiter_forget_stack(waiter);
	waiter->state = event->preempted ? WAITER_PREEMPTED : WAITER_BLOCKED;
	waiter->since = waiter->began = event->time;
	waiter->weight = 0;
	waiter->switches.has_seen_start = true;
	waiter->switches.is_new = false;
	waiter->switches.woken_by = 0;
	/* Some tick is sure to fall in such a wait. */
	waiter->switches.long_at =
		needs_ticks(waits, waiter)
			? event->time + 2 * waits->schedule.cell_length * waits->stride
			: 0;
	if (!needs_stack(waiter))
		return;
	waits->active_at = event->time;
	waits_watch(waits, waiter);
}

static void end_wait(struct waits *waits, struct waiter *waiter, uint64_t time)
{
	if (waiter->state == WAITER_UNKNOWN && !waits->target->cgroup)
		waiter->state = waiter->switches.is_new ? WAITER_PREEMPTED : WAITER_BLOCKED;
	if (time <= waiter->read_by) {
		waiter->stack = waiter->sampled;
		waiter->has_stack = waiter->stack.stack;
	}
	if (waiter->state == WAITER_BLOCKED &&
	    (!waits->has_switch_samples || waiter->switches.long_at)) {
		if (time - waiter->since < SHORT_WAIT_NS)
			waits->short_wait_at = time;
		if (time - waiter->since < SHORTEST_WAIT_NS)
			waits->shortest_wait_at = time;
		waits->demand.waits++;
		waits->demand.thread_ns += time - MIN(time, waiter->since);
	}
	finish_wait(waits, waiter, time, true);
	waiter_forget_stack(waiter);
	waiter->state = WAITER_RUNNING;
}

static bool follow(struct waits *waits, struct waiter *waiter, const struct event *event)
{
	const bool is_switch_sample =
		event->kind == EVENT_SAMPLE && event->sample.counter == waits->counter;

	if (!waiter)
		return !is_switch_sample;
	if (is_switch_sample) {
		/* The record of the switch comes next. */
		waiter->state = WAITER_RUNNING;
		waiter->stack = (struct wait_stack){ .stack = event->sample.stack,
						     .end = event->sample.end };
		waiter->has_stack = event->sample.stack;
		waiter->read_by = 0;
		waiter->switches.registers.known = 0;
		if (lacks_frames(waiter) && event->sample.registers)
			waiter->switches.registers = *event->sample.registers;
	} else if (event->kind == EVENT_SWITCH_OUT) {
		begin_wait(waits, waiter, event);
	} else if (event->kind == EVENT_SWITCH_IN) {
		end_wait(waits, waiter, event->time);
	} else {
		if (event->kind == EVENT_FORK && waiter->since == event->time)
			waiter->switches.is_new = waiter->switches.has_seen_start = true;
		return true;
	}
	return false;
}

static bool select_wait(struct waits *waits, struct waiter *waiter)
{
	if (waiter->state == WAITER_BLOCKED &&
	    waits->schedule.tick <
		    MIN(waiter->switches.long_at, waiter->switches.woken_by ?: NEVER)) {
		waiter->weight +=
			schedule_weight(&waits->schedule, waiter->thread->tid, waits->stride);
		return true;
	}
	return waiter->state == WAITER_UNKNOWN ? !waits->target->cgroup : needs_stack(waiter);
}

/* Puts the kernel's frames from the start of the wait on the user's stack that was read later. */
static stack_id add_kernel_frames(struct catalog *catalog, stack_id user, stack_id sampled)
{
	CLEANUP(vector_fini) frame_list frames = { 0 };
	size_t count = 0;

	catalog_unpack_stack(catalog, sampled, &frames);
	while (count < frames.count &&
	       (catalog_frame(catalog, frames.items[count])->flags & FRAME_IN_KERNEL))
		count++;
	return catalog_push_frames(catalog, user, frames.items, count);
}

static bool is_due(const struct waits *waits, const struct waiter *waiter, uint64_t now)
{
	/* A cgroup's members are known only once they switch. */
	if (waiter->state == WAITER_UNKNOWN)
		return !waits->target->cgroup;
	return needs_stack(waiter) &&
	       (waiter->weight || now >= waiter->switches.long_at ||
		(waits_is_tick_near(waits, now) &&
		 schedule_weight(&waits->schedule, waiter->thread->tid, waits->stride)));
}

static bool visit(struct waits *waits, struct waiter *waiter, uint64_t now)
{
	struct wait_stack stack;
	uint64_t read_by;

	if (!is_due(waits, waiter, now))
		return false;

	const struct registers *registers = waiter->has_stack && waiter->switches.registers.known
						    ? &waiter->switches.registers
						    : NULL;
	const bool is_blocked = stack_reader_read(&waits->reader, waiter->thread, registers,
						  &waiter->root_sp, &stack, &read_by);

	if (waiter->state == WAITER_UNKNOWN) {
		waiter->state = is_blocked ? WAITER_BLOCKED : WAITER_RUNNING;
		waiter->switches.long_at = waiter->switches.woken_by = 0;
	} else if (!is_blocked && !waiter->has_stack) {
		waiter->switches.woken_by = clock_now_ns();
	}
	if (!is_blocked)
		return true;
	waiter->sampled = waiter->has_stack ? waiter->stack : (struct wait_stack){ 0 };
	if (waiter->has_stack) {
		if (stack.end == STACK_ROOT || stack.end == STACK_TOO_DEEP ||
		    stack.end == STACK_RUNTIME_UNLINKED || stack.end == STACK_RUNTIME_DOUBTED)
			stack.stack = add_kernel_frames(waits->queue.catalog, stack.stack,
							waiter->stack.stack);
		else
			stack = waiter->stack;
	}
	waiter->stack = stack;
	waiter->has_stack = true;
	waiter->read_by = read_by;
	return true;
}

/* A long wait is given in parts, so that a file holds it while it lasts. */
static void count(struct waits *waits, struct waiter *waiter, uint64_t time, bool is_last)
{
	if (is_last)
		finish_wait(waits, waiter, time, false);
	else if (!needs_stack(waiter) && time > MAX(MAX(waiter->read_by, waiter->switches.woken_by),
						    waiter->switches.long_at))
		count_up_to(waits, waiter, time);
}

const struct wait_timing timing_by_switches = {
	.follow = follow,
	.select = select_wait,
	.visit = visit,
	.count = count,
};
