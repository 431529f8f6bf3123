#include "record/output/hook.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "record/target/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	RUN_LIMIT = 32,
	HELD_DESCRIPTOR = 10, /* above those that a shell script can name */
	LAST_WAIT_STEP_US = 5000
};
/* Far beyond the data, where the program's own record locks are unlikely to be. */
#define HELD_BYTE INT32_MAX
#define LAST_WAIT_NS (2 * NS_PER_SECOND)

static bool is_program(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	       access(path, X_OK) == 0;
}

bool hook_init(struct hook *hook, const char *program, const struct folder *folder,
	       struct error *error)
{
	*hook = (struct hook){ .program = program ? command_find_program(program) : NULL,
			       .folder = folder };
	if (!program || is_program(hook->program))
		return true;
	error_set(error, "--on-rotate: '%s' is not a program that can be run", program);
	return error_remedy(error, "give one executable, without arguments; a script can add them");
}

static int spawn(char *const *words, int held, pid_t *pid)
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
	if (held >= 0)
		posix_spawn_file_actions_adddup2(&actions, held, HELD_DESCRIPTOR);

	const int code = posix_spawn(pid, words[0], &actions, &attributes, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

static int open_file(const struct hook *hook, const char *name)
{
	return openat(hook->folder->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

/* The program inherits a lock on its file, which outlasts this recorder and passes to children. */
static bool start(const struct hook *hook, struct hook_run *run)
{
	const char *prefix = hook->folder->prefix;
	/* A name that starts with a dash must not pass for an option. */
	AUTO_FREE char *path = xasprintf(
		"%s%s%s", *(*prefix ? prefix : run->name) == '-' ? "./" : "", prefix, run->name);
	CLEANUP(file_closep) const int held = open_file(hook, run->name);

	lock_share(held, HELD_BYTE);

	const int code = spawn((char *const[]){ hook->program, path, NULL }, held, &run->pid);

	if (code)
		print_notice("cannot run %s for %s: %s; the recording goes on", hook->program, path,
			     strerror(code));
	return !code;
}

static bool has_ended(const struct hook *hook, const struct hook_run *run)
{
	int status = 0;

	/* An error means that the recorder's own wait for any child came first. */
	if (waitpid(run->pid, &status, WNOHANG) == 0)
		return false;
	if (status)
		print_notice("%s failed for %s%s (%s %d); the recording goes on", hook->program,
			     hook->folder->prefix, run->name,
			     WIFEXITED(status) ? "exit status" : "signal",
			     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
	return true;
}

/* Forgets the runs that have ended, and starts those whose turn has come. */
static void advance(struct hook *hook)
{
	size_t left = 0;

	vector_for_each(run, &hook->runs) {
		if (run->pid ? has_ended(hook, run) : left < RUN_LIMIT && !start(hook, run))
			free(run->name);
		else
			hook->runs.items[left++] = *run;
	}
	hook->runs.count = left;
}

void hook_hand_over(struct hook *hook, const char *name)
{
	vector_push(&hook->runs, (struct hook_run){ .name = xstrdup(name) });
	advance(hook);
}

bool hook_needs(const struct hook *hook, const char *name)
{
	vector_for_each(run, &hook->runs)
		if (text_equal(run->name, name))
			return true;

	CLEANUP(file_closep) const int fd = open_file(hook, name);

	return lock_is_shared_by_another(fd, HELD_BYTE);
}

void hook_await(struct hook *hook)
{
	const uint64_t deadline = clock_now_ns() + LAST_WAIT_NS;

	for (advance(hook); hook->runs.count && clock_now_ns() < deadline; advance(hook))
		usleep(LAST_WAIT_STEP_US);
}

void hook_fini(struct hook *hook)
{
	if (hook->runs.count > RUN_LIMIT)
		print_notice(
			"%s was not run for %s%s and the files after it, since %d earlier runs "
			"have not ended; run it for them by hand",
			hook->program, hook->folder->prefix, hook->runs.items[RUN_LIMIT].name,
			RUN_LIMIT);
	vector_for_each(run, &hook->runs)
		free(run->name);
	vector_fini(&hook->runs);
	free(hook->program);
}
