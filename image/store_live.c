/*
 * The image store of a recorder. A mapped file is opened at once, since it may soon be gone, but
 * most are never hit: those cost a descriptor, and only the newest keep theirs.
 */
#include "image/store_private.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "image/keeper.h"
#include "image/process.h"
#include "image/running_kernel.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* A mapping that seems older has a time from another clock, as on kernels before 4.1. */
#define MAPPING_AGE_LIMIT_NS (10 * NS_PER_SECOND)
#define RELEASE_INTERVAL_NS (10 * NS_PER_SECOND)

enum {
	HELD_FILE_LIMIT = 256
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
	image_id vdso[2]; /* by whether the process has our word size */

	struct keeper keeper;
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

static bool open_mapped(const struct live_store *live, uint32_t pid, const struct mapping *mapping,
			struct mapped_file *file)
{
	if (process_open_mapped_file(pid, mapping, file))
		return true;
	vector_for_each(fd, &live->preloaded)
		if ((mapping->build_id || mapping->inode) &&
		    mapped_file_accept(file, dup(*fd), mapping))
			return true;
	return false;
}

/* A running process holds its inodes, but once it is gone a rebuild may be given the same one. */
static bool was_written_since(uint64_t mapped_ns, uint32_t pid, const struct stat *status)
{
	const uint64_t mapping_age = clock_now_ns() - mapped_ns;
	const uint64_t file_age = clock_read_ns(CLOCK_REALTIME) - modified_ns(status);

	return mapped_ns && mapping_age < MAPPING_AGE_LIMIT_NS && file_age < mapping_age &&
	       !process_has_memory(pid);
}

static image_id identify_opened(struct image_store *store, const struct mapping *mapping,
				struct mapped_file *file)
{
	const struct file_key key = { file->status.st_dev, file->status.st_ino,
				      (uint64_t)file->status.st_size, modified_ns(&file->status) };
	image_id *image = store_remembered_image(store, mapping->path, mapping->build_id,
						 mapping->build_id ? (struct file_key){ 0 } : key);
	struct error ignored;

	if (!*image && !file->elf)
		file->elf = elf_file_map(file->fd, mapping->path, &ignored);
	if (!*image && file->elf)
		*image = store_intern_image(store, IMAGE_FILE, mapping, file->elf);
	if (*image && needs_file(store->live, *image))
		hold(store->live, *image, file);
	return *image;
}

static image_id identify_file(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	image_id image = mapping->build_id
				 ? *store_remembered_image(store, mapping->path, mapping->build_id,
							   (struct file_key){ 0 })
				 : 0;

	if ((!image || needs_file(store->live, image)) &&
	    open_mapped(store->live, pid, mapping, &file) &&
	    (mapping->build_id || !was_written_since(store->mapping_time_ns, pid, &file.status)))
		image = identify_opened(store, mapping, &file);
	/* Code in shared memory that is not ELF comes from a JIT compiler. */
	if (!image && !mapping->build_id &&
	    (text_starts_with(mapping->path, "/memfd:") || (file.fd >= 0 && !file.status.st_nlink)))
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

static void reopen(struct image_store *store, image_id image, const struct build *build)
{
	const struct mapping mapping = { .path = build->path,
					 .build_id = *build->build_id ? build->build_id : NULL };
	CLEANUP(mapped_file_fini) struct mapped_file file = { .fd = -1 };
	const uint32_t pid = live_file(store->live, image)->pid;

	if (build->path[0] == '/' && open_mapped(store->live, pid, &mapping, &file) &&
	    (mapping.build_id || (modified_ns(&file.status) == build->modified_ns &&
				  (uint64_t)file.status.st_size == build->size)))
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
	if (!file || file->modified_ns != held->modified_ns) {
		/* It is gone or was written over, but an earlier recording may have kept it. */
		elf_file_free(file);
		let_go(held);
		return locate_program(&store->search, &build);
	}
	build.modified_ns = held->modified_ns;
	held->is_open = false;
	keeper_add(&store->live->keeper, (struct keeping){ build, held->fd, held->pid });
	return (struct located){ file };
}

static void finish(struct image_store *store)
{
	struct live_store *live = store->live;

	keeper_fini(&live->keeper);
	running_kernel_free(live->kernel);
	vector_for_each(file, &live->files)
		let_go(file);
	vector_for_each(fd, &live->preloaded)
		close(*fd);
	vector_fini(&live->files);
	vector_fini(&live->preloaded);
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
	static const struct store_mode mode = { identify_file, identify_vdso, start_jit, locate,
						finish };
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
	struct jit_process *process = store_entry(store, image)->jit;

	if (process)
		jit_process_keep_all(process);
	image_store_binary(store, image);
}

static void note_frame(struct image_store *store, struct frame frame)
{
	const uint64_t offset = frame_code_offset(&frame);
	struct jit_process *process = store_entry(store, frame.image)->jit;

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
	keeper_continue(&live->keeper);
	save_jit_names(store, wait);
	if (live->kernel)
		running_kernel_save_names(live->kernel, wait);
	release_pages(store);
}
