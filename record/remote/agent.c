#include "record/remote/agent.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "image/elf/elf.h"
#include "record/remote/link.h"
#include "record/target/command.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define ALIVE_INTERVAL_NS NS_PER_SECOND

enum {
	BACKLOG_LIMIT = 2 * MESSAGE_BLOCK_SIZE,
	/* Reading goes on, so that a command which cleans up is not ended by a broken pipe. */
	END_PATIENCE_SECONDS = 4,
};

/* The result is first, so that it is sent before what cgrec then says about it. */
enum outlet {
	OUTLET_RESULT,
	OUTLET_STDOUT,
	OUTLET_STDERR,
	OUTLET_COUNT,
};

struct agent {
	const char *own_path;
	struct link link;
	int signals;
	VECTOR(char *) words;

	bool has_started;
	bool is_child;
	pid_t child; /* or 0 */
	int outlets[OUTLET_COUNT];
	int input;
	struct buffer unwritten; /* of the input */
	int file;		 /* that is being sent, or -1 */
};

static void close_and_forget(int *fd)
{
	file_closep(fd);
	*fd = -1;
}

static void save_library(const struct agent *agent, struct cursor body)
{
	const char *name = cursor_string(&body), *own = agent->own_path;

	if (body.failed)
		return;

	AUTO_FREE char *path = xasprintf("%.*s%s", (int)(text_base_name(own) - own), own, name);
	CLEANUP(file_closep)
	const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0700);

	/* An empty file is refused by the loader, where a part of one would crash the command. */
	if (fd >= 0 && file_write_all(fd, body.at, cursor_left(&body)) != 0 &&
	    ftruncate(fd, 0) != 0)
		unlink(path);
}

/* In the child, which is left with only the writing end of the result. */
static void become_child(struct agent *agent, int input, const int *outlets)
{
	sigset_t none;

	agent->is_child = true;
	dup2(input, STDIN_FILENO);
	dup2(outlets[OUTLET_STDOUT], STDOUT_FILENO);
	dup2(outlets[OUTLET_STDERR], STDERR_FILENO);
	for (size_t i = 0; i < OUTLET_COUNT; i++)
		close_and_forget(&agent->outlets[i]);
	agent->outlets[OUTLET_RESULT] = fcntl(outlets[OUTLET_RESULT], F_DUPFD_CLOEXEC, 0);
	close_and_forget(&agent->input);
	close_and_forget(&agent->signals);
	close_and_forget(&agent->link.in);
	close_and_forget(&agent->link.out);
	/* A login may leave some ignored or blocked, and a terminal would not. */
	for (size_t i = 0; i < FORWARDED_SIGNAL_COUNT; i++)
		signal(forwarded_signals[i], SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static bool start_child(struct agent *agent, struct error *error)
{
	int input[2], ends[2], outlets[OUTLET_COUNT];

	agent->has_started = true;
	for (size_t i = 0; i < OUTLET_COUNT; i++) {
		if (pipe2(ends, O_CLOEXEC) != 0)
			return error_set_system(error, errno, "cannot make a pipe");
		agent->outlets[i] = ends[0];
		outlets[i] = ends[1];
	}
	if (pipe2(input, O_CLOEXEC) != 0 || (agent->child = fork()) < 0)
		return error_set_system(error, errno, "cannot start the recorder");
	/* A group of its own stands for a terminal's foreground job. */
	setpgid(agent->child, 0);
	agent->input = input[1];
	fcntl(agent->input, F_SETFL, O_NONBLOCK);
	if (!agent->child)
		become_child(agent, input[0], outlets);
	close(input[0]);
	for (size_t i = 0; i < OUTLET_COUNT; i++)
		close(outlets[i]);
	return true;
}

static void pass_signal(const struct agent *agent, size_t index)
{
	const int number = index < FORWARDED_SIGNAL_COUNT ? forwarded_signals[index] : 0;
	const bool is_for_group = number == SIGINT || number == SIGQUIT || number == SIGPIPE;

	if (agent->child)
		kill(is_for_group ? -agent->child : agent->child, number);
}

static void open_wanted(struct agent *agent, struct cursor request)
{
	const uint64_t stamp = cursor_varint(&request);
	AUTO_FREE char *path = xstrndup((const char *)request.at, cursor_left(&request));
	struct error ignored;
	struct stat status;

	close_and_forget(&agent->file);
	agent->file = file_open_regular(path, &status, &ignored);
	if (agent->file >= 0 && stamp && file_stamp(&status) != stamp)
		close_and_forget(&agent->file);
	if (agent->file < 0)
		link_send(&agent->link, MESSAGE_FILE, NULL, 0);
}

static bool take_message(struct agent *agent, struct message *message, struct error *error)
{
	struct cursor *body = &message->body;

	if (message->kind == MESSAGE_LIBRARY)
		save_library(agent, *body);
	else if (message->kind == MESSAGE_WORD)
		vector_push(&agent->words, xstrndup((const char *)body->at, cursor_left(body)));
	else if (message->kind == MESSAGE_START && !agent->has_started)
		return start_child(agent, error);
	else if (message->kind == MESSAGE_INPUT && cursor_left(body))
		buffer_append(&agent->unwritten, body->at, cursor_left(body));
	else if (message->kind == MESSAGE_INPUT)
		close_and_forget(&agent->input);
	else if (message->kind == MESSAGE_SIGNAL)
		pass_signal(agent, cursor_u8(body));
	else if (message->kind == MESSAGE_WANT)
		open_wanted(agent, *body);
	return true;
}

/* Returns how much it sent. */
static size_t relay(struct agent *agent, int *fd, enum message_kind kind)
{
	uint8_t bytes[MESSAGE_BLOCK_SIZE];
	const ssize_t size = read(*fd, bytes, sizeof bytes);

	if (size <= 0)
		close_and_forget(fd);
	if (!agent->link.is_closed && (size > 0 || kind == MESSAGE_FILE))
		link_send(&agent->link, kind, bytes, (size_t)MAX(size, 0));
	return (size_t)MAX(size, 0);
}

static size_t relay_outlet(struct agent *agent, enum outlet outlet)
{
	static const enum message_kind kinds[] = { MESSAGE_RESULT, MESSAGE_STDOUT, MESSAGE_STDERR };

	return relay(agent, &agent->outlets[outlet], kinds[outlet]);
}

static void write_input(struct agent *agent)
{
	struct buffer *unwritten = &agent->unwritten;
	const ssize_t size = write(agent->input, unwritten->bytes, unwritten->size);

	if (size < 0 && errno != EAGAIN)
		close_and_forget(&agent->input);
	if (size <= 0)
		return;
	unwritten->size -= (size_t)size;
	memmove(unwritten->bytes, unwritten->bytes + size, unwritten->size);
	if (!unwritten->size)
		link_send(&agent->link, MESSAGE_TAKEN, NULL, 0);
}

/* What the command left running may hold the pipes open, so only what is in them now is sent. */
static void reap_child(struct agent *agent)
{
	struct signalfd_siginfo info;
	int status, left;

	while (read(agent->signals, &info, sizeof info) == sizeof info)
		agent->link.is_closed |= info.ssi_signo != SIGCHLD;
	if (!agent->child || waitpid(agent->child, &status, WNOHANG) <= 0)
		return;
	agent->child = 0;
	for (enum outlet outlet = 0; outlet < OUTLET_COUNT; outlet++) {
		if (ioctl(agent->outlets[outlet], FIONREAD, &left) == 0)
			while (left > 0 && agent->outlets[outlet] >= 0)
				left -= (int)relay_outlet(agent, outlet);
		close_and_forget(&agent->outlets[outlet]);
	}
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	link_send(&agent->link, MESSAGE_STATUS, &(uint8_t){ (uint8_t)status }, 1);
}

static void take_turn(struct agent *agent)
{
	enum {
		SIGNALS = 2,
		INPUT,
		WANTED_FILE,
		OUTLETS,
	};
	const bool has_room = link_backlog(&agent->link) < BACKLOG_LIMIT || agent->link.is_closed;
	struct pollfd fds[OUTLETS + OUTLET_COUNT] = {
		[SIGNALS] = { agent->signals, POLLIN },
		[INPUT] = { agent->unwritten.size ? agent->input : -1, POLLOUT },
		[WANTED_FILE] = { has_room ? agent->file : -1, POLLIN },
	};

	link_watch(&agent->link, fds);
	for (size_t i = 0; i < OUTLET_COUNT; i++)
		fds[OUTLETS + i] = (struct pollfd){ has_room ? agent->outlets[i] : -1, POLLIN };
	poll(fds, ARRAY_COUNT(fds), ALIVE_INTERVAL_NS / NS_PER_MS);
	link_exchange(&agent->link, fds);
	for (enum outlet outlet = 0; outlet < OUTLET_COUNT; outlet++)
		if (fds[OUTLETS + outlet].revents)
			relay_outlet(agent, outlet);
	if (fds[WANTED_FILE].revents)
		relay(agent, &agent->file, MESSAGE_FILE);
	if (fds[INPUT].revents)
		write_input(agent);
	if (fds[SIGNALS].revents)
		reap_child(agent);
}

/* Returns at the end of the link, and in the child at once. */
static bool serve(struct agent *agent, struct error *error)
{
	uint64_t alive_at = 0;
	struct message message;

	link_send(&agent->link, MESSAGE_GREETING, AGENT_GREETING, strlen(AGENT_GREETING));
	while (!agent->link.is_closed && !agent->link.is_garbled && !agent->is_child) {
		if (clock_now_ns() >= alive_at && !link_backlog(&agent->link)) {
			link_send(&agent->link, MESSAGE_ALIVE, NULL, 0);
			alive_at = clock_now_ns() + ALIVE_INTERVAL_NS;
		}
		take_turn(agent);
		while (!agent->is_child && link_take(&agent->link, &message))
			if (!take_message(agent, &message, error))
				return false;
	}
	return true;
}

static void end_child(struct agent *agent)
{
	const uint64_t limit = clock_now_ns() + END_PATIENCE_SECONDS * NS_PER_SECOND;

	agent->link.is_closed = true;
	close_and_forget(&agent->input);
	close_and_forget(&agent->file);
	if (agent->child > 0)
		kill(-agent->child, SIGTERM);
	while (agent->child > 0 && clock_now_ns() < limit)
		take_turn(agent);
}

static bool agent_init(struct agent *agent, const char *own_path, struct error *error)
{
	sigset_t taken;

	*agent = (struct agent){
		.own_path = own_path, .outlets = { -1, -1, -1 }, .input = -1, .file = -1
	};
	vector_push(&agent->words, xstrdup("cgrec"));
	link_init(&agent->link, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
		  fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&taken);
	sigaddset(&taken, SIGCHLD);
	sigaddset(&taken, SIGHUP);
	sigaddset(&taken, SIGTERM);
	agent->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	/* A client that enters a container, say, leaves us in the group of the user's terminal. */
	for (size_t i = 0; i < FORWARDED_SIGNAL_COUNT; i++)
		sigaddset(&taken, forwarded_signals[i]);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	return agent->signals >= 0 || error_set_system(error, errno, "cannot watch for signals");
}

static void agent_fini(struct agent *agent)
{
	vector_for_each(word, &agent->words)
		free(*word);
	vector_fini(&agent->words);
	buffer_fini(&agent->unwritten);
	link_fini(&agent->link);
}

int agent_run(const char *own_path, agent_work *work)
{
	CLEANUP(agent_fini) struct agent agent;
	struct error error;

	if (!agent_init(&agent, own_path, &error) || !serve(&agent, &error)) {
		error_print(&error);
		return EXIT_CGREC_FAILED;
	}
	if (!agent.is_child) {
		end_child(&agent);
		return EXIT_SUCCESS;
	}

	AUTO_FREE char *result_path = xasprintf("/proc/self/fd/%d", agent.outlets[OUTLET_RESULT]);

	vector_push(&agent.words, NULL);
	return work((int)agent.words.count - 1, agent.words.items, result_path);
}
