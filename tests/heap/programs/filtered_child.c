/* filtered_child clone|vfork: a child that no fork handler sees allocates under a filter. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

static void run_child(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	const struct sock_fprog filter = { sizeof steps / sizeof *steps, steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		_exit(1);
	block = malloc(1);
	_exit(0);
}

int main(int count, char **words)
{
	int status = 1;

	block = malloc(1);
	if ((*words[count - 1] == 'v' ? vfork() : syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0)
		run_child(); // NOLINT(clang-analyzer-unix.Vfork)
	wait(&status);
	return status != 0;
}
