#include "image/files/cache_writer.h"

#include "base/file.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/files/cache.h"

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

static bool keep_debug_file(const struct cache_copy *copy)
{
	AUTO_FREE char *root = xasprintf("/proc/%u/root", copy->pid);
	struct error ignored;
	struct stat status;
	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_map(copy->fd, copy->build.path, &ignored);
	CLEANUP(elf_file_freep)
	struct elf_file *debug_file =
		file ? locate_debug_file(&(struct search){ .symfs = root }, file, &copy->build)
		     : NULL;

	if (!debug_file)
		return false;
	CLEANUP(file_closep) const int fd = file_open_regular(debug_file->path, &status, &ignored);
	const char *path = debug_file->path;

	if (text_starts_with(path, root))
		path += strlen(root) + 1;
	return fd >= 0 && !is_packaged(path, &status) &&
	       cache_add(&copy->build, CACHE_DEBUG_FILE, fd);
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

static bool keep_embedded(const struct cache_copy *copy, const struct stat *outer)
{
	struct error ignored;
	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_map(copy->fd, copy->build.path, &ignored);
	CLEANUP(file_closep) const int memory_fd = memfd_create("embedded", MFD_CLOEXEC);

	return file && memory_fd >= 0 &&
	       file_write_all(memory_fd, file->bytes, own_size(file)) == 0 &&
	       futimens(memory_fd, (struct timespec[]){ outer->st_atim, outer->st_mtim }) == 0 &&
	       cache_add(&copy->build, CACHE_BINARY, memory_fd);
}

static bool keep(const struct cache_copy *copy)
{
	struct stat status;
	size_t outer_length;

	/* A file that was written over in place is no longer the build that ran. */
	if (fstat(copy->fd, &status) != 0 || modified_ns(&status) != copy->modified_ns)
		return false;
	if (embedded_offset(copy->build.path, &outer_length))
		return keep_embedded(copy, &status);
	if (is_packaged(copy->build.path, &status))
		return status.st_size <= PACKAGED_SIZE_LIMIT &&
		       cache_add(&copy->build, CACHE_BINARY, copy->fd);
	const bool is_added = cache_add(&copy->build, CACHE_BINARY, copy->fd);

	return keep_debug_file(copy) || is_added;
}

static void keep_all(void *context)
{
	cache_copy_list *copies = context;
	bool has_grown = false;

	vector_for_each(copy, copies) {
		has_grown |= keep(copy);
		close(copy->fd);
	}
	copies->count = 0;
	if (has_grown)
		cache_enforce_limit();
}

/* Most files are the system's and were kept long ago, which costs less to see than a thread. */
static void drop_settled(cache_copy_list *copies)
{
	struct error ignored;
	struct stat status;
	size_t left = 0;

	if (!copies->count)
		return;
	CLEANUP(file_closep) const int folder = cache_open_builds(CACHE_EXISTING, &ignored);

	vector_for_each(copy, copies) {
		if (fstat(copy->fd, &status) == 0 && is_packaged(copy->build.path, &status) &&
		    (status.st_size > PACKAGED_SIZE_LIMIT ||
		     cache_renew(folder, &copy->build, CACHE_BINARY, status.st_size)))
			close(copy->fd);
		else
			copies->items[left++] = *copy;
	}
	copies->count = left;
}

static void start_copies(struct cache_writer *writer)
{
	if (!writer->waiting.count || !job_finish(&writer->job, false))
		return;
	const cache_copy_list empty = writer->current;

	writer->current = writer->waiting;
	writer->waiting = empty;
	job_start(&writer->job, keep_all, &writer->current);
}

void cache_writer_continue(struct cache_writer *writer)
{
	drop_settled(&writer->waiting);
	start_copies(writer);
}

void cache_writer_add(struct cache_writer *writer, struct cache_copy copy)
{
	vector_push(&writer->waiting, copy);
	/* Nobody writes over these in place, so they can wait and share a thread. */
	if (!is_in_system_folder(copy.build.path))
		start_copies(writer);
}

void cache_writer_fini(struct cache_writer *writer)
{
	job_finish(&writer->job, true);
	keep_all(&writer->waiting);
	vector_fini(&writer->waiting);
	vector_fini(&writer->current);
}
