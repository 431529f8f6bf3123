/*
 * Computes under a seccomp filter that kills it for any system call but its exit, and installs that
 * without libc: with prctl if BY_PRCTL is defined, and else with seccomp. With COMPUTED, the code
 * does not hold the call's number. With AT_LOAD, a constructor does it all.
 */
#include "inline_call.h"

#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

#define call(number, a, b, c) inline_call(number, a, b, c, 0, 0)

#ifdef COMPUTED
static volatile long numbers[] = { SYS_seccomp - 1 };
#define SECCOMP_NUMBER (numbers[0] + 1)
#else
#define SECCOMP_NUMBER SYS_seccomp
#endif

static int compute_under_filter(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	const struct sock_fprog filter = { .len = sizeof steps / sizeof *steps, .filter = steps };

	call(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0);
#ifdef BY_PRCTL
	if (call(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, (long)&filter))
#else
	if (call(SECCOMP_NUMBER, SECCOMP_SET_MODE_FILTER, 0, (long)&filter))
#endif
		return 1;
	for (long i = 0; i < 100000000; i++)
		__asm__ volatile("");
	return 3;
}

#ifdef AT_LOAD
__attribute__((constructor)) static void at_load(void)
{
	call(SYS_exit_group, compute_under_filter(), 0, 0);
}
#else
int main(void)
{
	return compute_under_filter();
}
#endif
