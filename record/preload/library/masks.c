/*
 * The calls that wait under a signal mask of their own, or look at pending signals. libc does not
 * block our signal, but a handler's mask or a direct system call can. A sample that is pending then
 * would end such a wait early, or be taken for the program's signal.
 */
#include "record/preload/library/library.h"

typedef long any_function(long a, long b, long c, long d, long e, long f);

static long missing(long a, long b, long c, long d, long e, long f)
{
	(void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
	errno = ENOSYS;
	return -1;
}

static any_function *prepare(enum next_function function, bool unblocks)
{
	if (unblocks)
		threads_unblock_samples();
	return (any_function *)next_function(function) ?: missing;
}

/* The tail call leaves no frame in a wait. */
#define WRAP(name, unblocks)                                                                       \
	any_function wrap_##name __asm__(#name);                                                   \
	EXPORTED long wrap_##name(long a, long b, long c, long d, long e, long f)                  \
	{                                                                                          \
		return prepare(NEXT_##name, unblocks)(a, b, c, d, e, f);                           \
	}

WRAP(epoll_pwait, e)
WRAP(epoll_pwait2, e)
WRAP(ppoll, d)
WRAP(pselect, f)
WRAP(signalfd, b)
WRAP(sigpending, a)
WRAP(sigsuspend, a)
WRAP(sigtimedwait, a)
WRAP(sigwait, a)
WRAP(sigwaitinfo, a)

/* A program that jumps out of a handler undoes its mask so. libc needs our signal for set*id. */
WRAP(pthread_sigmask, (int)a == SIG_UNBLOCK)
WRAP(sigprocmask, (int)a == SIG_UNBLOCK)

/* Other names, with _FORTIFY_SOURCE, and with 64-bit time on 32-bit glibc and musl. */
WRAP(__ppoll_chk, d)
WRAP(__ppoll64, d)
WRAP(__ppoll64_chk, d)
WRAP(__ppoll_time64, d)
WRAP(__pselect64, f)
WRAP(__pselect_time64, f)

void masks_before_call(long number)
{
	switch (number) {
#ifdef SYS_epoll_pwait2
	case SYS_epoll_pwait2:
#endif
	case SYS_epoll_pwait:
	case SYS_ppoll:
	case SYS_pselect6:
	case SYS_rt_sigpending:
	case SYS_rt_sigsuspend:
	case SYS_rt_sigtimedwait:
	case SYS_signalfd4:
		threads_unblock_samples();
		break;
	default:
		break;
	}
}
