#include "front/viewer.h"

#include "base/file.h"
#include "record/target/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	LOG_LIMIT = 64 * 1024,
	READ_SIZE = 16 * 1024,
	CLOSE_PATIENCE_MS = 100,
};

struct child {
	pid_t pid; /* 0 before it starts, and once it has ended */
	int status;
	bool has_started;
};

struct pair {
	char *const *viewer_words;
	bool takes_terminal;
	sigset_t user_mask;
	int signals;
	int recording; /* the reading ends of two pipes, or -1 */
	int messages;
	struct buffer log;
	bool log_is_cut;
	struct child recorder;
	struct child viewer;
	bool is_ending; /* at the user's wish, so the command's death is no failure */
};

static void pair_fini(struct pair *pair)
{
	file_closep(&pair->signals);
	file_closep(&pair->recording);
	file_closep(&pair->messages);
	buffer_fini(&pair->log);
}

/* Each of `fds` replaces a standard descriptor, unless it is -1. */
static bool start(const struct pair *pair, struct child *child, char *const *words,
		  const int fds[3], struct error *error)
{
	const pid_t pid = fork();

	if (pid < 0)
		return error_set_system(error, errno, "cannot start %s", words[0]);
	if (pid) {
		*child = (struct child){ .pid = pid, .has_started = true };
		return true;
	}
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fds[fd] >= 0)
			dup2(fds[fd], fd);
	/* Ctrl-C ends the recorder, and the last table follows from that. */
	if (child == &pair->viewer && !pair->takes_terminal)
		signal(SIGINT, SIG_IGN);
	sigprocmask(SIG_SETMASK, &pair->user_mask, NULL);
	subcommand_execute(words, error);
	error_print(error);
	_exit(EXIT_CGREC_FAILED);
}

static bool start_recorder(struct pair *pair, char *const *words, struct error *error)
{
	const bool holds_messages = pair->takes_terminal && isatty(STDERR_FILENO);
	int recording[2], messages[2] = { -1, -1 };

	if (pipe2(recording, O_CLOEXEC) != 0 || (holds_messages && pipe2(messages, O_CLOEXEC) != 0))
		return error_set_system(error, errno, "cannot make a pipe");

	CLEANUP(file_closep)
	const int input = pair->takes_terminal && isatty(STDIN_FILENO)
				  ? open("/dev/null", O_RDONLY | O_CLOEXEC)
				  : -1;
	CLEANUP(file_closep) const int output = recording[1];
	CLEANUP(file_closep) const int errors = messages[1];

	pair->recording = recording[0];
	pair->messages = messages[0];
	return start(pair, &pair->recorder, words, (int[]){ input, output, errors }, error);
}

static bool watch_signals(struct pair *pair, struct error *error)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	struct sigaction action;
	sigset_t taken;

	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&taken);
	for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
		if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaddset(&taken, numbers[i]);
	sigprocmask(SIG_BLOCK, &taken, &pair->user_mask);
	pair->signals = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	return pair->signals >= 0 || error_set_system(error, errno, "cannot watch for signals");
}

static void send_signal(const struct child *child, int number)
{
	if (child->pid)
		kill(child->pid, number);
}

/* True if it has just ended. */
static bool reap(struct child *child)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
		return false;
	child->pid = 0;
	child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return true;
}

/* Such a recorder has told its command to end already. It closes the pipe after its last write. */
static bool has_recorded_all(const struct pair *pair)
{
	return poll(&(struct pollfd){ .fd = pair->recording }, 1, CLOSE_PATIENCE_MS) > 0;
}

static void take_signals(struct pair *pair)
{
	struct signalfd_siginfo info;

	while (read(pair->signals, &info, sizeof info) == sizeof info) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		pair->is_ending = true;
		/* Keys signal the whole group. */
		if (info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP)
			continue;
		send_signal(pair->takes_terminal && pair->viewer.pid ? &pair->viewer
								     : &pair->recorder,
			    SIGTERM);
	}
	reap(&pair->recorder);
	if (!reap(&pair->viewer))
		return;
	/* ncurses exits with 1 at a signal. */
	if (pair->is_ending && pair->takes_terminal)
		pair->viewer.status = 0;
	if (!pair->recorder.pid || has_recorded_all(pair))
		return;
	pair->is_ending = true;
	send_signal(&pair->recorder, SIGTERM);
}

/* Closes the descriptor at its end. */
static void read_into(int *fd, struct buffer *out)
{
	const ssize_t size = read(*fd, buffer_reserve(out, READ_SIZE), READ_SIZE);

	if (size > 0) {
		out->size += (size_t)size;
	} else {
		close(*fd);
		*fd = -1;
	}
}

static void keep_messages(struct pair *pair)
{
	struct buffer *log = &pair->log;

	read_into(&pair->messages, log);
	if (log->size < 2 * LOG_LIMIT)
		return;
	memmove(log->bytes, log->bytes + log->size - LOG_LIMIT, LOG_LIMIT);
	log->size = LOG_LIMIT;
	pair->log_is_cut = true;
}

/* The viewer starts with the recording, so a recorder that fails or asks has the terminal. */
static bool take_recording(struct pair *pair, short events, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer unwanted = { 0 };

	if (!pair->viewer.has_started && events & POLLIN)
		return start(pair, &pair->viewer, pair->viewer_words,
			     (int[]){ pair->recording, -1, -1 }, error);
	read_into(&pair->recording, &unwanted);
	return true;
}

static bool supervise(struct pair *pair, struct error *error)
{
	for (;;) {
		const bool is_running = pair->recorder.pid || pair->viewer.pid;
		struct pollfd fds[] = {
			{ pair->signals, POLLIN },
			{ pair->messages, POLLIN },
			{ pair->viewer.pid ? -1 : pair->recording, POLLIN },
		};

		if (poll(fds, ARRAY_COUNT(fds), is_running ? -1 : 0) == 0)
			return true;
		if (fds[2].revents && !take_recording(pair, fds[2].revents, error))
			return false;
		if (fds[1].revents)
			keep_messages(pair);
		if (fds[0].revents)
			take_signals(pair);
		/* What the command left running may write for ever. */
		if (!is_running && !pair->viewer.pid && pair->log_is_cut)
			return true;
	}
}

static int status_of(const struct pair *pair)
{
	const int status = pair->recorder.status;

	if (pair->viewer.status)
		return EXIT_CGREC_FAILED;
	return pair->is_ending && (status == 128 + SIGTERM || status == 128 + SIGINT) ? 0 : status;
}

int viewer_run(char *const *recorder_words, char *const *viewer_words, bool takes_terminal)
{
	CLEANUP(pair_fini)
	struct pair pair = { .viewer_words = viewer_words,
			     .takes_terminal = takes_terminal,
			     .signals = -1,
			     .recording = -1,
			     .messages = -1 };
	struct error error;
	const bool ran = watch_signals(&pair, &error) &&
			 start_recorder(&pair, recorder_words, &error) && supervise(&pair, &error);

	if (pair.log_is_cut)
		print_notice("this is the end of the command's output; to keep all, add 2>FILE");
	file_write_all(STDERR_FILENO, pair.log.bytes, pair.log.size);
	if (ran)
		return status_of(&pair);
	send_signal(&pair.recorder, SIGTERM);
	error_print(&error);
	return EXIT_CGREC_FAILED;
}
