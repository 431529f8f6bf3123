#include "record/remote/ssh.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMAND_VARIABLE "CGPROF_SSH"
#define MACHINE_MARK "cgprof-machine="
#define QUOTED(number) #number
#define NUMBER_TEXT(number) QUOTED(number)
#define CLEANUP_PATIENCE_NS (5 * NS_PER_SECOND)

enum {
	PROGRAM_SIZE_LIMIT = 256 * 1024 * 1024,
	END_POLL_MS = 5,
};

/*
 * One line with no single quote or "!", so that any login shell passes it on. Memory is tried
 * before flash, and a folder must allow programs to run. Some builds of busybox lack `head -c`.
 */
#define BOARD_SCRIPT                                                                               \
	"echo; echo " MACHINE_MARK "$(uname -m); read size || exit; "                              \
	"trap \"exit 1\" HUP INT TERM PIPE; dir=; clean() { rm -rf \"$dir\"; dir=; }; "            \
	"trap clean EXIT; "                                                                        \
	"for place in \"$TMPDIR\" /dev/shm /tmp /run /var/tmp; do "                                \
	"[ -d \"$place\" ] && mkdir -m 700 \"$place/$0\" 2>/dev/null || continue; "                \
	"dir=$place/$0; program=$dir/cgrec; "                                                      \
	"(echo : >\"$program\" && chmod 700 \"$program\" && \"$program\") 2>/dev/null && break; "  \
	"clean; done; "                                                                            \
	"[ \"$dir\" ] || exit " NUMBER_TEXT(                                                       \
		BOARD_HAS_NO_FOLDER) "; : >\"$program\"; "                                         \
				     "if head -c 1 </dev/null 2>/dev/null; then head -c $size "    \
				     ">>\"$program\"; else had=-1; "                               \
				     "while has=$(wc -c <\"$program\"); [ $has -lt $size ] && [ "  \
				     "$has -gt $had ]; do "                                        \
				     "had=$has; dd bs=65536 count=1 >>\"$program\" 2>/dev/null; "  \
				     "done; fi; "                                                  \
				     "[ $(wc -c <\"$program\") -eq $size ] || exit " NUMBER_TEXT(  \
					     BOARD_HAS_NO_ROOM) "; \"$program\" " AGENT_OPTION

/* A command with options is for the user's own shell to split. */
static int spawn(struct ssh *ssh, const char *destination, int input, int output)
{
	const char *chosen = getenv(COMMAND_VARIABLE);
	const bool is_chosen = chosen && *chosen;
	AUTO_FREE char *line = xasprintf("exec %s \"$@\"", is_chosen ? chosen : "");
	AUTO_FREE char *script = xasprintf("exec sh -c '%s' cgrec-%d-%" PRIx64, BOARD_SCRIPT,
					   getpid(), clock_read_ns(CLOCK_REALTIME));
	const char *words[] = { "/bin/sh", "-c", line, "ssh", "-T", destination, script, NULL };
	const char *const *first = is_chosen ? words : words + 3;
	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	return posix_spawnp(&ssh->pid, *first, &actions, NULL, (char *const *)first, environ);
}

bool ssh_init(struct ssh *ssh, const char *destination, struct error *error)
{
	int to[2], from[2];

	*ssh = (struct ssh){ .link = { -1, -1 },
			     .terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK) };
	tcgetattr(ssh->terminal, &ssh->terminal_modes);
	if (pipe2(to, O_CLOEXEC) != 0 || pipe2(from, O_CLOEXEC) != 0)
		return error_set_system(error, errno, "cannot make a pipe");
	link_init(&ssh->link, from[0], to[1]);

	const int code = spawn(ssh, destination, to[0], from[1]);

	close(to[0]);
	close(from[1]);
	if (!code)
		return true;
	ssh->pid = 0;
	error_set_system(error, code, "cannot run ssh");
	return error_remedy(error, "install it, or name another client in " COMMAND_VARIABLE);
}

static bool has_ended(struct ssh *ssh, int flags)
{
	int status = 0;

	if (ssh->pid && waitpid(ssh->pid, &status, flags) != 0) {
		ssh->pid = 0;
		ssh->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return !ssh->pid;
}

void ssh_end(struct ssh *ssh, bool abandoned)
{
	const uint64_t limit = clock_now_ns() + (abandoned ? 0 : CLEANUP_PATIENCE_NS);
	struct pollfd fds[2];

	link_close_output(&ssh->link);
	while (!has_ended(ssh, WNOHANG) && clock_now_ns() < limit) {
		ssh->link.taken = ssh->link.incoming.size;
		link_watch(&ssh->link, fds);
		poll(fds, ARRAY_COUNT(fds), END_POLL_MS);
		link_exchange(&ssh->link, fds);
	}
	if (!ssh->pid)
		return;
	kill(ssh->pid, SIGKILL);
	has_ended(ssh, 0);
	/* It may have been asking for a password, with the echo off. */
	if (ssh->terminal >= 0 && tcgetpgrp(ssh->terminal) == getpgrp())
		tcsetattr(ssh->terminal, TCSANOW, &ssh->terminal_modes);
}

void ssh_fini(struct ssh *ssh)
{
	ssh_end(ssh, false);
	link_fini(&ssh->link);
	file_closep(&ssh->terminal);
}

bool ssh_take_machine(struct ssh *ssh, char machine[MACHINE_NAME_SIZE])
{
	for (;;) {
		const struct cursor ahead = link_ahead(&ssh->link);
		const uint8_t *end =
			cursor_left(&ahead) ? memchr(ahead.at, '\n', cursor_left(&ahead)) : NULL;

		ssh->link.is_garbled |= !end && cursor_left(&ahead) > MESSAGE_SIZE_LIMIT;
		if (!end)
			return false;

		AUTO_FREE char *line = xstrndup((const char *)ahead.at, (size_t)(end - ahead.at));

		ssh->link.taken += (size_t)(end - ahead.at) + 1;
		if (!text_starts_with(line, MACHINE_MARK))
			continue;

		/* It may become part of a path here. */
		const char *name = line + strlen(MACHINE_MARK);
		size_t length = 0;

		while (length < MACHINE_NAME_SIZE - 1 && text_is_name_part(name[length]))
			length++;
		snprintf(machine, MACHINE_NAME_SIZE, "%.*s", (int)(length ?: strlen("unknown")),
			 length ? name : "unknown");
		file_closep(&ssh->terminal);
		ssh->terminal = -1;
		return true;
	}
}

bool ssh_send_program(struct ssh *ssh, const char *path, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer program = { 0 };

	if (!file_read_all(path, PROGRAM_SIZE_LIMIT, &program, error))
		return false;
	buffer_printf(&ssh->link.outgoing, "%zu\n", program.size);
	buffer_append(&ssh->link.outgoing, program.bytes, program.size);
	return true;
}
