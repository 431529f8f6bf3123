#include "record/signals.h"

#include "record/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* timeout(1) and systemd signal their child first, and its group or cgroup a moment later. */
#define SENDER_PATIENCE_NS (10 * NS_PER_MS)

/* The witness is cat where it can be, so that pidof and pkill do not take it for cgrec. */
static bool spawn_cat(int input, pid_t *pid)
{
	CLEANUP(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
	return posix_spawn(pid, "/bin/cat", &actions, NULL, (char *[]){ "cat", NULL },
			   (char *[]){ NULL }) == 0;
}

static void start_witness(struct signals *signals)
{
	sigset_t all, saved;
	int ends[2];
	pid_t pid;
	char byte;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &saved);
	if (!spawn_cat(ends[0], &pid) && (pid = fork()) == 0) {
		close(ends[1]);
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		_exit(read(ends[0], &byte, 1) != 0);
	}
	pthread_sigmask(SIG_SETMASK, &saved, NULL);
	close(ends[0]);
	if (pid < 0) {
		close(ends[1]);
		return;
	}
	signals->witness = pid;
	signals->witness_input = ends[1];
}

static void dismiss_witness(struct signals *signals)
{
	if (!signals->witness)
		return;
	kill(signals->witness, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(signals->witness, NULL, 0));
	close(signals->witness_input);
	signals->witness = 0;
}

static void fill_taken(sigset_t *taken)
{
	static const int always[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };
	struct sigaction hangup;

	sigemptyset(taken);
	for (size_t i = 0; i < ARRAY_COUNT(always); i++)
		sigaddset(taken, always[i]);
	/* Under nohup the recording goes on. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(taken, SIGHUP);
}

bool signals_init(struct signals *signals, pid_t command, struct error *error)
{
	sigset_t taken;

	fill_taken(&taken);
	*signals = (struct signals){ .fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK),
				     .command = command,
				     .group = getpgrp() };
	if (signals->fd < 0)
		return error_set_system(error, errno, "cannot watch for signals");
	/* Blocked, these make a write fail instead of ending us. */
	sigaddset(&taken, SIGPIPE);
	sigaddset(&taken, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &taken, NULL);
	if (command)
		start_witness(signals);
	return true;
}

void signals_fini(struct signals *signals)
{
	dismiss_witness(signals);
	if (signals->fd >= 0)
		close(signals->fd);
}

static void mask_suspension(int how)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	pthread_sigmask(how, &set, NULL);
}

void signals_defer_suspension(struct signals *signals)
{
	sigset_t taken;

	fill_taken(&taken);
	sigaddset(&taken, SIGTSTP);
	mask_suspension(SIG_BLOCK);
	signalfd(signals->fd, &taken, 0);
}

void signals_suspend_self(void)
{
	raise(SIGTSTP);
	mask_suspension(SIG_UNBLOCK);
	mask_suspension(SIG_BLOCK);
}

static uint64_t bit_of(int number)
{
	return UINT64_C(1) << (number - 1);
}

/* Adds the pending signals to `*ending` and `*from_terminal`, as bits. */
static void read_pending(const struct signals *signals, struct signal_news *news, uint64_t *ending,
			 uint64_t *from_terminal)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof info) == sizeof info) {
		const int number = (int)info.ssi_signo;

		if (number == SIGUSR1 || number == SIGUSR2) {
			news->enable = number == SIGUSR1;
			news->disable = !news->enable;
		} else if (number == SIGTSTP) {
			news->suspend = true;
		} else if (number != SIGCHLD) {
			*ending |= bit_of(number);
			/* A hang-up may go to the session's leader alone. */
			if (info.ssi_code == SI_KERNEL && number != SIGHUP)
				*from_terminal |= bit_of(number);
		}
	}
}

struct signal_news signals_take(struct signals *signals)
{
	uint64_t ending = 0, from_terminal = 0, witnessed = 0;
	struct signal_news news = { 0 };

	read_pending(signals, &news, &ending, &from_terminal);
	news.end = ending;
	if (!ending || !signals->command)
		return news;
	if (ending & ~from_terminal) {
		nanosleep(&(struct timespec){ .tv_nsec = SENDER_PATIENCE_NS }, NULL);
		read_pending(signals, &news, &ending, &from_terminal);
	}
	if (signals->witness)
		procfs_read_field((uint32_t)signals->witness, "ShdPnd", 16, &witnessed);
	if (witnessed & ending) {
		/* A pending signal stays so: the next one needs a new witness. */
		dismiss_witness(signals);
		start_witness(signals);
	}
	if (getpgid(signals->command) == signals->group)
		ending &= ~(witnessed | from_terminal);
	for (int number = 1; number <= SIGTERM; number++)
		if (ending & bit_of(number))
			kill(signals->command, number);
	return news;
}
