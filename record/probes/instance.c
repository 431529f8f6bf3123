#include "record/probes/instance.h"

#include "base/file.h"
#include "base/text.h"
#include "record/perf/tracefs.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#define NAME_PREFIX "cgrec-"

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

static bool remove_instance(int folder, const char *path)
{
	return unlinkat(folder, path, AT_REMOVEDIR) == 0 || errno != EBUSY;
}

bool instance_create(struct instance *instance, struct error *error)
{
	const char *events = tracefs_find_events(error);

	if (!events)
		return error_context(error, "cannot count the kernel's calls");
	instance->root = xstrndup(events, (size_t)(text_base_name(events) - events) - 1);
	instance->path = xasprintf("%s/instances/" NAME_PREFIX "%d", instance->root, getpid());
	remove_abandoned(instance->root);
	if (!watchdog_start(&instance->watchdog, remove_instance, AT_FDCWD, instance->path, error))
		return false;
	if (mkdir(instance->path, S_IRWXU) == 0)
		return true;
	error_set_system(error, errno, "cannot create %s", instance->path);
	return error_remedy(error, "run cgrec with sudo");
}

void instance_remove(struct instance *instance)
{
	watchdog_finish(&instance->watchdog);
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
