#include "image/store/live_files.h"

#include "base/file.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/files/cache_writer.h"
#include "image/store/fingerprinter.h"
#include "image/store/process.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
	HELD_FILE_LIMIT = 256,
	OTHER_ROOT_LIMIT = 16,
};

struct live_file {
	bool is_open;
	bool is_hit;
	int fd;
	uint32_t pid;	    /* of the last process that mapped it */
	struct stat status; /* when it was opened */
};

struct live_files {
	struct image_store *store;
	VECTOR(struct live_file) files; /* by image id */
	image_id held[HELD_FILE_LIMIT];
	size_t next_held;
	VECTOR(int) preloaded;
	struct map root_pids; /* by device: a process that has lasted, and sees its files */
	struct cache_writer cache_writer;
	bool skips_cache;
	struct fingerprinter fingerprinter;
};

static struct live_file *live_file(struct live_files *live, image_id image)
{
	vector_extend_to(&live->files, (size_t)image + 1);
	return &live->files.items[image];
}

static void live_file_close(struct live_file *file)
{
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
}

static bool needs_file(struct live_files *live, image_id image)
{
	return !live_file(live, image)->is_open && !live_file(live, image)->is_hit;
}

static void hold(struct live_files *live, image_id image, struct mapped_file *mapped)
{
	image_id *slot = &live->held[live->next_held++ % HELD_FILE_LIMIT];

	live_file_close(live_file(live, *slot));
	*slot = image;
	*live_file(live, image) =
		(struct live_file){ .is_open = true, .fd = mapped->fd, .status = mapped->status };
	mapped->fd = -1;
}

/* Its inode was held from before the run, so only writing can have changed it. */
static bool open_preloaded(const struct live_files *live, const struct mapping *mapping,
			   uint64_t mapped_ns, struct mapped_file *file)
{
	vector_for_each(fd, &live->preloaded) {
		if (fstat(*fd, &file->status) == 0 &&
		    mapped_file_has_inode(*fd, &file->status, mapping) &&
		    (file->status.st_dev == mapping->device || !major(file->status.st_dev)) &&
		    !file_time_is_after(file->status.st_mtim, mapped_ns)) {
			file->fd = fcntl(*fd, F_DUPFD_CLOEXEC, 0);
			break;
		}
	}
	return file->fd >= 0;
}

/* A brief process of a container is gone by now, but its parent has the same mounts. */
static bool open_through_others(const struct live_files *live, const struct mapping *mapping,
				uint64_t mapped_ns, struct mapped_file *file)
{
	const uint32_t likeliest = (uint32_t)map_get(&live->root_pids, mapping->device);
	const struct map_entry *entry;
	size_t at = 0;

	if (likeliest && process_open_mapped_file(likeliest, mapping, mapped_ns, file))
		return true;
	for (unsigned left = OTHER_ROOT_LIMIT; left && (entry = map_next(&live->root_pids, &at));
	     left--)
		if (entry->value != likeliest &&
		    process_open_mapped_file((uint32_t)entry->value, mapping, mapped_ns, file))
			return true;
	return false;
}

static bool open_mapped(struct live_files *live, uint32_t pid, const struct mapping *mapping,
			uint64_t mapped_ns, struct mapped_file *file)
{
	const uint32_t known = (uint32_t)map_get(&live->root_pids, mapping->device);

	if (process_open_mapped_file(pid, mapping, mapped_ns, file)) {
		if (known != pid && (!known || !process_has_memory(known)))
			map_set(&live->root_pids, mapping->device, pid);
		return true;
	}
	return mapping->inode &&
	       (open_preloaded(live, mapping, mapped_ns, file) ||
		(!process_has_memory(pid) && open_through_others(live, mapping, mapped_ns, file)));
}

static image_id *remembered_image(struct live_files *live, const struct mapping *mapping,
				  const struct stat *status)
{
	const struct file_key key = {
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = (uint64_t)status->st_size,
		.version = changed_ns(status),
		.offset = mapping->offset,
	};

	return store_remembered_image(live->store, mapping->path, key);
}

/* Most mappings are of a file that was seen before, which one stat() shows. Otherwise 0. */
static image_id identify_known(struct live_files *live, const struct mapping *mapping,
			       uint64_t mapped_ns)
{
	struct stat status;

	if (stat(mapping->path, &status) != 0 || status.st_dev != mapping->device ||
	    status.st_ino != mapping->inode || file_time_is_after(status.st_ctim, mapped_ns))
		return 0;

	const image_id image = *remembered_image(live, mapping, &status);

	return image == NOT_ELF || !needs_file(live, image) ? image : 0;
}

static image_id identify_opened(struct live_files *live, const struct mapping *mapping,
				struct mapped_file *file)
{
	image_id *image = remembered_image(live, mapping, &file->status);

	if (!*image) {
		CLEANUP(elf_file_freep)
		struct elf_file *head = embedded_find(file->fd, mapping->path, mapping->offset);

		*image =
			head ? store_intern_image(live->store, IMAGE_FILE, mapping, head) : NOT_ELF;
	}
	if (*image != NOT_ELF && needs_file(live, *image))
		hold(live, *image, file);
	return *image;
}

image_id live_files_identify(struct live_files *live, uint32_t pid, const struct mapping *mapping)
{
	/* One with no length only names a file, and has no time. */
	const uint64_t mapped_ns = mapping->length ? live->store->mapping_time_ns : 0;
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	image_id image = identify_known(live, mapping, mapped_ns);

	if (!image && open_mapped(live, pid, mapping, mapped_ns, &file))
		image = identify_opened(live, mapping, &file);
	if (image == NOT_ELF || (!image && text_starts_with(mapping->path, "/memfd:")))
		return 0;
	if (!image)
		image = store_intern_image(live->store, IMAGE_FILE, mapping, NULL);
	live_file(live, image)->pid = pid;
	return image;
}

/* By its path alone, so the caller must check what it is. */
static void reopen(struct live_files *live, image_id image, const struct build *build)
{
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	const uint32_t pid = live_file(live, image)->pid;
	size_t length;

	embedded_offset(build->path, &length);

	AUTO_FREE char *path = xstrndup(build->path, length);

	if (path[0] == '/' &&
	    process_open_mapped_file(pid, &(struct mapping){ .path = path }, 0, &file))
		hold(live, image, &file);
	live_file(live, image)->pid = pid;
}

static bool is_build_that_ran(const struct live_file *held, const struct elf_file *file,
			      const struct build *build)
{
	if (*build->build_id)
		return file->modified_ns == modified_ns(&held->status) &&
		       build_is_file(build, file);
	return file_stamp(&held->status) == build->stamp &&
	       file_is_unchanged(held->fd, &held->status);
}

static void start_fingerprint(struct live_files *live, image_id image, const char *path)
{
	const struct live_file *held = live_file(live, image);
	const struct fingerprint_task task = { .image = image,
					       .path = path,
					       .fd = fcntl(held->fd, F_DUPFD_CLOEXEC, 0),
					       .status = held->status };

	if (task.fd >= 0)
		fingerprinter_add(&live->fingerprinter, task);
	live_files_save_fingerprints(live, false);
}

struct located live_files_locate(struct live_files *live, image_id image)
{
	const struct build build = store_build(live->store, image);
	struct error ignored;

	if (catalog_image(live->store->catalog, image)->kind != IMAGE_FILE)
		return (struct located){ 0 };
	if (needs_file(live, image))
		reopen(live, image, &build);
	struct live_file *held = live_file(live, image);
	struct elf_file *file = held->is_open ? elf_file_map(held->fd, build.path, &ignored) : NULL;

	held->is_hit = true;
	if (!file || !is_build_that_ran(held, file, &build)) {
		/* It is gone or was written over, but an earlier recording may have kept it. */
		elf_file_free(file);
		live_file_close(held);
		return locate_program(&live->store->search, &build);
	}
	if (!*build.build_id)
		start_fingerprint(live, image, build.path);
	if (live->skips_cache) {
		live_file_close(held);
		return (struct located){ file };
	}
	held->is_open = false;
	cache_writer_add(&live->cache_writer,
			 (struct cache_copy){ .build = build,
					      .fd = held->fd,
					      .modified_ns = modified_ns(&held->status),
					      .pid = held->pid });
	return (struct located){ file };
}

void live_files_preload(struct live_files *live, const char *path)
{
	struct error ignored;
	const int fd = file_open_regular(path, NULL, &ignored);

	if (fd >= 0)
		vector_push(&live->preloaded, fd);
}

void live_files_save_fingerprints(struct live_files *live, bool wait)
{
	fingerprinter_continue(&live->fingerprinter, live->store->catalog, wait);
}

void live_files_save(struct live_files *live, bool wait)
{
	cache_writer_continue(&live->cache_writer);
	live_files_save_fingerprints(live, wait);
}

struct live_files *live_files_new(struct image_store *store)
{
	struct live_files *live = xcalloc(1, sizeof *live);

	live->store = store;
	return live;
}

void live_files_skip_cache(struct live_files *live)
{
	live->skips_cache = true;
}

void live_files_free(struct live_files *live)
{
	cache_writer_fini(&live->cache_writer);
	fingerprinter_fini(&live->fingerprinter);
	vector_for_each(file, &live->files)
		live_file_close(file);
	vector_for_each(fd, &live->preloaded)
		close(*fd);
	vector_fini(&live->files);
	vector_fini(&live->preloaded);
	map_fini(&live->root_pids);
	free(live);
}
