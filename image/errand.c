#include "image/errand.h"

#include <signal.h>

static void *run(void *argument)
{
	struct errand *errand = argument;

	errand->job(errand->context);
	atomic_store(&errand->is_busy, false);
	return NULL;
}

void errand_start(struct errand *errand, void (*job)(void *context), void *context)
{
	sigset_t blocked, before;

	errand->job = job;
	errand->context = context;
	atomic_store(&errand->is_busy, true);
	/* Signals are for the owner, except the one that a file cut short raises in its reader. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	errand->has_thread = pthread_create(&errand->thread, NULL, run, errand) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!errand->has_thread)
		run(errand);
}

bool errand_finish(struct errand *errand, bool wait)
{
	if (!wait && atomic_load(&errand->is_busy))
		return false;
	if (errand->has_thread)
		pthread_join(errand->thread, NULL);
	errand->has_thread = false;
	return true;
}
