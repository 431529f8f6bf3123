/*
 * Computes under a seccomp filter that kills it for any system call but its exit, and installs that
 * without libc: with prctl if BY_PRCTL is defined, and else with seccomp.
 */
#include <linux/filter.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>

static long call(long number, long a, long b, long c)
{
#if defined __x86_64__
	register long r10 __asm__("r10") = 0, r8 __asm__("r8") = 0;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
			 : "rcx", "r11", "memory");
	return number;
#elif defined __aarch64__
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = 0, x4 __asm__("x4") = 0, x8 __asm__("x8") = number;

	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x8)
			 : "memory");
	return x0;
#else
#error no system call instruction for this architecture
#endif
}

int main(void)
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
	if (call(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (long)&filter))
#endif
		return 1;
	for (long i = 0; i < 100000000; i++)
		__asm__ volatile("");
	return 3;
}
