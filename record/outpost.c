#include "record/outpost.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "record/command.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	STACK_SIZE = 128 * 1024
};

struct outpost {
	bool (*work)(void *context);
	void *context;
	uint64_t interval_ns;
	pid_t owner;
	pthread_t host;
	sem_t dismissal;
	volatile bool is_at_work;
};

static bool is_dismissed_within(struct outpost *outpost, uint64_t nanoseconds)
{
	const struct timespec end = clock_timespec(clock_read_ns(CLOCK_REALTIME) + nanoseconds);

	return sem_timedwait(&outpost->dismissal, &end) == 0;
}

static int serve(void *context)
{
	struct outpost *outpost = context;

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != outpost->owner || setsid() < 0)
		return 0;
	prctl(PR_SET_NAME, "cgrec-outpost");
	do {
		outpost->is_at_work = true;
		while (outpost->work(outpost->context))
			continue;
		outpost->is_at_work = false;
	} while (!is_dismissed_within(outpost, outpost->interval_ns));
	return 0;
}

/* It may have left a lock held and a record half copied, so its end is that of a thread. */
static _Noreturn void follow_into_death(void)
{
	print_notice("its helper cgrec-outpost was killed, so the recording stops here; what was "
		     "written is kept, and the program runs on");
	_exit(EXIT_CGREC_FAILED);
}

/*
 * This thread sleeps while the process borrows its thread-local storage, so it waits by a bare
 * system call. CLONE_VFORK would keep it from stopping, and a shell from ever seeing Ctrl-Z.
 */
static void *host(void *outpost)
{
	_Alignas(16) char stack[STACK_SIZE];
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);

	const pid_t pid = clone(serve, stack + sizeof stack, CLONE_VM | CLONE_FILES, outpost);

	if (pid > 0)
		TEMP_FAILURE_RETRY(syscall(SYS_wait4, pid, NULL, __WCLONE, NULL));
	if (((const struct outpost *)outpost)->is_at_work)
		follow_into_death();
	return NULL;
}

struct outpost *outpost_new(bool (*work)(void *context), void *context, uint64_t interval_ns)
{
	struct outpost *outpost = xmalloc(sizeof *outpost);

	*outpost = (struct outpost){ work, context, interval_ns, getpid() };
	sem_init(&outpost->dismissal, 0, 0);
	if (pthread_create(&outpost->host, NULL, host, outpost) == 0)
		return outpost;
	free(outpost);
	return NULL;
}

void outpost_free(struct outpost *outpost)
{
	if (!outpost)
		return;
	sem_post(&outpost->dismissal);
	pthread_join(outpost->host, NULL);
	free(outpost);
}
