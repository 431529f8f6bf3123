#include "base/job.h"

#include <signal.h>

static void *thread_main(void *argument)
{
	struct job *job = argument;

	job->run(job->context);
	atomic_store(&job->is_busy, false);
	return NULL;
}

bool job_start_apart(struct job *job, void (*run)(void *context), void *context)
{
	sigset_t blocked, before;

	job->run = run;
	job->context = context;
	atomic_store(&job->is_busy, true);
	/* Signals are for the owner, except the one that a file cut short raises in its reader. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	job->has_thread = pthread_create(&job->thread, NULL, thread_main, job) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!job->has_thread)
		atomic_store(&job->is_busy, false);
	return job->has_thread;
}

void job_start(struct job *job, void (*run)(void *context), void *context)
{
	if (!job_start_apart(job, run, context))
		run(context);
}

bool job_finish(struct job *job, bool wait)
{
	if (!wait && atomic_load(&job->is_busy))
		return false;
	if (job->has_thread)
		pthread_join(job->thread, NULL);
	job->has_thread = false;
	return true;
}
