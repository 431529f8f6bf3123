#include "record/crew.h"

#include "base/clock.h"
#include "base/memory.h"
#include "record/priority.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* A turn a round stays within the share of one thread among a hundred. */
#define ROUND_NS (40 * NS_PER_MS)
#define CALM_NS NS_PER_SECOND

enum {
	MEMBER_LIMIT = 64,
};

struct member {
	struct crew *crew;
	pthread_t thread;
	sem_t call;
};

/* The first member answers the timer. The others each take one turn a round, while on duty. */
struct crew {
	struct crew_work work;
	pthread_mutex_t lock;
	int timer;
	bool crowded; /* atomic */

	pthread_mutex_t roster; /* for what follows */
	struct member members[MEMBER_LIMIT];
	unsigned hired;
	unsigned on_duty;
	uint64_t last_call;
	bool dismissed;
};

void crew_expect_within(struct crew *crew, uint64_t nanoseconds)
{
	const struct itimerspec times = { clock_timespec(nanoseconds),
					  clock_timespec(nanoseconds) };

	if (crew->timer >= 0)
		timerfd_settime(crew->timer, 0, &times, NULL);
}

static bool is_dismissed(const struct crew *crew)
{
	return __atomic_load_n(&crew->dismissed, __ATOMIC_ACQUIRE);
}

static void *serve(void *context);

static void call_one_more(struct crew *crew)
{
	if (pthread_mutex_trylock(&crew->roster) != 0)
		return;
	if (crew->on_duty == crew->hired && crew->hired < MEMBER_LIMIT && !crew->dismissed) {
		struct member *member = &crew->members[crew->hired];

		member->crew = crew;
		sem_init(&member->call, 0, 0);
		crew->hired += pthread_create(&member->thread, NULL, serve, member) == 0;
	}
	if (crew->on_duty < crew->hired)
		sem_post(&crew->members[crew->on_duty++].call);
	crew->last_call = clock_now_ns();
	pthread_mutex_unlock(&crew->roster);
}

/* The newest member leaves once nobody has called for help for a while. */
static bool leave_duty(struct crew *crew, unsigned index)
{
	if (pthread_mutex_trylock(&crew->roster) != 0)
		return false;

	const bool leaves =
		index + 1 == crew->on_duty && clock_now_ns() > crew->last_call + CALM_NS;

	crew->on_duty -= leaves;
	pthread_mutex_unlock(&crew->roster);
	return leaves;
}

static void take_turn(struct crew *crew)
{
	bool wants_help = crew->work.urgent(crew->work.context);

	if (pthread_mutex_trylock(&crew->lock) == 0) {
		wants_help |= crew->work.turn(crew->work.context);
		pthread_mutex_unlock(&crew->lock);
	}
	if (wants_help && __atomic_load_n(&crew->crowded, __ATOMIC_RELAXED))
		call_one_more(crew);
}

static void answer_timer(struct crew *crew)
{
	const bool crowded = __atomic_load_n(&crew->crowded, __ATOMIC_RELAXED);

	if (crowded)
		call_one_more(crew);
	while (crew->work.urgent(crew->work.context))
		if (crowded)
			sched_yield();
}

/* Steps of the golden ratio spread any number of members evenly over the round. */
static void sleep_until_turn(struct member *member, unsigned index)
{
	const uint64_t phase = index * (ROUND_NS * 618 / 1000);
	const uint64_t now = clock_read_ns(CLOCK_REALTIME);
	const struct timespec turn = clock_timespec(now + ROUND_NS - (now + phase) % ROUND_NS);

	sem_timedwait(&member->call, &turn);
}

static void *serve(void *context)
{
	struct member *member = context;
	struct crew *crew = member->crew;
	const unsigned index = (unsigned)(member - crew->members);
	uint64_t calls;

	priority_hurry_this_thread();
	while (index == 0 && TEMP_FAILURE_RETRY(read(crew->timer, &calls, sizeof calls)) > 0 &&
	       !is_dismissed(crew))
		answer_timer(crew);
	while (!is_dismissed(crew) && TEMP_FAILURE_RETRY(sem_wait(&member->call)) == 0)
		for (; !is_dismissed(crew) && !leave_duty(crew, index);
		     sleep_until_turn(member, index))
			take_turn(crew);
	return NULL;
}

struct crew *crew_new(struct crew_work work)
{
	struct crew *crew = xmalloc(sizeof *crew);

	*crew = (struct crew){ .work = work,
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .roster = PTHREAD_MUTEX_INITIALIZER,
			       .timer = work.urgent ? timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)
						    : -1 };
	if (crew->timer >= 0)
		call_one_more(crew);
	priority_hurry_this_thread();
	return crew;
}

void crew_free(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->roster);
	__atomic_store_n(&crew->dismissed, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&crew->roster);
	crew_expect_within(crew, NS_PER_US * 50);
	for (unsigned i = 0; i < crew->hired; i++)
		sem_post(&crew->members[i].call);
	for (unsigned i = 0; i < crew->hired; i++)
		pthread_join(crew->members[i].thread, NULL);
	if (crew->timer >= 0)
		close(crew->timer);
	free(crew);
}

void crew_set_crowded(struct crew *crew, bool crowded)
{
	__atomic_store_n(&crew->crowded, crowded, __ATOMIC_RELAXED);
}

void crew_lock(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
}

void crew_unlock(struct crew *crew)
{
	pthread_mutex_unlock(&crew->lock);
}
