#include "tests/truth/traced.h"

#include "base/memory.h"
#include "record/system/procfs.h"
#include "unwind/walk/live.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

/* The size of NT_PRSTATUS tells the architectures apart. `slots` are by DWARF number. */
static const struct register_set {
	const struct arch *arch;
	size_t size;
	uint8_t slots[17];
} register_sets[] = {
	{ &arch_x86_64, 27 * 8, { 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16 } },
	{ &arch_i386, 17 * 4, { 6, 1, 2, 0, 15, 5, 3, 4, 12 } },
};

static bool read_registers(struct target *target)
{
	uint8_t bytes[27 * 8];
	struct iovec room = { .iov_base = bytes, .iov_len = sizeof bytes };
	const struct register_set *set = register_sets;

	if (ptrace(PTRACE_GETREGSET, (pid_t)target->pid, (void *)NT_PRSTATUS, &room) != 0)
		return false;
	while (set->size != room.iov_len)
		if (++set == register_sets + ARRAY_COUNT(register_sets))
			return false;
	target->arch = set->arch;
	target->registers.known = 0;
	for (unsigned number = 0; number <= set->arch->pc; number++) {
		struct cursor values = cursor_over(bytes, room.iov_len);

		cursor_skip(&values, (size_t)set->slots[number] * set->arch->word_size);
		registers_set(&target->registers, number,
			      cursor_word(&values, set->arch->word_size));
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
	CLEANUP(buffer_fini) struct buffer code_map = { 0 };
	struct mapping mapping;

	procfs_read_code_map((struct task){ target->pid, target->pid }, &code_map);
	for (char *rest = buffer_text(&code_map), *line; (line = strsep(&rest, "\n"));)
		if (procfs_parse_mapping(line, &mapping))
			visit(context, &mapping);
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
