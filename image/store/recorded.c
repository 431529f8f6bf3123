/* The image store of a report, where the processes are gone and files must be searched for. */
#include "image/store/private.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/files/folder_index.h"
#include "image/store/process.h"
#include "image/symbols/elf_symbols.h"
#include "libsample/facts.h"

#include <sys/utsname.h>
#include <unistd.h>

void image_store_note_input(struct image_store *store, uint64_t born_ns, uint64_t written_ns)
{
	store->clock = (struct input_clock){ .born_ns = born_ns, .written_ns = written_ns };
}

static struct wall_span place_time(struct image_store *store, uint64_t time)
{
	return input_clock_place(&store->clock, store_was_recorded_here(store), time);
}

/* Where nothing places the time, the latest that it can be, which refuses more maps than it must.
 */
static uint64_t place_start(struct image_store *store, uint64_t time, uint64_t last)
{
	const uint64_t written = store->clock.written_ns ?: clock_read_ns(CLOCK_REALTIME);

	return place_time(store, time).earliest_ns ?: written - MIN(written, last - time);
}

/*
 * A process that outlives the recording goes on writing its map, and Java's may write it only then.
 * Once the process has gone, such a map is its own only if no other can have had the pid since.
 */
static void bound_map_times(struct image_store *store, struct jit_start start, uint64_t first,
			    uint64_t last)
{
	struct map_times times = { .earliest_ns = place_start(store, start.time ?: first, last),
				   .latest_ns = NEVER };
	const struct store_entry *entry = store_entry(store, start.image);
	const uint64_t ended_ns = place_time(store, last).latest_ns;
	struct process_identity running = { 0 };

	if (store_was_recorded_here(store)) {
		process_read_identity(catalog_image(store->catalog, start.image)->pid, &running);
		if (!running.started_ns || running.started_ns > ended_ns) {
			if (entry->has_exited || running.started_ns ||
			    process_pids_may_repeat_since(ended_ns))
				times.latest_ns = ended_ns;
		} else if (!start.time) {
			times.earliest_ns = running.started_ns;
		}
	}
	jit_process_set_map_times(entry->jit, times);
}

void image_store_end_input(struct image_store *store, uint64_t first, uint64_t last)
{
	/* The user vouches for what is under --symfs, and copies may have any times. */
	if (!store->search.symfs)
		vector_for_each(start, &store->jit_starts)
			bound_map_times(store, *start, first, last);
	store->jit_starts.count = 0;
	map_fini(&store->start_times);
	store->start_times = (struct map){ 0 };
}

void image_store_note_fact(struct image_store *store, const struct fact *fact)
{
	if (text_equal(fact->key, FACT_HOST))
		store->host = catalog_intern_text(store->catalog, fact->text);
	else if (text_equal(fact->key, FACT_KERNEL))
		store->release = catalog_intern_text(store->catalog, fact->text);
	else if (text_equal(fact->key, FACT_WALL_CLOCK))
		store->began_ns = fact->number;
	else if (text_equal(fact->key, FACT_MONOTONIC))
		store->clock.is_monotonic = fact->number;
}

void image_store_read_jit_files(struct image_store *store)
{
	for (frame_id id = 0; id < key_set_count(&store->catalog->frames); id++) {
		const struct frame *frame = catalog_frame(store->catalog, id);
		struct jit_process *process = store_jit_process(store, frame->image);

		if (process)
			jit_process_note_hit(process, frame_code_offset(frame));
	}
	for (image_id id = 0; id < store->entries.count; id++)
		if (store->entries.items[id].jit)
			jit_process_save_names(store->entries.items[id].jit, store->catalog, id,
					       true);
}

bool store_was_recorded_here(const struct image_store *store)
{
	struct utsname system;

	return uname(&system) == 0 &&
	       text_equal(catalog_text(store->catalog, store->host), system.nodename) &&
	       text_equal(catalog_text(store->catalog, store->release), system.release);
}

/* perf lists the mappings of a running process with no time, but they are no older than it. */
static bool predates_mapping(struct image_store *store, uint32_t pid, uint64_t changed)
{
	/* A cut file names no host, but the caller has found its inode here. */
	const bool is_here = !store->host || store_was_recorded_here(store);
	const struct wall_span mapped =
		input_clock_place(&store->clock, is_here, store->mapping_time_ns);
	struct process_identity running = { 0 };

	if (changed <= mapped.earliest_ns)
		return true;
	if (!store->mapping_time_ns && store_was_recorded_here(store))
		process_read_identity(pid, &running);
	return running.started_ns && running.started_ns <= mapped.latest_ns &&
	       changed <= running.started_ns + NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
}

/*
 * perf gives no build-ID in a pipe, nor for a file that only callers lie in. The inode and its
 * ctime must then prove the file, unless the user vouches for it with --symfs.
 */
static int open_without_build_id(struct image_store *store, uint32_t pid,
				 const struct mapping *mapping)
{
	AUTO_FREE char *vouched =
		store->search.symfs ? xasprintf("%s%s", store->search.symfs, mapping->path) : NULL;
	struct error ignored;
	struct stat status;
	int fd = vouched ? file_open_regular(vouched, NULL, &ignored) : -1;

	if (fd >= 0)
		return fd;
	fd = file_open_regular(mapping->path, &status, &ignored);
	if (fd < 0 || (mapped_file_has_inode(fd, &status, mapping) &&
		       predates_mapping(store, pid, changed_ns(&status))))
		return fd;
	close(fd);
	return -1;
}

static image_id identify_without_build_id(struct image_store *store, uint32_t pid,
					  const struct mapping *mapping)
{
	CLEANUP(file_closep) const int fd = open_without_build_id(store, pid, mapping);
	CLEANUP(elf_file_freep)
	struct elf_file *head = fd < 0 ? NULL : embedded_find(fd, mapping->path, mapping->offset);
	struct error ignored;

	if (fd >= 0 && !head)
		return NOT_ELF;

	struct elf_file *file = head ? elf_file_map(fd, head->path, &ignored) : NULL;
	const image_id image = store_intern_image(store, IMAGE_FILE, mapping, file);

	store_adopt_file(store, image, file);
	return image;
}

static image_id identify_file(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	const struct file_key key = { .device = mapping->device,
				      .inode = mapping->inode,
				      .version = mapping->inode_generation,
				      .offset = mapping->offset };

	if (mapping->build_id)
		return store_intern_image(store, IMAGE_FILE, mapping, NULL);
	if (text_starts_with(mapping->path, "/memfd:"))
		return 0;
	image_id *image = store_remembered_image(store, mapping->path, key);

	if (!*image)
		*image = identify_without_build_id(store, pid, mapping);
	return *image == NOT_ELF ? 0 : *image;
}

static image_id identify_file_and_inode(struct image_store *store, uint32_t pid,
					const struct mapping *mapping)
{
	const image_id image = identify_file(store, pid, mapping);

	if (image && mapping->inode_generation) {
		store_entry(store, image)->inode = mapping->inode;
		store_entry(store, image)->inode_generation = mapping->inode_generation;
	}
	return image;
}

bool image_store_ran_here(struct image_store *store, image_id image)
{
	const struct binary *binary = image_store_binary(store, image);
	const struct store_entry *entry = store_entry(store, image);
	struct error ignored;
	struct stat status;

	if (!binary || !(uint32_t)entry->inode_generation)
		return false;

	CLEANUP(file_closep)
	const int fd = file_open_regular(binary_file(binary)->path, &status, &ignored);

	return fd >= 0 && status.st_ino == entry->inode &&
	       mapped_file_generation(fd) == (uint32_t)entry->inode_generation;
}

static image_id identify_vdso(struct image_store *store, uint32_t pid,
			      const struct mapping *mapping)
{
	const bool has_our_word_size = vdso_has_our_word_size(mapping);
	CLEANUP(elf_file_freep) struct elf_file *own = process_own_vdso();
	const bool is_ours =
		own && (mapping->build_id ? build_id_matches(mapping->build_id, own->build_id)
					  : has_our_word_size && store_was_recorded_here(store));

	(void)pid;
	return store_intern_image(store, IMAGE_VDSO, mapping, is_ours ? own : NULL);
}

static struct jit_process *start_jit(struct image_store *store, uint32_t pid, image_id image)
{
	const struct jit_start start = { .image = image,
					 .time = map_get(&store->start_times, pid) };

	vector_push(&store->jit_starts, start);
	return jit_process_new_recorded(pid, store->search.symfs, store->clock.is_monotonic);
}

/* With no build-ID, a kernel or module must have its functions as far apart as was recorded. */
static bool agrees_with_stored_symbols(const struct catalog *catalog, image_id image,
				       const struct elf_file *file)
{
	CLEANUP(symbols_fini) struct symbols symbols = { 0 };
	CLEANUP(map_fini) struct map votes = { 0 };
	CLEANUP(map_fini) struct map offsets = { 0 };
	uint64_t most = 0;

	for (uint32_t i = 0; i < key_set_count(&catalog->symbols); i++) {
		const struct stored_symbol *stored = catalog_symbol(catalog, i);
		const char *name = catalog_text(catalog, stored->name);

		if (stored->image == image)
			map_set(&offsets, hash_bytes(name, strlen(name)), stored->offset + 1);
	}
	symbols_add_table(&symbols, file, ".symtab");
	vector_for_each(symbol, &symbols.all) {
		const uint64_t offset =
			map_get(&offsets, hash_bytes(symbol->name, strlen(symbol->name)));
		const uint64_t base = symbol->address - offset;

		if (offset) {
			map_add(&votes, base, 1);
			most = MAX(most, map_get(&votes, base));
		}
	}
	return most >= offsets.count;
}

/*
 * Version 1 knows a file by its size and mtime. Archives and reproducible builds give many files
 * one mtime, in whole seconds, so such a file must also have been in its place when the recording
 * began.
 */
static bool may_be_later_build(const struct image_store *store, const struct build *build,
			       const struct elf_file *file)
{
	struct stat status;

	return !*build->build_id && !build->fingerprint.code && file->modified_ns == build->stamp &&
	       build->stamp % NS_PER_SECOND == 0 && text_equal(file->path, build->path) &&
	       stat(file->path, &status) == 0 &&
	       changed_ns(&status) > (store->began_ns ?: store->clock.written_ns);
}

static struct located locate(struct image_store *store, image_id image)
{
	const enum image_kind kind = catalog_image(store->catalog, image)->kind;
	const struct build build = store_build(store, image);
	struct located located = { 0 };

	if (kind == IMAGE_FILE || kind == IMAGE_VDSO) {
		located = locate_program(&store->search, &build);
		if (!located.file || !may_be_later_build(store, &build, located.file))
			return located;
		elf_file_free(located.file);
		return (struct located){ .saw_other_build = true };
	}
	if (kind == IMAGE_KERNEL)
		located = locate_kernel(&store->search, &build,
					catalog_text(store->catalog, store->release));
	else if (kind == IMAGE_MODULE)
		located = locate_module(&store->search, &build);
	if (located.file && !*build.build_id &&
	    !agrees_with_stored_symbols(store->catalog, image, located.file)) {
		elf_file_free(located.file);
		return (struct located){ .saw_other_build = true };
	}
	return located;
}

struct image_store *image_store_new(struct catalog *catalog, const struct search *search)
{
	static const struct store_mode mode = { .identify_file = identify_file_and_inode,
						.identify_vdso = identify_vdso,
						.start_jit = start_jit,
						.locate = locate };
	struct image_store *store = store_new(catalog, &mode);

	store->search = *search;
	store->search.index = folder_index_new();
	return store;
}
