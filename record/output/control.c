#include "record/output/control.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/output/control_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/time.h>
#include <unistd.h>

/* The exit statuses of --status, as init scripts have them. */
enum {
	STATUS_DIED = 1,
	STATUS_NOT_RUNNING = 3
};
enum {
	ANSWER_TIMEOUT_SECONDS = 60,
	ANSWER_LIMIT = 8 * 1024
};

struct recorder {
	const char *path;
	struct folder folder;
	char *name;
	int fd;
	struct control_file file;
};

static void recorder_fini(struct recorder *recorder)
{
	control_file_fini(&recorder->file);
	file_closep(&recorder->fd);
	free(recorder->name);
	folder_fini(&recorder->folder);
}

static void print_line(FILE *stream, const char *text)
{
	CLEANUP(buffer_fini) struct buffer line = { 0 };

	text_append_printable(&line, text);
	fprintf(stream, "%s\n", buffer_text(&line));
}

/* The profiled command may have written there too, so they are not trusted with the terminal. */
static void print_notices(struct recorder *recorder)
{
	char *rest = buffer_text(&recorder->file.messages);

	for (const char *line; (line = strsep(&rest, "\n"));)
		if (*line)
			print_line(stderr, line);
}

static bool report_absence(const struct recorder *recorder, enum background_request request,
			   int *exit_status, struct error *error)
{
	if (request == BACKGROUND_STATUS) {
		puts("not running");
		*exit_status = STATUS_NOT_RUNNING;
		return true;
	}
	error_set(error, "no background recorder is writing %s", recorder->path);
	return error_remedy(error,
			    "start one with --start, or give the -o that it was started with");
}

static bool report_end(struct recorder *recorder, enum background_request request, int *exit_status,
		       struct error *error)
{
	const bool died = !recorder->file.ended_well;

	if (request == BACKGROUND_STATUS || request == BACKGROUND_SHUTDOWN)
		print_notices(recorder);
	if (died)
		print_notice(
			"the recorder (pid %d) died; what it recorded until then is kept in %s",
			recorder->file.pid, recorder->path);
	if (request == BACKGROUND_SHUTDOWN) {
		unlinkat(recorder->folder.fd, recorder->name, 0);
		return true;
	}
	if (died && request == BACKGROUND_STATUS) {
		puts("not running: died");
		*exit_status = STATUS_DIED;
		return true;
	}
	return report_absence(recorder, request, exit_status, error);
}

static bool exchange(const struct recorder *recorder, enum background_request request,
		     struct buffer *answer, struct error *error)
{
	CLEANUP(file_closep) const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	const struct timeval timeout = { .tv_sec = ANSWER_TIMEOUT_SECONDS };
	const uint8_t byte = (uint8_t)request;
	struct sockaddr_un address;
	const socklen_t length = control_socket_address(recorder->file.token, &address);
	ssize_t got = -1;

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
	    connect(fd, (const struct sockaddr *)&address, length) == 0 &&
	    send(fd, &byte, 1, MSG_NOSIGNAL) == 1)
		got = TEMP_FAILURE_RETRY(
			recv(fd, buffer_reserve(answer, ANSWER_LIMIT), ANSWER_LIMIT, 0));
	if (got >= 0) {
		answer->size = (size_t)got;
		return true;
	}
	error_set_system(error, errno, "the recorder (pid %d) does not answer", recorder->file.pid);
	return error_remedy(error, "ask from its own container, or end it with: kill %d",
			    recorder->file.pid);
}

static bool open_control_file(struct recorder *recorder, struct error *error)
{
	recorder->name = control_file_name(&recorder->folder);
	recorder->fd = openat(recorder->folder.fd, recorder->name,
			      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (recorder->fd >= 0 || errno == ENOENT)
		return true;
	if (errno != EACCES)
		return error_set_system(error, errno, "cannot open %s.control", recorder->path);
	error_set(error, "the recorder of %s belongs to another user", recorder->path);
	return error_remedy(error, "only its owner can control it, so run this as that user");
}

bool control_ask(const char *path, enum background_request request, int *exit_status,
		 struct error *error)
{
	CLEANUP(recorder_fini) struct recorder recorder = { .path = path, .fd = -1 };
	CLEANUP(buffer_fini) struct buffer answer = { 0 };

	*exit_status = 0;
	if (!folder_open(&recorder.folder, path, error) || !open_control_file(&recorder, error))
		return false;
	if (recorder.fd < 0 || !control_file_read(recorder.fd, &recorder.file))
		return report_absence(&recorder, request, exit_status, error);
	if (control_file_is_locked(&recorder.folder) &&
	    !exchange(&recorder, request, &answer, error) &&
	    control_file_is_locked(&recorder.folder))
		return false;
	if (answer.size) {
		AUTO_FREE char *line =
			xasprintf("pid %d %s", recorder.file.pid, buffer_text(&answer));

		print_line(stdout, line);
		return true;
	}
	/* It hangs up without a word only as it ends; its lock goes last. */
	TEMP_FAILURE_RETRY(flock(recorder.fd, LOCK_SH));
	control_file_fini(&recorder.file);
	control_file_read(recorder.fd, &recorder.file);
	return report_end(&recorder, request, exit_status, error);
}
