#include "record/ptrace/tracee.h"

#include "arch/arch.h"
#include "base/cursor.h"
#include "base/file.h"
#include "record/machine.h"
#include "record/procfs.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	REGISTER_SET_LIMIT = 34 * 8,
	RESTART_UNLESS_HANDLED = 514, /* the kernel's ERESTARTNOHAND */
};

/* The size of NT_PRSTATUS tells the architectures apart. `slots` are by DWARF number. */
static const struct register_set {
	enum arch_id arch;
	size_t size;
	const uint8_t *slots; /* NULL where they are in order */
} register_sets[] = {
	{ ARCH_X86_64, 27 * 8,
	  (const uint8_t[]){ 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16 } },
	{ ARCH_I386, 17 * 4, (const uint8_t[]){ 6, 1, 2, 0, 15, 5, 3, 4, 12 } },
	{ ARCH_ARM64, 34 * 8 },
	{ ARCH_ARM, 18 * 4 },
};

static long request_on(int request, uint32_t tid, uintptr_t address, uintptr_t data)
{
	return ptrace((unsigned)request, (pid_t)tid, address, data);
}

int tracee_seize(uint32_t tid, unsigned options)
{
	return request_on(PTRACE_SEIZE, tid, 0, options) == 0 ? 0 : errno;
}

bool tracee_request(int request, uint32_t tid, int signal)
{
	return request_on(request, tid, 0, (uintptr_t)signal) == 0;
}

bool tracee_explain_refusal(uint32_t tid, int code, struct error *error)
{
	uint64_t tracer = 0, owner = getuid();
	int64_t scope = 0;

	procfs_read_field(tid, "TracerPid", 10, &tracer);
	procfs_read_field(tid, "Uid", 10, &owner);
	file_read_number("/proc/sys/kernel/yama/ptrace_scope", &scope);
	if (code == EIO || code == EINVAL)
		return error_set(error, "the ptrace sampler needs Linux 3.4 or later");
	if (tracer) {
		error_set(error, "task %u is already traced, by %" PRIu64, tid, tracer);
		return error_remedy(error, "end that debugger first");
	}
	if (owner == getuid() && scope > 0) {
		error_set(error, "kernel.yama.ptrace_scope is %" PRId64 ", which forbids ptrace",
			  scope);
		return error_remedy(error, "run: sudo sysctl kernel.yama.ptrace_scope=0");
	}
	if (owner == getuid() && procfs_has_seccomp_filter()) {
		error_set(error, "a seccomp filter, as in a container, blocks ptrace");
		return error_remedy(error,
				    "start the container with: docker run --cap-add SYS_PTRACE");
	}
	error_set_system(error, code, "cannot trace task %u", tid);
	return error_remedy(error, "run cgrec with sudo");
}

bool tracee_try_on_child(struct error *error)
{
	const pid_t child = fork();

	if (child < 0)
		return error_set_system(error, errno, "cannot fork");
	if (child == 0)
		_exit((int)sleep(1));

	const int code = tracee_seize((uint32_t)child, 0);

	if (code)
		tracee_explain_refusal((uint32_t)child, code, error);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return !code;
}

bool tracee_read_registers(uint32_t tid, struct user_state *state)
{
	uint8_t bytes[REGISTER_SET_LIMIT];
	struct iovec room = { bytes, sizeof bytes };

	if (request_on(PTRACE_GETREGSET, tid, NT_PRSTATUS, (uintptr_t)&room) != 0)
		return false;
	for (size_t i = 0; i < ARRAY_COUNT(register_sets); i++) {
		const struct register_set *set = &register_sets[i];
		const struct arch *arch = arch_by_id(set->arch);

		if (set->size != room.iov_len)
			continue;
		*state = (struct user_state){ .arch = arch->id };
		/* The pc has the highest number on each. */
		for (unsigned number = 0; number <= arch->pc; number++) {
			struct cursor values = cursor_over(bytes, room.iov_len);

			values.big_endian = HOST_IS_BIG_ENDIAN;
			cursor_skip(&values,
				    (set->slots ? set->slots[number] : number) * arch->word_size);
			registers_set(&state->registers, number,
				      cursor_word(&values, arch->word_size));
		}
		return true;
	}
	return false;
}

/* For kernels built without process_vm_readv, and containers that block it. */
static ssize_t read_through_proc(uint32_t tid, uint64_t address, struct iovec room)
{
	CLEANUP(file_closep)
	const int fd = open(procfs_path(tid, 0, "mem").text, O_RDONLY | O_CLOEXEC);

	return pread(fd, room.iov_base, room.iov_len, (off_t)address);
}

void tracee_read_stack(uint32_t tid, struct user_state *state, uint32_t size, struct buffer *dump)
{
	const uint64_t sp = state->registers.value[arch_by_id(state->arch)->sp];
	const struct iovec here = { buffer_reserve(dump, size), size };
	const struct iovec there = { (void *)(uintptr_t)sp, size };
	ssize_t got = sp > UINTPTR_MAX ? -1 : process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0);

	if (got < 0)
		got = read_through_proc(tid, sp, here);
	state->dump_address = sp;
	state->dump = here.iov_base;
	state->dump_size = (uint32_t)MAX(got, 0);
	state->dump_asked = size;
}

void tracee_hide_interruption(uint32_t tid)
{
#ifdef __x86_64__
	const uintptr_t result = offsetof(struct user_regs_struct, rax);
	const uintptr_t number = offsetof(struct user_regs_struct, orig_rax);

	if (request_on(PTRACE_PEEKUSER, tid, result, 0) != -EINTR)
		return;

	/* Outside a call the number is negative. These two have acted even when they fail. */
	const long call = request_on(PTRACE_PEEKUSER, tid, number, 0);

	if (call >= 0 && call != SYS_close && call != SYS_connect)
		request_on(PTRACE_POKEUSER, tid, result, (uintptr_t)-RESTART_UNLESS_HANDLED);
#else
	(void)tid;
#endif
}
