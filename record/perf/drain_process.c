#include "record/perf/drain_process.h"

#include "base/file.h"
#include "record/system/id_list.h"
#include "record/system/priority.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BATCH_SIZE = 128 * 1024,
	SOCKET_SIZE = 4 * 1024 * 1024, /* or as much as is allowed */
	FIRST_INTERVAL_MS = 5,
	PATIENCE_MS = 100,   /* after which the child may have been stopped */
	EXIT_ENDED_FULL = 2, /* all is sent, but a ring may have a loss yet to tell */
};

/*
 * cgrec sends an interval in milliseconds to begin a round. The child sends each record behind its
 * struct backlog_record, and one of size 0 to end the round.
 */
struct drain_process {
	pid_t pid;
	struct backlog *backlog;
	FILE *channel;
	bool is_in_round;
	_Alignas(uint64_t) uint8_t bytes[UINT16_MAX];
	char buffer[BATCH_SIZE];
};

struct child {
	struct backlog *backlog;
	int channel;
	int interval_ms;
	bool owes_end_of_round;
	bool is_stopping;
	struct buffer batch;
	size_t sent;
};

static void refill_batch(struct child *child)
{
	struct backlog_record record = { 0 };

	child->batch.size = child->sent = 0;
	while (child->batch.size < BATCH_SIZE && backlog_take(child->backlog, &record)) {
		buffer_append(&child->batch, &record, sizeof record);
		buffer_append(&child->batch, record.bytes, record.size);
	}
	if (child->batch.size < BATCH_SIZE && child->owes_end_of_round) {
		record.size = 0;
		buffer_append(&child->batch, &record, sizeof record);
		child->owes_end_of_round = false;
	}
}

/* True once nothing is left. */
static bool send_backlog(struct child *child)
{
	for (;;) {
		if (child->sent == child->batch.size)
			refill_batch(child);
		if (!child->batch.size)
			return true;

		const ssize_t sent =
			send(child->channel, child->batch.bytes + child->sent,
			     child->batch.size - child->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (sent < 0 && errno != EAGAIN)
			_exit(1);
		if (sent < 0)
			return false;
		child->sent += (size_t)sent;
	}
}

static _Noreturn void serve(struct child *child)
{
	for (;;) {
		while (!child->is_stopping && backlog_fill_ahead(child->backlog))
			continue;

		const bool is_sent = send_backlog(child);
		struct pollfd polled = {
			.fd = child->channel,
			.events = (short)((child->is_stopping ? 0 : POLLIN) |
					  (is_sent ? 0 : POLLOUT)),
		};

		if (is_sent && child->is_stopping) {
			backlog_set_lent(child->backlog, true);
			_exit(backlog_ended_full(child->backlog) ? EXIT_ENDED_FULL : 0);
		}
		if (poll(&polled, 1, child->interval_ms) <= 0 || !(polled.revents & ~POLLOUT))
			continue;
		if (read(child->channel, &child->interval_ms, sizeof child->interval_ms) > 0)
			child->owes_end_of_round = true;
		else
			child->is_stopping = true;
	}
}

static _Noreturn void run_child(struct backlog *backlog, int channel)
{
	CLEANUP(vector_fini) id_list open = { 0 };

	setsid();
	prctl(PR_SET_NAME, "cgrec-drain");
	priority_raise_thread(PRIORITY_DRAIN);
	if (!backlog_adopt(backlog))
		_exit(1);
	id_list_read_folder("/proc/self/fd", &open);
	vector_for_each(fd, &open)
		if ((int)*fd != channel)
			close((int)*fd);
	serve(&(struct child){
		.backlog = backlog, .channel = channel, .interval_ms = FIRST_INTERVAL_MS });
}

struct drain_process *drain_process_new(struct backlog *backlog)
{
	struct backlog_record record;
	int64_t has_autogroup;
	int ends[2];

	if (!file_read_number("/proc/sys/kernel/sched_autogroup_enabled", &has_autogroup) ||
	    !has_autogroup || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return NULL;
	setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){ SOCKET_SIZE }, sizeof(int));
	setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO,
		   &(struct timeval){ .tv_usec = PATIENCE_MS * 1000 }, sizeof(struct timeval));
	backlog_set_lent(backlog, true);

	const pid_t pid = fork();

	if (pid == 0)
		run_child(backlog, ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		backlog_set_lent(backlog, false);
		return NULL;
	}
	/* The child has these too. */
	while (backlog_take(backlog, &record))
		continue;

	struct drain_process *process = xcalloc(1, sizeof *process);

	process->pid = pid;
	process->backlog = backlog;
	process->channel = fdopen(ends[0], "r");
	if (!process->channel)
		memory_exhausted();
	setvbuf(process->channel, process->buffer, _IOFBF, sizeof process->buffer);
	return process;
}

bool drain_process_free(struct drain_process *process)
{
	int status = 0;

	fclose(process->channel);
	kill(process->pid, SIGCONT);
	TEMP_FAILURE_RETRY(waitpid(process->pid, &status, 0));
	backlog_set_lent(process->backlog, false);

	const bool ended_full = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_ENDED_FULL;

	if (ended_full)
		backlog_note_full(process->backlog);
	free(process);
	return !status || ended_full;
}

/* False once the child has ended. One that is stopped would hold up cgrec for ever. */
static bool receive(struct drain_process *process, void *into, size_t size)
{
	size_t got = 0;

	while ((got += fread((char *)into + got, 1, size - got, process->channel)) < size) {
		if (feof(process->channel) || (errno != EAGAIN && errno != EINTR))
			return false;
		clearerr(process->channel);
		kill(process->pid, SIGCONT);
	}
	return true;
}

enum delivery drain_process_take(struct drain_process *process, uint64_t interval_ns,
				 struct backlog_record *record)
{
	const int interval_ms = (int)MAX(1, interval_ns / NS_PER_MS);

	if (!process->is_in_round)
		send(fileno(process->channel), &interval_ms, sizeof interval_ms, MSG_NOSIGNAL);
	if (!receive(process, record, sizeof *record) ||
	    !receive(process, process->bytes, record->size))
		return DELIVERY_ENDED;
	record->bytes = process->bytes;
	process->is_in_round = record->size;
	return record->size ? DELIVERY_RECORD : DELIVERY_CAUGHT_UP;
}

void drain_process_stop(struct drain_process *process)
{
	shutdown(fileno(process->channel), SHUT_WR);
}
