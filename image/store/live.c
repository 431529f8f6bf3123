/* The image store of a recorder, which saves the names that only this machine knows. */
#include "image/store/private.h"

#include "base/clock.h"
#include "image/kernel/running_kernel.h"
#include "image/store/live_files.h"
#include "image/store/moved_text.h"
#include "image/store/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define RELEASE_INTERVAL_NS (10 * NS_PER_SECOND)

struct live_store {
	uint64_t started_ns;
	bool is_watched;
	struct live_files *files;
	image_id vdso[2]; /* by whether the process has our word size */

	struct running_kernel *kernel; /* NULL until a frame lies in it */
	VECTOR(image_id) jit_images;   /* those whose process may still add names */

	uint32_t generation;
	frame_id next_frame;
	uint64_t release_due_ns;
};

static image_id identify_file(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	return live_files_identify(store->live->files, pid, mapping);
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

static struct located locate(struct image_store *store, image_id image)
{
	return live_files_locate(store->live->files, image);
}

static void finish(struct image_store *store)
{
	struct live_store *live = store->live;

	live_files_free(live->files);
	running_kernel_free(live->kernel);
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
	store->live->files = live_files_new(store);
	store->live->started_ns = clock_read_ns(CLOCK_REALTIME);
	store->live->release_due_ns = clock_now_ns() + RELEASE_INTERVAL_NS;
	sigaction(SIGBUS, &action, NULL);
	return store;
}

void image_store_skip_cache(struct image_store *store)
{
	live_files_skip_cache(store->live->files);
}

void image_store_note_watcher(struct image_store *store)
{
	store->live->is_watched = true;
}

void image_store_preload(struct image_store *store, const char *path)
{
	live_files_preload(store->live->files, path);
}

image_id image_store_locate_kernel(struct image_store *store, uint64_t address, uint64_t *offset)
{
	if (!store->live->kernel)
		store->live->kernel = running_kernel_new(store->catalog, store->live->is_watched);
	return running_kernel_locate(store->live->kernel, address, offset);
}

bool image_store_kernel_is_hidden(const struct image_store *store)
{
	return store->live->kernel && running_kernel_is_hidden(store->live->kernel);
}

static bool lacks_fingerprint(const struct image_store *store, image_id image)
{
	const struct build build = store_build(store, image);

	return catalog_image(store->catalog, image)->kind == IMAGE_FILE && !*build.build_id &&
	       !build.fingerprint.code;
}

void image_store_keep(struct image_store *store, image_id image)
{
	struct jit_process *process = store_jit_process(store, image);

	if (process)
		jit_process_keep_all(process);
	image_store_binary(store, image);
	/* A report walks each dump as it reads it, so it must know the files by then. */
	if (lacks_fingerprint(store, image))
		live_files_save_fingerprints(store->live->files, true);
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

	live_files_save_fingerprints(store->live->files, false);
	if (!process || !jit_process_is_behind(process, time))
		return;
	note_new_frames(store);
	jit_process_read(process, false);
}

void image_store_save_names(struct image_store *store, bool wait)
{
	struct live_store *live = store->live;

	note_new_frames(store);
	live_files_save(live->files, wait);
	save_jit_names(store, wait);
	if (live->kernel)
		running_kernel_save_names(live->kernel, wait);
	release_pages(store);
}

bool image_store_follows_jit(const struct image_store *store)
{
	return store->jit_images.count;
}
