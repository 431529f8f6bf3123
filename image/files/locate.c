#include "image/files/locate.h"

#include "base/text.h"
#include "image/files/cache_folder.h"
#include "image/files/folder_index.h"

#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Files are offered in turn, until one of the right build has all that is wanted. */
struct hunt {
	const struct search *search;
	const struct build *build;
	bool (*is_same_build)(const struct hunt *hunt, const struct elf_file *file);
	bool (*is_complete)(const struct elf_file *file);
	uint32_t checksum; /* from a debug link */
	struct located best;
	bool is_over;
};

bool build_is_file(const struct build *build, const struct elf_file *file)
{
	if (*build->build_id)
		return build_id_matches(build->build_id, file->build_id);
	return file->size == build->size && file->modified_ns == build->modified_ns;
}

static bool has_same_identity(const struct hunt *hunt, const struct elf_file *file)
{
	return build_is_file(hunt->build, file);
}

static bool has_same_checksum(const struct hunt *hunt, const struct elf_file *file)
{
	return crc32_z(0, file->bytes, file->size) == hunt->checksum;
}

static bool is_vouched_for(const struct hunt *hunt, const struct elf_file *file)
{
	return !*hunt->build->build_id || has_same_identity(hunt, file);
}

static bool has_code(const struct elf_file *file)
{
	return !file->is_debug_only;
}

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_debug_section(file, "info") || elf_file_debug_section(file, "str");
}

static void offer(struct hunt *hunt, const char *format, ...) PRINTF_LIKE(2, 3);
static void offer(struct hunt *hunt, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer path = { 0 };
	struct error ignored;
	va_list arguments;

	if (hunt->is_over)
		return;
	va_start(arguments, format);
	buffer_vprintf(&path, format, arguments);
	va_end(arguments);
	struct elf_file *file = elf_file_open(buffer_text(&path), &ignored);

	if (!file)
		return;
	if (!hunt->is_same_build(hunt, file)) {
		hunt->best.saw_other_build = true;
		elf_file_free(file);
		return;
	}
	hunt->is_over = hunt->is_complete(file);
	if (!hunt->is_over && hunt->best.file && elf_file_section(hunt->best.file, ".symtab")) {
		elf_file_free(file);
		return;
	}
	elf_file_free(hunt->best.file);
	hunt->best.file = file;
}

/* A path of the profiled machine: under --symfs, then here. */
static void offer_target_path(struct hunt *hunt, const char *folder, const char *name)
{
	if (hunt->search->symfs)
		offer(hunt, "%s/%s%s", hunt->search->symfs, folder, name);
	offer(hunt, "%s%s", folder, name);
}

static void offer_build_id_folders(struct hunt *hunt, const char *suffix)
{
	const char *id = hunt->build->build_id;

	if (!build_id_is_valid(id))
		return;
	AUTO_FREE char *name = xasprintf("/.build-id/%.2s/%s%s", id, id + 2, suffix);

	vector_for_each(folder, &hunt->search->debug_dirs)
		offer(hunt, "%s%s", *folder, name);
	offer_target_path(hunt, SYSTEM_DEBUG_FOLDER, name);
}

static void offer_caches(struct hunt *hunt, enum cache_part part)
{
	AUTO_FREE char *ours = hunt->is_over ? NULL : cache_find(hunt->build, part);
	AUTO_FREE char *perfs = hunt->is_over ? NULL : cache_perf_folder(hunt->build->build_id);

	vector_for_each(path, &hunt->search->downloads)
		if (strstr(*path, hunt->build->build_id))
			offer(hunt, "%s", *path);
	if (ours)
		offer(hunt, "%s", ours);
	if (!perfs)
		return;
	offer(hunt, "%s/%s", perfs, part == CACHE_DEBUG_FILE ? "debug" : "elf");
	offer(hunt, "%s/vdso", perfs);
	offer(hunt, "%s", perfs); /* before perf 4.8, the link led to the file itself */
}

static void offer_folder(struct hunt *hunt, const char *folder, enum folder_detail detail,
			 bool (*is_likely)(const struct hunt *, const struct indexed_file *))
{
	if (hunt->is_over)
		return;
	struct folder_index *index = hunt->search->index;
	CLEANUP(folder_index_freep) struct folder_index *own = index ? NULL : folder_index_new();
	const indexed_files *files = folder_index_list(index ? index : own, folder, detail);

	vector_for_each(file, files)
		if (is_likely(hunt, file))
			offer(hunt, "%s", file->path);
}

static bool has_build_id(const struct hunt *hunt, const struct indexed_file *file)
{
	return build_id_matches(hunt->build->build_id, file->build_id);
}

static bool has_base_name(const struct hunt *hunt, const struct indexed_file *file)
{
	return text_starts_with(text_base_name(file->path), text_base_name(hunt->build->path));
}

/* Opening every file is the last resort, for one that was renamed. */
static void offer_debug_dirs(struct hunt *hunt)
{
	vector_for_each(folder, &hunt->search->debug_dirs)
		offer_folder(hunt, *folder, FOLDER_NAMES, has_base_name);
	vector_for_each(folder, &hunt->search->debug_dirs)
		if (*hunt->build->build_id)
			offer_folder(hunt, *folder, FOLDER_BUILD_IDS, has_build_id);
}

struct located locate_program(const struct search *search, const struct build *build)
{
	struct hunt hunt = { search, build, has_same_identity, has_code };

	if (build->path[0] == '/')
		offer_target_path(&hunt, "", build->path);
	const bool was_replaced = hunt.best.saw_other_build;

	if (search->symfs)
		offer(&hunt, "%s/%s", search->symfs, text_base_name(build->path));
	offer_caches(&hunt, CACHE_BINARY);
	offer_build_id_folders(&hunt, "");
	offer_debug_dirs(&hunt);
	if (!hunt.best.file)
		offer_build_id_folders(&hunt, ".debug");
	return (struct located){ hunt.best.file, was_replaced };
}

struct located locate_kernel(const struct search *search, const struct build *build,
			     const char *release)
{
	static const char *const places[][2] = {
		{ SYSTEM_DEBUG_FOLDER "/boot/vmlinux-", "" },
		{ SYSTEM_DEBUG_FOLDER "/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct build named = { .path = "vmlinux", .build_id = build->build_id };
	struct hunt hunt = { search, &named, is_vouched_for, has_dwarf };

	if (search->vmlinux)
		offer(&hunt, "%s", search->vmlinux);
	if (!*build->build_id)
		return hunt.best;
	offer_build_id_folders(&hunt, ".debug");
	for (size_t i = 0; *release && i < ARRAY_COUNT(places); i++) {
		AUTO_FREE char *rest = xasprintf("%s%s", release, places[i][1]);

		offer_target_path(&hunt, places[i][0], rest);
	}
	offer_caches(&hunt, CACHE_BINARY);
	offer_debug_dirs(&hunt);
	return hunt.best;
}

/* The kernel turns the dashes of a file's name into underscores. */
static bool has_module_name(const struct hunt *hunt, const struct indexed_file *file)
{
	const char *wanted = hunt->build->path + (hunt->build->path[0] == '[');
	const char *name = text_base_name(file->path);

	for (; *wanted && *wanted != ']'; wanted++, name++)
		if (*name != *wanted && (*name != '-' || *wanted != '_'))
			return false;
	return text_starts_with(name, ".ko");
}

struct located locate_module(const struct search *search, const struct build *build)
{
	static const char *const folders[] = { SYSTEM_DEBUG_FOLDER "/lib/modules", "/lib/modules" };
	struct hunt hunt = { search, build, is_vouched_for, has_dwarf };

	vector_for_each(folder, &search->module_paths)
		offer_folder(&hunt, *folder, FOLDER_NAMES, has_module_name);
	if (!*build->build_id)
		return hunt.best;
	offer_build_id_folders(&hunt, ".debug");
	vector_for_each(folder, &search->debug_dirs)
		offer_folder(&hunt, *folder, FOLDER_NAMES, has_module_name);
	for (size_t i = 0; i < ARRAY_COUNT(folders); i++) {
		AUTO_FREE char *folder =
			xasprintf("%s%s", search->symfs ? search->symfs : "", folders[i]);

		offer_folder(&hunt, folder, FOLDER_NAMES, has_module_name);
	}
	offer_caches(&hunt, CACHE_BINARY);
	vector_for_each(folder, &search->module_paths)
		if (!hunt.best.file)
			offer_folder(&hunt, *folder, FOLDER_BUILD_IDS, has_build_id);
	return hunt.best;
}

/* With its last slash; empty for a bare name. */
static char *folder_of(const char *path)
{
	return xstrndup(path, (size_t)(text_base_name(path) - path));
}

static const char *read_debug_link(const struct elf_file *file, uint32_t *checksum)
{
	struct cursor link = elf_file_section_bytes(file, elf_file_section(file, ".gnu_debuglink"));
	const char *name = cursor_string(&link);

	cursor_skip(&link, -(strlen(name) + 1) % 4);
	*checksum = cursor_u32(&link);
	return link.failed || !*name ? NULL : name;
}

/* The places that gdb's manual gives under "Separate Debug Files". */
static void offer_debug_link(struct hunt *hunt, const char *beside, const char *name)
{
	AUTO_FREE char *folder = folder_of(beside);
	AUTO_FREE char *hidden = xasprintf("%s.debug/", folder);
	AUTO_FREE char *mirrored = xasprintf(SYSTEM_DEBUG_FOLDER "%s", folder);

	offer_target_path(hunt, folder, name);
	offer_target_path(hunt, hidden, name);
	offer_target_path(hunt, mirrored, name);
}

struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *file,
				   const char *origin)
{
	struct build build = { origin, file->build_id, file->size, file->modified_ns };
	struct hunt hunt = { search, &build, has_same_identity, has_dwarf };
	const char *link = read_debug_link(file, &hunt.checksum);

	if (elf_file_debug_section(file, "info") || (!link && !*file->build_id))
		return NULL;
	if (!*file->build_id)
		hunt.is_same_build = has_same_checksum;
	offer_build_id_folders(&hunt, ".debug");
	if (link)
		offer_debug_link(&hunt, origin, link);
	if (link && !text_equal(origin, file->path))
		offer_debug_link(&hunt, file->path, link);
	if (origin[0] == '/') {
		offer_target_path(&hunt, origin, ".debug");
		offer_target_path(&hunt, SYSTEM_DEBUG_FOLDER, origin);
	}
	offer_caches(&hunt, CACHE_DEBUG_FILE);
	/* Another copy of the binary may be one that was not stripped. */
	if (*file->build_id && origin[0] == '/' && !text_equal(origin, file->path))
		offer(&hunt, "%s", origin);
	if (*file->build_id)
		offer_caches(&hunt, CACHE_BINARY);
	build.path = link ? link : origin;
	offer_debug_dirs(&hunt);
	if (hunt.is_over || (hunt.best.file && elf_file_section(hunt.best.file, ".symtab")))
		return hunt.best.file;
	elf_file_free(hunt.best.file);
	return NULL;
}

struct elf_file *locate_shared_dwarf(const struct search *search, const struct elf_file *file,
				     const struct build *shared)
{
	struct hunt hunt = { search, shared, has_same_identity, has_dwarf };
	AUTO_FREE char *real_path = realpath(file->path, NULL);
	AUTO_FREE char *folder = folder_of(real_path ? real_path : file->path);

	offer_target_path(&hunt, shared->path[0] == '/' ? "" : folder, shared->path);
	offer_build_id_folders(&hunt, ".debug");
	offer(&hunt, "%s%s", folder, text_base_name(shared->path));
	offer_caches(&hunt, CACHE_DEBUG_FILE);
	offer_debug_dirs(&hunt);
	return hunt.best.file;
}
