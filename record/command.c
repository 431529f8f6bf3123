#include "record/command.h"

#include "base/memory.h"

#include <errno.h>
#include <poll.h>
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
	STOP_CHECK_MS = 50,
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

static _Noreturn void run_when_released(const char *const *words, int channel)
{
	char go;

	if (TEMP_FAILURE_RETRY(read(channel, &go, 1)) == 1) {
		execvp(words[0], (char *const *)words);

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

/* A CLD_ code, or 0. A tracer is told of stops whether or not it asks. */
static int peek_at_change(const struct command *command)
{
	siginfo_t news = { 0 };

	if (waitid(P_PID, (id_t)command->pid, &news, WEXITED | WNOHANG | WNOWAIT) != 0)
		return CLD_EXITED;
	return news.si_pid ? news.si_code : 0;
}

bool command_release(struct command *command, struct error *error)
{
	int code = 0;

	send(command->channel, "", 1, MSG_NOSIGNAL);
	/* A successful exec closes the other end. A traced command may stop first, and need us. */
	while (poll(&(struct pollfd){ command->channel, POLLIN }, 1, STOP_CHECK_MS) == 0 &&
	       peek_at_change(command) != CLD_TRAPPED)
		continue;
	if (recv(command->channel, &code, sizeof code, MSG_DONTWAIT) != sizeof code)
		code = 0;
	close_channel(command);
	if (!code)
		return true;
	command_reap(command);
	return explain_failure(command, code, error);
}

bool command_has_ended(const struct command *command)
{
	const int change = peek_at_change(command);

	return !command->pid || (change && change != CLD_TRAPPED);
}

void command_set_status(struct command *command, int wait_status)
{
	command->status = WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
						   : WEXITSTATUS(wait_status);
	command->pid = 0;
}

void command_reap(struct command *command)
{
	int status = W_EXITCODE(EXIT_CGREC_FAILED, 0);

	if (!command->pid)
		return;
	close_channel(command);
	TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0));
	command_set_status(command, status);
}
