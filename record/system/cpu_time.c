#include "record/system/cpu_time.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "record/system/procfs.h"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MACHINE_FIGURES_LIMIT = 16 * 1024 * 1024,
	BUSY_FIELD_COUNT = 3, /* user, nice and system */
};

bool cpu_time_of_thread(uint32_t pid, uint32_t tid, uint64_t *used)
{
	int64_t number;

	if (!file_read_number(procfs_path(pid, tid, "schedstat").text, &number))
		return false;
	*used = (uint64_t)number;
	return true;
}

bool cpu_time_of_process(uint32_t pid, uint64_t *used)
{
	struct timespec time;
	clockid_t clock;

	if (!pid || clock_getcpuclockid((pid_t)pid, &clock) != 0 ||
	    clock_gettime(clock, &time) != 0)
		return false;
	*used = (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
	return true;
}

struct cpu_usage cpu_time_of_family(uint32_t pid)
{
	/* The kernel's struct rusage, which is not the C library's where that has 64-bit time. */
	struct {
		struct {
			unsigned long seconds, microseconds;
		} user, kernel;
		long counts[14];
	} usage;
	struct task_status status = { 0 };
	siginfo_t end = { 0 };

	/* /proc counts in hundredths of a second, but a child of ours that has ended is exact. */
	if (syscall(SYS_waitid, P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT, &usage) == 0 &&
	    end.si_pid)
		return (struct cpu_usage){
			.user_ns = usage.user.seconds * NS_PER_SECOND +
				   usage.user.microseconds * NS_PER_US,
			.kernel_ns = usage.kernel.seconds * NS_PER_SECOND +
				     usage.kernel.microseconds * NS_PER_US,
		};
	procfs_read_status(pid, 0, &status);
	return (struct cpu_usage){ .user_ns = status.user_ns, .kernel_ns = status.kernel_ns };
}

uint64_t cpu_time_of_machine(const id_list *cpus)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error ignored;
	uint64_t ticks = 0;

	file_read_all("/proc/stat", MACHINE_FIGURES_LIMIT, &text, &ignored);
	for (char *rest = buffer_text(&text), *line;
	     (line = strsep(&rest, "\n")) && text_starts_with(line, "cpu");) {
		char *at = line + strlen("cpu");
		const bool is_wanted = *at == ' '
					       ? !cpus->count
					       : id_list_has(cpus, (uint32_t)strtoul(at, &at, 10));

		for (int i = 0; is_wanted && i < BUSY_FIELD_COUNT; i++)
			ticks += strtoull(at, &at, 10);
	}
	return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}
