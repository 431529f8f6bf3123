/* The library's start, and its withdrawal from a process that it could harm. */
#include "base/macros.h"
#include "record/preload/library/library.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>

enum {
	/* Under a limit on address space, we take no more than this part of it. */
	ADDRESS_SPACE_SHARE = 64,
	CREATE_KVM_GUEST = 0xae01, /* KVM_CREATE_VM; 32-bit ARM has no header for it */
	WIPE_ON_FORK = 18,	   /* MADV_WIPEONFORK, since Linux 4.14 */
	FILTER_ALL_THREADS = 1,	   /* SECCOMP_FILTER_FLAG_TSYNC */
	WITHDRAWAL_WAIT_MS = 1000,
};

static size_t pool_size;
static bool has_timers;
static uid_t first_user;
/* On a page that is zero in a child with its own memory, until after_fork() has seen that child. */
static bool *is_known_memory;

/* False if they are not this process's, or are stopped already. */
static bool stop_timers(void)
{
	const struct kernel_time moment = { .nanoseconds = NS_PER_MS };

	/* After vfork the timers are the parent's, which will stop them if it must. */
	if (!has_timers || (uint32_t)kernel_call(SYS_getpid) != process.pid ||
	    !__atomic_exchange_n(&has_timers, false, __ATOMIC_SEQ_CST))
		return false;
	/* The wait has a limit, since the caller may be a handler that interrupted our own code. */
	for (int waited = 0; __atomic_load_n(&process.busy_count, __ATOMIC_SEQ_CST); waited++) {
		if (waited == WITHDRAWAL_WAIT_MS)
			return true;
		kernel_call(SYS_nanosleep, &moment);
	}
	threads_stop_timers();
	kernel_call(SYS_munmap, process.pool, pool_size);
	return true;
}

void process_withdraw(enum obstacle obstacle)
{
	maps_send();

	const bool was_active = __atomic_exchange_n(&process.is_active, false, __ATOMIC_SEQ_CST);

	if (was_active)
		writer_send(POOL_REFUSAL, obstacle, "");
	if (stop_timers() || was_active)
		handlers_restore();
}

/* For a child that has our memory, but no timers. */
static void leave_child(void)
{
	process.is_active = has_timers = false;
	kernel_call(SYS_munmap, process.pool, pool_size);
	handlers_restore();
}

static bool map_pool(void)
{
	const long fd = process_open_pool();

	if (fd < 0)
		return false;

	const long size = kernel_call(SYS_lseek, fd, 0, SEEK_END);
	const long base =
		kernel_call(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	kernel_call(SYS_close, fd);
	if (is_mapping_error(base))
		return false;
	kernel_call(SYS_madvise, base, size, MADV_DONTDUMP);
	process.pool = (struct pool *)base;
	pool_size = (size_t)size;
	process.block_count = (uint32_t)((pool_size - sizeof *process.pool) / POOL_BLOCK_SIZE);
	return true;
}

/* A tracer is shown every signal. */
static bool is_traced(void)
{
	const long fd =
		kernel_call(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
	char text[512] = "";

	kernel_call(SYS_read, fd, text, sizeof text - 1);
	kernel_call(SYS_close, fd);
	return strstr(text, "\nTracerPid:") && !strstr(text, "\nTracerPid:\t0\n");
}

static enum obstacle find_obstacle(void)
{
	uint64_t limits[2] = { UINT64_MAX };

	kernel_call(SYS_prlimit64, 0, RLIMIT_AS, NULL, limits);
	if (process_has_sanitizer())
		return OBSTACLE_SANITIZED;
	if (limits[0] / ADDRESS_SPACE_SHARE < pool_size)
		return OBSTACLE_MEMORY_LIMIT;
	if (is_traced())
		return OBSTACLE_TRACED;
	if (!process_has_recorders_pids())
		return OBSTACLE_ISOLATED;
	return own_calls_may_harm() ? OBSTACLE_OWN_CALLS : OBSTACLE_NONE;
}

struct users {
	uid_t real, effective, saved;
};

static struct users read_users(void)
{
	struct users users = { 0 };

	kernel_call(SYS_getresuid, &users.real, &users.effective, &users.saved);
	return users;
}

static void announce(enum pool_record_kind kind)
{
	maps_end_epoch();
	writer_send(kind, (uint32_t)kernel_call(SYS_getppid), "");
}

static void mark_memory(void)
{
	const long page = kernel_call(SYS_mmap, NULL, sizeof(bool), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (is_mapping_error(page))
		return;
	kernel_call(SYS_madvise, page, sizeof(bool), WIPE_ON_FORK);
	is_known_memory = (bool *)page;
	*is_known_memory = true;
}

static void after_fork(void)
{
	if (!process.is_active)
		return;
	if (is_known_memory)
		*is_known_memory = true;
	process.busy_count = process.changing_count = 0;
	process.owes_maps = false;
	/* A parent in another pid namespace has no id here. */
	if (kernel_call(SYS_getppid) == 0) {
		writer_send(POOL_REFUSAL, OBSTACLE_ISOLATED, "");
		leave_child();
		return;
	}
	process.pid = (uint32_t)kernel_call(SYS_getpid);
	announce(POOL_FORK);
	threads_restart_after_fork();
}

/* glibc passes the arguments, and may not have set `environ` yet. musl passes nothing. */
__attribute__((constructor)) static void start(int count, char **arguments, char **initial)
{
	char **environment = environ ? environ : initial;
	const bool is_glibc = process_has_glibc();

	(void)count, (void)arguments;
	/* dlsym is not safe after vfork or in a signal handler. The rest may be missing. */
	for (enum next_function function = 0; function < NEXT_thrd_create; function++)
		next_function(function);
	if (!process_take_injection(environment))
		return;
	process.pid = (uint32_t)kernel_call(SYS_getpid);
	if (!map_pool())
		return;

	const enum obstacle obstacle = find_obstacle();

	if (obstacle || process.pool->state == POOL_CLOSED) {
		writer_send(POOL_REFUSAL, obstacle, "");
		kernel_call(SYS_munmap, process.pool, pool_size);
		return;
	}
	first_user = read_users().effective;
	mark_memory();
	process.is_active = true;
	announce(POOL_EXEC);
	process_call_in_children(after_fork);
	/* The first environment lies just above all frames. */
	process.is_active = has_timers =
		threads_init(is_glibc ? (uintptr_t)initial : (uintptr_t)environment);
}

/* A filter may kill the process for any system call of ours. */
static void before_prctl(long option, long mode, long filter)
{
	if ((option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || filter)) ||
	    (option == SET_SYSCALL_USER_DISPATCH && mode))
		process_withdraw(OBSTACLE_SECCOMP);
}

/* A filter for all threads could kill one at the sigreturn of its last sample. */
static void before_seccomp(long flags)
{
	const bool was_sampled = process.is_active;

	process_withdraw(OBSTACLE_SECCOMP);
	if (was_sampled && flags & FILTER_ALL_THREADS)
		threads_await_handlers();
}

EXPORTED int prctl(int option, ...)
{
	long values[4];
	va_list list;

	va_start(list, option);
	for (size_t i = 0; i < ARRAY_COUNT(values); i++)
		values[i] = va_arg(list, long);
	va_end(list);
	before_prctl(option, values[0], values[1]);
	return NEXT(prctl)(option, values[0], values[1], values[2], values[3]);
}

/* What a 32-bit program with 64-bit time calls on glibc. */
EXPORTED int prctl_time64(int option, ...) __asm__("__prctl_time64")
	__attribute__((alias("prctl"), nothrow, leaf));

/*
 * A guest's time counts as user time, so the signal would end KVM_RUN with EINTR. Only the process
 * that made a guest can run it.
 */
static void before_ioctl(unsigned long request)
{
	if ((uint32_t)request == CREATE_KVM_GUEST)
		process_withdraw(OBSTACLE_VIRTUAL_MACHINE);
}

/* The pool holds the stacks of other processes, which one that gave up their user must not read. */
static long after_user_change(long result)
{
	if (result != 0 || !process_enter())
		return result;

	const struct users users = read_users();

	process_leave();
	if (users.real == first_user || users.effective == first_user || users.saved == first_user)
		return result;
	if (process_is_sampled()) {
		process_withdraw(OBSTACLE_ISOLATED);
	} else if (is_known_memory && !*is_known_memory) {
		/* A child of _Fork or clone has no timers. One of vfork must leave the pool be. */
		leave_child();
	}
	return result;
}

EXPORTED int setuid(uid_t user)
{
	return (int)after_user_change(NEXT(setuid)(user));
}

EXPORTED int setreuid(uid_t real, uid_t effective)
{
	return (int)after_user_change(NEXT(setreuid)(real, effective));
}

EXPORTED int setresuid(uid_t real, uid_t effective, uid_t saved)
{
	return (int)after_user_change(NEXT(setresuid)(real, effective, saved));
}

static bool changes_user(long number)
{
#ifdef SYS_setuid32
	if (number == SYS_setuid32 || number == SYS_setreuid32 || number == SYS_setresuid32)
		return true;
#endif
	return number == SYS_setuid || number == SYS_setreuid || number == SYS_setresuid;
}

/* Such a handler has no alias. The kernel has read the action, so its first word is there. */
static long after_action(long result, const sighandler_t *action)
{
	if (result == 0 && *action != SIG_DFL && *action != SIG_IGN)
		process_withdraw(OBSTACLE_SIGNAL_TAKEN);
	return result;
}

/* These are defined under other names, with fixed arguments, so that they end in tail calls. */
long any_call(long number, long a, long b, long c, long d, long e, long f,
	      long g) __asm__("syscall");

EXPORTED long any_call(long number, long a, long b, long c, long d, long e, long f, long g)
{
	/* libseccomp probes the kernel with arguments that cannot succeed. */
	if (number == SYS_seccomp &&
	    ((a == SECCOMP_SET_MODE_STRICT && !b) || (a == SECCOMP_SET_MODE_FILTER && c)))
		before_seccomp(b);
	else if (number == SYS_prctl)
		before_prctl(a, b, c);
	else if (number == SYS_ioctl)
		before_ioctl((unsigned long)b);
	else if (number == SYS_rt_sigaction && a == SAMPLE_SIGNAL && b)
		process_withdraw(OBSTACLE_SIGNAL_TAKEN);
	else if (number == SYS_rt_sigaction && b)
		return after_action(NEXT(syscall)(number, a, b, c, d), (const sighandler_t *)b);
	else if (number == SYS_rt_sigprocmask)
		return masks_after_change(NEXT(syscall)(number, a, b, c, d));
	else if (number == SYS_sigaltstack)
		return sigaltstack((const stack_t *)a, (stack_t *)b);
	else if (changes_user(number))
		return after_user_change(NEXT(syscall)(number, a, b, c));
	masks_before_call(number);
	return NEXT(syscall)(number, a, b, c, d, e, f, g);
}

int control_device(int fd, unsigned long request, void *argument) __asm__("ioctl");

EXPORTED int control_device(int fd, unsigned long request, void *argument)
{
	before_ioctl(request);
	return ((__typeof__(&control_device))next_function(NEXT_ioctl))(fd, request, argument);
}

long trace(int request, pid_t pid, void *address, void *data) __asm__("ptrace");

EXPORTED long trace(int request, pid_t pid, void *address, void *data)
{
	if (request == PTRACE_TRACEME)
		process_withdraw(OBSTACLE_TRACED);
	return ((__typeof__(&trace))next_function(NEXT_ptrace))(request, pid, address, data);
}

/* The pool would count against the limit on locked memory. */
EXPORTED int mlockall(int flags)
{
	process_withdraw(OBSTACLE_MEMORY_LIMIT);
	return NEXT(mlockall)(flags);
}
