#include "record/preload/launch.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/file.h"
#include "record/preload/pool.h"
#include "record/system/library.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ALLOW_PERF "allow perf events (see cgrec --check)"

/* The kernel's own threshold is POSIX_CPU_TIMERS_TASK_WORK, which no file shows. */
static bool defers_timers_to_user_mode(void)
{
	struct utsname system;
	const struct arch *kernel = uname(&system) == 0 ? arch_by_name(system.machine) : NULL;

	return kernel && kernel->kernel.defers_cpu_timers &&
	       strverscmp(system.release, "5.16") >= 0;
}

/* On such a CPU user time also grows between ticks, so a timer may expire at one in the kernel. */
static bool has_tickless_cpus(void)
{
	CLEANUP(file_fclosep) FILE *list = fopen("/sys/devices/system/cpu/nohz_full", "re");

	return list && isdigit(fgetc(list));
}

uint64_t launch_find_tick_ns(struct error *error)
{
	struct timespec tick;

	if (clock_getres(OWN_USER_TIME_CLOCK, &tick) != 0) {
		error_set(error, "this kernel has no CPU timers");
		error_remedy(error, "build it with CONFIG_POSIX_TIMERS=y");
	} else if (has_tickless_cpus() && !defers_timers_to_user_mode()) {
		error_set(error,
			  "on this kernel's tickless CPUs a timer could interrupt system calls");
		error_remedy(error, "boot without nohz_full");
	} else {
		return (uint64_t)tick.tv_nsec;
	}
	return 0;
}

char *launch_find_library(struct error *error)
{
	return library_find("libcgprof-sample.so", "CGPROF_SAMPLE_LIBRARY", error);
}

void launch_note_obstacle(struct launch *launch, enum obstacle obstacle, const char *program)
{
	static const char *const texts[OBSTACLE_COUNT] = {
		[OBSTACLE_STATIC] = "is static; link it dynamically, unless it is written in Go, "
				    "or",
		[OBSTACLE_FOREIGN] = "is built for another architecture or C library; use a cgrec "
				     "that matches, or",
		[OBSTACLE_PRIVILEGED] =
			"is set-ID or unreadable; record a plain copy, or be root and",
		[OBSTACLE_SANITIZED] = "is built with a sanitizer; build it without, or",
		[OBSTACLE_ISOLATED] =
			"runs as another user, or with another root or pid namespace; "
			"run cgrec there, or",
		[OBSTACLE_SECCOMP] = "can filter its system calls; turn its sandbox off, or",
		[OBSTACLE_MEMORY_LIMIT] =
			"locks all its memory or runs under ulimit -v; lift that, or",
		[OBSTACLE_SIGNAL_TAKEN] = "sets signal handlers past the C library; instead",
		[OBSTACLE_TRACED] = "runs under a debugger or tracer; run it alone, or",
		[OBSTACLE_THREAD_LIMIT] =
			"has more threads than can be given timers; use fewer, or",
		[OBSTACLE_VIRTUAL_MACHINE] =
			"runs a KVM guest, which a sample would interrupt; instead",
		[OBSTACLE_OWN_CALLS] = "can filter its system calls or block signals past the C "
				       "library, as all Go programs can; instead",
		[OBSTACLE_HANDLER_LIMIT] = "has too many signal handlers that need care; instead",
	};

	if (obstacle >= OBSTACLE_COUNT || !texts[obstacle] || launch->noted >> obstacle & 1)
		return;
	launch->noted |= 1U << obstacle;
	event_queue_add_note(launch->queue, "%.200s is not %ssampled, since it %s " ALLOW_PERF,
			     program, obstacle == OBSTACLE_THREAD_LIMIT ? "fully " : "",
			     texts[obstacle]);
}

bool launch_prepare(struct launch *launch, struct command *command, int pool_fd,
		    struct error *error)
{
	AUTO_FREE char *program = command_find_program(command->words[0]);
	const enum obstacle obstacle =
		program ? program_examine(program, environ) : OBSTACLE_NOT_RUNNABLE;

	if (obstacle) {
		launch_note_obstacle(launch, obstacle, command->words[0]);
		return true;
	}

	AUTO_FREE char *found = launch_find_library(error);

	return found && launch_inject(launch, command, found, POOL_VARIABLE, pool_fd, error);
}

bool launch_inject(struct launch *launch, struct command *command, const char *path,
		   const char *variable, int pool_fd, struct error *error)
{
	AUTO_FREE char *library = library_path_for_loader(path, &launch->library_fd, error);

	if (!library)
		return false;

	AUTO_FREE char *pool = library_path_of_descriptor(pool_fd);
	AUTO_FREE char *entry = xasprintf("%s=%s", variable, pool);
	const struct injection injection = { .library = library, .pool_entry = entry };
	CLEANUP(buffer_fini) struct buffer earlier = command->environment;
	CLEANUP(vector_fini) VECTOR(char *) entries = { 0 };

	command->environment = (struct buffer){ 0 };
	for (size_t at = 0; at < earlier.size; at += strlen(vector_last(&entries)) + 1)
		vector_push(&entries, (char *)earlier.bytes + at);
	vector_push(&entries, NULL);

	char *const *environment = earlier.size ? entries.items : environ;
	AUTO_FREE char **room = xcalloc(environment_room(environment, &injection), sizeof *room);

	command_set_environment(command, environment_inject(environment, &injection, room));
	return true;
}

void launch_fini(struct launch *launch)
{
	file_closep(&launch->library_fd);
}
