/* What kind of process a preloaded library is in, and whether it may act there. */
#include "record/preload/library/library.h"

/* A sanitizer that is linked into the program brings one of these. */
// NOLINTBEGIN(bugprone-reserved-identifier)
extern const char __asan_init[] __attribute__((weak)), __hwasan_init[] __attribute__((weak)),
	__msan_init[] __attribute__((weak)), __tsan_init[] __attribute__((weak));
extern int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *)
	__attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier)
extern int pthread_atfork(void (*)(void), void (*)(void), void (*)(void)) __attribute__((weak));

struct process_state process;

bool process_has_glibc(void)
{
	return __register_atfork;
}

bool process_enter(void)
{
	__atomic_add_fetch(&process.busy_count, 1, __ATOMIC_SEQ_CST);
	if (__atomic_load_n(&process.is_active, __ATOMIC_SEQ_CST))
		return true;
	process_leave();
	return false;
}

void process_leave(void)
{
	__atomic_sub_fetch(&process.busy_count, 1, __ATOMIC_SEQ_CST);
}

bool process_is_sampled(void)
{
	if (!process_enter())
		return false;

	const bool is_ours = (uint32_t)kernel_call(SYS_getpid) == process.pid;

	process_leave();
	return is_ours;
}

bool process_has_sanitizer(void)
{
	return __asan_init || __hwasan_init || __msan_init || __tsan_init;
}

void process_call_in_children(void (*after_fork)(void))
{
	if (process_has_glibc())
		__register_atfork(NULL, NULL, after_fork, NULL);
	else
		pthread_atfork(NULL, NULL, after_fork);
}
