#include "image/store/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A mapping that seems older has a time from another clock, as on kernels before 4.1. */
#define MAPPING_AGE_LIMIT_NS (60 * NS_PER_SECOND)

enum {
	STATUS_SIZE_LIMIT = 1024 * 1024,
	VDSO_SIZE_LIMIT = 256 * 1024,
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
	RESERVED_PIDS = 300,   /* the kernel's: a wrap skips these */
	DESCRIPTOR_SCAN_LIMIT = 1024,
};

static const char *read_proc_file(uint32_t pid, const char *name, struct buffer *text)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/%s", pid, name);
	struct error ignored;

	buffer_clear(text);
	file_read_all(path, STATUS_SIZE_LIMIT, text, &ignored);
	return buffer_text(text);
}

/* Of the numbers on a line of /proc/PID/status, the last is the innermost pid and the fsuid. */
static void read_last_number(const char *status, const char *key, uint32_t *number)
{
	const char *line = strstr(status, key);

	if (!line)
		return;
	const char *digits = strchrnul(line + 1, '\n');

	while (digits[-1] >= '0' && digits[-1] <= '9')
		digits--;
	*number = (uint32_t)strtoul(digits, NULL, 10);
}

void process_read_identity(uint32_t pid, struct process_identity *identity)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	const char *status = read_proc_file(pid, "status", &text);

	read_last_number(status, "\nNSpid:", &identity->inner_pid);
	read_last_number(status, "\nUid:", &identity->user);
	const char *field = strrchr(read_proc_file(pid, "stat", &text), ')');

	for (int i = 2; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	if (field)
		identity->started_ns = clock_read_ns(CLOCK_REALTIME) -
				       clock_read_ns(CLOCK_BOOTTIME) +
				       strtoull(field, NULL, 10) *
					       (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/* The number that follows `key` in a file, or `otherwise`. */
static uint64_t read_number_after(const char *path, const char *key, uint64_t otherwise)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct error ignored;
	const char *found = file_read_all(path, STATUS_SIZE_LIMIT, &text, &ignored)
				    ? strstr(buffer_text(&text), key)
				    : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : otherwise;
}

bool process_pids_may_repeat_since(uint64_t time_ns)
{
	const uint64_t forks = read_number_after("/proc/stat", "\nprocesses ", UINT32_MAX);

	return time_ns < clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME) ||
	       forks + RESERVED_PIDS >= read_number_after("/proc/sys/kernel/pid_max", "", 0);
}

bool process_has_memory(uint32_t pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/exe", pid);

	return access(path, F_OK) == 0;
}

static bool differs_from_ours(uint32_t pid, const char *name)
{
	AUTO_FREE char *theirs = xasprintf("/proc/%u/%s", pid, name);
	AUTO_FREE char *ours = xasprintf("/proc/self/%s", name);
	struct stat left, right;

	return stat(theirs, &left) == 0 && stat(ours, &right) == 0 &&
	       (left.st_dev != right.st_dev || left.st_ino != right.st_ino);
}

bool process_has_own_clock(uint32_t pid)
{
	return differs_from_ours(pid, "ns/time");
}

int process_open_foreign_root(uint32_t pid)
{
	if (!differs_from_ours(pid, "root") && !differs_from_ours(pid, "root/tmp"))
		return -1;
	AUTO_FREE char *path = xasprintf("/proc/%u/root", pid);

	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

void mapped_file_fini(struct mapped_file *file)
{
	file_closep(&file->fd);
	*file = (struct mapped_file){ .fd = -1 };
}

/* btrfs, overlayfs and their like show stat() an anonymous device, and perf another. */
static bool has_other_device(int fd, const struct stat *status, const struct mapping *mapping)
{
	struct statfs system;

	return mapping->device && mapping->device != status->st_dev &&
	       (major(status->st_dev) ||
		(fstatfs(fd, &system) == 0 && system.f_type == TMPFS_MAGIC));
}

uint32_t mapped_file_generation(int fd)
{
	uint32_t generation[2] = { 0 }; /* the request asks for a long, and gets an int */

	return syscall(SYS_ioctl, fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0;
}

bool mapped_file_has_inode(int fd, const struct stat *status, const struct mapping *mapping)
{
	const uint32_t generation = mapping->inode_generation ? mapped_file_generation(fd) : 0;

	return status->st_ino == mapping->inode &&
	       (!generation || generation == (uint32_t)mapping->inode_generation);
}

bool file_time_is_after(struct timespec time, uint64_t mapped_ns)
{
	const uint64_t mapping_age = clock_now_ns() - mapped_ns;
	const uint64_t age = clock_read_ns(CLOCK_REALTIME) - (uint64_t)time.tv_sec * NS_PER_SECOND -
			     (uint64_t)time.tv_nsec;

	return mapped_ns && mapping_age < MAPPING_AGE_LIMIT_NS && age < mapping_age;
}

static bool try_path(struct mapped_file *file, const struct mapping *mapping, char *made_path)
{
	AUTO_FREE char *path = made_path;
	struct error ignored;

	file->fd = file_open_regular(path, &file->status, &ignored);
	if (file->fd >= 0 && mapping->inode &&
	    (!mapped_file_has_inode(file->fd, &file->status, mapping) ||
	     has_other_device(file->fd, &file->status, mapping)))
		mapped_file_fini(file);
	return file->fd >= 0;
}

/* An ordinary user may not open map_files, but a memfd or deleted library is often still open. */
static bool try_descriptors(uint32_t pid, const struct mapping *mapping, struct mapped_file *file)
{
	AUTO_FREE char *folder = xasprintf("/proc/%u/fd", pid);
	DIR *stream = opendir(folder);
	const struct dirent *entry;
	bool is_found = false;

	if (!stream)
		return false;
	for (int i = 0; !is_found && i < DESCRIPTOR_SCAN_LIMIT && (entry = readdir(stream)); i++) {
		char target[PATH_MAX] = "";

		if (readlinkat(dirfd(stream), entry->d_name, target, sizeof target - 1) > 0 &&
		    text_starts_with(target, mapping->path))
			is_found =
				try_path(file, mapping, xasprintf("%s/%s", folder, entry->d_name));
	}
	closedir(stream);
	return is_found;
}

/* Whether the kernel says that the inode is still mapped; with `by_name`, under the same name. */
static bool is_still_mapped(uint32_t pid, const struct mapping *mapping, bool by_name)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	AUTO_FREE char *inode = xasprintf(" %" PRIu64 " ", mapping->inode);
	const char *at = strstr(read_proc_file(pid, "maps", &text), inode);

	if (!at || !by_name)
		return at;
	at += strlen(inode);
	at += strspn(at, " ");
	return text_starts_with(at, mapping->path) && at[strlen(mapping->path)] == '\n';
}

/* A container that is a snapshot of our own root has our inode numbers too. */
static bool try_own_root(uint32_t pid, const struct mapping *mapping, struct mapped_file *file)
{
	if (try_path(file, mapping, xstrdup(mapping->path)) &&
	    file->status.st_dev != mapping->device && differs_from_ours(pid, "root"))
		mapped_file_fini(file);
	return file->fd >= 0;
}

static bool find_mapped_file(uint32_t pid, const struct mapping *mapping, struct mapped_file *file)
{
	const struct mapping by_path = { .path = mapping->path };

	if (try_path(file, mapping, xasprintf("/proc/%u/root%s", pid, mapping->path)) ||
	    try_own_root(pid, mapping, file) ||
	    try_path(file, mapping,
		     xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
			       mapping->start + mapping->length)))
		return true;
	if (!mapping->inode)
		return false;
	if (try_path(file, mapping, xasprintf("/proc/%u/exe", pid)) ||
	    try_descriptors(pid, mapping, file))
		return true;
	/* Stacked file systems can give stat() another inode too. */
	return is_still_mapped(pid, mapping, true) &&
	       try_path(file, &by_path, xasprintf("/proc/%u/root%s", pid, mapping->path));
}

bool process_open_mapped_file(uint32_t pid, const struct mapping *mapping, uint64_t mapped_ns,
			      struct mapped_file *file)
{
	if (!find_mapped_file(pid, mapping, file))
		return false;
	/* cp -p and tar set the time of modification back. A rename or chmod looks the same. */
	if (file_time_is_after(file->status.st_ctim, mapped_ns) && file->status.st_nlink &&
	    (file_time_is_after(file->status.st_mtim, mapped_ns) ||
	     !is_still_mapped(pid, mapping, false)))
		mapped_file_fini(file);
	return file->fd >= 0;
}

struct elf_file *process_own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct error ignored;

	if (!header)
		return NULL;
	const size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;

	return elf_file_adopt(xmemdup(header, size), size, "[vdso]", &ignored);
}

struct elf_file *process_read_vdso(uint32_t pid, const struct mapping *mapping)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/mem", pid);
	CLEANUP(file_closep) const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const size_t size = (size_t)MIN(mapping->length, VDSO_SIZE_LIMIT);
	void *bytes = xmalloc(size);
	const ssize_t got = pread(fd, bytes, size, (off_t)mapping->start);
	struct error ignored;

	return elf_file_adopt(bytes, (size_t)MAX(got, 0), "[vdso]", &ignored);
}
