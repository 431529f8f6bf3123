#include "record/probes/instance.h"

#include "base/file.h"
#include "base/text.h"
#include "record/id_list.h"
#include "record/perf/tracefs.h"
#include "record/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME_PREFIX "cgrec-"

enum {
	/* A dying cgrec may close the lifeline before the instance's files. */
	REMOVAL_TRIES = 500,
	REMOVAL_PAUSE_US = 20 * 1000,
};

static void remove_abandoned(const char *root)
{
	AUTO_FREE char *pattern = xasprintf("%s/instances/" NAME_PREFIX "[0-9]*", root);
	glob_t found = { 0 };

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *number = text_base_name(found.gl_pathv[i]) + strlen(NAME_PREFIX);
		const uint32_t owner = (uint32_t)strtoul(number, NULL, 10);

		if (owner == (uint32_t)getpid() || !procfs_process_of(owner))
			rmdir(found.gl_pathv[i]);
	}
	globfree(&found);
}

static _Noreturn void guard(const char *path, int lifeline)
{
	id_list open_files = { 0 };
	sigset_t all;
	char byte;

	setsid();
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	/* Those who kill cgrec by its name must not hit this too. */
	prctl(PR_SET_NAME, "ftrace-guardian");
	id_list_read_folder("/proc/self/fd", &open_files);
	vector_for_each(fd, &open_files)
		if ((int)*fd != lifeline)
			close((int)*fd);
	send(lifeline, "", 1, MSG_NOSIGNAL);
	recv(lifeline, &byte, 1, 0);
	for (int i = 0; i < REMOVAL_TRIES && rmdir(path) != 0 && errno == EBUSY; i++)
		usleep(REMOVAL_PAUSE_US);
	_exit(EXIT_SUCCESS);
}

static bool start_guardian(struct instance *instance, struct error *error)
{
	int ends[2];
	char ready;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_set_system(error, errno, "cannot guard the ftrace instance");

	const pid_t pid = fork();
	const int code = errno;

	if (pid == 0)
		guard(instance->path, ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return error_set_system(error, code, "cannot guard the ftrace instance");
	}
	instance->guardian = pid;
	instance->lifeline = ends[0];
	recv(instance->lifeline, &ready, 1, 0);
	return true;
}

bool instance_create(struct instance *instance, struct error *error)
{
	const char *events = tracefs_find_events(error);

	if (!events)
		return error_context(error, "cannot count the kernel's calls");
	instance->root = xstrndup(events, (size_t)(text_base_name(events) - events) - 1);
	instance->path = xasprintf("%s/instances/" NAME_PREFIX "%d", instance->root, getpid());
	remove_abandoned(instance->root);
	if (!start_guardian(instance, error))
		return false;
	if (mkdir(instance->path, S_IRWXU) == 0)
		return true;
	error_set_system(error, errno, "cannot create %s", instance->path);
	return error_remedy(error, "run cgrec with sudo");
}

void instance_remove(struct instance *instance)
{
	if (instance->guardian) {
		rmdir(instance->path);
		shutdown(instance->lifeline, SHUT_RDWR);
		close(instance->lifeline);
		TEMP_FAILURE_RETRY(waitpid(instance->guardian, NULL, 0));
	}
	free(instance->root);
	free(instance->path);
	*instance = (struct instance){ 0 };
}

int instance_open(const struct instance *instance, const char *file, int flags, struct error *error)
{
	AUTO_FREE char *path = xasprintf("%s/%s", instance->path, file);
	const int fd = open(path, flags | O_CLOEXEC);

	if (fd < 0)
		error_set_system(error, errno, "cannot open %s", path);
	return fd;
}

bool instance_write(const struct instance *instance, const char *file, const char *text,
		    struct error *error)
{
	CLEANUP(file_closep) const int fd = instance_open(instance, file, O_WRONLY, error);

	if (fd < 0)
		return false;

	const int code = file_write_all(fd, text, strlen(text));

	return !code || error_set_system(error, code, "cannot set %s of %s", file, instance->path);
}
