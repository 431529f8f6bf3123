/*
 * Times waits where there are no switch records. /proc/TID/schedstat gives a thread's time on a
 * CPU and in the run queue, so the rest is its time blocked. It also counts the thread's runs,
 * which tells one wait from the next.
 *
 * Nothing tells afterwards what a thread was doing at a tick. So a tick counts for a stack only if
 * that was read both before and after it, or at once.
 */
#include "record/waiting/waits.h"

#include "base/clock.h"

/* On a busy CPU, cgrec may have got its turn only because the thread blocked. */
#define LATENESS_LIMIT_NS (30 * NS_PER_US)
#define IDLE_NS (100 * NS_PER_MS)

static bool read_counts(struct waits *waits, const struct thread *thread, struct run_counts *counts)
{
	char line[96], *at = line;

	if (!task_files_read(&waits->run_counts, thread, line, sizeof line))
		return false;
	counts->running_ns = strtoull(at, &at, 10);
	counts->runnable_ns = strtoull(at, &at, 10);
	counts->runs = strtoull(at, &at, 10);
	return true;
}

static uint32_t stride_of(const struct waits *waits, const struct waiter *waiter)
{
	return waiter->polling.is_idle ? waits->idle_stride : waits->stride;
}

/* The time on a CPU is up to date only while the thread is off it. */
static void add_totals(struct waiter *waiter, const struct run_counts *counts, uint64_t now)
{
	struct run_counts *counted = &waiter->polling.counted;
	const uint64_t runnable =
		counts->runnable_ns - MIN(counts->runnable_ns, counted->runnable_ns);

	waiter->preempted_ns += runnable;
	waiter->since += runnable;
	counted->runnable_ns = counts->runnable_ns;
	if (waiter->state != WAITER_BLOCKED)
		return;
	waiter->since += counts->running_ns - MIN(counts->running_ns, counted->running_ns);
	waiter->account.total += now - MIN(now, waiter->since);
	waiter->since = MAX(waiter->since, now);
	counted->running_ns = counts->running_ns;
}

/* The sampler learns of mappings late, perhaps after a walk needed them. */
static bool may_walk_better(const struct waiter *waiter)
{
	return stack_end_is_cut(waiter->stack.end) &&
	       waiter->polling.region_count != waiter->thread->process->space->regions.count;
}

static void read_stack(struct waits *waits, struct waiter *waiter, uint64_t runs)
{
	struct run_counts after;
	uint64_t read_by;
	const bool is_blocked = stack_reader_read(&waits->reader, waiter->thread, NULL,
						  &waiter->root_sp, &waiter->stack, &read_by);

	waiter->state = is_blocked ? WAITER_BLOCKED : WAITER_RUNNING;
	waiter->has_stack =
		is_blocked && read_counts(waits, waiter->thread, &after) && after.runs == runs;
	waiter->polling.region_count = waiter->thread->process->space->regions.count;
}

/* It is known only from the first look that found it to the last. */
static void finish_wait(struct waits *waits, struct waiter *waiter)
{
	const uint64_t length =
		waiter->polling.seen_at - MIN(waiter->polling.seen_at, waiter->began);

	if (waiter->state == WAITER_BLOCKED && length >= NOTABLE_WAIT_NS)
		waits_give_single(waits, waiter,
				  waiter->has_stack
					  ? waiter->stack
					  : (struct wait_stack){ .end = STACK_WAIT_MISSED },
				  (struct single_wait){
					  .length = length, .count = 1, .flags = WAIT_PARTIAL });
}

static void poll_thread(struct waits *waits, struct waiter *waiter)
{
	struct account *account = &waiter->account;
	const uint64_t now = clock_now_ns(), weight = waiter->weight;
	const bool is_first = waiter->state == WAITER_UNKNOWN;
	struct run_counts counts;

	waiter->weight = 0;
	if (!read_counts(waits, waiter->thread, &counts)) {
		finish_wait(waits, waiter);
		waiter->state = WAITER_RUNNING;
		return;
	}

	const bool has_run = is_first || counts.runs != waiter->polling.runs;
	const bool is_same_wait = !has_run && waiter->state == WAITER_BLOCKED;
	const bool is_sure = is_same_wait || (now - waits->last_tick <= LATENESS_LIMIT_NS &&
					      waiter->polling.tick_count <= 1);

	if (!is_same_wait) {
		finish_wait(waits, waiter);
		waiter->began = now;
	}
	waiter->polling.seen_at = now;
	if (!is_same_wait || !waiter->has_stack || may_walk_better(waiter))
		read_stack(waits, waiter, counts.runs);
	if (is_first) {
		waiter->polling.counted = counts;
		waiter->since = now;
	}
	if (!is_same_wait)
		waiter->polling.ran_at = now;
	if (has_run)
		waits->active_at = now;
	if (!is_same_wait && waiter->state == WAITER_BLOCKED)
		waits->short_wait_at = waits->shortest_wait_at = now;
	waiter->polling.runs = counts.runs;
	waiter->polling.tick_count = 0;
	account->tick_weight =
		MAX(account->tick_weight, waits->schedule.cell_length * stride_of(waits, waiter));
	waiter->polling.is_idle = now - waiter->polling.ran_at > IDLE_NS;
	add_totals(waiter, &counts, now);
	if (!weight)
		return;
	if (is_sure && waiter->has_stack)
		account_add_ticks(account, waiter->stack, weight);
	else if (waiter->state == WAITER_BLOCKED || (has_run && !is_sure))
		account->missed += weight;
}

/* Ticks are not needed where one wait took all the time. */
static void close_account(struct waits *waits, struct waiter *waiter)
{
	struct account *account = &waiter->account;

	if (waiter->has_stack && waiter->polling.runs == waiter->polling.counted.runs) {
		waits_give(waits, waiter, waiter->stack, account->total, 0);
		*account = (struct account){ 0 };
	}
	account->missed = MIN(account->missed, account->total);
	waiter->polling.counted.runs = waiter->polling.runs;
}

static bool follow(struct waits *waits, struct waiter *waiter, const struct event *event)
{
	(void)waits, (void)waiter, (void)event;
	return true;
}

static bool select_thread(struct waits *waits, struct waiter *waiter)
{
	const uint64_t weight =
		schedule_weight(&waits->schedule, waiter->thread->tid, stride_of(waits, waiter));

	waits->idle_count += waiter->polling.is_idle;
	waits->demand.waits += !waiter->polling.is_idle;
	waits->demand.thread_ns += waiter->polling.is_idle ? 0 : waits->schedule.cell_length;
	if (weight && waiter->state != WAITER_UNKNOWN) {
		waiter->weight += weight;
		waiter->polling.tick_count++;
	}
	return true;
}

static bool visit(struct waits *waits, struct waiter *waiter, uint64_t now)
{
	if (waiter->state != WAITER_UNKNOWN && !waiter->weight &&
	    (waiter->polling.is_idle || !waits_is_tick_near(waits, now) ||
	     !schedule_weight(&waits->schedule, waiter->thread->tid, waits->stride)))
		return false;
	poll_thread(waits, waiter);
	if (account_is_full(&waiter->account)) {
		close_account(waits, waiter);
		waits_give_account(waits, waiter);
	}
	return true;
}

static void count(struct waits *waits, struct waiter *waiter, uint64_t time, bool is_last)
{
	(void)time;
	if (is_last && !waiter->thread->has_exited)
		poll_thread(waits, waiter);
	close_account(waits, waiter);
	if (is_last)
		finish_wait(waits, waiter);
}

const struct wait_timing timing_by_polling = {
	.follow = follow,
	.select = select_thread,
	.visit = visit,
	.count = count,
};
