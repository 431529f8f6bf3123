#include "record/target/command.h"

#include "base/vector.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	EXIT_SIGNAL_BASE = 128,
};

/* The first file of that name on PATH that allows `mode`, as access(2) has it. */
static char *search_path(const char *name, int mode)
{
	const char *search = getenv("PATH");
	AUTO_FREE char *folders = xstrdup(search ? search : "/bin:/usr/bin");
	struct stat status;

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (access(path, mode) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
			return path;
		free(path);
	}
	return NULL;
}

char *command_find_program(const char *name)
{
	return strchr(name, '/') ? xstrdup(name) : search_path(name, X_OK);
}

bool command_hides_from_sampling(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 &&
	       (((status.st_mode & S_ISUID) && status.st_uid != geteuid()) ||
		((status.st_mode & S_ISGID) && status.st_gid != getegid()) ||
		access(path, R_OK) != 0);
}

static bool receive(int channel, void *into, size_t size)
{
	return !size || TEMP_FAILURE_RETRY(recv(channel, into, size, MSG_WAITALL)) == (ssize_t)size;
}

/* The release is the size of a new environment, and then its strings. NULL if it never comes. */
static char **await_release(int channel)
{
	VECTOR(char *) entries = { 0 };
	size_t size;

	if (!receive(channel, &size, sizeof size))
		return NULL;
	if (!size)
		return environ;

	char *text = xmalloc(size);

	if (!receive(channel, text, size))
		return NULL;
	for (char *entry = text; entry < text + size; entry += strlen(entry) + 1)
		vector_push(&entries, entry);
	vector_push(&entries, NULL);
	return entries.items;
}

/* A script with no #! line is for the shell. glibc's execvp knows that, and musl's does not. */
static void run_by_shell(const char *const *words, char **environment)
{
	const char *const start[] = { "sh", "-c", "exec \"$0\" \"$@\"" };
	CLEANUP(vector_fini) VECTOR(const char *) line = { 0 };

	for (size_t i = 0; i < ARRAY_COUNT(start); i++)
		vector_push(&line, start[i]);
	do
		vector_push(&line, *words);
	while (*words++);
	execve("/bin/sh", (char *const *)line.items, environment);
}

static _Noreturn void run_when_released(const char *const *words, int channel)
{
	char **environment = await_release(channel);

	if (environment) {
		execvpe(words[0], (char *const *)words, environment);
		if (errno == ENOEXEC)
			run_by_shell(words, environment);

		const int code = errno;

		send(channel, &code, sizeof code, MSG_NOSIGNAL);
	}
	_exit(EXIT_CGREC_FAILED);
}

bool command_fork(struct command *command, const char *const *words, struct error *error)
{
	char own_pid[16];
	int ends[2];

	snprintf(own_pid, sizeof own_pid, "%d", getpid());
	if (setenv("CGREC_PID", own_pid, true) != 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set_system(error, errno, "cannot prepare to run %s", words[0]);

	const pid_t pid = fork();
	const int code = errno;

	close(ends[pid == 0 ? 0 : 1]);
	if (pid == 0)
		run_when_released(words, ends[1]);
	if (pid < 0) {
		close(ends[0]);
		error_set_system(error, code, "cannot start %s", words[0]);
		return error_remedy(
			error, "raise the limit on processes (ulimit -u), or free some memory");
	}
	/* If it came to us ignored, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	*command = (struct command){ .words = words, .pid = pid, .channel = ends[0] };
	return true;
}

static void close_channel(struct command *command)
{
	if (command->channel >= 0) {
		/* A later child of ours may hold a copy of the descriptor. */
		shutdown(command->channel, SHUT_RDWR);
		close(command->channel);
	}
	command->channel = -1;
	buffer_fini(&command->environment);
}

static bool is_file(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool explain_failure(struct command *command, int code, struct error *error)
{
	const char *name = command->words[0];
	AUTO_FREE char *path = strchr(name, '/') ? xstrdup(name) : search_path(name, F_OK);

	/* execvp says this too when it may not enter some folder on PATH. */
	if (code == EACCES && !path)
		code = ENOENT;
	command->status = code == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
	error_set_system(error, code, "cannot run %s", name);
	if (code == ENOENT && is_file(path))
		return error_remedy(error, "the file is there, so its interpreter is missing");
	if (code == ENOENT && is_file(name))
		return error_remedy(error, "did you mean ./%s?", name);
	if (code == ENOENT)
		return error_remedy(error, "check its spelling, and PATH");
	if (code == EACCES && is_file(path))
		return error_remedy(error, "run: chmod +x %s", path);
	return code == EACCES &&
	       error_remedy(error, "give a program, in a folder that you may enter");
}

void command_set_environment(struct command *command, char *const *environment)
{
	for (; *environment; environment++)
		buffer_append(&command->environment, *environment, strlen(*environment) + 1);
}

bool command_release(struct command *command, struct error *error)
{
	const struct buffer *environment = &command->environment;
	int code = 0;

	send(command->channel, &environment->size, sizeof environment->size, MSG_NOSIGNAL);
	if (environment->size)
		send(command->channel, environment->bytes, environment->size, MSG_NOSIGNAL);
	/* A successful exec closes the other end. */
	if (!receive(command->channel, &code, sizeof code))
		code = 0;
	close_channel(command);
	if (!code)
		return true;
	command_reap(command);
	return explain_failure(command, code, error);
}

bool command_has_ended(const struct command *command)
{
	siginfo_t news = { 0 };

	return !command->pid ||
	       waitid(P_PID, (id_t)command->pid, &news, WEXITED | WNOHANG | WNOWAIT) != 0 ||
	       news.si_pid;
}

void command_reap(struct command *command)
{
	int status = EXIT_CGREC_FAILED << 8; /* as wait() gives it */

	if (!command->pid)
		return;
	close_channel(command);
	TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
	command->status =
		WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
	command->pid = 0;
}
