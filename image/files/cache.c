#include "image/files/cache.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
	DEFAULT_SIZE_LIMIT = 1024 * 1024 * 1024,
	/* A copy may take this part of the free space at most: the recording needs it more. */
	FREE_SPACE_DIVISOR = 8,
	/* Unpacked DWARF can be made again, so it must not push out all the copies that cannot. */
	DWARF_SHARE_DIVISOR = 2,
	UNUSED_SECONDS = 30 * 24 * 3600,
	ABANDONED_DRAFT_SECONDS = 3600,
};

struct kept_build {
	char *key;
	uint64_t size;
	uint64_t dwarf_size; /* a part of that */
	time_t used;
};

struct inventory {
	int folder;
	VECTOR(struct kept_build) builds; /* the most recently used first */
	uint64_t size;
};

static bool read_size_limit(uint64_t *limit, struct error *error)
{
	const char *text = getenv("CGPROF_CACHE_SIZE");

	*limit = DEFAULT_SIZE_LIMIT;
	return !text || !*text || number_parse_size(text, limit, error) ||
	       error_context(error, "CGPROF_CACHE_SIZE");
}

static uint64_t size_limit(void)
{
	struct error ignored;
	uint64_t limit;

	return read_size_limit(&limit, &ignored) ? limit : DEFAULT_SIZE_LIMIT;
}

static bool copy_bytes(int from, int to, off_t size)
{
#ifdef FICLONE
	if (ioctl(to, FICLONE, from) == 0)
		return true;
#endif
	for (off_t offset = 0; offset < size;)
		if (sendfile(to, from, &offset, (size_t)MIN(size - offset, INT_MAX)) <= 0)
			return false;
	return true;
}

/* A file that is written meanwhile is not kept. */
static bool add_copy(int folder, const char *name, int fd, const struct stat *before)
{
	CLEANUP(cache_draft_fini) struct cache_draft draft;
	struct stat after;

	if (!cache_draft_start(&draft, folder) || !copy_bytes(fd, draft.fd, before->st_size) ||
	    fstat(fd, &after) != 0 || modified_ns(&after) != modified_ns(before) ||
	    futimens(draft.fd, (struct timespec[]){ before->st_atim, before->st_mtim }) != 0)
		return false;
	cache_hand_over(folder, draft.fd);
	return cache_draft_publish(&draft, name);
}

void cache_note_use(int folder, const struct build *build)
{
	AUTO_FREE char *name = cache_file_name(build, CACHE_ORIGIN);

	if (utimensat(folder, name, NULL, AT_SYMLINK_NOFOLLOW) == 0)
		return;
	CLEANUP(cache_draft_fini) struct cache_draft draft;

	if (cache_draft_start(&draft, folder) &&
	    file_write_all(draft.fd, build->path, strlen(build->path)) == 0) {
		cache_hand_over(folder, draft.fd);
		cache_draft_publish(&draft, name);
	}
}

static bool has_room(int folder, uint64_t size)
{
	struct statvfs disk;

	return fstatvfs(folder, &disk) == 0 &&
	       (!disk.f_blocks ||
		size <= (uint64_t)disk.f_bavail * disk.f_frsize / FREE_SPACE_DIVISOR);
}

bool cache_has_room_for_dwarf(int folder, uint64_t size)
{
	return size <= size_limit() / DWARF_SHARE_DIVISOR && has_room(folder, size);
}

bool cache_renew(int folder, const struct build *build, enum cache_part part, off_t size)
{
	AUTO_FREE char *name = cache_file_name(build, part);
	struct stat kept;

	/* Stripping keeps the build-ID, so the larger of two files has more names. */
	if (!name || fstatat(folder, name, &kept, AT_SYMLINK_NOFOLLOW) != 0 ||
	    !S_ISREG(kept.st_mode) || kept.st_size < size)
		return false;
	cache_note_use(folder, build);
	return true;
}

bool cache_add(const struct build *build, enum cache_part part, int fd)
{
	AUTO_FREE char *name = cache_file_name(build, part);
	struct stat status;
	struct error ignored;

	if (!name || fstat(fd, &status) != 0 || (uint64_t)status.st_size > size_limit())
		return false;
	CLEANUP(file_closep) const int folder = cache_open_builds(CACHE_CREATE, &ignored);

	if (folder < 0 || cache_renew(folder, build, part, status.st_size) ||
	    !has_room(folder, (uint64_t)status.st_size) || !add_copy(folder, name, fd, &status))
		return false;
	cache_note_use(folder, build);
	return true;
}

static int compare_use(const void *left, const void *right)
{
	const struct kept_build *a = left, *b = right;

	return a->used != b->used ? COMPARE(b->used, a->used) : strcmp(a->key, b->key);
}

static void inventory_add(struct inventory *inventory, const char *name)
{
	const char *suffix = strchrnul(name, '.');
	const size_t length = (size_t)(suffix - name);
	struct stat status;
	size_t part = 0;

	if (fstatat(inventory->folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return;
	if (text_equal(suffix, ".draft") && time(NULL) - status.st_ctime > ABANDONED_DRAFT_SECONDS)
		unlinkat(inventory->folder, name, 0);
	while (part < CACHE_PART_COUNT && !text_equal(suffix, cache_suffixes[part]))
		part++;
	if (part == CACHE_PART_COUNT)
		return;
	if (!inventory->builds.count ||
	    strncmp(vector_last(&inventory->builds).key, name, length) != 0 ||
	    vector_last(&inventory->builds).key[length])
		vector_push(&inventory->builds,
			    (struct kept_build){ .key = xstrndup(name, length) });
	struct kept_build *build = &vector_last(&inventory->builds);

	build->used = part == CACHE_ORIGIN ? status.st_mtime : status.st_ctime;
	build->size += (uint64_t)status.st_size;
	inventory->size += (uint64_t)status.st_size;
	if (part == CACHE_DWARF)
		build->dwarf_size = (uint64_t)status.st_size;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* A cache that was never made is an empty one. */
static bool inventory_take(struct inventory *inventory, struct error *error)
{
	CLEANUP(vector_fini) VECTOR(char *) names = { 0 };

	*inventory = (struct inventory){ .folder = cache_open_builds(CACHE_EXISTING, error) };
	if (inventory->folder < 0)
		return error->system_code == ENOENT;
	DIR *listing = fdopendir(openat(inventory->folder, ".", O_DIRECTORY | O_CLOEXEC));

	if (!listing)
		return error_set_system(error, errno, "cannot list the cache");
	for (const struct dirent *entry; (entry = readdir(listing));)
		vector_push(&names, xstrdup(entry->d_name));
	closedir(listing);
	vector_sort(&names, compare_names);
	vector_for_each(name, &names) {
		inventory_add(inventory, *name);
		free(*name);
	}
	vector_sort(&inventory->builds, compare_use);
	return true;
}

static void inventory_fini(struct inventory *inventory)
{
	vector_for_each(build, &inventory->builds)
		free(build->key);
	vector_fini(&inventory->builds);
	file_closep(&inventory->folder);
}

static bool drop_build(int folder, const char *key, struct error *error)
{
	for (size_t part = 0; part < CACHE_PART_COUNT; part++) {
		AUTO_FREE char *name = xasprintf("%s%s", key, cache_suffixes[part]);

		if (unlinkat(folder, name, 0) != 0 && errno != ENOENT)
			return error_set_system(error, errno, "cannot remove %s from the cache",
						name);
	}
	return true;
}

static void drop_old_dwarf(struct inventory *inventory, uint64_t limit)
{
	uint64_t size = 0;

	vector_for_each(build, &inventory->builds) {
		AUTO_FREE char *name = xasprintf("%s%s", build->key, cache_suffixes[CACHE_DWARF]);

		size += build->dwarf_size;
		if (size > limit && build->dwarf_size &&
		    unlinkat(inventory->folder, name, 0) == 0) {
			build->size -= build->dwarf_size;
		}
	}
}

/* `out` may be NULL. */
static bool shrink(uint64_t limit, time_t used_since, FILE *out, struct error *error)
{
	CLEANUP(inventory_fini) struct inventory inventory;

	if (!inventory_take(&inventory, error))
		return false;
	uint64_t size = 0;
	size_t count = inventory.builds.count;

	drop_old_dwarf(&inventory, limit / DWARF_SHARE_DIVISOR);
	vector_for_each(build, &inventory.builds)
		size += build->size;
	for (; count; count--) {
		const struct kept_build *oldest = &inventory.builds.items[count - 1];

		if (limit && size <= limit && oldest->used >= used_since)
			break;
		if (!drop_build(inventory.folder, oldest->key, error))
			return false;
		size -= oldest->size;
	}
	if (out)
		fprintf(out, "Builds removed: %zu (%s). Builds kept: %zu (%s).\n",
			inventory.builds.count - count,
			number_format_size(inventory.size - size).text, count,
			number_format_size(size).text);
	return true;
}

void cache_enforce_limit(void)
{
	struct error ignored;

	shrink(size_limit(), 0, NULL, &ignored);
}

bool cache_prune(FILE *out, struct error *error)
{
	uint64_t limit;

	return read_size_limit(&limit, error) &&
	       shrink(limit, time(NULL) - UNUSED_SECONDS, out, error);
}

bool cache_clear(FILE *out, struct error *error)
{
	return shrink(0, 0, out, error);
}

static void print_build(FILE *out, int folder, const struct kept_build *build)
{
	AUTO_FREE char *name = xasprintf("%s%s", build->key, cache_suffixes[CACHE_ORIGIN]);
	CLEANUP(file_closep)
	const int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	CLEANUP(buffer_fini) struct buffer line = { 0 };
	char origin[PATH_MAX], used[32] = "";
	const ssize_t length = pread(fd, origin, sizeof origin - 1, 0);
	struct tm local;

	origin[MAX(length, 0)] = '\0';
	if (localtime_r(&build->used, &local))
		strftime(used, sizeof used, "%Y-%m-%d %H:%M", &local);
	AUTO_FREE char *row = xasprintf("%-40s  %9s  %-16s  %s", build->key,
					number_format_size(build->size).text, used, origin);

	text_append_printable(&line, row);
	fprintf(out, "%s\n", buffer_text(&line));
}

bool cache_list(FILE *out, struct error *error)
{
	CLEANUP(inventory_fini) struct inventory inventory;
	AUTO_FREE char *path = cache_path();
	uint64_t limit;

	if (!inventory_take(&inventory, error) || !read_size_limit(&limit, error))
		return false;
	fprintf(out, "# %s holds %s of at most %s\n", path, number_format_size(inventory.size).text,
		number_format_size(limit).text);
	fprintf(out, "# %-38s  %9s  %-16s  %s\n", "Build", "Size", "Last used", "Path");
	vector_for_each(build, &inventory.builds)
		print_build(out, inventory.folder, build);
	return true;
}
