#include "image/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
	STATUS_SIZE_LIMIT = 1024 * 1024,
	VDSO_SIZE_LIMIT = 256 * 1024,
	START_TIME_FIELD = 22, /* of /proc/PID/stat */
	DESCRIPTOR_SCAN_LIMIT = 1024,
	ELF_HEAD_SIZE = 4096,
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
	elf_file_free(file->elf);
	*file = (struct mapped_file){ .fd = -1 };
}

/* Linkers put the build-ID in the first page, which costs far less to read than to map. */
static struct elf_file *read_through_build_id(int fd, const char *path)
{
	void *bytes = xmalloc(ELF_HEAD_SIZE);
	const ssize_t got = pread(fd, bytes, ELF_HEAD_SIZE, 0);
	struct error ignored;
	struct elf_file *head = elf_file_adopt(bytes, (size_t)MAX(got, 0), path, &ignored);

	if (head && *head->build_id)
		return head;
	elf_file_free(head);
	return elf_file_map(fd, path, &ignored);
}

bool mapped_file_accept(struct mapped_file *file, int fd, const struct mapping *mapping)
{
	bool is_it = fd >= 0;

	*file = (struct mapped_file){ .fd = fd };
	is_it = is_it && fstat(fd, &file->status) == 0;
	if (is_it && mapping->build_id) {
		file->elf = read_through_build_id(fd, mapping->path);
		is_it = file->elf && build_id_matches(mapping->build_id, file->elf->build_id);
	} else if (is_it) {
		/* Not the device: btrfs and overlayfs show stat() another than they show perf. */
		is_it = !mapping->inode || mapping->inode == file->status.st_ino;
	}
	if (!is_it)
		mapped_file_fini(file);
	return is_it;
}

static bool try_path(struct mapped_file *file, const struct mapping *mapping, char *made_path)
{
	AUTO_FREE char *path = made_path;
	struct error ignored;

	return mapped_file_accept(file, file_open_regular(path, NULL, &ignored), mapping);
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

/* Whether the kernel says that the file is still mapped, and still has this name. */
static bool is_still_mapped(uint32_t pid, const struct mapping *mapping)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	AUTO_FREE char *inode = xasprintf(" %" PRIu64 " ", mapping->inode);
	const char *at = strstr(read_proc_file(pid, "maps", &text), inode);

	if (!at)
		return false;
	at += strlen(inode);
	at += strspn(at, " ");
	return text_starts_with(at, mapping->path) && at[strlen(mapping->path)] == '\n';
}

bool process_open_mapped_file(uint32_t pid, const struct mapping *mapping, struct mapped_file *file)
{
	const struct mapping by_path = { .path = mapping->path };

	if (try_path(file, mapping, xasprintf("/proc/%u/root%s", pid, mapping->path)) ||
	    try_path(file, mapping, xstrdup(mapping->path)) ||
	    try_path(file, mapping,
		     xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
			       mapping->start + mapping->length)))
		return true;
	if (!mapping->build_id && !mapping->inode)
		return false;
	if (try_path(file, mapping, xasprintf("/proc/%u/exe", pid)) ||
	    try_descriptors(pid, mapping, file))
		return true;
	/* Stacked file systems can give stat() another inode too. */
	return !mapping->build_id && is_still_mapped(pid, mapping) &&
	       try_path(file, &by_path, xasprintf("/proc/%u/root%s", pid, mapping->path));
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
