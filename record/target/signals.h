/*
 * The signals that cgrec gets, as a descriptor to poll, and passing them on exactly once.
 *
 * The command shares our process group, so a signal from the terminal or to the group reaches it
 * without our help, and one to cgrec alone does not. The kernel does not say which kind kill(2)
 * sent. So a monitor process in the group blocks every signal: what is pending there was sent
 * to the group. Such a signal is the command's business, except a request to end that comes from
 * outside the command.
 */
#pragma once

#include "base/error.h"

#include <signal.h>

struct signals {
	int fd;
	pid_t command; /* to pass signals on to, or 0 */
	pid_t group;   /* in which cgrec began */
	pid_t monitor; /* or 0 */
	int monitor_input;
};

struct signal_news {
	bool end;     /* a signal that would have ended cgrec */
	bool enable;  /* SIGUSR1 to cgrec alone came last */
	bool disable; /* likewise SIGUSR2 */
};

/* Blocks the signals. Call it after the command is forked, and before any thread starts. */
bool signals_init(struct signals *signals, pid_t command, struct error *error);
void signals_fini(struct signals *signals);

/* Takes the pending signals, and passes on those that the command has not had. */
struct signal_news signals_take(struct signals *signals);
