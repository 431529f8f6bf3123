#include "image/keeper.h"

#include "base/file.h"
#include "base/text.h"
#include "image/cache.h"
#include "image/embedded.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
	/* Copying a compiler or a browser would cost a short recording more than all else. */
	PACKAGED_SIZE_LIMIT = 4 * 1024 * 1024
};

static bool is_in_system_folder(const char *path)
{
	static const char *const folders[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/" };

	if (text_starts_with(path, "/usr/local/") || text_starts_with(path, "/usr/src/"))
		return false;
	for (size_t i = 0; i < ARRAY_COUNT(folders); i++)
		if (text_starts_with(path, folders[i]))
			return true;
	return false;
}

/* Whether the file is one that this machine's package manager installed, and so will stay. */
static bool is_packaged(const char *path, const struct stat *status)
{
	struct stat here;

	return status->st_uid == 0 && is_in_system_folder(path) && stat(path, &here) == 0 &&
	       here.st_dev == status->st_dev && here.st_ino == status->st_ino;
}

static bool keep_debug_file(const struct keeping *keeping)
{
	AUTO_FREE char *root = xasprintf("/proc/%u/root", keeping->pid);
	struct error ignored;
	struct stat status;
	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_map(keeping->fd, keeping->build.path, &ignored);
	CLEANUP(elf_file_freep)
	struct elf_file *debug_file =
		file ? locate_debug_file(&(struct search){ .symfs = root }, file, file->path)
		     : NULL;

	if (!debug_file)
		return false;
	CLEANUP(file_closep) const int fd = file_open_regular(debug_file->path, &status, &ignored);
	const char *path = debug_file->path;

	if (text_starts_with(path, root))
		path += strlen(root) + 1;
	return fd >= 0 && !is_packaged(path, &status) &&
	       cache_add(&keeping->build, CACHE_DEBUG_FILE, fd);
}

/* Sections and their headers come last, and the outer file may go on for gigabytes. */
static size_t own_size(const struct elf_file *file)
{
	struct cursor header =
		elf_file_at_offset(file, file->word_size == 8 ? offsetof(Elf64_Ehdr, e_shoff)
							      : offsetof(Elf32_Ehdr, e_shoff));
	uint64_t end =
		cursor_word(&header, file->word_size) + file->sections.count * sizeof(Elf64_Shdr);

	vector_for_each(section, &file->sections)
		if (section->type != SHT_NOBITS)
			end = MAX(end, section->offset + section->size);
	vector_for_each(segment, &file->segments)
		end = MAX(end, segment->offset + segment->file_size);
	return (size_t)MIN(end, file->size);
}

/* With no build-ID, the size up to the outer file's end is part of its identity. */
static bool keep_embedded(const struct keeping *keeping, const struct stat *outer)
{
	struct error ignored;
	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_map(keeping->fd, keeping->build.path, &ignored);
	CLEANUP(file_closep) const int copy = memfd_create("embedded", MFD_CLOEXEC);

	return file && copy >= 0 &&
	       file_write_all(copy, file->bytes, *file->build_id ? own_size(file) : file->size) ==
		       0 &&
	       futimens(copy, (struct timespec[]){ outer->st_atim, outer->st_mtim }) == 0 &&
	       cache_add(&keeping->build, CACHE_BINARY, copy);
}

static bool keep(const struct keeping *keeping)
{
	struct stat status;
	size_t outer_length;

	/* A file that was written over in place is no longer the build that ran. */
	if (fstat(keeping->fd, &status) != 0 || modified_ns(&status) != keeping->build.modified_ns)
		return false;
	if (embedded_offset(keeping->build.path, &outer_length))
		return keep_embedded(keeping, &status);
	if (is_packaged(keeping->build.path, &status))
		return status.st_size <= PACKAGED_SIZE_LIMIT &&
		       cache_add(&keeping->build, CACHE_BINARY, keeping->fd);
	const bool is_added = cache_add(&keeping->build, CACHE_BINARY, keeping->fd);

	return keep_debug_file(keeping) || is_added;
}

static void keep_all(void *context)
{
	keeping_list *keepings = context;
	bool has_grown = false;

	vector_for_each(keeping, keepings) {
		has_grown |= keep(keeping);
		close(keeping->fd);
	}
	keepings->count = 0;
	if (has_grown)
		cache_enforce_limit();
}

/* Most files are the system's and were kept long ago, which costs less to see than a thread. */
static void drop_settled(keeping_list *keepings)
{
	struct error ignored;
	struct stat status;
	size_t left = 0;

	if (!keepings->count)
		return;
	CLEANUP(file_closep) const int folder = cache_open_builds(CACHE_EXISTING, &ignored);

	vector_for_each(keeping, keepings) {
		if (fstat(keeping->fd, &status) == 0 && is_packaged(keeping->build.path, &status) &&
		    (status.st_size > PACKAGED_SIZE_LIMIT ||
		     cache_renew(folder, &keeping->build, CACHE_BINARY, status.st_size)))
			close(keeping->fd);
		else
			keepings->items[left++] = *keeping;
	}
	keepings->count = left;
}

static void start_copies(struct keeper *keeper)
{
	if (!keeper->waiting.count || !errand_finish(&keeper->errand, false))
		return;
	const keeping_list empty = keeper->current;

	keeper->current = keeper->waiting;
	keeper->waiting = empty;
	errand_start(&keeper->errand, keep_all, &keeper->current);
}

void keeper_continue(struct keeper *keeper)
{
	drop_settled(&keeper->waiting);
	start_copies(keeper);
}

void keeper_add(struct keeper *keeper, struct keeping keeping)
{
	vector_push(&keeper->waiting, keeping);
	/* Nobody writes over these in place, so they can wait and share a thread. */
	if (!is_in_system_folder(keeping.build.path))
		start_copies(keeper);
}

void keeper_fini(struct keeper *keeper)
{
	errand_finish(&keeper->errand, true);
	keep_all(&keeper->waiting);
	vector_fini(&keeper->waiting);
	vector_fini(&keeper->current);
}
