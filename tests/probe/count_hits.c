/*
 * usage: count_hits PROGRAM ADDRESS...
 * Steps through a fixed-address x86-64 program from the first address on, and prints "ADDRESS HITS"
 * for each. It is the truth that probe points are tested against, and needs no privilege.
 */
#include "base/macros.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	PC_OFFSET = 16 * 8,
	BREAKPOINT = 0xcc
};

static bool resume(enum __ptrace_request how, pid_t child)
{
	int status;

	return ptrace(how, child, 0, 0) == 0 && waitpid(child, &status, 0) == child &&
	       WIFSTOPPED(status);
}

/* Skips the dynamic loader, which would take a hundred thousand steps. */
static bool run_to(pid_t child, uint64_t address)
{
	const long word = ptrace(PTRACE_PEEKTEXT, child, address, 0);

	return ptrace(PTRACE_POKETEXT, child, address, (word & ~0xffL) | BREAKPOINT) == 0 &&
	       resume(PTRACE_CONT, child) && ptrace(PTRACE_POKETEXT, child, address, word) == 0 &&
	       ptrace(PTRACE_POKEUSER, child, PC_OFFSET, address) == 0;
}

int main(int argc, char **argv)
{
	CLEANUP(map_fini) struct map hits = { 0 };
	const pid_t child = argc > 2 ? fork() : -1;

	if (child == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
		execl(argv[1], argv[1], NULL);
	if (child <= 0 || waitpid(child, NULL, 0) != child ||
	    !run_to(child, strtoull(argv[2], NULL, 0))) {
		perror("count_hits PROGRAM ADDRESS...");
		return 1;
	}
	do {
		const uint64_t pc = (uint64_t)ptrace(PTRACE_PEEKUSER, child, PC_OFFSET, 0);

		map_add(&hits, pc, 1);
	} while (resume(PTRACE_SINGLESTEP, child));
	for (int i = 2; i < argc; i++)
		printf("%s %" PRIu64 "\n", argv[i], map_get(&hits, strtoull(argv[i], NULL, 0)));
	return 0;
}
