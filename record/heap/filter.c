#include "record/heap/filter.h"

#include "base/macros.h"
#include "record/preload/kernel_call.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// clang-format off
#define CALL(name, ...) { #name, SYS_##name, { __VA_ARGS__ } }
// clang-format on

/* Those that a program may never make. Each has the arguments that filters tell apart. */
static const struct call {
	const char *name;
	long number;
	long arguments[3];
} calls[] = {
	CALL(faccessat, AT_FDCWD),
	CALL(futex, 0, FUTEX_WAIT),
	CALL(futex, 0, FUTEX_WAKE),
	CALL(getegid, 0),
	CALL(geteuid, 0),
	CALL(getgid, 0),
	CALL(getpid, 0),
	CALL(gettid, 0),
	CALL(getuid, 0),
	CALL(getxattr, 0),
	CALL(kill, 0),
	CALL(madvise, 0, 0, MADV_DONTDUMP),
	CALL(madvise, 0, 0, MADV_DONTNEED),
	CALL(madvise, 0, 0, 18), /* MADV_WIPEONFORK */
	CALL(nanosleep, 0),
	CALL(prctl, PR_GET_NAME),
	CALL(process_vm_readv, 0),
	CALL(process_vm_writev, 0),
	CALL(readlinkat, AT_FDCWD),
	CALL(rt_sigprocmask, -1),
#ifdef SYS_clock_gettime
	CALL(clock_gettime, CLOCK_MONOTONIC),
#endif
};

/* A filter cannot be read without privilege, so a child tries the call. */
static bool is_fatal(const struct call *call)
{
	const pid_t child = fork();
	int status = 0;

	if (child == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		signal(SIGSYS, SIG_DFL);
		kernel_call(call->number, call->arguments[0], call->arguments[1],
			    call->arguments[2]);
		_exit(0);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		continue;
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
}

const char *heap_find_forbidden_call(void)
{
	if (!procfs_has_seccomp_filter())
		return NULL;

	const sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	const char *name = NULL;

	for (size_t i = 0; i < ARRAY_COUNT(calls) && !name; i++)
		name = is_fatal(&calls[i]) ? calls[i].name : NULL;
	signal(SIGCHLD, inherited);
	return name;
}
