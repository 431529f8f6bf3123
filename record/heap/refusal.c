#include "record/heap/refusal.h"

#include "arch/host.h"
#include "record/heap/filter.h"
#include "record/target/command.h"

#include <unistd.h>

#define PAGE_FAULTS "see what touches new memory with 'cgrec -e page-faults'"

struct explanation {
	const char *cause;
	const char *remedy;
};

static struct explanation explain(enum obstacle obstacle)
{
	switch (obstacle) {
	case OBSTACLE_STATIC:
		return (struct explanation){
			"is static, so no library can be preloaded into it",
			"link it dynamically, use pprof if it is written in Go, or " PAGE_FAULTS
		};
	case OBSTACLE_PRIVILEGED:
		return (struct explanation){
			"is set-user-ID, set-group-ID or unreadable, so the loader would ignore "
			"the "
			"library",
			"record a plain copy of it, as the user whose rights it needs"
		};
	case OBSTACLE_FOREIGN:
		return (struct explanation){ "is built for another architecture or C library",
					     "use a cgrec that matches it" };
	case OBSTACLE_SANITIZED:
		return (struct explanation){ "is built with a sanitizer, which must own malloc",
					     "build it without -fsanitize" };
	case OBSTACLE_OWN_CALLS:
		return (struct explanation){
			"has code that could filter its system calls past the C library, as all Go "
			"programs have",
			"if it installs no seccomp filter, set " HEAP_TRUST_VARIABLE "=1"
		};
	default:
		return (struct explanation){
			"runs as another user, or with another root or pid namespace",
			"run cgrec there"
		};
	}
}

bool heap_check_target(const struct record_options *options, struct error *error)
{
	if (HOST_ARCH == ARCH_UNKNOWN) {
		error_set(error, "--heap does not know this architecture");
		return error_remedy(error, PAGE_FAULTS);
	}
	if (options->target.kind != TARGET_COMMAND) {
		error_set(error, "--heap cannot enter a process that runs already");
		return error_remedy(error,
				    "start it with 'cgrec --heap -- COMMAND', or " PAGE_FAULTS);
	}

	const char *call = heap_find_forbidden_call();

	if (call) {
		error_set(error, "--heap needs the system call %s, which a seccomp filter forbids",
			  call);
		return error_remedy(error, "allow it in the service's or container's settings");
	}

	AUTO_FREE char *program = command_find_program(options->command[0]);
	const enum obstacle obstacle = program ? program_examine(program, environ) : OBSTACLE_NONE;

	if (obstacle <= OBSTACLE_NOT_RUNNABLE)
		return true;
	error_set(error, "--heap: %s %s", options->command[0], explain(obstacle).cause);
	return error_remedy(error, "%s", explain(obstacle).remedy);
}

void heap_note_obstacle(struct event_queue *queue, enum obstacle obstacle, const char *program)
{
	event_queue_add_urgent_note(queue, "the heap of %s is not recorded, since it %s; %s",
				    program, explain(obstacle).cause, explain(obstacle).remedy);
}

void heap_note_stop(struct event_queue *queue, enum heap_stop stop, const char *program)
{
	static const char *const texts[HEAP_STOP_COUNT] = {
		[HEAP_STOP_SECCOMP] =
			"is recorded only until it filters its system calls; turn its "
			"sandbox off",
		[HEAP_STOP_UNREAD] = "is recorded only in part, since cgrec read nothing for ten "
				     "seconds; do not stop cgrec",
		[HEAP_STOP_NO_MEMORY] =
			"is recorded only until memory ran out; give --heap a larger "
			"interval",
		[HEAP_STOP_OWN_ALLOCATOR] =
			"shows only what its own malloc maps; link the allocator "
			"as a shared library",
		[HEAP_STOP_NOT_STARTED] = "is not recorded, since the library did not start in it; "
					  "mount /proc, and record for longer",
		[HEAP_STOP_NO_RING] = "is not recorded, since too many ran at once; record fewer",
	};

	if (stop == HEAP_STOP_ISOLATED)
		heap_note_obstacle(queue, OBSTACLE_ISOLATED, program);
	else if (texts[stop])
		event_queue_add_urgent_note(queue, "the heap of %s %s", program, texts[stop]);
}
