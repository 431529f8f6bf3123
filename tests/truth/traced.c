#include "tests/truth/traced.h"

#include "base/file.h"
#include "base/memory.h"
#include "unwind/live.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* Where each DWARF register is in the kernel's struct user_regs_struct. */
static const uint8_t slots_64[] = { 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16 };
static const uint8_t slots_32[] = { 6, 1, 2, 0, 15, 5, 3, 4, 12 };

enum {
	REGISTERS_SIZE_64 = 27 * 8,
	REGISTERS_SIZE_32 = 17 * 4,
};

static bool read_registers(struct target *target)
{
	uint8_t bytes[REGISTERS_SIZE_64];
	struct iovec set = { bytes, sizeof bytes };

	if (ptrace(PTRACE_GETREGSET, (pid_t)target->pid, (void *)NT_PRSTATUS, &set) != 0)
		return false;

	const bool is_64 = set.iov_len != REGISTERS_SIZE_32;

	target->arch = is_64 ? &arch_x86_64 : &arch_i386;
	for (unsigned number = 0; number <= target->arch->pc; number++) {
		struct cursor cursor = cursor_over(bytes, set.iov_len);

		cursor_skip(&cursor,
			    (is_64 ? slots_64 : slots_32)[number] * target->arch->word_size);
		registers_set(&target->registers, number,
			      cursor_word(&cursor, target->arch->word_size));
	}
	return true;
}

/* Returns the signal that stopped it, or 0 if it has ended. */
static int await_stop(struct target *target)
{
	int status;

	if (waitpid((pid_t)target->pid, &status, 0) > 0 && WIFSTOPPED(status) &&
	    read_registers(target))
		return WSTOPSIG(status);
	target->registers.known = 0;
	return 0;
}

static enum target_step step(struct target *target)
{
	ptrace(PTRACE_SINGLESTEP, (pid_t)target->pid, NULL, NULL);

	const int signal = await_stop(target);

	if (signal == SIGTRAP || !signal)
		return signal ? TARGET_STEPPED : TARGET_ENDED;
	ptrace(PTRACE_SINGLESTEP, (pid_t)target->pid, NULL, (void *)(intptr_t)signal);
	return await_stop(target) ? TARGET_ENTERED_HANDLER : TARGET_ENDED;
}

bool traced_run(struct target *target, unsigned microseconds)
{
	int signal;

	ptrace(PTRACE_CONT, (pid_t)target->pid, NULL, NULL);
	usleep(microseconds);
	kill((pid_t)target->pid, SIGSTOP);
	while ((signal = await_stop(target)) && signal != SIGSTOP)
		ptrace(PTRACE_CONT, (pid_t)target->pid, NULL, (void *)(intptr_t)signal);
	return signal != 0;
}

static size_t read_memory(struct target *target, uint64_t address, void *into, size_t size)
{
	return live_read(target->pid, address, into, size);
}

static void list_mappings(struct target *target, target_mapping_visitor *visit, void *context)
{
	AUTO_FREE char *path = xasprintf("/proc/%" PRIu32 "/maps", target->pid);
	CLEANUP(file_fclosep) FILE *maps = fopen(path, "r");
	char line[4096], modes[5];

	while (maps && fgets(line, sizeof line, maps)) {
		struct mapping mapping = { 0 };
		unsigned major, minor;
		uint64_t end;
		int name_at;

		line[strcspn(line, "\n")] = 0;
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping.start, &end, modes, &mapping.offset, &major, &minor,
			   &mapping.inode, &name_at) != 7 ||
		    modes[2] != 'x')
			continue;
		mapping.length = end - mapping.start;
		mapping.device = makedev(major, minor);
		mapping.path = line[name_at] ? line + name_at : "//anon";
		visit(context, &mapping);
	}
}

static void traced_free(struct target *target)
{
	if (target->registers.known) {
		kill((pid_t)target->pid, SIGKILL);
		waitpid((pid_t)target->pid, NULL, 0);
	}
	free(target);
}

struct target *traced_start(char *const *command, struct error *error)
{
	const pid_t pid = fork();

	if (pid < 0) {
		error_fill(error, errno, "cannot fork");
		return NULL;
	}
	if (pid == 0) {
		/* The checker's own output is the result. */
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
			execvp(command[0], command);
		_exit(127);
	}

	struct target *target = xmalloc(sizeof *target);

	*target = (struct target){ .pid = (uint32_t)pid,
				   .step = step,
				   .read = read_memory,
				   .list_mappings = list_mappings,
				   .free = traced_free };
	if (await_stop(target) != SIGTRAP) {
		error_fill(error, 0, "cannot trace %s", command[0]);
		traced_free(target);
		return NULL;
	}
	ptrace(PTRACE_SETOPTIONS, pid, NULL, (void *)PTRACE_O_EXITKILL);
	return target;
}
