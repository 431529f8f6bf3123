/*
 * The signal handler. It runs with all signals blocked, uses no libc and no thread-local storage,
 * and reads memory only in ways that cannot fault.
 */
#include "arch/host.h"
#include "base/macros.h"
#include "record/preload/library/library.h"

#include <sys/uio.h>
#include <ucontext.h>

enum {
	/* Where a coroutine's stack ends is not known, and other memory may follow it. */
	OTHER_STACK_DUMP_SIZE = 128 * 1024,
	THREAD_STACK_LIMIT = 1024 * 1024 * 1024,
	BACKLOG_PERIODS = 3,
	SMALLEST_PAGE = 4096,
	KERNEL_SA_RESTORER = 0x04000000,
};

struct kernel_action {
	union {
		void (*handler)(int number);
		void (*action)(int number, siginfo_t *details, void *context);
	};
	unsigned long flags;
#ifndef HOST_LACKS_RESTORER
	void (*restorer)(void);
#endif
	uint32_t mask[2];
};

static struct kernel_action displaced;

/* Returns the stack pointer. */
static uintptr_t read_registers(const mcontext_t *context, struct registers *registers)
{
	registers->known = 0;
	registers->vector_length = 0;
	return host_read_registers(context, registers);
}

/* The kernel reads the set before it finds the request invalid. */
static bool is_readable(uintptr_t address)
{
	return kernel_call(SYS_rt_sigprocmask, -1, address & -(uintptr_t)SMALLEST_PAGE, NULL,
			   sizeof displaced.mask) == -EINVAL &&
	       address >= SMALLEST_PAGE;
}

/*
 * For older containers, which forbid process_vm_readv. Another thread could unmap a page between
 * the test and the copy, so this reads only up to `top`, or else the page at `sp`.
 */
static size_t find_own_extent(uintptr_t sp, uintptr_t top)
{
	const size_t first = SMALLEST_PAGE - sp % SMALLEST_PAGE;

	if (!is_readable(sp))
		return 0;
	if (top - sp >= THREAD_STACK_LIMIT)
		return first;
	for (uintptr_t page = sp + first; page < top; page += SMALLEST_PAGE)
		if (!is_readable(page))
			return first;
	return top - sp;
}

static bool copy_directly(struct writer *writer, uintptr_t address, size_t size)
{
	for (size_t room; (room = writer_room(writer, size)); size -= room, address += room) {
		memcpy(writer->at, (const void *)address, room);
		writer_advance(writer, room);
	}
	return !size;
}

/* Stops at the first page that cannot be read. False if the pool ran out first. */
static bool copy_stack(struct writer *writer, uintptr_t address, size_t size, uintptr_t top)
{
	/* A small first step, so that a stack that soon ends claims few blocks. */
	for (size_t step = OTHER_STACK_DUMP_SIZE; size; step *= 2) {
		const size_t room = writer_room(writer, MIN(size, step));
		const struct iovec here = { .iov_base = writer->at, .iov_len = room };
		const struct iovec there = { .iov_base = (void *)address, .iov_len = room };

		if (!room)
			return false;

		const long got = kernel_call(SYS_process_vm_readv, writer->record->tid, &here, 1,
					     &there, 1, 0);

		if (got == -EPERM || got == -ENOSYS) {
			const size_t extent = find_own_extent(address, top);

			return copy_directly(writer, address, MIN(size, extent));
		}
		writer_advance(writer, (size_t)MAX(got, 0));
		if (got != (long)room)
			break;
		address += room;
		size -= room;
		step = MIN(step, size);
	}
	return true;
}

static bool take_sample(const struct thread *thread, const ucontext_t *context)
{
	struct writer writer;

	if (!writer_begin(&writer, POOL_SAMPLE, POOL_BLOCK_SIZE * 3))
		return false;

	struct pool_sample *sample = (struct pool_sample *)writer.at;
	const uintptr_t sp = read_registers(&context->uc_mcontext, &sample->registers);
	const uint32_t limit = process.pool->dump_limit;
	const size_t depth = thread->stack_top - sp;

	kernel_call(SYS_getcpu, &writer.record->value);
	writer_advance(&writer, sizeof *sample);

	const uint32_t header_size = writer.size;
	const bool is_own_stack = depth < THREAD_STACK_LIMIT;
	const uint32_t asked = is_own_stack ? limit : MIN(limit, (uint32_t)OTHER_STACK_DUMP_SIZE);

	sample->dump_asked =
		copy_stack(&writer, sp, is_own_stack ? MIN(depth, asked) : asked, thread->stack_top)
			? asked
			: writer.size - header_size;
	__atomic_store_n(&process.owes_maps, true, __ATOMIC_RELAXED);
	writer_publish(&writer);
	return true;
}

/*
 * On a busy machine, ticks can meet a thread more often than its time deserves. Nor may they make
 * up for much earlier time, such as that in the kernel, which cgrec has given as not sampled.
 */
static bool earns_sample(struct thread *thread)
{
	const uint64_t used = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t interval = process.pool->interval_ns;

	if (thread->covered_ns > used)
		return false;
	thread->covered_ns =
		MAX(thread->covered_ns, used - MIN(used, BACKLOG_PERIODS * interval)) + interval;
	return true;
}

static void on_timer(struct thread *thread, const ucontext_t *context)
{
	struct pool *pool = process.pool;
	const struct kernel_time never[2] = { 0 };
	const uint32_t state = __atomic_load_n(&pool->state, __ATOMIC_RELAXED);
	bool is_over = state == POOL_CLOSED;

	if (earns_sample(thread) && state == POOL_SAMPLING &&
	    !__atomic_load_n(&process.changing_count, __ATOMIC_SEQ_CST) &&
	    !take_sample(thread, context)) {
		__atomic_add_fetch(&pool->lost_samples, 1, __ATOMIC_RELAXED);
		is_over = kernel_call(SYS_kill, pool->recorder_pid, 0) == -ESRCH;
	}
	if (is_over)
		kernel_call(SYS_timer_settime, thread->timer, 0, never, NULL);
}

/*
 * After a stop, the kernel resumes a sleep by sending the thread back to user mode to call
 * restart_syscall, and a tick can find it there. Returning from a handler would make that call fail
 * with EINTR, so it is made here. 32-bit ARM restarts without leaving the kernel.
 */
static void finish_restart(ucontext_t *context)
{
#ifdef HOST_CALL_INSTRUCTION
	const uintptr_t pc = (uintptr_t)HOST_PC(context);
	uint32_t instruction = 0;

	if (HOST_CALL_NUMBER(context) != SYS_restart_syscall || !process_enter())
		return;
	if (is_readable(pc) && is_readable(pc + HOST_CALL_INSTRUCTION_SIZE - 1))
		memcpy(&instruction, (const void *)pc, HOST_CALL_INSTRUCTION_SIZE);
	process_leave();
	if (instruction != HOST_CALL_INSTRUCTION)
		return;
	kernel_call(SYS_rt_sigprocmask, SIG_SETMASK, &context->uc_sigmask, NULL,
		    sizeof displaced.mask);
	HOST_CALL_RESULT(context) =
		(__typeof__(HOST_CALL_RESULT(context)))kernel_call(SYS_restart_syscall);
	HOST_PC(context) += HOST_CALL_INSTRUCTION_SIZE;
#else
	(void)context;
#endif
}

static long exchange_action(const struct kernel_action *action, struct kernel_action *old)
{
	return kernel_call(SYS_rt_sigaction, SAMPLE_SIGNAL, action, old, sizeof action->mask);
}

static void on_signal(int number, siginfo_t *details, void *context)
{
	if (details->si_code == SI_TIMER) {
		if (process_enter()) {
			on_timer(details->si_value.sival_ptr, context);
			process_leave();
		}
		finish_restart(context);
	} else if (displaced.handler == SIG_DFL) {
		exchange_action(&displaced, NULL);
		kernel_call(SYS_tkill, kernel_call(SYS_gettid), number);
	} else if (displaced.handler != SIG_IGN) {
		displaced.action(number, details, context);
	}
}

#ifdef HOST_SIGNAL_RETURN
void sample_return(void);
__asm__(".pushsection .text\n"
	"nop\n"
	".hidden sample_return\n"
	"sample_return:\n" HOST_SIGNAL_RETURN ".popsection");
#endif

void sample_claim_signal(void)
{
	const struct kernel_action ours = {
		.action = on_signal,
#ifdef HOST_SIGNAL_RETURN
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KERNEL_SA_RESTORER,
		.restorer = sample_return,
#else
		.flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
#endif
		.mask = { UINT32_MAX, UINT32_MAX },
	};
	struct kernel_action old = { 0 };

	if (exchange_action(NULL, &old) != 0 || old.action == on_signal)
		return;
	displaced = old;
	exchange_action(&ours, NULL);
}
