#include "record/perf/drain.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "record/system/priority.h"

#include <errno.h>
#include <signal.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Copies of held threads' stacks wait for the main thread, so it must not sleep for long. */
#define TIMED_SLEEP_NS (10 * NS_PER_MS)

enum {
	CROWD_PER_CPU = 8
};

static void *run(void *context)
{
	struct drain *drain = context;
	uint64_t expirations;

	__atomic_store_n(&drain->is_real_time, priority_raise_thread(PRIORITY_DRAIN),
			 __ATOMIC_RELAXED);
	while (TEMP_FAILURE_RETRY(read(drain->timer, &expirations, sizeof expirations)) > 0 &&
	       !__atomic_load_n(&drain->is_ending, __ATOMIC_ACQUIRE))
		while (backlog_fill_ahead(&drain->backlog))
			continue;
	return NULL;
}

static uint64_t interval_of(const struct drain *drain)
{
	return MAX(NS_PER_MS, drain->pace.ring_life_ns / 3);
}

/* With `first_ns` 0, the thread sleeps until the next call. */
static void schedule_thread(struct drain *drain, uint64_t first_ns)
{
	const struct itimerspec times = {
		.it_value = clock_timespec(first_ns),
		.it_interval = clock_timespec(interval_of(drain)),
	};

	if (drain->has_thread && (first_ns || drain->is_armed))
		timerfd_settime(drain->timer, 0, &times, NULL);
	drain->is_armed = first_ns;
}

void drain_init(struct drain *drain, struct ring_set *rings, const struct perf_decoder *decoder)
{
	*drain = (struct drain){ .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
				 .crowd_size = CROWD_PER_CPU * (parallel_width() + 1) };
	backlog_init(&drain->backlog, rings->rings.items, rings->rings.count, decoder);
	for (size_t i = 0; i < rings->rings.count; i++) {
		poller_add(&drain->all_rings, rings->rings.items[i].fd);
		if (i >= rings->cpu_count)
			poller_add(&drain->side_rings, rings->rings.items[i].fd);
	}

	sigset_t all, saved;

	/* A signal that the output holds back around a temporary file must not land here. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	drain->has_thread =
		drain->timer >= 0 && pthread_create(&drain->thread, NULL, run, drain) == 0;
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	if (!drain->has_thread && drain->timer >= 0)
		close(drain->timer);
}

void drain_fini(struct drain *drain)
{
	if (drain->process)
		drain_process_free(drain->process);
	if (drain->has_thread) {
		__atomic_store_n(&drain->is_ending, true, __ATOMIC_RELEASE);
		schedule_thread(drain, 1);
		pthread_join(drain->thread, NULL);
		close(drain->timer);
	}
	backlog_fini(&drain->backlog);
	poller_fini(&drain->all_rings);
	poller_fini(&drain->side_rings);
}

static bool is_crowded(const struct drain *drain)
{
	return drain->pace.target_threads >= drain->crowd_size &&
	       !__atomic_load_n(&drain->is_real_time, __ATOMIC_RELAXED);
}

static void start_process(struct drain *drain)
{
	drain->process = drain_process_new(&drain->backlog);
	drain->is_process_over = !drain->process;
}

bool drain_take(struct drain *drain, struct backlog_record *record)
{
	if (UNLIKELY(is_crowded(drain)) && !drain->process && !drain->is_process_over)
		start_process(drain);
	while (UNLIKELY(drain->process)) {
		const enum delivery delivery =
			drain_process_take(drain->process, interval_of(drain), record);

		if (delivery == DELIVERY_RECORD)
			return true;
		if (delivery == DELIVERY_CAUGHT_UP && !drain->is_process_over)
			return false;
		if (delivery == DELIVERY_ENDED) {
			drain->has_lost_records |= !drain_process_free(drain->process);
			drain->process = NULL;
			drain->is_process_over = true;
			drain->is_emptied = false;
		}
	}
	while (!backlog_take(&drain->backlog, record)) {
		if (drain->is_emptied)
			return drain->is_emptied = false;
		drain->is_emptied = backlog_fill(&drain->backlog);
	}
	return drain->has_taken = true;
}

void drain_stop_process(struct drain *drain)
{
	drain->is_process_over = true;
	drain->is_emptied = false;
	if (drain->process)
		drain_process_stop(drain->process);
}

bool drain_wait(struct drain *drain, int wake_fd, uint64_t timeout_ns)
{
	const bool is_timed = drain->pace.is_timed;
	const bool is_hurried = !drain->process && (is_timed || is_crowded(drain));
	const uint64_t patience = MAX(NS_PER_MS, drain->pace.ring_life_ns * 7 / 8);

	if (!timeout_ns)
		return poller_wait(&drain->side_rings, wake_fd, 0);
	if (is_timed)
		timeout_ns = MIN(timeout_ns, TIMED_SLEEP_NS);
	else if (drain->has_taken && !is_hurried)
		timeout_ns = MIN(timeout_ns, patience * 15 / 16);
	if (is_hurried || !drain->has_taken)
		schedule_thread(drain, is_hurried ? interval_of(drain) : 0);
	drain->has_taken = false;

	const bool is_woken =
		poller_wait(is_timed ? &drain->side_rings : &drain->all_rings, wake_fd, timeout_ns);

	if (!is_hurried && !drain->process)
		schedule_thread(drain, patience);
	return is_woken;
}
