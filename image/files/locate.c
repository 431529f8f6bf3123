#include "image/files/locate.h"

#include "base/text.h"
#include "image/files/cache_folder.h"
#include "image/files/folder_index.h"

#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* Files are offered in turn, until one of the right build has all that is wanted. */
struct lookup {
	const struct search *search;
	const struct build *build;
	bool (*is_same_build)(struct lookup *lookup, const struct elf_file *file);
	bool (*is_complete)(const struct elf_file *file);
	const struct elf_file *stripped; /* the file whose debug file is sought, or NULL */
	const char *link;		 /* its debug link, or NULL */
	uint32_t checksum;		 /* from that */
	struct fingerprint fingerprint;	 /* see wanted_fingerprint() */
	struct located best;
	bool is_over;
};

bool build_is_file(const struct build *build, const struct elf_file *file)
{
	if (*build->build_id)
		return build_id_matches(build->build_id, file->build_id);
	/* The very file, untouched, needs no hashing, unless it was given two fingerprints. */
	if (file->size == build->size && file->stamp == build->stamp &&
	    build->fingerprint.code != UINT64_MAX)
		return true;
	if (build->fingerprint.code)
		return fingerprint_matches(&build->fingerprint, file);
	return file->size == build->size && file->modified_ns == build->stamp;
}

static bool has_same_identity(struct lookup *lookup, const struct elf_file *file)
{
	return build_is_file(lookup->build, file);
}

/* The recorded one, or else that of the stripped file, which is taken only when it is needed. */
static const struct fingerprint *wanted_fingerprint(struct lookup *lookup)
{
	if (!lookup->fingerprint.code)
		lookup->fingerprint = lookup->build->fingerprint;
	if (!lookup->fingerprint.code && lookup->stripped)
		lookup->fingerprint = fingerprint_of(lookup->stripped);
	return &lookup->fingerprint;
}

static bool is_linked(const struct lookup *lookup, const struct elf_file *file)
{
	return lookup->link && crc32_z(0, file->bytes, file->size) == lookup->checksum;
}

/* With no build-ID: the file that the debug link names, or a larger one with the same code. */
static bool completes_stripped(struct lookup *lookup, const struct elf_file *file)
{
	if (!file->is_debug_only && file->size <= lookup->stripped->size)
		return false;
	if (is_linked(lookup, file))
		return true;
	return !file->is_debug_only && fingerprint_matches(wanted_fingerprint(lookup), file);
}

static bool is_vouched_for(struct lookup *lookup, const struct elf_file *file)
{
	return !*lookup->build->build_id || has_same_identity(lookup, file);
}

static bool has_code(const struct elf_file *file)
{
	return !file->is_debug_only;
}

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_debug_section(file, "info") || elf_file_debug_section(file, "str");
}

static void offer(struct lookup *lookup, const char *format, ...) PRINTF_LIKE(2, 3);
static void offer(struct lookup *lookup, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer path = { 0 };
	struct error ignored;
	va_list arguments;

	if (lookup->is_over)
		return;
	va_start(arguments, format);
	buffer_vprintf(&path, format, arguments);
	va_end(arguments);
	struct elf_file *file = elf_file_open(buffer_text(&path), &ignored);

	if (!file)
		return;
	if (!lookup->is_same_build(lookup, file)) {
		lookup->best.saw_other_build = true;
		elf_file_free(file);
		return;
	}
	lookup->is_over = lookup->is_complete(file);
	if (!lookup->is_over && lookup->best.file &&
	    elf_file_section(lookup->best.file, ".symtab")) {
		elf_file_free(file);
		return;
	}
	elf_file_free(lookup->best.file);
	lookup->best.file = file;
}

/* A path of the profiled machine: under --symfs, then here. */
static void offer_target_path(struct lookup *lookup, const char *folder, const char *name)
{
	if (lookup->search->symfs)
		offer(lookup, "%s/%s%s", lookup->search->symfs, folder, name);
	offer(lookup, "%s%s", folder, name);
}

static void offer_build_id_folders(struct lookup *lookup, const char *suffix)
{
	const char *id = lookup->build->build_id;

	if (!build_id_is_valid(id))
		return;
	AUTO_FREE char *name = xasprintf("/.build-id/%.2s/%s%s", id, id + 2, suffix);

	vector_for_each(folder, &lookup->search->debug_dirs)
		offer(lookup, "%s%s", *folder, name);
	offer_target_path(lookup, SYSTEM_DEBUG_FOLDER, name);
}

static void offer_caches(struct lookup *lookup, enum cache_part part)
{
	AUTO_FREE char *ours = lookup->is_over ? NULL : cache_find(lookup->build, part);
	AUTO_FREE char *perfs = lookup->is_over ? NULL : cache_perf_folder(lookup->build->build_id);

	vector_for_each(path, &lookup->search->downloads)
		if (*lookup->build->build_id && strstr(*path, lookup->build->build_id))
			offer(lookup, "%s", *path);
	if (ours)
		offer(lookup, "%s", ours);
	if (!perfs)
		return;
	offer(lookup, "%s/%s", perfs, part == CACHE_DEBUG_FILE ? "debug" : "elf");
	offer(lookup, "%s/vdso", perfs);
	offer(lookup, "%s", perfs); /* before perf 4.8, the link led to the file itself */
}

static void offer_folder(struct lookup *lookup, const char *folder, enum folder_detail detail,
			 bool (*is_likely)(const struct lookup *, const struct indexed_file *))
{
	if (lookup->is_over)
		return;
	struct folder_index *index = lookup->search->index;
	CLEANUP(folder_index_freep) struct folder_index *own = index ? NULL : folder_index_new();
	const indexed_files *files = folder_index_list(index ? index : own, folder, detail);

	vector_for_each(file, files)
		if (is_likely(lookup, file))
			offer(lookup, "%s", file->path);
}

static bool has_build_id(const struct lookup *lookup, const struct indexed_file *file)
{
	return build_id_matches(lookup->build->build_id, file->build_id);
}

static bool has_code_hash(const struct lookup *lookup, const struct indexed_file *file)
{
	return lookup->fingerprint.code == file->code.of_sections ||
	       lookup->fingerprint.code == file->code.of_segments;
}

static bool has_base_name(const struct lookup *lookup, const struct indexed_file *file)
{
	return text_starts_with(text_base_name(file->path), text_base_name(lookup->build->path));
}

/* The path of a file below `folder` that fits the build as well as `twin`, but differs from it. */
static char *find_rival(struct lookup *lookup, const char *folder, const struct fingerprint *twin)
{
	struct folder_index *index = lookup->search->index;
	CLEANUP(folder_index_freep) struct folder_index *own = index ? NULL : folder_index_new();
	const indexed_files *files =
		folder_index_list(index ? index : own, folder, FOLDER_CODE_HASHES);
	struct error ignored;

	vector_for_each(indexed, files) {
		CLEANUP(elf_file_freep)
		struct elf_file *file = has_code_hash(lookup, indexed)
						? elf_file_open(indexed->path, &ignored)
						: NULL;

		if (file && fingerprint_matches(&lookup->fingerprint, file) &&
		    !fingerprint_matches(twin, file))
			return xstrdup(indexed->path);
	}
	return NULL;
}

/* Builds that differ only in names or lines are alike once stripped, and either may have run. */
static void drop_ambiguous_twin(struct lookup *lookup)
{
	struct elf_file *file = lookup->best.file;

	if (!file || !wanted_fingerprint(lookup)->code || lookup->fingerprint.lines ||
	    is_linked(lookup, file))
		return;

	const struct fingerprint twin = fingerprint_of(file);

	vector_for_each(folder, &lookup->search->debug_dirs) {
		AUTO_FREE char *rival = twin.code ? find_rival(lookup, *folder, &twin) : NULL;

		if (!rival)
			continue;
		print_notice("%s and %s have the code that ran but differ in names or lines, so "
			     "neither is used; give a --debug-dir that holds only the right one",
			     file->path, rival);
		elf_file_free(file);
		lookup->best.file = NULL;
		lookup->is_over = false;
		return;
	}
}

/* Opening every file is the last resort, for one that was renamed. */
static void offer_debug_dirs(struct lookup *lookup)
{
	const bool was_over = lookup->is_over;

	vector_for_each(folder, &lookup->search->debug_dirs)
		offer_folder(lookup, *folder, FOLDER_NAMES, has_base_name);
	vector_for_each(folder, &lookup->search->debug_dirs)
		if (*lookup->build->build_id)
			offer_folder(lookup, *folder, FOLDER_BUILD_IDS, has_build_id);
		else if (!lookup->is_over && wanted_fingerprint(lookup)->code)
			offer_folder(lookup, *folder, FOLDER_CODE_HASHES, has_code_hash);
	if (!was_over && lookup->search->debug_dirs.count && !*lookup->build->build_id)
		drop_ambiguous_twin(lookup);
}

struct located locate_program(const struct search *search, const struct build *build)
{
	struct lookup lookup = { .search = search,
				 .build = build,
				 .is_same_build = has_same_identity,
				 .is_complete = has_code };

	if (build->path[0] == '/')
		offer_target_path(&lookup, "", build->path);
	const bool was_replaced = lookup.best.saw_other_build;

	if (search->symfs)
		offer(&lookup, "%s/%s", search->symfs, text_base_name(build->path));
	offer_caches(&lookup, CACHE_BINARY);
	offer_build_id_folders(&lookup, "");
	offer_debug_dirs(&lookup);
	if (!lookup.best.file)
		offer_build_id_folders(&lookup, ".debug");
	return (struct located){ lookup.best.file, was_replaced };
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
	struct lookup lookup = { .search = search,
				 .build = &named,
				 .is_same_build = is_vouched_for,
				 .is_complete = has_dwarf };

	if (search->vmlinux)
		offer(&lookup, "%s", search->vmlinux);
	if (!*build->build_id)
		return lookup.best;
	offer_build_id_folders(&lookup, ".debug");
	for (size_t i = 0; *release && i < ARRAY_COUNT(places); i++) {
		AUTO_FREE char *rest = xasprintf("%s%s", release, places[i][1]);

		offer_target_path(&lookup, places[i][0], rest);
	}
	offer_caches(&lookup, CACHE_BINARY);
	offer_debug_dirs(&lookup);
	return lookup.best;
}

/* The kernel turns the dashes of a file's name into underscores. */
static bool has_module_name(const struct lookup *lookup, const struct indexed_file *file)
{
	const char *wanted = lookup->build->path + (lookup->build->path[0] == '[');
	const char *name = text_base_name(file->path);

	for (; *wanted && *wanted != ']'; wanted++, name++)
		if (*name != *wanted && (*name != '-' || *wanted != '_'))
			return false;
	return text_starts_with(name, ".ko");
}

struct located locate_module(const struct search *search, const struct build *build)
{
	static const char *const folders[] = { SYSTEM_DEBUG_FOLDER "/lib/modules", "/lib/modules" };
	struct lookup lookup = { .search = search,
				 .build = build,
				 .is_same_build = is_vouched_for,
				 .is_complete = has_dwarf };

	vector_for_each(folder, &search->module_paths)
		offer_folder(&lookup, *folder, FOLDER_NAMES, has_module_name);
	if (!*build->build_id)
		return lookup.best;
	offer_build_id_folders(&lookup, ".debug");
	vector_for_each(folder, &search->debug_dirs)
		offer_folder(&lookup, *folder, FOLDER_NAMES, has_module_name);
	for (size_t i = 0; i < ARRAY_COUNT(folders); i++) {
		AUTO_FREE char *folder =
			xasprintf("%s%s", search->symfs ? search->symfs : "", folders[i]);

		offer_folder(&lookup, folder, FOLDER_NAMES, has_module_name);
	}
	offer_caches(&lookup, CACHE_BINARY);
	vector_for_each(folder, &search->module_paths)
		if (!lookup.best.file)
			offer_folder(&lookup, *folder, FOLDER_BUILD_IDS, has_build_id);
	return lookup.best;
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
static void offer_debug_link(struct lookup *lookup, const char *beside, const char *name)
{
	AUTO_FREE char *folder = folder_of(beside);
	AUTO_FREE char *hidden = xasprintf("%s.debug/", folder);
	AUTO_FREE char *mirrored = xasprintf(SYSTEM_DEBUG_FOLDER "%s", folder);

	offer_target_path(lookup, folder, name);
	offer_target_path(lookup, hidden, name);
	offer_target_path(lookup, mirrored, name);
}

struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *file,
				   const struct build *recorded)
{
	const char *origin = recorded->path;
	struct build build = *recorded;
	struct lookup lookup = { .search = search,
				 .build = &build,
				 .is_same_build = has_same_identity,
				 .is_complete = has_dwarf };
	const char *link = read_debug_link(file, &lookup.checksum);

	if (elf_file_debug_section(file, "info"))
		return NULL;
	lookup.stripped = file;
	lookup.link = link;
	if (!*file->build_id)
		lookup.is_same_build = completes_stripped;
	offer_build_id_folders(&lookup, ".debug");
	if (link)
		offer_debug_link(&lookup, origin, link);
	if (link && !text_equal(origin, file->path))
		offer_debug_link(&lookup, file->path, link);
	if (origin[0] == '/') {
		offer_target_path(&lookup, origin, ".debug");
		offer_target_path(&lookup, SYSTEM_DEBUG_FOLDER, origin);
	}
	offer_caches(&lookup, CACHE_DEBUG_FILE);
	/* Another copy of the binary may be one that was not stripped. */
	if (origin[0] == '/' && !text_equal(origin, file->path))
		offer(&lookup, "%s", origin);
	if (search->symfs && !*file->build_id)
		offer(&lookup, "%s/%s", search->symfs, text_base_name(origin));
	offer_caches(&lookup, CACHE_BINARY);
	build.path = link ? link : origin;
	offer_debug_dirs(&lookup);
	if (lookup.is_over || (lookup.best.file && elf_file_section(lookup.best.file, ".symtab")))
		return lookup.best.file;
	elf_file_free(lookup.best.file);
	return NULL;
}

struct elf_file *locate_shared_dwarf(const struct search *search, const struct elf_file *file,
				     const struct build *shared)
{
	struct lookup lookup = { .search = search,
				 .build = shared,
				 .is_same_build = has_same_identity,
				 .is_complete = has_dwarf };
	AUTO_FREE char *real_path = realpath(file->path, NULL);
	AUTO_FREE char *folder = folder_of(real_path ? real_path : file->path);

	offer_target_path(&lookup, shared->path[0] == '/' ? "" : folder, shared->path);
	offer_build_id_folders(&lookup, ".debug");
	offer(&lookup, "%s%s", folder, text_base_name(shared->path));
	offer_caches(&lookup, CACHE_DEBUG_FILE);
	offer_debug_dirs(&lookup);
	return lookup.best.file;
}
