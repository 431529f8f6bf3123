/*
 * A thread's timer runs only while our signal is unblocked, since a pending sample would end a wait
 * early, or be taken for the program's signal. libc's sets leave that signal out, but a program can
 * fill its own. So each change of the mask is followed. One that comes with a context or a wait
 * cannot be, and is found at the next wait.
 */
#include "record/preload/library/library.h"

typedef long any_function(long a, long b, long c, long d, long e, long f);

static long missing(long a, long b, long c, long d, long e, long f)
{
	(void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
	errno = ENOSYS;
	return -1;
}

static any_function *prepare(enum next_function function, bool has_mask)
{
	if (has_mask)
		threads_follow_mask();
	return (any_function *)next_function(function) ?: missing;
}

/* The tail call leaves no frame in a wait. */
#define WRAP(name, has_mask)                                                                       \
	any_function wrap_##name __asm__(#name);                                                   \
	EXPORTED long wrap_##name(long a, long b, long c, long d, long e, long f)                  \
	{                                                                                          \
		return prepare(NEXT_##name, has_mask)(a, b, c, d, e, f);                           \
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

/* Other names, with _FORTIFY_SOURCE, and with 64-bit time on 32-bit glibc and musl. */
WRAP(__ppoll_chk, d)
WRAP(__ppoll64, d)
WRAP(__ppoll64_chk, d)
WRAP(__ppoll_time64, d)
WRAP(__pselect64, f)
WRAP(__pselect_time64, f)
WRAP(__sigtimedwait64, a)
WRAP(__sigtimedwait_time64, a)

long masks_after_change(long result)
{
	threads_follow_mask();
	return result;
}

EXPORTED int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
	return (int)masks_after_change(NEXT(pthread_sigmask)(how, set, old));
}

EXPORTED int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old)
{
	return (int)masks_after_change(NEXT(sigprocmask)(how, set, old));
}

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
		threads_follow_mask();
		break;
	default:
		break;
	}
}
