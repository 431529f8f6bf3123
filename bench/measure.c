/*
 * usage: measure RESULT-FILE COMMAND...
 * Runs a command and appends "WALL OWN-CPU CHILDREN-CPU PEAK-KB" to the file, in seconds. Unlike
 * time(1), it tells a recorder's own CPU time and memory from those of the program that it runs.
 */
#include "base/clock.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LOOK_INTERVAL_MS = 20
};

/* 0 once the process has ended. */
static long read_peak_kb(pid_t pid)
{
	char line[256];
	long peak = 0;

	snprintf(line, sizeof line, "/proc/%d/status", pid);

	FILE *status = fopen(line, "re");

	while (status && fgets(line, sizeof line, status))
		if (strncmp(line, "VmHWM:", 6) == 0)
			peak = strtol(line + 6, NULL, 10);
	if (status)
		fclose(status);
	return peak;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	FILE *result = argc > 2 ? fopen(argv[1], "ae") : NULL;
	const uint64_t start = clock_now_ns();
	const pid_t child = result ? fork() : -1;

	if (child == 0)
		execvp(argv[2], argv + 2);
	if (child <= 0) {
		perror("measure RESULT-FILE COMMAND...");
		return 127;
	}

	struct pollfd ended = { .fd = (int)syscall(SYS_pidfd_open, child, 0), .events = POLLIN };
	clockid_t cpu_clock;
	struct rusage usage;
	long peak = 0;
	int status;

	if (ended.fd < 0 || clock_getcpuclockid(child, &cpu_clock) != 0) {
		perror("measure needs Linux 5.3");
		return 127;
	}
	while (poll(&ended, 1, LOOK_INTERVAL_MS) == 0) {
		const long now = read_peak_kb(child);

		peak = MAX(peak, now);
	}

	const double wall = (double)(clock_now_ns() - start) / 1e9;
	/* Until it is reaped, the process's clock can still be read. */
	const double own = (double)clock_read_ns(cpu_clock) / 1e9;

	wait4(child, &status, 0, &usage);
	fprintf(result, "%.6f %.6f %.6f %ld\n", wall, own,
		seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime) - own, peak);
	fclose(result);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
