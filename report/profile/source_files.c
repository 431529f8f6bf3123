#include "report/profile/source_files.h"

#include "base/text.h"

struct source_file {
	const char *path;
	size_t length;
	string_id id;
};

bool source_file_is_library(const char *path)
{
	/* A sysroot or a toolchain of one's own may stand before any of these. */
	static const char *const folders[] = {
		"/usr/include/",   "/usr/local/include/", "/include/c++/",     "/lib/gcc/",
		"/lib/gcc-cross/", "/lib/clang/",	  "/rustc/",	       "/rustc-",
		"/rust/deps/",	   "/rustlib/src/",	  "/.cargo/registry/", "/.cargo/git/",
		"/usr/lib/go",	   "/usr/share/go",	  "/usr/local/go/",    "/pkg/mod/",
	};

	for (size_t i = 0; i < ARRAY_COUNT(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return false;
}

static size_t common_ending(const struct source_file *a, const struct source_file *b)
{
	size_t length = 0;

	while (length < MIN(a->length, b->length) &&
	       a->path[a->length - length - 1] == b->path[b->length - length - 1])
		length++;
	return length;
}

static int compare_backwards(const void *left, const void *right)
{
	const struct source_file *a = left, *b = right;
	const size_t common = common_ending(a, b);

	if (common == a->length || common == b->length)
		return COMPARE(a->length, b->length);

	const uint8_t first = (uint8_t)a->path[a->length - common - 1];
	const uint8_t second = (uint8_t)b->path[b->length - common - 1];

	/* With slashes first, no "myutil.c" comes between "util.c" and "a/util.c". */
	return COMPARE(first == '/' ? 0 : first, second == '/' ? 0 : second);
}

/* The start of the last component in which the two paths differ. */
static size_t distinct_start(const struct source_file *file, const struct source_file *other)
{
	const size_t common = common_ending(file, other);
	size_t start = file->length - common;

	/* All of the other ends this one, so they differ only in the folder before that. */
	if (start && common == other->length)
		start--;
	while (start && file->path[start - 1] != '/')
		start--;
	return start;
}

void source_files_shorten(struct profile *profile)
{
	CLEANUP(vector_fini) VECTOR(struct source_file) files = { 0 };
	struct map *starts = &profile->file_name_starts;

	vector_for_each(location, &profile->locations) {
		if (!location->file || map_get(starts, location->file))
			continue;

		const char *path = catalog_text(profile->catalog, location->file);

		map_set(starts, location->file, (size_t)(text_base_name(path) - path) + 1);
		vector_push(&files, (struct source_file){ path, strlen(path), location->file });
	}
	/* In this order, the path that shares the longest ending with one is next to it. */
	vector_sort(&files, compare_backwards);
	for (size_t i = 1; i < files.count; i++) {
		const struct source_file *pair = &files.items[i - 1];

		if (!text_equal(text_base_name(pair[0].path), text_base_name(pair[1].path)))
			continue;
		for (int side = 0; side < 2; side++) {
			const uint64_t start = distinct_start(&pair[side], &pair[!side]) + 1;

			if (start < map_get(starts, pair[side].id))
				map_set(starts, pair[side].id, start);
		}
	}
}

const char *source_file_short_name(const struct profile *profile, string_id file)
{
	const char *path = catalog_text(profile->catalog, file);
	const uint64_t start = map_get(&profile->file_name_starts, file);

	return start ? path + start - 1 : text_base_name(path);
}
