/*
 * The image store of a recorder. A mapped file is opened at once, since it may soon be gone, but
 * most are never hit: those cost a descriptor, and only the newest keep theirs.
 */
#include "image/store/private.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/files/cache_writer.h"
#include "image/kernel/running_kernel.h"
#include "image/store/moved_text.h"
#include "image/store/process.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define RELEASE_INTERVAL_NS (10 * NS_PER_SECOND)

enum {
	HELD_FILE_LIMIT = 256,
	OTHER_ROOT_LIMIT = 16,
};

struct live_file {
	bool is_open;
	bool is_hit;
	int fd;
	uint32_t pid; /* of the last process that mapped it */
	uint64_t modified_ns;
};

struct live_store {
	uint64_t started_ns;
	VECTOR(struct live_file) files; /* by image id */
	image_id held[HELD_FILE_LIMIT];
	size_t next_held;
	VECTOR(int) preloaded;
	struct map root_pids; /* by device: a process that has lasted, and sees its files */
	image_id vdso[2];     /* by whether the process has our word size */

	struct cache_writer cache_writer;
	struct running_kernel *kernel; /* NULL until a frame lies in it */
	VECTOR(image_id) jit_images;   /* those whose process may still add names */

	uint32_t generation;
	frame_id next_frame;
	uint64_t release_due_ns;
};

static struct live_file *live_file(struct live_store *live, image_id image)
{
	vector_extend_to(&live->files, (size_t)image + 1);
	return &live->files.items[image];
}

static void let_go(struct live_file *file)
{
	if (file->is_open)
		close(file->fd);
	file->is_open = false;
}

static bool needs_file(struct live_store *live, image_id image)
{
	return !live_file(live, image)->is_open && !live_file(live, image)->is_hit;
}

static void hold(struct live_store *live, image_id image, struct mapped_file *mapped)
{
	image_id *slot = &live->held[live->next_held++ % HELD_FILE_LIMIT];

	let_go(live_file(live, *slot));
	*slot = image;
	*live_file(live, image) = (struct live_file){ .is_open = true,
						      .fd = mapped->fd,
						      .modified_ns = modified_ns(&mapped->status) };
	mapped->fd = -1;
}

/* Its inode was held from before the run, so only writing can have changed it. */
static bool open_preloaded(const struct live_store *live, const struct mapping *mapping,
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

/* A brief process of a container is gone by now, but the one that started it has the same mounts.
 */
static bool open_through_others(const struct live_store *live, const struct mapping *mapping,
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

static bool open_mapped(struct live_store *live, uint32_t pid, const struct mapping *mapping,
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

static image_id *remembered_image(struct image_store *store, const struct mapping *mapping,
				  const struct stat *status)
{
	const struct file_key key = {
		.device = status->st_dev,
		.inode = status->st_ino,
		.size = (uint64_t)status->st_size,
		.version = (uint64_t)status->st_ctim.tv_sec * NS_PER_SECOND +
			   (uint64_t)status->st_ctim.tv_nsec,
		.offset = mapping->offset,
	};

	return store_remembered_image(store, mapping->path, key);
}

/* Most mappings are of a file that was seen before, which one stat() shows. Otherwise 0. */
static image_id identify_known(struct image_store *store, const struct mapping *mapping,
			       uint64_t mapped_ns)
{
	struct stat status;

	if (stat(mapping->path, &status) != 0 || status.st_dev != mapping->device ||
	    status.st_ino != mapping->inode || file_time_is_after(status.st_ctim, mapped_ns))
		return 0;

	const image_id image = *remembered_image(store, mapping, &status);

	return image == NOT_ELF || !needs_file(store->live, image) ? image : 0;
}

static image_id identify_opened(struct image_store *store, const struct mapping *mapping,
				struct mapped_file *file)
{
	image_id *image = remembered_image(store, mapping, &file->status);

	if (!*image) {
		CLEANUP(elf_file_freep)
		struct elf_file *head = embedded_find(file->fd, mapping->path, mapping->offset);

		*image = head ? store_intern_image(store, IMAGE_FILE, mapping, head) : NOT_ELF;
	}
	if (*image != NOT_ELF && needs_file(store->live, *image))
		hold(store->live, *image, file);
	return *image;
}

static image_id identify_file(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	/* One with no length only names a file, and has no time. */
	const uint64_t mapped_ns = mapping->length ? store->mapping_time_ns : 0;
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	image_id image = identify_known(store, mapping, mapped_ns);

	if (!image && open_mapped(store->live, pid, mapping, mapped_ns, &file))
		image = identify_opened(store, mapping, &file);
	if (image == NOT_ELF || (!image && text_starts_with(mapping->path, "/memfd:")))
		return 0;
	if (!image)
		image = store_intern_image(store, IMAGE_FILE, mapping, NULL);
	live_file(store->live, image)->pid = pid;
	return image;
}

static image_id identify_vdso(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	const bool has_our_word_size = vdso_has_our_word_size(mapping);
	image_id *known = &store->live->vdso[has_our_word_size];

	if (*known)
		return *known;
	CLEANUP(elf_file_freep)
	struct elf_file *file =
		has_our_word_size ? process_own_vdso() : process_read_vdso(pid, mapping);
	const image_id image = store_intern_image(store, IMAGE_VDSO, mapping, file);

	*known = file ? image : 0;
	return image;
}

static struct jit_process *start_jit(struct image_store *store, uint32_t pid, image_id image)
{
	vector_push(&store->live->jit_images, image);
	return jit_process_new_live(pid, store->live->started_ns);
}

/* By its path alone, so locate() must check what it is. */
static void reopen(struct image_store *store, image_id image, const struct build *build)
{
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	const uint32_t pid = live_file(store->live, image)->pid;
	size_t length;

	embedded_offset(build->path, &length);

	AUTO_FREE char *path = xstrndup(build->path, length);

	if (path[0] == '/' &&
	    process_open_mapped_file(pid, &(struct mapping){ .path = path }, 0, &file))
		hold(store->live, image, &file);
	live_file(store->live, image)->pid = pid;
}

/* Being asked for the file is what counts as a hit, so this also sends it to the cache. */
static struct located locate(struct image_store *store, image_id image)
{
	struct build build = store_build(store, image);
	struct error ignored;

	if (catalog_image(store->catalog, image)->kind != IMAGE_FILE)
		return (struct located){ 0 };
	if (needs_file(store->live, image))
		reopen(store, image, &build);
	struct live_file *held = live_file(store->live, image);
	struct elf_file *file = held->is_open ? elf_file_map(held->fd, build.path, &ignored) : NULL;

	held->is_hit = true;
	if (!file || file->modified_ns != held->modified_ns || !build_is_file(&build, file)) {
		/* It is gone or was written over, but an earlier recording may have kept it. */
		elf_file_free(file);
		let_go(held);
		return locate_program(&store->search, &build);
	}
	build.modified_ns = held->modified_ns;
	held->is_open = false;
	cache_writer_add(&store->live->cache_writer,
			 (struct cache_copy){ build, held->fd, held->pid });
	return (struct located){ file };
}

static void finish(struct image_store *store)
{
	struct live_store *live = store->live;

	cache_writer_fini(&live->cache_writer);
	running_kernel_free(live->kernel);
	vector_for_each(file, &live->files)
		let_go(file);
	vector_for_each(fd, &live->preloaded)
		close(*fd);
	vector_fini(&live->files);
	vector_fini(&live->preloaded);
	map_fini(&live->root_pids);
	vector_fini(&live->jit_images);
	free(live);
}

/* Anyone may cut a file short while it is mapped here. What is gone then reads as zeros. */
static void replace_lost_page(int number, siginfo_t *details, void *context)
{
	const uintptr_t size = (uintptr_t)getpagesize();

	(void)context;
	if (details->si_code != BUS_ADRERR ||
	    mmap((void *)((uintptr_t)details->si_addr & -size), size, PROT_READ,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

struct image_store *image_store_new_live(struct catalog *catalog)
{
	static const struct store_mode mode = { .identify_file = identify_file,
						.identify_vdso = identify_vdso,
						.start_jit = start_jit,
						.locate = locate,
						.finish = finish,
						.find_moved_text = moved_text_find_origin };
	const struct sigaction action = { .sa_sigaction = replace_lost_page,
					  .sa_flags = SA_SIGINFO };
	struct image_store *store = store_new(catalog, &mode);

	store->live = xcalloc(1, sizeof *store->live);
	store->live->started_ns = clock_read_ns(CLOCK_REALTIME);
	store->live->release_due_ns = clock_now_ns() + RELEASE_INTERVAL_NS;
	sigaction(SIGBUS, &action, NULL);
	return store;
}

void image_store_preload(struct image_store *store, const char *path)
{
	struct error ignored;
	const int fd = file_open_regular(path, NULL, &ignored);

	if (fd >= 0)
		vector_push(&store->live->preloaded, fd);
}

image_id image_store_locate_kernel(struct image_store *store, uint64_t address, uint64_t *offset)
{
	if (!store->live->kernel)
		store->live->kernel = running_kernel_new(store->catalog);
	return running_kernel_locate(store->live->kernel, address, offset);
}

bool image_store_kernel_is_hidden(const struct image_store *store)
{
	return store->live->kernel && running_kernel_is_hidden(store->live->kernel);
}

void image_store_keep(struct image_store *store, image_id image)
{
	struct jit_process *process = store_jit_process(store, image);

	if (process)
		jit_process_keep_all(process);
	image_store_binary(store, image);
}

static void note_frame(struct image_store *store, struct frame frame)
{
	const uint64_t offset = frame_code_offset(&frame);
	struct jit_process *process = store_jit_process(store, frame.image);

	if (process)
		jit_process_note_hit(process, offset);
	else if (catalog_image(store->catalog, frame.image)->kind == IMAGE_FILE)
		image_store_binary(store, frame.image);
	else if (store->live->kernel)
		running_kernel_note_hit(store->live->kernel, frame.image, offset);
}

static void save_jit_names(struct image_store *store, bool is_last)
{
	struct live_store *live = store->live;
	size_t kept = 0;

	vector_for_each(image, &live->jit_images) {
		struct store_entry *entry = store_entry(store, *image);
		const uint32_t pid = catalog_image(store->catalog, *image)->pid;
		const bool is_gone = map_get(&store->jit_images, pid) != *image;

		jit_process_save_names(entry->jit, store->catalog, *image, is_last || is_gone);
		if (is_gone) {
			jit_process_free(entry->jit);
			entry->jit = NULL;
		} else {
			live->jit_images.items[kept++] = *image;
		}
	}
	live->jit_images.count = kept;
}

/* The walker has cached what it learnt from these pages, and seldom comes back to them. */
static void release_pages(struct image_store *store)
{
	if (clock_now_ns() < store->live->release_due_ns)
		return;
	store->live->release_due_ns = clock_now_ns() + RELEASE_INTERVAL_NS;
	vector_for_each(entry, &store->entries)
		if (entry->binary)
			binary_release_pages(entry->binary);
}

static void note_new_frames(struct image_store *store)
{
	struct live_store *live = store->live;
	const struct catalog *catalog = store->catalog;

	if (live->generation != catalog->generation)
		live->next_frame = 0;
	live->generation = catalog->generation;
	for (; live->next_frame < key_set_count(&catalog->frames); live->next_frame++)
		note_frame(store, *catalog_frame(catalog, live->next_frame));
}

void image_store_note_sample(struct image_store *store, uint32_t pid, uint64_t time)
{
	const image_id image = (image_id)map_get(&store->jit_images, pid);
	struct jit_process *process = image ? store_entry(store, image)->jit : NULL;

	if (!process || !jit_process_is_behind(process, time))
		return;
	note_new_frames(store);
	jit_process_read(process, false);
}

void image_store_save_names(struct image_store *store, bool wait)
{
	struct live_store *live = store->live;

	note_new_frames(store);
	cache_writer_continue(&live->cache_writer);
	save_jit_names(store, wait);
	if (live->kernel)
		running_kernel_save_names(live->kernel, wait);
	release_pages(store);
}
