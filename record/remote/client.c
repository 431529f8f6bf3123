#include "record/remote/client.h"

#include "base/file.h"
#include "base/text.h"
#include "libsample/chunk.h"
#include "record/output/sink.h"
#include "record/remote/builds.h"
#include "record/remote/fetch.h"
#include "record/remote/ssh.h"
#include "record/target/command.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
	TICK_MS = 1000,
	SILENT_TICK_LIMIT = 30, /* the agent speaks every second */
	INTERRUPT_LIMIT = 3,
	HELD_SIZE_LIMIT = 16 * 1024 * 1024,
	LIBRARY_SIZE_LIMIT = 16 * 1024 * 1024,
	SSH_FAILED = 255,
};

enum client_stage {
	STAGE_CONNECTING,
	STAGE_COPYING,
	STAGE_RUNNING,
	STAGE_FETCHING, /* the rest of the files, after cgrec has ended there */
};

struct client {
	const struct remote_job *job;
	enum client_stage stage;
	int signals;
	struct ssh ssh;
	struct board_build build;
	struct sink *sink;
	struct fetch *fetch;
	struct buffer held; /* of the recording, and not yet written */
	bool is_published;
	bool is_stored;
	bool awaits_input;
	bool is_abandoned;
	unsigned silent_ticks;
	unsigned interrupts;
	int status;
	struct error error;
};

bool remote_set_destination(const char **destination, const char *value, struct error *error)
{
	*destination = value;
	if (*value && *value != '-')
		return true;
	error_set(error, "'%s' is no host", value);
	return error_remedy(error, "give [USER@]HOST, and put ssh's options in CGPROF_SSH");
}

static void client_fini(struct client *client)
{
	ssh_fini(&client->ssh);
	fetch_free(client->fetch);
	sink_free(client->sink);
	board_build_fini(&client->build);
	buffer_fini(&client->held);
	file_closep(&client->signals);
}

static bool watch_signals(struct client *client)
{
	struct sigaction hangup;
	sigset_t taken;

	sigemptyset(&taken);
	for (size_t i = 0; i < FORWARDED_SIGNAL_COUNT; i++)
		sigaddset(&taken, forwarded_signals[i]);
	/* Under nohup the recording goes on. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP);
	sigdelset(&taken, SIGPIPE);
	client->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	/* Blocked, these make a write fail instead of ending us. */
	sigaddset(&taken, SIGPIPE);
	sigaddset(&taken, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &taken, NULL);
	signal(SIGCHLD, SIG_DFL);
	return client->signals >= 0 ||
	       error_set_system(&client->error, errno, "cannot watch for signals");
}

static void forward_signal(struct client *client, int number)
{
	for (size_t i = 0; i < FORWARDED_SIGNAL_COUNT; i++)
		if (forwarded_signals[i] == number)
			link_send(&client->ssh.link, MESSAGE_SIGNAL, &(uint8_t){ (uint8_t)i }, 1);
}

static bool take_signals(struct client *client)
{
	struct signalfd_siginfo info;

	while (read(client->signals, &info, sizeof info) == sizeof info) {
		const int number = (int)info.ssi_signo;
		const bool is_toggle = number == SIGUSR1 || number == SIGUSR2;

		client->interrupts += !is_toggle;
		if (!is_toggle &&
		    (client->stage < STAGE_RUNNING || client->interrupts >= INTERRUPT_LIMIT)) {
			client->is_abandoned = true;
			client->status = 128 + number;
			return error_set(&client->error, "gave up on %s", client->job->destination);
		}
		if (client->stage == STAGE_RUNNING)
			forward_signal(client, number);
	}
	return true;
}

static int is_library(const struct dirent *entry)
{
	return fnmatch("libcgprof-*.so", entry->d_name, 0) == 0;
}

static void send_library(struct link *link, const char *folder, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s%s", folder, name);
	CLEANUP(buffer_fini) struct buffer library = { 0 };
	CLEANUP(buffer_fini) struct buffer body = { 0 };
	struct error ignored;

	if (!file_read_all(path, LIBRARY_SIZE_LIMIT, &library, &ignored))
		return;
	for (size_t at = 0; at < library.size; at += MESSAGE_BLOCK_SIZE) {
		buffer_clear(&body);
		buffer_append(&body, name, strlen(name) + 1);
		buffer_append(&body, library.bytes + at,
			      MIN(library.size - at, MESSAGE_BLOCK_SIZE));
		link_send(link, MESSAGE_LIBRARY, body.bytes, body.size);
	}
}

/* Those that cgrec may preload into the command lie beside it. */
static void send_libraries(struct client *client)
{
	const char *path = client->build.path;
	AUTO_FREE char *folder = xstrndup(path, (size_t)(text_base_name(path) - path));
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, is_library, NULL);

	for (int i = 0; i < count; i++) {
		send_library(&client->ssh.link, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

static bool start(struct client *client, struct cursor greeting)
{
	struct link *link = &client->ssh.link;

	if (cursor_left(&greeting) != strlen(AGENT_GREETING) ||
	    memcmp(greeting.at, AGENT_GREETING, strlen(AGENT_GREETING)) != 0) {
		error_set(&client->error, "%s is of another version", client->build.path);
		return board_build_advise(&client->build, &client->error);
	}
	if (client->job->has_command)
		send_libraries(client);
	for (char *const *word = client->job->argv + 1; *word; word++)
		link_send(link, MESSAGE_WORD, *word, strlen(*word));
	link_send(link, MESSAGE_START, NULL, 0);
	client->stage = STAGE_RUNNING;
	client->awaits_input = client->job->has_command;
	/* In the background, reading a terminal then fails instead of stopping us. */
	signal(SIGTTIN, SIG_IGN);
	return true;
}

/* Whoever reads a stream looks for a binary once, so that must be in the cache by then. */
static bool store(struct client *client, bool is_last)
{
	struct buffer *held = &client->held;
	const size_t skipped = client->is_published ? 0 : FILE_HEADER_SIZE;

	if (!client->sink || client->is_stored || held->size < skipped)
		return true;
	if (!client->is_published && !sink_publish(client->sink, &client->error))
		return false;
	client->is_published = true;
	held->size -= skipped;
	memmove(held->bytes, held->bytes + skipped, skipped ? held->size : 0);
	if (!is_last && sink_is_stream(client->sink) && fetch_is_busy(client->fetch) &&
	    held->size < HELD_SIZE_LIMIT)
		return true;
	client->is_stored = !sink_write(client->sink, held->bytes, held->size, &client->error);
	buffer_clear(held);
	if (client->is_stored)
		return false;
	client->is_stored = is_last || fetch_has_whole_recording(client->fetch);
	return !client->is_stored || sink_close(client->sink, &client->error);
}

static bool take_result(struct client *client, struct cursor bytes)
{
	FILE *counts = client->job->counts;

	if (counts)
		return (fwrite(bytes.at, 1, cursor_left(&bytes), counts) == cursor_left(&bytes) &&
			fflush(counts) == 0) ||
		       error_set_system(&client->error, errno, "cannot write the counts");
	if (!fetch_read(client->fetch, bytes, &client->error))
		return false;
	buffer_append(&client->held, bytes.at, cursor_left(&bytes));
	return true;
}

static void relay_output(struct client *client, int fd, struct cursor bytes)
{
	if (file_write_all(fd, bytes.at, cursor_left(&bytes)) == EPIPE)
		forward_signal(client, SIGPIPE);
}

static bool take_message(struct client *client, struct message *message)
{
	const enum message_kind kind = message->kind;

	if (kind == MESSAGE_GREETING && client->stage == STAGE_COPYING)
		return start(client, message->body);
	if (client->stage == STAGE_RUNNING && kind == MESSAGE_RESULT &&
	    (client->sink || client->job->counts))
		return take_result(client, message->body);
	if (client->stage == STAGE_RUNNING && kind == MESSAGE_STATUS) {
		client->status = cursor_u8(&message->body);
		client->stage = STAGE_FETCHING;
		fetch_end(client->fetch);
	} else if (kind == MESSAGE_STDOUT || kind == MESSAGE_STDERR) {
		relay_output(client, kind == MESSAGE_STDOUT ? STDOUT_FILENO : STDERR_FILENO,
			     message->body);
	} else if (kind == MESSAGE_TAKEN) {
		client->awaits_input = client->job->has_command;
	} else if (kind != MESSAGE_ALIVE) {
		client->ssh.link.is_garbled =
			kind != MESSAGE_FILE || !fetch_receive(client->fetch, message->body);
	}
	return true;
}

static bool take_incoming(struct client *client)
{
	char machine[MACHINE_NAME_SIZE];
	struct message message;

	if (client->stage == STAGE_CONNECTING) {
		if (!ssh_take_machine(&client->ssh, machine))
			return true;
		client->stage = STAGE_COPYING;
		if (!board_build_find(&client->build, machine, &client->error) ||
		    !ssh_send_program(&client->ssh, client->build.path, &client->error))
			return false;
	}
	while (link_take(&client->ssh.link, &message))
		if (!take_message(client, &message))
			return false;
	return store(client, false);
}

static void relay_input(struct client *client)
{
	uint8_t bytes[MESSAGE_BLOCK_SIZE];
	const ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);

	if (size < 0 && errno == EAGAIN)
		return;
	link_send(&client->ssh.link, MESSAGE_INPUT, bytes, (size_t)MAX(size, 0));
	client->awaits_input = false;
}

static bool explain_failed_start(struct client *client)
{
	const char *host = client->job->destination;
	struct error *error = &client->error;

	ssh_end(&client->ssh, false);
	if (client->stage == STAGE_CONNECTING || client->ssh.status == SSH_FAILED) {
		error_set(error, "cannot reach a shell on %s", host);
		return error_remedy(error,
				    "make 'ssh %s true' work; a port or key goes in "
				    "~/.ssh/config, or in CGPROF_SSH='ssh -p PORT'",
				    host);
	}
	if (client->ssh.status == BOARD_HAS_NO_FOLDER || client->ssh.status == BOARD_HAS_NO_ROOM) {
		error_set(error, "%s has no temporary folder %s", host,
			  client->ssh.status == BOARD_HAS_NO_ROOM ? "with room for cgrec"
								  : "in which a program can run");
		return error_remedy(error, "there, run: mount -t tmpfs tmpfs /dev/shm");
	}
	error_set(error, "%s%s does not run on %s", client->build.path,
		  client->build.is_own ? ", sent for lack of a static build," : "", host);
	return board_build_advise(&client->build, error);
}

static bool explain_lost_link(struct client *client)
{
	const char *host = client->job->destination;

	if (client->stage < STAGE_RUNNING && !client->ssh.link.is_garbled)
		return explain_failed_start(client);
	client->is_abandoned = true;
	if (client->ssh.link.is_garbled)
		return error_set(&client->error, "%s sent something other than cgrec's messages",
				 host);
	if (client->ssh.link.is_closed)
		return error_set(&client->error, "the link to %s dropped", host);
	return error_set(&client->error, "%s has not answered for %d seconds", host,
			 SILENT_TICK_LIMIT * TICK_MS / 1000);
}

/* Silence is counted in ticks, so that the time for which we were stopped is no part of it. */
static bool converse(struct client *client)
{
	struct link *link = &client->ssh.link;

	while (client->stage != STAGE_FETCHING || fetch_is_busy(client->fetch)) {
		struct pollfd fds[] = {
			[2] = { client->signals, POLLIN },
			{ client->awaits_input ? STDIN_FILENO : -1, POLLIN },
		};

		if (link->is_closed || link->is_garbled ||
		    client->silent_ticks >= SILENT_TICK_LIMIT)
			return explain_lost_link(client);
		link_watch(link, fds);
		if (poll(fds, ARRAY_COUNT(fds), TICK_MS) == 0 && client->stage >= STAGE_RUNNING)
			client->silent_ticks++;
		if (fds[0].revents)
			client->silent_ticks = 0;
		link_exchange(link, fds);
		if (!take_incoming(client) || (fds[2].revents && !take_signals(client)))
			return false;
		if (fds[3].revents)
			relay_input(client);
	}
	return true;
}

static bool prepare(struct client *client)
{
	const struct remote_job *job = client->job;

	client->fetch = fetch_new(&client->ssh.link, job->fetches_files);
	return (!job->recording || (client->sink = sink_new(job->recording, &client->error))) &&
	       watch_signals(client) && ssh_init(&client->ssh, job->destination, &client->error);
}

int remote_run(const struct remote_job *job)
{
	CLEANUP(client_fini)
	struct client client = { .job = job,
				 .signals = -1,
				 .ssh = { .link = { -1, -1 }, .terminal = -1 } };
	bool succeeded = prepare(&client) && converse(&client);
	struct error error = client.error;

	if (!store(&client, true) && succeeded) {
		succeeded = false;
		error = client.error;
	}
	ssh_end(&client.ssh, client.is_abandoned);
	if (!succeeded && client.is_published && !*error.remedy && !sink_is_stream(client.sink))
		error_remedy(&error, "what had arrived is kept in %s", job->recording->path);
	fetch_print_problems(client.fetch);
	if (succeeded)
		return client.status;
	error_print(&error);
	return client.is_abandoned && client.interrupts && client.status ? client.status
									 : EXIT_CGREC_FAILED;
}
