#include "image/store/private.h"

#include "arch/arch.h"
#include "base/clock.h"
#include "base/text.h"
#include "image/elf/embedded.h"
#include "image/elf/tables.h"
#include "image/files/folder_index.h"
#include "image/kernel/running_kernel.h"
#include "image/store/moved_text.h"

#define DELETED_SUFFIX " (deleted)"

struct mapping_key {
	uint64_t path; /* a string_id */
	struct file_key file;
};

struct image_store *store_new(struct catalog *catalog, const struct store_mode *mode)
{
	struct image_store *store = xcalloc(1, sizeof *store);

	store->catalog = catalog;
	store->mode = mode;
	store->next_jit_stamp = clock_read_ns(CLOCK_REALTIME);
	return store;
}

void image_store_free(struct image_store *store)
{
	if (!store)
		return;
	if (store->mode->finish)
		store->mode->finish(store);
	vector_for_each(entry, &store->entries) {
		binary_free(entry->binary);
		jit_process_free(entry->jit);
	}
	vector_fini(&store->entries);
	map_fini(&store->jit_images);
	map_fini(&store->start_times);
	vector_fini(&store->jit_starts);
	key_set_fini(&store->mapping_keys);
	vector_fini(&store->mapping_images);
	folder_index_free(store->search.index);
	vector_for_each(path, &store->search.downloads)
		free(*path);
	vector_fini(&store->search.downloads);
	free(store);
}

struct catalog *image_store_catalog(const struct image_store *store)
{
	return store->catalog;
}

struct store_entry *store_entry(struct image_store *store, image_id image)
{
	vector_extend_to(&store->entries, (size_t)image + 1);
	return &store->entries.items[image];
}

struct jit_process *store_jit_process(struct image_store *store, image_id image)
{
	const image_id owner = store_entry(store, image)->jit_image;

	return store_entry(store, owner ? owner : image)->jit;
}

struct build store_build(const struct image_store *store, image_id image)
{
	const struct image *known = catalog_image(store->catalog, image);

	return (struct build){ .path = catalog_text(store->catalog, known->path),
			       .build_id = catalog_text(store->catalog, known->build_id),
			       .size = known->size,
			       .stamp = known->stamp,
			       .fingerprint = catalog_fingerprint(store->catalog, image) };
}

image_id *store_remembered_image(struct image_store *store, const char *path, struct file_key file)
{
	const struct mapping_key key = { .path = catalog_intern_text(store->catalog, path),
					 .file = file };
	const uint32_t id = key_set_intern(&store->mapping_keys, &key, sizeof key);

	vector_extend_to(&store->mapping_images, (size_t)id + 1);
	return &store->mapping_images.items[id];
}

image_id store_intern_image(struct image_store *store, enum image_kind kind,
			    const struct mapping *mapping, const struct elf_file *file)
{
	struct catalog *catalog = store->catalog;
	size_t outer_length;
	struct image image = {
		.kind = kind,
		.arch = file ? file->arch : ARCH_UNKNOWN,
		.path = catalog_intern_text(
			catalog,
			file && kind == IMAGE_FILE && embedded_offset(file->path, &outer_length)
				? file->path
				: mapping->path),
		.build_id = catalog_intern_text(catalog, file ? file->build_id : mapping->build_id),
	};

	if (file && kind == IMAGE_VDSO) {
		image.content = string_set_intern_bytes(&catalog->strings, file->bytes, file->size);
	} else if (file && !image.build_id) {
		image.size = file->size;
		image.stamp = file->stamp;
	}
	return catalog_intern_image(catalog, &image);
}

static image_id jit_image(struct image_store *store, uint32_t pid)
{
	image_id id = (image_id)map_get(&store->jit_images, pid);

	if (id)
		return id;
	AUTO_FREE char *path = xasprintf("/tmp/perf-%u.map", pid);
	const struct image image = {
		.kind = IMAGE_JIT,
		.path = catalog_intern_text(store->catalog, path),
		.stamp = store->next_jit_stamp++,
		.pid = pid,
	};

	id = catalog_intern_image(store->catalog, &image);
	map_set(&store->jit_images, pid, id);
	struct jit_process *process = store->mode->start_jit(store, pid, id);

	store_entry(store, id)->jit = process;
	return id;
}

/* Such code is walked and named as a JIT's, but reports still show its file. */
static image_id foreign_code_image(struct image_store *store, uint32_t pid,
				   const struct mapping *mapping)
{
	const image_id owner = jit_image(store, pid);
	struct image image = *catalog_image(store->catalog, owner);

	image.path = catalog_intern_text(store->catalog, mapping->path);
	image.size = mapping->start - mapping->offset;

	const image_id id = catalog_intern_image(store->catalog, &image);

	store_entry(store, id)->jit_image = owner;
	jit_process_add_file(store_entry(store, owner)->jit, id, mapping->start, mapping->length);
	return id;
}

image_id image_store_inherit_jit(struct image_store *store, image_id image, uint32_t child,
				 uint64_t time)
{
	if (store_entry(store, image)->jit_image)
		return image;

	struct jit_process *parent = store_entry(store, image)->jit;
	const bool is_first = !map_get(&store->jit_images, child);
	const image_id own = jit_image(store, child);

	if (parent && is_first)
		jit_process_inherit(store_entry(store, own)->jit, parent, time);
	return own;
}

void image_store_note_time(struct image_store *store, uint64_t time_ns)
{
	store->mapping_time_ns = time_ns;
	store->clock.first = store->clock.first ?: time_ns;
}

void image_store_note_start(struct image_store *store, uint32_t pid, uint64_t time)
{
	if (!store->live)
		map_set(&store->start_times, pid, time);
}

void image_store_note_exit(struct image_store *store, uint32_t pid)
{
	const image_id image = (image_id)map_get(&store->jit_images, pid);

	if (image)
		store_entry(store, image)->has_exited = true;
}

void image_store_forget_process(struct image_store *store, uint32_t pid)
{
	map_set(&store->jit_images, pid, 0);
}

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "[anon",	    "[heap]",	"[stack",
						"/SYSV",  "/anon_hugepage", "/dev/zero" };

	for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++)
		if (text_starts_with(path, prefixes[i]))
			return true;
	return !*path;
}

/* perf gives the path of a module's file where it finds one; the kernel knows it as [NAME]. */
static char *module_name(const char *path)
{
	const char *base = text_base_name(path);
	const char *suffix = strstr(base, ".ko");
	char *name = suffix ? xasprintf("[%.*s]", (int)(suffix - base), base) : xstrdup(path);

	for (char *dash = name; suffix && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* perf's mapping of the kernel has the anchor's name in its path and its address as the offset. */
static void identify_in_kernel(struct image_store *store, struct mapping *mapping)
{
	const bool is_kernel = text_starts_with(mapping->path, KERNEL_PATH);
	const bool is_from_text = text_equal(mapping->path, KERNEL_PATH "_text");
	AUTO_FREE char *path = is_from_text ? xstrdup(KERNEL_PATH) : module_name(mapping->path);
	const uint64_t address = is_kernel && mapping->offset ? mapping->offset : mapping->start;
	struct mapping named = { .path = path, .build_id = mapping->build_id };
	char running_id[BUILD_ID_TEXT_SIZE];

	if (is_kernel && !address)
		named.path = KERNEL_PATH KERNEL_ANCHOR_NONE;
	if (is_kernel && !named.build_id && store_was_recorded_here(store) &&
	    build_id_from_notes_file(KERNEL_NOTES_PATH, running_id))
		named.build_id = running_id;
	mapping->image =
		store_intern_image(store, is_kernel ? IMAGE_KERNEL : IMAGE_MODULE, &named, NULL);
	mapping->offset = mapping->start - address;
	store_entry(store, mapping->image)->load_address = address;
}

/* Leaves the image 0 where the file is only a JIT compiler's way to shared memory. */
static void identify_in_file(struct image_store *store, uint32_t pid, struct mapping *mapping,
			     bool is_deleted)
{
	size_t outer_length;

	mapping->image = store->mode->identify_file(store, pid, mapping);
	if (mapping->image) {
		const uint64_t start =
			embedded_offset(store_build(store, mapping->image).path, &outer_length);

		mapping->offset -= outer_length == strlen(mapping->path) ? start : 0;
	} else if (!is_deleted && !text_starts_with(mapping->path, "/memfd:")) {
		mapping->image = foreign_code_image(store, pid, mapping);
		mapping->offset = mapping->start;
	}
}

static void identify_moved_text(struct image_store *store, uint32_t pid, struct mapping *mapping)
{
	struct mapping origin = *mapping;
	AUTO_FREE char *path = store->mode->find_moved_text(pid, &origin);
	const image_id image = path ? store->mode->identify_file(store, pid, &origin) : 0;

	if (image) {
		mapping->image = image;
		mapping->offset = origin.offset;
	}
}

/* A library can be, and any memory may then land where its code was. */
static bool may_be_unloaded(const struct binary *binary)
{
	if (!binary || binary_file(binary)->type == ET_EXEC)
		return false;
	vector_for_each(segment, &binary_file(binary)->segments)
		if (segment->type == PT_INTERP)
			return false;
	return true;
}

bool image_store_is_moved_text(struct image_store *store, uint32_t pid,
			       const struct mapping *anonymous, const struct mapping *old)
{
	const uint64_t old_end = old->start + old->length;
	const uint64_t start = MAX(anonymous->start, old->start);
	const struct mapping overlap = {
		.start = start,
		.length = MIN(anonymous->start + anonymous->length, old_end) - start,
		.offset = old->offset + (start - old->start)
	};
	const struct binary *binary = store->live ? image_store_binary(store, old->image) : NULL;
	const enum likeness likeness =
		binary ? moved_text_compare(pid, &overlap, binary_file(binary)) : LIKENESS_UNKNOWN;

	if (likeness != LIKENESS_UNKNOWN)
		return likeness == LIKENESS_SAME;
	/* Nothing can be compared, so the mapping must look like the huge pages of that code. */
	return mapping_fits_huge_pages(anonymous) &&
	       anonymous->start + HUGE_PAGE_SIZE > old->start &&
	       anonymous->start + anonymous->length < old_end + HUGE_PAGE_SIZE &&
	       overlap.length >= anonymous->length / 2 &&
	       !may_be_unloaded(image_store_binary(store, old->image));
}

void image_store_identify(struct image_store *store, uint32_t pid, struct mapping *mapping)
{
	if (mapping->image)
		return;
	const char *given = mapping->path ? mapping->path : "";
	AUTO_FREE char *path =
		xstrndup(given, strlen(given) - (text_ends_with(given, DELETED_SUFFIX)
							 ? strlen(DELETED_SUFFIX)
							 : 0));
	struct mapping plain = *mapping;

	plain.path = path;
	if (plain.build_id && !plain.build_id[strspn(plain.build_id, "0")])
		plain.build_id = NULL;
	if (plain.in_kernel) {
		identify_in_kernel(store, &plain);
	} else if (text_equal(path, VDSO_PATH)) {
		plain.image = store->mode->identify_vdso(store, pid, &plain);
		plain.offset = 0;
	} else if (jit_is_dump_path(path)) {
		const image_id image = jit_image(store, pid);

		jit_process_open_dump(store_entry(store, image)->jit, path);
	} else if (!is_anonymous(path) && path[0] == '/') {
		identify_in_file(store, pid, &plain, !text_equal(given, path));
	} else if (!is_anonymous(path)) {
		plain.image = store_intern_image(store, IMAGE_FILE, &plain, NULL);
	}
	if (!plain.image && store->mode->find_moved_text && mapping_fits_huge_pages(&plain))
		identify_moved_text(store, pid, &plain);
	mapping->image = plain.image ? plain.image : jit_image(store, pid);
	mapping->offset = plain.image ? plain.offset : mapping->start;
}

const char *store_kernel_anchor(const struct image_store *store, image_id image)
{
	const char *path = store_build(store, image).path;

	return text_starts_with(path, KERNEL_PATH) && path[strlen(KERNEL_PATH)]
		       ? path + strlen(KERNEL_PATH)
		       : "_text";
}

static bool find_anchor(const struct image_store *store, image_id image,
			const struct elf_file *file, uint64_t *address)
{
	const enum image_kind kind = catalog_image(store->catalog, image)->kind;

	*address = kind == IMAGE_MODULE ? MODULE_TEXT_ADDRESS : 0;
	if (kind != IMAGE_KERNEL)
		return true;
	if (text_equal(store_kernel_anchor(store, image), KERNEL_ANCHOR_NONE))
		return arch_traits(file->arch)->kernel.runs_where_linked;
	return elf_symbol_find(file, store_kernel_anchor(store, image), address);
}

void store_adopt_file(struct image_store *store, image_id image, struct elf_file *file)
{
	struct store_entry *entry = store_entry(store, image);
	const struct build build = store_build(store, image);

	entry->was_sought = true;
	if (!entry->binary && file && find_anchor(store, image, file, &entry->anchor))
		entry->binary = binary_new_recorded(file, &build, &store->search);
	else
		elf_file_free(file);
}

static struct located locate(struct image_store *store, image_id image)
{
	const struct string_set *strings = &store->catalog->strings;
	const string_id content = catalog_image(store->catalog, image)->content;
	const size_t size = string_set_length(strings, content);
	struct error ignored;

	if (!content)
		return store->mode->locate(store, image);
	return (struct located){ elf_file_adopt(xmemdup(string_set_text(strings, content), size),
						size, store_build(store, image).path, &ignored) };
}

struct binary *image_store_binary(struct image_store *store, image_id image)
{
	if (!store_entry(store, image)->was_sought) {
		const struct located located = locate(store, image);

		store_entry(store, image)->saw_other_build = located.saw_other_build;
		store_adopt_file(store, image, located.file);
	}
	return store_entry(store, image)->binary;
}

bool image_store_address(struct image_store *store, image_id image, uint64_t offset,
			 uint64_t *address)
{
	const struct binary *binary = image_store_binary(store, image);
	const enum image_kind kind = catalog_image(store->catalog, image)->kind;

	if (!binary)
		return false;
	if (kind != IMAGE_KERNEL && kind != IMAGE_MODULE)
		return elf_file_offset_to_address(binary_file(binary), offset, address);
	*address = store_entry(store, image)->anchor + offset;
	return true;
}
