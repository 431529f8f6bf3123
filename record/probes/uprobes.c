#include "record/probes/uprobes.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "record/perf/tracefs.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/syscall.h>
#include <unistd.h>

#define GROUP_PREFIX "cgrec_"

enum {
	LIST_SIZE_LIMIT = 16 * 1024 * 1024,
	/* From linux/mount.h, which clashes with the C library's header. */
	MOUNT_CLOEXEC = 1,
	MOUNT_CREATE = 6,
};

/* A mount that is attached nowhere (Linux 5.2), so nobody sees it and it ends with cgrec. */
static int mount_privately(void)
{
	CLEANUP(file_closep) const int context = (int)syscall(SYS_fsopen, "tracefs", MOUNT_CLOEXEC);

	if (context < 0 || syscall(SYS_fsconfig, context, MOUNT_CREATE, NULL, NULL, 0) != 0)
		return -1;
	return (int)syscall(SYS_fsmount, context, MOUNT_CLOEXEC, 0);
}

static int open_tracefs(struct error *error)
{
	const int fd = tracefs_open_root(error);

	return fd >= 0 ? fd : mount_privately();
}

/* Opened to append, since truncating would remove everyone's probes. Returns 0 or an errno value.
 */
static int write_command(int tracefs, const char *command)
{
	CLEANUP(file_closep)
	const int fd = openat(tracefs, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd < 0 ? errno : file_write_all(fd, command, strlen(command));
}

static bool is_abandoned(const char *group)
{
	return !procfs_process_of((uint32_t)strtoul(group + strlen(GROUP_PREFIX), NULL, 10));
}

/* Removes a group, or for NULL those of recorders that are gone. A line is "p:GROUP/NAME PLACE". */
static bool remove_group(int tracefs, const char *group)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d/uprobe_events", tracefs);
	CLEANUP(buffer_fini) struct buffer list = { 0 };
	struct error ignored;
	bool is_done = true;

	file_read_all(path, LIST_SIZE_LIMIT, &list, &ignored);
	for (char *rest = buffer_text(&list), *line; (line = strsep(&rest, "\n"));) {
		if (!text_starts_with(line, "p:" GROUP_PREFIX))
			continue;

		const char *name = line + strlen("p:");
		AUTO_FREE char *command = xasprintf("-:%.*s\n", (int)strcspn(name, " "), name);

		if (group ? text_starts_with(name, group) : is_abandoned(name))
			is_done &= write_command(tracefs, command) != EBUSY;
	}
	return is_done;
}

bool uprobes_init(struct uprobes *uprobes, struct error *error)
{
	const int tracefs = open_tracefs(error);

	if (tracefs < 0)
		return false;
	/* Recorders in different containers may have one pid. */
	*uprobes = (struct uprobes){
		.group = xasprintf(GROUP_PREFIX "%d_%" PRIx64, getpid(), clock_now_ns()),
		.tracefs = tracefs,
	};
	if (faccessat(tracefs, "uprobe_events", W_OK, AT_EACCESS) != 0) {
		error_set_system(error, errno, "cannot use uprobe_events in tracefs");
		return error_remedy(error, "run cgrec with sudo, where tracefs can be written");
	}
	remove_group(tracefs, NULL);
	return watchdog_start(&uprobes->watchdog, remove_group, tracefs, uprobes->group, error);
}

void uprobes_fini(struct uprobes *uprobes)
{
	watchdog_finish(&uprobes->watchdog);
	if (uprobes->group)
		close(uprobes->tracefs);
	free(uprobes->group);
}

bool uprobes_add(struct uprobes *uprobes, const char *path, uint64_t file_offset, uint64_t *id,
		 struct error *error)
{
	CLEANUP(file_closep) const int file = file_open_regular(path, NULL, error);

	if (file < 0)
		return false;

	/* By descriptor, since the command is split at spaces. */
	AUTO_FREE char *name = xasprintf("%s/site%" PRIu32, uprobes->group, uprobes->count++);
	AUTO_FREE char *command =
		xasprintf("p:%s /proc/self/fd/%d:0x%" PRIx64 "\n", name, file, file_offset);
	AUTO_FREE char *id_path =
		xasprintf("/proc/self/fd/%d/events/%s/id", uprobes->tracefs, name);
	const int code = write_command(uprobes->tracefs, command);
	int64_t number;

	if (code || !file_read_number(id_path, &number)) {
		error_set_system(error, code ? code : ENOENT, "cannot define a uprobe in %s", path);
		return error_remedy(error,
				    "the kernel's reason is in /sys/kernel/tracing/error_log");
	}
	*id = (uint64_t)number;
	return true;
}
