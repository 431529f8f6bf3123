#include "record/output/hook.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	RUN_LIMIT = 32,
	LAST_WAIT_STEP_US = 5000
};
#define LAST_WAIT_NS (2 * NS_PER_SECOND)

static bool is_program(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       access(path, X_OK) == 0;
}

bool hook_init(struct hook *hook, const char *program, struct error *error)
{
	*hook = (struct hook){ .program = program ? command_find_program(program) : NULL };
	if (!program || is_program(hook->program))
		return true;
	error_set(error, "--on-rotate: '%s' is not a program that can be run", program);
	return error_remedy(error, "give one executable, without arguments; a script can add them");
}

static void reap(struct hook *hook)
{
	for (size_t i = hook->runs.count; i--;) {
		struct hook_run *run = &hook->runs.items[i];
		int status = 0;

		/* An error means that the recorder's own wait for any child came first. */
		if (waitpid(run->pid, &status, WNOHANG) == 0)
			continue;
		if (status)
			print_notice("%s failed for %s (%s %d); the recording goes on",
				     hook->program, run->path,
				     WIFEXITED(status) ? "exit status" : "signal",
				     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
		free(run->path);
		*run = hook->runs.items[--hook->runs.count];
	}
}

void hook_fini(struct hook *hook)
{
	const uint64_t deadline = clock_now_ns() + LAST_WAIT_NS;

	for (reap(hook); hook->runs.count && clock_now_ns() < deadline; reap(hook))
		usleep(LAST_WAIT_STEP_US);
	vector_for_each(run, &hook->runs)
		free(run->path);
	vector_fini(&hook->runs);
	free(hook->program);
	hook->program = NULL;
}

static int spawn(char *const *words, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* In a group of its own, an upload outlives the Ctrl-C that ends the recording. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	const int code = posix_spawn(pid, words[0], &actions, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

void hook_hand_over(struct hook *hook, const char *path)
{
	if (!hook->program)
		return;
	reap(hook);
	if (hook->runs.count >= RUN_LIMIT) {
		print_notice("%s is not run for %s, since %d earlier runs have not ended; make it "
			     "faster or rotate less often",
			     hook->program, path, RUN_LIMIT);
		return;
	}

	/* A name that starts with a dash must not pass for an option. */
	struct hook_run run = { .path = xasprintf("%s%s", *path == '-' ? "./" : "", path) };
	const int code = spawn((char *const[]){ hook->program, run.path, NULL }, &run.pid);

	if (code) {
		print_notice("cannot run %s for %s: %s; the recording goes on", hook->program, path,
			     strerror(code));
		free(run.path);
		return;
	}
	vector_push(&hook->runs, run);
}
