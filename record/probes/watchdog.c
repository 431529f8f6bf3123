#include "record/probes/watchdog.h"

#include "base/file.h"
#include "record/system/id_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	/* A dying cgrec may close the channel long before its other descriptors. */
	REMOVAL_TRIES = 6000,
	REMOVAL_PAUSE_US = 100 * 1000,
};

/* It is small, and frees more of the kernel's memory alive than dead. */
static void hide_from_oom_killer(void)
{
	CLEANUP(file_closep) const int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	file_write_all(fd, "-1000", strlen("-1000"));
}

static void detach(int channel, int folder)
{
	CLEANUP(vector_fini) id_list open_files = { 0 };
	sigset_t all;

	setsid();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	/* Those who kill cgrec by its name must not hit this too. */
	prctl(PR_SET_NAME, "ftrace-guardian");
	hide_from_oom_killer();
	id_list_read_folder("/proc/self/fd", &open_files);
	vector_for_each(fd, &open_files)
		if ((int)*fd != channel && (int)*fd != folder)
			close((int)*fd);
}

static _Noreturn void watch(int channel, watchdog_removal *remove, int folder, const char *name)
{
	char byte;

	detach(channel, folder);
	send(channel, "", 1, MSG_NOSIGNAL);

	/* A byte says that cgrec has closed its own, so that only another program can hold it. */
	const int tries = recv(channel, &byte, 1, 0) == 1 ? 1 : REMOVAL_TRIES;

	for (int i = 1; !remove(folder, name) && i < tries; i++)
		usleep(REMOVAL_PAUSE_US);
	_exit(EXIT_SUCCESS);
}

bool watchdog_start(struct watchdog *watchdog, watchdog_removal *remove, int folder,
		    const char *name, struct error *error)
{
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set_system(error, errno, "cannot start the watchdog of tracefs");

	const pid_t pid = fork();
	const int code = errno;

	if (pid == 0)
		watch(ends[1], remove, folder, name);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_set_system(error, code, "cannot start the watchdog of tracefs");
	}
	*watchdog = (struct watchdog){ .pid = pid, .channel = ends[0] };
	recv(watchdog->channel, &ready, 1, 0);
	return true;
}

void watchdog_finish(struct watchdog *watchdog)
{
	if (!watchdog->pid)
		return;
	send(watchdog->channel, "", 1, MSG_NOSIGNAL);
	close(watchdog->channel);
	TEMP_FAILURE_RETRY(waitpid(watchdog->pid, NULL, 0));
	watchdog->pid = 0;
}
