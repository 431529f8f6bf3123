#include "record/waiting/peek.h"

#include "base/file.h"
#include "record/machine.h"
#include "record/procfs.h"
#include "record/ptrace/tracee.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	CALL_ARGUMENT_COUNT = 6
};

/* A line of /proc/PID/syscall. */
struct blocked_call {
	long number; /* -1 outside a call, as in a page fault */
	uint64_t arguments[CALL_ARGUMENT_COUNT];
	uint64_t sp, pc;
};

static const long restartable_calls[] = {
	SYS_restart_syscall,
	SYS_futex,
	SYS_nanosleep,
	SYS_clock_nanosleep,
	SYS_ppoll,
	SYS_pselect6,
	SYS_wait4,
	SYS_waitid,
	SYS_rt_sigsuspend,
	SYS_flock,
#ifdef SYS_poll
	SYS_poll,
	SYS_pause,
#endif
#ifdef SYS__newselect
	SYS__newselect,
#elif defined SYS_select
	SYS_select,
#endif
#ifdef SYS_futex_time64
	SYS_futex_time64,
	SYS_clock_nanosleep_time64,
	SYS_ppoll_time64,
	SYS_pselect6_time64,
#endif
};

static bool parse_call(char *line, struct blocked_call *call)
{
	char *at;

	*call = (struct blocked_call){ .number = strtol(line, &at, 10) };
	if (at == line)
		return false;
	for (size_t i = 0; call->number >= 0 && i < CALL_ARGUMENT_COUNT; i++)
		call->arguments[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, &at, 16);
	call->pc = strtoull(at, &at, 16);
	return true;
}

static bool is_pipe(struct task task, uint64_t fd)
{
	AUTO_FREE char *name = xasprintf("fd/%u", (unsigned)fd);
	struct stat status;

	return stat(procfs_path(task.pid, task.tid, name).text, &status) == 0 &&
	       S_ISFIFO(status.st_mode);
}

static bool restarts_unnoticed(struct task task, const struct blocked_call *call)
{
	for (size_t i = 0; i < ARRAY_COUNT(restartable_calls); i++)
		if (call->number == restartable_calls[i])
			return true;
#ifdef __x86_64__
	/* tracee_hide_interruption() restarts these, but a time-out would start again too. */
	if (call->number == SYS_epoll_wait || call->number == SYS_epoll_pwait)
		return (int32_t)call->arguments[3] < 0;
#endif
	return call->number == SYS_read && is_pipe(task, call->arguments[0]);
}

static bool is_own_child(uint32_t tid)
{
	uint64_t parent;

	return procfs_process_of(tid) == tid && procfs_read_field(tid, "PPid", 10, &parent) &&
	       parent == (uint64_t)getpid();
}

/* The stop is only looked at, never collected, so a signal survives even if cgrec is killed. */
static bool visit_untraced(uint32_t tid, void (*read)(void *context), void *context)
{
	const int how = WEXITED | WNOWAIT | __WALL;
	siginfo_t news = { 0 };

	/* Before Linux 4.7, waitid cannot wait for a thread. */
	if ((waitid(P_PID, tid, &news, how | WNOHANG) != 0 && errno == EINVAL) ||
	    tracee_seize(tid, 0))
		return false;
	tracee_request(PTRACE_INTERRUPT, tid, 0);
	if (TEMP_FAILURE_RETRY(waitid(P_PID, tid, &news, how)) != 0)
		return false;
	if (news.si_code != CLD_TRAPPED) {
		if (!is_own_child(tid))
			waitpid((pid_t)tid, NULL, __WALL | WNOHANG);
		return false;
	}
	read(context);
	tracee_hide_interruption(tid);
	return tracee_request(PTRACE_DETACH, tid, news.si_status >> 8 ? 0 : news.si_status);
}

static uint64_t count_waits(uint32_t tid)
{
	uint64_t count = 0;

	procfs_read_field(tid, "voluntary_ctxt_switches", 10, &count);
	return count;
}

struct visit {
	struct peek *peek;
	uint32_t tid;
	uint64_t waits;
	bool read;
};

static void read_stopped(void *context)
{
	struct visit *visit = context;
	struct peek *peek = visit->peek;
	const unsigned sp = arch_by_id(peek->state.arch)->sp;
	struct user_state stopped;

	/* It may have woken and moved on before the stop. */
	if (!tracee_read_registers(visit->tid, &stopped) ||
	    stopped.registers.value[sp] != peek->state.registers.value[sp])
		return;
	peek->state = stopped;
	tracee_read_stack(visit->tid, &peek->state, peek->dump_size, &peek->dump);
	visit->waits = count_waits(visit->tid) + 1; /* it will block once more, in the same call */
	visit->read = true;
}

static bool stop_and_read(struct peek *peek, struct task task, uint64_t *wait)
{
	struct visit visit = { peek, task.tid };
	struct task_status status;

	if (!procfs_read_status(task.pid, task.tid, &status) || status.state != 'S')
		return false;
	visit_untraced(task.tid, read_stopped, &visit);
	if (visit.read)
		*wait = visit.waits;
	return visit.read;
}

enum peek_result peek_at(struct peek *peek, struct task task, uint64_t *wait)
{
	const struct arch *arch = machine_kernel_arch();
	const uint64_t waits = count_waits(task.tid);
	struct task_status status;
	struct blocked_call call;
	char line[256];

	if (!arch ||
	    !file_read_line(procfs_path(task.pid, task.tid, "syscall").text, line, sizeof line))
		return procfs_read_status(task.pid, task.tid, &status) &&
				       strchr("SDT", status.state)
			       ? PEEK_HIDDEN
			       : PEEK_NOT_BLOCKED;
	/* Kernel threads and zombies have no user state. */
	if (!parse_call(line, &call) || !call.pc)
		return PEEK_NOT_BLOCKED;
	if (waits && waits == *wait)
		return PEEK_SAME_WAIT;
	if (arch->compat && call.sp <= UINT32_MAX && call.pc <= UINT32_MAX)
		arch = arch_by_id(arch->compat);
	peek->pc = call.pc;
	peek->state = (struct user_state){ .arch = arch->id };
	registers_set(&peek->state.registers, arch->sp, call.sp);
	registers_set(&peek->state.registers, arch->pc, call.pc);
	/* Only calls of cgrec's own architecture are known by number. */
	if (peek->may_stop && arch->word_size == sizeof(long) && restarts_unnoticed(task, &call) &&
	    stop_and_read(peek, task, wait))
		return PEEK_NEW_WAIT;
	tracee_read_stack(task.tid, &peek->state, peek->dump_size, &peek->dump);

	/* A stack that was read while the thread ran again is worthless. */
	char again[sizeof line];

	if (!file_read_line(procfs_path(task.pid, task.tid, "syscall").text, again, sizeof again) ||
	    strcmp(line, again) != 0)
		return PEEK_NOT_BLOCKED;
	*wait = waits;
	return PEEK_NEW_WAIT;
}
