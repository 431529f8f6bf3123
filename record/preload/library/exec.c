/*
 * The program never sees the library in its environment. It is put back here, for each program
 * that can load it. Whatever starts a program in another way leaves it unsampled and unharmed.
 */
#include "record/preload/library/library.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	/* A caller may have little stack, and the kernel limits an argument to 128 KB. */
	ROOM_LIMIT = 2048,
	COMMAND_LIMIT = 16 * 1024,
};

enum launch_kind {
	LAUNCH_EXEC,
	LAUNCH_EXEC_DESCRIPTOR,
	LAUNCH_SPAWN,
};

struct launch {
	enum launch_kind kind;
	const char *file;
	bool searches;
	char *const *arguments;
	int fd;
	pid_t *pid;
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

/* Finds the file as execvp does. */
static enum obstacle examine_on_path(const char *name, char *const *environment)
{
	const long variable = environment_find(environ, "PATH=");
	const char *at = variable < 0 ? "/bin:/usr/bin" : environ[variable] + strlen("PATH=");

	for (bool more = true; more; more = *at++) {
		size_t length = 0;

		while (at[length] && at[length] != ':')
			length++;
		if (length + strlen(name) + sizeof "/" > PATH_MAX)
			break;

		char path[length + strlen(name) + sizeof "/"];

		memcpy(path, at, length);
		stpcpy(stpcpy(path + length, length ? "/" : ""), name);
		if (program_is_runnable(path))
			return program_examine(path, environment);
		at += length;
	}
	return OBSTACLE_NOT_RUNNABLE;
}

static bool can_inject(const char *file, bool searches, char *const *environment)
{
	/* A cgrec that runs under ours has made its own arrangements. */
	if (!file || environment_find(environment, POOL_VARIABLE "=") >= 0 || !process_enter())
		return false;

	enum obstacle obstacle = searches && !strstr(file, "/")
					 ? examine_on_path(file, environment)
					 : program_examine(file, environment);

	if (!obstacle && (!process_reaches_pool() ||
			  kernel_call(SYS_faccessat, AT_FDCWD, process.injection.library, R_OK)))
		obstacle = OBSTACLE_ISOLATED;
	if (obstacle > OBSTACLE_NOT_RUNNABLE)
		writer_send(POOL_REFUSAL, obstacle, file);
	process_leave();
	return !obstacle;
}

/* Returns an errno value. */
static int launch_with(const struct launch *launch, char *const *environment)
{
	if (launch->kind == LAUNCH_SPAWN)
		return (launch->searches ? NEXT(posix_spawnp) : NEXT(posix_spawn))(
			launch->pid, launch->file, launch->actions, launch->attributes,
			launch->arguments, environment);

	const bool ends_sampled_program = process_is_sampled();

	if (ends_sampled_program)
		maps_begin_change();
	if (launch->kind == LAUNCH_EXEC_DESCRIPTOR)
		NEXT(fexecve)(launch->fd, launch->arguments, environment);
	else
		(launch->searches ? NEXT(execvpe) : NEXT(execve))(launch->file, launch->arguments,
								  environment);
	if (ends_sampled_program)
		maps_end_change();
	return errno;
}

static int launch_program(const struct launch *launch, char *const *environment)
{
	if (!can_inject(launch->file, launch->searches, environment))
		return launch_with(launch, environment);

	const size_t size = environment_room(environment, &process.injection);

	if (size > ROOM_LIMIT)
		return launch_with(launch, environment);

	char *room[size];
	const int code =
		launch_with(launch, environment_inject(environment, &process.injection, room));

	return code == E2BIG ? launch_with(launch, environment) : code;
}

static int exec(const char *file, bool searches, char *const *arguments, char *const *environment)
{
	launch_program(
		&(struct launch){ .file = file, .searches = searches, .arguments = arguments },
		environment);
	return -1;
}

EXPORTED int execve(const char *path, char *const arguments[], char *const environment[])
{
	return exec(path, false, arguments, environment);
}

EXPORTED int execv(const char *path, char *const arguments[])
{
	return exec(path, false, arguments, environ);
}

EXPORTED int execvpe(const char *file, char *const arguments[], char *const environment[])
{
	return exec(file, true, arguments, environment);
}

EXPORTED int execvp(const char *file, char *const arguments[])
{
	return exec(file, true, arguments, environ);
}

EXPORTED int fexecve(int fd, char *const arguments[], char *const environment[])
{
	char path[sizeof "/proc/self/fd/4294967295"];

	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
	launch_program(&(struct launch){ .kind = LAUNCH_EXEC_DESCRIPTOR,
					 .file = path,
					 .arguments = arguments,
					 .fd = fd },
		       environment);
	return -1;
}

static int exec_list(const char *file, bool searches, bool has_environment, const char *first,
		     va_list list)
{
	size_t count = 1;
	va_list counted;

	va_copy(counted, list);
	for (const char *argument = first; argument; argument = va_arg(counted, const char *))
		count++;
	va_end(counted);

	char *arguments[count];

	arguments[0] = (char *)first;
	for (size_t i = 1; i < count; i++)
		arguments[i] = va_arg(list, char *);
	return exec(file, searches, arguments, has_environment ? va_arg(list, char **) : environ);
}

#define DEFINE_EXEC_LIST(name, searches, has_environment)                                          \
	EXPORTED int name(const char *file, const char *first, ...)                                \
	{                                                                                          \
		va_list list;                                                                      \
                                                                                                   \
		va_start(list, first);                                                             \
		exec_list(file, searches, has_environment, first, list);                           \
		va_end(list);                                                                      \
		return -1;                                                                         \
	}

DEFINE_EXEC_LIST(execl, false, false)
DEFINE_EXEC_LIST(execle, false, true)
DEFINE_EXEC_LIST(execlp, true, false)

#define DEFINE_SPAWN(name, does_search)                                                            \
	EXPORTED int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions, \
			  const posix_spawnattr_t *attributes, char *const arguments[],            \
			  char *const environment[])                                               \
	{                                                                                          \
		return launch_program(&(struct launch){ .kind = LAUNCH_SPAWN,                      \
							.file = file,                              \
							.searches = (does_search),                 \
							.arguments = arguments,                    \
							.pid = pid,                                \
							.actions = actions,                        \
							.attributes = attributes },                \
				      environment);                                                \
	}

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

static char *append_quoted(char *end, const char *text)
{
	*end++ = '\'';
	for (; *text; text++)
		if (*text == '\'')
			end = stpcpy(end, "'\\''");
		else
			*end++ = *text;
	return stpcpy(end, "'");
}

/*
 * system and popen start their shell with an exec that cannot be intercepted, so that shell is
 * asked to start another. Returns a command to be freed, or NULL.
 */
static char *wrap_command(const char *command)
{
	const struct injection *injection = &process.injection;

	if (!command || *command == '-' || *command == '+' || strlen(command) > COMMAND_LIMIT ||
	    !can_inject(SHELL_PATH, false, environ))
		return NULL;

	/* Quoting makes at most four bytes of one. */
	char *wrapped = malloc(128 + 4 * (strlen(command) + strlen(injection->library) +
					  strlen(injection->pool_entry)));
	char *end = wrapped;

	if (!wrapped)
		return NULL;
	end = append_quoted(stpcpy(end, "export " PRELOAD_PREFIX), injection->library);
	end = append_quoted(stpcpy(end, "\"${LD_PRELOAD+:$LD_PRELOAD}\" "), injection->pool_entry);
	end = append_quoted(stpcpy(end, "; exec " SHELL_PATH " -c "), command);
	stpcpy(end, " sh");
	return wrapped;
}

EXPORTED int system(const char *command)
{
	char *wrapped = wrap_command(command);
	const int status = NEXT(system)(wrapped ? wrapped : command);

	free(wrapped);
	return status;
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	char *wrapped = wrap_command(command);
	FILE *stream = NEXT(popen)(wrapped ? wrapped : command, mode);

	free(wrapped);
	return stream;
}
