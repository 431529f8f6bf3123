/*
 * usage: turns RESULT-FILE [RECORDER]... :: COMMAND...
 * Runs a command twice, plainly and under the recorder, and appends "PLAIN RECORDED" to the file,
 * in seconds of wall time. The two copies take turns, so that a machine whose speed drifts slows
 * both alike. The recorder is never stopped, and its own start and end are not timed.
 */
#include "base/clock.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD_OPTION "--hold"

enum {
	TURN_MS = 20,
	CHANNEL_FD = 9,
	EXIT_BROKEN = 127,
};

struct copy {
	pid_t starter;
	pid_t group;
	int ended; /* a pidfd, or -1 once it has */
	uint64_t ns;
};

static _Noreturn void fail(const char *what)
{
	perror(what);
	_exit(EXIT_BROKEN);
}

static bool succeeds(pid_t pid)
{
	int status;

	return waitpid(pid, &status, 0) == pid && status == 0;
}

/* Virtual CPUs differ in speed, so both copies get the same one. */
static void keep_to_last_cpu(void)
{
	size_t last = CPU_SETSIZE - 1;
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
		fail("turns: cannot list the CPUs");
	while (!CPU_ISSET(last, &cpus))
		last--;
	CPU_ZERO(&cpus);
	CPU_SET(last, &cpus);
	sched_setaffinity(0, sizeof cpus, &cpus);
}

/* Starts the command stopped, in a group of its own. perf would take its child's stop for an end.
 */
static int hold(char **command)
{
	const pid_t child = fork();

	if (child == 0) {
		close(CHANNEL_FD);
		setpgid(0, 0);
		keep_to_last_cpu();
		raise(SIGSTOP);
		execvp(command[0], command);
		fail(command[0]);
	}
	if (child < 0 || waitpid(child, NULL, WUNTRACED) != child ||
	    write(CHANNEL_FD, &child, sizeof child) != sizeof child)
		fail("turns: cannot hold the command");
	return !succeeds(child);
}

static struct copy start(char **words)
{
	struct copy copy = { 0 };
	int ends[2];

	if (pipe(ends) != 0 || (copy.starter = fork()) < 0)
		fail("turns: cannot start a copy");
	if (copy.starter == 0) {
		dup2(ends[1], CHANNEL_FD);
		execvp(words[0], words);
		fail(words[0]);
	}
	close(ends[1]);
	if (read(ends[0], &copy.group, sizeof copy.group) != sizeof copy.group)
		fail("turns: a copy did not start");
	close(ends[0]);
	copy.ended = (int)syscall(SYS_pidfd_open, copy.group, 0);
	if (copy.ended < 0)
		fail("turns needs Linux 5.3");
	return copy;
}

static void take_turn(struct copy *copy)
{
	const uint64_t start_ns = clock_now_ns();

	if (copy->ended < 0)
		return;
	kill(-copy->group, SIGCONT);
	if (poll(&(struct pollfd){ copy->ended, POLLIN }, 1, TURN_MS) > 0)
		copy->ended = -1;
	else
		kill(-copy->group, SIGSTOP);
	copy->ns += clock_now_ns() - start_ns;
}

int main(int argc, char **argv)
{
	int split = 2;

	if (argc > 2 && strcmp(argv[1], HOLD_OPTION) == 0)
		return hold(argv + 2);
	while (split < argc && strcmp(argv[split], "::") != 0)
		split++;

	FILE *result = split + 1 < argc ? fopen(argv[1], "ae") : NULL;

	if (!result)
		fail("turns RESULT-FILE [RECORDER]... :: COMMAND...");

	/* Makes it: RECORDER... turns --hold COMMAND... */
	memmove(argv + 1, argv + 2, (size_t)(split - 2) * sizeof *argv);
	argv[split - 1] = argv[0];
	argv[split] = HOLD_OPTION;

	struct copy recorded = start(argv + 1), plain = start(argv + split - 1);

	while (plain.ended >= 0 || recorded.ended >= 0) {
		take_turn(&plain);
		take_turn(&recorded);
	}
	fprintf(result, "%.6f %.6f\n", (double)plain.ns / 1e9, (double)recorded.ns / 1e9);
	fclose(result);
	return !succeeds(plain.starter) || !succeeds(recorded.starter);
}
