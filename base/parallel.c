#include "base/parallel.h"

#include "base/macros.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
	THREAD_LIMIT = 16
};

struct work {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

size_t parallel_width(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
}

static void *take_jobs(void *argument)
{
	struct work *work = argument;

	for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
		work->job(work->context, index);
	return NULL;
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct work work = { .job = job, .context = context, .count = count };
	const size_t width = parallel_width();
	pthread_t threads[THREAD_LIMIT];
	size_t started = 0;

	/* This thread works too, so a thread that cannot start costs only time. */
	while (started + 1 < MIN(MIN(count, width), THREAD_LIMIT) &&
	       pthread_create(&threads[started], NULL, take_jobs, &work) == 0)
		started++;
	take_jobs(&work);
	while (started)
		pthread_join(threads[--started], NULL);
}
