/* The library's start, and the calls after which a process's code or freedom is gone. */
#include "base/macros.h"
#include "record/heap/library/heap.h"

#include <dlfcn.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

enum {
	NAME_LIMIT = 200,
	WITHDRAWAL_WAIT_MS = 1000,
};

/* Only for POOL_REFUSAL. */
void writer_send(enum pool_record_kind kind, uint32_t value, const char *text)
{
	struct {
		struct heap_record record;
		char name[NAME_LIMIT];
	} refusal = { .record = { .kind = HEAP_RECORD_REFUSAL, .block = value } };
	struct section section;

	if (kind != POOL_REFUSAL || !section_enter(&section))
		return;
	memcpy(refusal.name, text, MIN(strlen(text), sizeof refusal.name - 1));
	ring_send(&section, &refusal.record, sizeof refusal);
	section_leave(&section);
}

static void tell(enum heap_record_kind kind, bool waits)
{
	struct section section;

	if (!process_is_sampled() || !section_enter(&section))
		return;
	ring_send(&section, &(struct heap_record){ .kind = kind }, sizeof(struct heap_record));
	section.is_held = waits;
	section_leave(&section);
}

/* cgrec reads the memory map when a sample needs it, so none may be left to read until later. */
void maps_begin_change(void)
{
	__atomic_add_fetch(&process.changing_count, 1, __ATOMIC_SEQ_CST);
	ring_drain();
}

void maps_end_change(void)
{
	tell(HEAP_RECORD_CODE_GONE, false);
	__atomic_sub_fetch(&process.changing_count, 1, __ATOMIC_SEQ_CST);
}

EXPORTED int dlclose(void *handle)
{
	maps_begin_change();

	const int result = NEXT(dlclose)(handle);

	maps_end_change();
	return result;
}

__attribute__((destructor)) static void tell_of_exit(void)
{
	tell(HEAP_RECORD_EXIT, true);
}

EXPORTED void _exit(int status) // NOLINT(bugprone-reserved-identifier)
{
	tell_of_exit();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

/*
 * A filter may kill the process for any system call of ours, in any thread. A child of vfork stops
 * its parent too, since under the filter it could not ask which of the two it is.
 */
void process_withdraw(enum obstacle obstacle)
{
	const struct kernel_time moment = { .nanoseconds = NS_PER_MS };

	if (!process_enter())
		return;
	if (obstacle != OBSTACLE_SECCOMP) {
		char name[HEAP_COMM_SIZE] = "";

		kernel_call(SYS_prctl, PR_GET_NAME, name);
		writer_send(POOL_REFUSAL, obstacle, name);
	}
	ring_drain();
	ring_stop(obstacle == OBSTACLE_SECCOMP ? HEAP_STOP_SECCOMP : HEAP_STOP_OBSTACLE);
	process_leave();
	/* The wait has a limit, since the caller may be a handler that interrupted our own code. */
	for (int waited = 0;
	     waited < WITHDRAWAL_WAIT_MS && __atomic_load_n(&process.busy_count, __ATOMIC_SEQ_CST);
	     waited++)
		kernel_call(SYS_nanosleep, &moment);
}

static void before_prctl(long option, long mode, long filter)
{
	if ((option == PR_SET_SECCOMP && (mode == SECCOMP_MODE_STRICT || filter)) ||
	    (option == SET_SYSCALL_USER_DISPATCH && mode))
		process_withdraw(OBSTACLE_SECCOMP);
}

/* These are defined under other names, with fixed arguments, so that they end in tail calls. */
int control_process(int option, long a, long b, long c, long d) __asm__("prctl");
long any_call(long number, long a, long b, long c, long d, long e, long f,
	      long g) __asm__("syscall");

EXPORTED int control_process(int option, long a, long b, long c, long d)
{
	before_prctl(option, a, b);
	return NEXT(prctl)(option, a, b, c, d);
}

EXPORTED long any_call(long number, long a, long b, long c, long d, long e, long f, long g)
{
	if (number == SYS_prctl)
		before_prctl(a, b, c);
	else if (number == SYS_seccomp && (a == SECCOMP_SET_MODE_FILTER ? c : !a && !b))
		process_withdraw(OBSTACLE_SECCOMP);
	return NEXT(syscall)(number, a, b, c, d, e, f, g);
}

/* One that merely takes malloc's address seems so too, until ours is called. */
static bool may_have_own_allocator(void)
{
	Dl_info ours, found;

	return dladdr(&process, &ours) && dladdr(find_symbol(RTLD_DEFAULT, "malloc"), &found) &&
	       found.dli_fbase != ours.dli_fbase;
}

static void after_fork(void)
{
	process.busy_count = process.changing_count = 0;
	ring_restart_after_fork();
}

/* glibc passes the arguments, and may not have set `environ` yet. musl passes nothing. */
__attribute__((constructor)) static void start(int count, char **arguments, char **initial)
{
	char **environment = environ ? environ : initial;
	const bool is_glibc = process_has_glibc();

	(void)count, (void)arguments;
	/* dlsym is not safe after vfork or in a signal handler. */
	for (enum next_function function = 0; function < NEXT_thrd_create; function++)
		next_function(function);
	mappings_find();
	operators_find();
	if (!process_take_injection(environment))
		return;
	process_call_in_children(after_fork);
	/* The first environment lies just above all frames. */
	self.stack_top = is_glibc ? (uintptr_t)initial : (uintptr_t)environment;
	if (!ring_open())
		return;
	process.is_trusted = directory->trusts_programs;
	if (process_has_sanitizer())
		process_withdraw(OBSTACLE_SANITIZED);
	else if (!process.is_trusted && own_calls_may_harm())
		process_withdraw(OBSTACLE_OWN_CALLS);
	else if (may_have_own_allocator())
		ring_doubt_allocator(true);
}
