#include "record/perf/cgroup.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>

/* Perf events follow their own version 1 hierarchy if there is one, else the unified one. */
static char *find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *found = NULL;

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));)
		if ((text_equal(mount->mnt_type, "cgroup2") && !found) ||
		    (text_equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event"))) {
			free(found);
			found = xstrdup(mount->mnt_dir);
		}
	if (mounts)
		endmntent(mounts);
	return found;
}

int cgroup_open(const char *name, struct error *error)
{
	AUTO_FREE char *mount = find_mount();

	if (!mount) {
		error_set(error, "no cgroup file system is mounted");
		error_remedy(error, "run: sudo mount -t cgroup2 none /sys/fs/cgroup");
		return -1;
	}

	AUTO_FREE char *path = text_starts_with(name, mount)
				       ? xstrdup(name)
				       : xasprintf("%s/%s", mount, name + (*name == '/'));
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0) {
		error_set_system(error, errno, "cannot open the cgroup %s", path);
		error_remedy(error, "/proc/PID/cgroup names a process's group");
	}
	return fd;
}
