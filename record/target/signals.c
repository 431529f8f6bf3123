#include "record/target/signals.h"

#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* timeout(1) and systemd signal their child first, and its group or cgroup a moment later. */
#define SENDER_PATIENCE_NS (10 * NS_PER_MS)

enum {
	RENEWAL_LIMIT = 8,
	ANCESTOR_LIMIT = 64,
};

/* Sets of signals, with a bit for each as in /proc/PID/status. */
struct pending {
	uint64_t all;
	uint64_t from_terminal;
	uint64_t from_outside; /* not sent by the command or its descendants */
	int last_toggle;       /* SIGUSR1, SIGUSR2 or 0 */
};

/* The monitor is cat where it can be, so that pidof and pkill do not take it for cgrec. */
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

static void start_monitor(struct signals *signals)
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
	signals->monitor = pid;
	signals->monitor_input = ends[1];
}

static void stop_monitor(struct signals *signals)
{
	if (!signals->monitor)
		return;
	kill(signals->monitor, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(signals->monitor, NULL, 0));
	close(signals->monitor_input);
	signals->monitor = 0;
}

static void fill_taken(const struct signals *signals, sigset_t *taken)
{
	static const int fatal[] = { SIGALRM, SIGVTALRM, SIGPROF, SIGIO, SIGPWR };
	static const int always[] = { SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };
	struct sigaction hangup;

	sigemptyset(taken);
	for (size_t i = 0; i < ARRAY_COUNT(always); i++)
		sigaddset(taken, always[i]);
	/* A command may use these within its group, and they would end cgrec on the spot. */
	for (size_t i = 0; signals->command && i < ARRAY_COUNT(fatal); i++)
		sigaddset(taken, fatal[i]);
	for (int number = SIGRTMIN; signals->command && number <= MIN(SIGRTMAX, 64); number++)
		sigaddset(taken, number);
	/* Under nohup the recording goes on. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(taken, SIGHUP);
}

/*
 * The first real-time signal of a glibc program is one that musl keeps, and will neither block nor
 * ignore. The kernel's record of an action differs between machines, so another signal's is copied.
 */
static void ignore_reserved_signal(void)
{
	enum {
		GLIBC_SIGRTMIN = 34
	};
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	struct sigaction before;
	uint64_t action[8];

	if (SIGRTMIN <= GLIBC_SIGRTMIN || sigaction(SIGRTMIN, &ignore, &before) != 0)
		return;
	if (syscall(SYS_rt_sigaction, SIGRTMIN, NULL, action, _NSIG / 8) == 0)
		syscall(SYS_rt_sigaction, GLIBC_SIGRTMIN, action, NULL, _NSIG / 8);
	sigaction(SIGRTMIN, &before, NULL);
}

bool signals_init(struct signals *signals, pid_t command, struct error *error)
{
	sigset_t taken;

	*signals = (struct signals){ .command = command, .group = getpgrp() };
	if (command)
		ignore_reserved_signal();
	fill_taken(signals, &taken);
	signals->fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_set_system(error, errno, "cannot watch for signals");
	/* Blocked, these make a write fail instead of ending us. */
	sigaddset(&taken, SIGPIPE);
	sigaddset(&taken, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &taken, NULL);
	/* The leader of a session shares its group with none but its own children. */
	if (command || getsid(0) != getpid())
		start_monitor(signals);
	return true;
}

void signals_fini(struct signals *signals)
{
	stop_monitor(signals);
	if (signals->fd >= 0)
		close(signals->fd);
}

static uint64_t bit_of(int number)
{
	return UINT64_C(1) << (number - 1);
}

static bool descends_from(uint64_t pid, pid_t ancestor)
{
	for (int depth = 0; pid && depth < ANCESTOR_LIMIT; depth++) {
		if (pid == (uint64_t)ancestor)
			return true;
		if (!procfs_read_field((uint32_t)pid, "PPid", 10, &pid))
			break;
	}
	return false;
}

static void read_pending(const struct signals *signals, struct pending *pending)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof info) == sizeof info) {
		const int number = (int)info.ssi_signo;

		if (number == SIGCHLD)
			continue;
		pending->all |= bit_of(number);
		if (number == SIGUSR1 || number == SIGUSR2)
			pending->last_toggle = number;
		else if (!descends_from(info.ssi_pid, signals->command))
			pending->from_outside |= bit_of(number);
		/* A hang-up may go to the session's leader alone. */
		if (info.ssi_code == SI_KERNEL && number != SIGHUP)
			pending->from_terminal |= bit_of(number);
	}
}

static uint64_t read_group_signals(const struct signals *signals)
{
	uint64_t to_group = 0;

	if (signals->monitor)
		procfs_read_field((uint32_t)signals->monitor, "ShdPnd", 16, &to_group);
	return to_group;
}

/*
 * A pending signal stays so, and the next one needs a new monitor. That starts before the old one
 * is read, so that no signal to the group falls between the two.
 */
static uint64_t take_group_signals(struct signals *signals, struct pending *pending)
{
	uint64_t to_group = 0;

	for (int i = 0; i < RENEWAL_LIMIT && (read_group_signals(signals) & pending->all); i++) {
		struct signals old = *signals;

		signals->monitor = 0;
		start_monitor(signals);
		read_pending(signals, pending);
		to_group |= read_group_signals(&old) | read_group_signals(signals);
		stop_monitor(&old);
	}
	return to_group;
}

struct signal_news signals_take(struct signals *signals)
{
	const uint64_t toggles = bit_of(SIGUSR1) | bit_of(SIGUSR2);
	const uint64_t requests_to_end =
		bit_of(SIGINT) | bit_of(SIGTERM) | bit_of(SIGHUP) | bit_of(SIGQUIT);
	struct pending pending = { 0 };

	read_pending(signals, &pending);
	if (signals->command && (pending.all & ~toggles & ~pending.from_terminal)) {
		nanosleep(&(struct timespec){ .tv_nsec = SENDER_PATIENCE_NS }, NULL);
		read_pending(signals, &pending);
	}

	const uint64_t to_group =
		(pending.all ? take_group_signals(signals, &pending) : 0) | pending.from_terminal;
	const uint64_t to_us = pending.all & ~to_group;
	const bool enable = (to_us & toggles) == toggles ? pending.last_toggle == SIGUSR1
							 : to_us & bit_of(SIGUSR1);
	uint64_t to_pass = signals->command ? pending.all & ~toggles : 0;

	if (to_pass && getpgid(signals->command) == signals->group)
		to_pass &= to_us;
	for (int number = 1; to_pass; number++, to_pass >>= 1)
		if (to_pass & 1)
			kill(signals->command, number);
	return (struct signal_news){
		.end = (to_us & ~toggles) || (pending.from_outside & requests_to_end),
		.enable = enable,
		.disable = !enable && (to_us & bit_of(SIGUSR2)),
	};
}
