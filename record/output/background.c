#include "record/output/background.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "record/output/control_file.h"
#include "record/target/command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	BACKLOG = 16
};

struct background {
	struct folder folder;
	char *name;
	int control, listener;
	int client; /* connected, and not answered yet */
	int ready;  /* the pipe on which --start waits */
};

static bool refuse_second_start(const struct background *background, struct error *error)
{
	error_set(error, "a background recorder is already writing %s%s", background->folder.prefix,
		  background->folder.name);
	return error_remedy(error, "end it with --shutdown, or choose another file with -o");
}

/* Removes the control file of a recorder that is gone; under its lock, so only one start does. */
static bool clear_stale_file(const struct background *background, struct error *error)
{
	const struct folder *folder = &background->folder;
	CLEANUP(file_closep)
	const int fd =
		openat(folder->fd, background->name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	CLEANUP(control_file_fini) struct control_file stale = { 0 };
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return true;
	if (fd >= 0 &&
	    (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &status) || !status.st_nlink))
		return refuse_second_start(background, error);
	if (fd < 0 || !control_file_read(fd, &stale)) {
		error_set(error, "%s%s is in the way and is not yours to reuse", folder->prefix,
			  background->name);
		return error_remedy(error, "choose another file with -o");
	}
	if (!stale.ended_well)
		print_notice("the earlier recorder (pid %d) died; what it recorded is kept",
			     stale.pid);
	unlinkat(folder->fd, background->name, 0);
	return true;
}

static bool claim(struct background *background, uint64_t token, struct error *error)
{
	struct sockaddr_un address;
	const socklen_t length = control_socket_address(token, &address);

	if (!clear_stale_file(background, error))
		return false;
	background->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (background->listener < 0 ||
	    bind(background->listener, (const struct sockaddr *)&address, length) != 0 ||
	    listen(background->listener, BACKLOG) != 0)
		return error_set_system(error, errno, "cannot make the recorder's control socket");
	/* Not given away under sudo: only the user who runs the recorder may control it. */
	background->control = openat(background->folder.fd, background->name,
				     O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (background->control < 0 && errno == EEXIST)
		return refuse_second_start(background, error);
	if (background->control >= 0 && flock(background->control, LOCK_EX) == 0)
		return true;
	error_set_system(error, errno, "cannot create %s%s", background->folder.prefix,
			 background->name);
	return error_remedy(error, "choose another place with -o");
}

static _Noreturn void wait_for_start(const struct background *background, pid_t child, int ready)
{
	CLEANUP(control_file_fini) struct control_file file = { 0 };
	char byte;
	const bool started = TEMP_FAILURE_RETRY(read(ready, &byte, 1)) == 1;
	int status = 0;

	if (!started)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (control_file_read(background->control, &file))
		fputs(buffer_text(&file.messages), stderr);
	if (started) {
		print_notice("recording in the background (pid %d); use --status, --dump, --reset "
			     "and --shutdown with the same -o",
			     child);
		_exit(0);
	}
	unlinkat(background->folder.fd, background->name, 0);
	if (!WIFEXITED(status))
		print_notice("the recorder was killed by signal %d as it started",
			     WTERMSIG(status));
	_exit(WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : EXIT_CGREC_FAILED);
}

static void detach(const struct background *background, uint64_t token)
{
	/* A description of its own, or a command that inherits stderr would hold the lock too. */
	CLEANUP(file_closep)
	const int log = openat(background->folder.fd, background->name,
			       O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
	CLEANUP(file_closep) const int null = open("/dev/null", O_RDWR);
	struct stat ours, opened;
	const bool same = fstat(background->control, &ours) == 0 && fstat(log, &opened) == 0 &&
			  ours.st_dev == opened.st_dev && ours.st_ino == opened.st_ino;

	dprintf(background->control, CONTROL_FILE_START "%d %" PRIx64 "\n", getpid(), token);
	setsid();
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(same ? log : background->control, STDERR_FILENO);
}

/* Unguessable, so that no other user can take the socket's name first. */
static uint64_t new_token(void)
{
	return hash_bytes((const void *)getauxval(AT_RANDOM), 16) ^ clock_now_ns();
}

static bool fork_recorder(struct background *background, uint64_t token, struct error *error)
{
	int ready[2];
	const pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;

	if (child < 0) {
		error_set_system(error, errno, "cannot start the background recorder");
		unlinkat(background->folder.fd, background->name, 0);
		return false;
	}
	close(ready[child ? 1 : 0]);
	if (child)
		wait_for_start(background, child, ready[0]);
	background->ready = ready[1];
	detach(background, token);
	return true;
}

struct background *background_start(const char *path, struct error *error)
{
	if (text_equal(path, "-")) {
		error_set(error, "--start cannot write to standard output");
		error_remedy(error, "give -o the name of a file");
		return NULL;
	}

	struct background *background = xcalloc(1, sizeof *background);
	const uint64_t token = new_token();

	background->control = background->listener = background->client = background->ready = -1;
	if (folder_open(&background->folder, path, error)) {
		background->name = control_file_name(&background->folder);
		if (claim(background, token, error) && fork_recorder(background, token, error))
			return background;
	}
	background_free(background);
	return NULL;
}

void background_free(struct background *background)
{
	if (!background)
		return;
	/* No mark after a failed start, whose messages --start is about to show. */
	if (background->control >= 0 && background->ready < 0)
		dprintf(background->control, CONTROL_END_MARK);
	file_closep(&background->listener);
	file_closep(&background->control);
	file_closep(&background->client);
	file_closep(&background->ready);
	folder_fini(&background->folder);
	free(background->name);
	free(background);
}

void background_announce(struct background *background)
{
	file_write_all(background->ready, "", 1);
	close(background->ready);
	background->ready = -1;
}

static bool is_owner(int client)
{
	struct ucred peer;
	socklen_t size = sizeof peer;

	return getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

static void hang_up(struct background *background)
{
	close(background->client);
	background->client = -1;
}

int background_fd(const struct background *background)
{
	return background->listener;
}

enum background_request background_take_request(struct background *background)
{
	for (int turn = 0; turn < BACKLOG; turn++) {
		uint8_t request = 0;

		if (background->client < 0)
			background->client = accept4(background->listener, NULL, NULL,
						     SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (background->client < 0)
			break;
		if (is_owner(background->client) && recv(background->client, &request, 1, 0) < 0 &&
		    errno == EAGAIN)
			break;
		if (request >= BACKGROUND_STATUS && request <= BACKGROUND_SHUTDOWN)
			return (enum background_request)request;
		hang_up(background);
	}
	return BACKGROUND_NONE;
}

void background_answer(struct background *background, const char *text)
{
	send(background->client, text, strlen(text), MSG_NOSIGNAL);
	hang_up(background);
}
