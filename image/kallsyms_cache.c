/*
 * The copy is a header line, then the lines of the kernel's own functions, which are sorted by
 * address, then those of modules and BPF programs, which are not.
 */
#include "image/kallsyms_cache.h"

#include "base/file.h"
#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"
#include "base/words.h"
#include "image/cache_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#define KALLSYMS_PATH "/proc/kallsyms"

enum {
	HEADER_SIZE = 128,
	BLOCK_SIZE = 1536, /* holds the start of a line wherever it begins */
	PIECE_SIZE = 64 * 1024,
	ANCHOR_PIECE_SIZE = 4096,
};

struct kallsyms_copy {
	int fd;
	uint64_t sorted_end;
	uint64_t size;
};

/* Reads a file onward from its position in pieces of whole lines. */
struct pieces {
	int fd;
	size_t piece_size;
	struct buffer bytes;
	size_t given;
};

static void pieces_fini(struct pieces *pieces)
{
	buffer_fini(&pieces->bytes);
}

static bool pieces_next(struct pieces *pieces, struct cursor *lines)
{
	struct buffer *bytes = &pieces->bytes;

	if (pieces->given)
		memmove(bytes->bytes, bytes->bytes + pieces->given, bytes->size - pieces->given);
	bytes->size -= pieces->given;
	const ssize_t got = TEMP_FAILURE_RETRY(
		read(pieces->fd, buffer_reserve(bytes, pieces->piece_size), pieces->piece_size));

	bytes->size += (size_t)MAX(got, 0);
	*lines = words_whole_lines(cursor_over(bytes->bytes, bytes->size));
	pieces->given = cursor_left(lines);
	return got > 0;
}

bool kallsyms_read_anchor(struct kernel_anchor *anchor)
{
	CLEANUP(file_closep) const int fd = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
	CLEANUP(pieces_fini) struct pieces pieces = { fd, ANCHOR_PIECE_SIZE };
	struct kallsyms_line line;
	struct cursor lines;

	*anchor = (struct kernel_anchor){ 0 };
	while (pieces_next(&pieces, &lines)) {
		while (kallsyms_next(&lines, &line)) {
			if (anchor->name && line.address > anchor->address)
				return true;
			if (!line.address && (line.type == 'T' || line.type == 't'))
				return false;
			if (kallsyms_is_named(&line, "_text")) {
				*anchor = (struct kernel_anchor){ "_text", line.address };
				return line.address;
			}
			if (kallsyms_is_named(&line, "_stext"))
				*anchor = (struct kernel_anchor){ "_stext", line.address };
		}
	}
	return anchor->address;
}

void kallsyms_read_modules(module_list *modules)
{
	CLEANUP(file_fclosep) FILE *stream = fopen("/proc/modules", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;

	modules->count = 0;
	while (stream && getline(&line, &capacity, stream) > 0) {
		struct kernel_module module = { 0 };

		/* Name, size, users, dependents, state, address. */
		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.name, &module.size,
			   &module.address) == 3 &&
		    module.address)
			vector_push(modules, module);
	}
	sorted_sort(modules);
}

/* The start of the header: what must not have changed for a copy to be true. */
static bool describe_kernel(char key[HEADER_SIZE])
{
	CLEANUP(vector_fini) module_list modules = { 0 };
	char boot[40];

	kallsyms_read_modules(&modules);
	const bool knows_boot =
		file_read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);

	snprintf(key, HEADER_SIZE, "# %s %08lx ", boot,
		 crc32_z(0, (const Bytef *)modules.items, modules.count * sizeof *modules.items));
	return knows_boot;
}

/* The file holds addresses that other users may not see, and they must not supply it either. */
static bool copy_open(struct kallsyms_copy *copy, int folder, const char *name, const char *key)
{
	char header[HEADER_SIZE + 1] = "";
	struct stat status;

	copy->fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (copy->fd >= 0 && fstat(copy->fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    status.st_uid == geteuid() && pread(copy->fd, header, HEADER_SIZE, 0) == HEADER_SIZE &&
	    text_starts_with(header, key) &&
	    sscanf(header + strlen(key), "%" SCNu64 " %" SCNu64, &copy->sorted_end, &copy->size) ==
		    2 &&
	    copy->size == (uint64_t)status.st_size)
		return true;
	file_closep(&copy->fd);
	copy->fd = -1;
	return false;
}

/* Answers the queries from /proc/kallsyms, and writes a copy to `fd` unless that is -1. */
static bool read_kernel(kallsyms_queries *queries, int fd, const char *key)
{
	CLEANUP(file_closep) const int source = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
	CLEANUP(pieces_fini) struct pieces pieces = { source, PIECE_SIZE };
	CLEANUP(buffer_fini) struct buffer out = { 0 };
	struct kallsyms_copy copy = { fd, HEADER_SIZE, HEADER_SIZE };
	bool is_copied = fd >= 0 && lseek(fd, HEADER_SIZE, SEEK_SET) >= 0;
	struct kallsyms_line line;
	uint64_t highest = 0;

	for (struct cursor lines; pieces_next(&pieces, &lines); buffer_clear(&out)) {
		for (const uint8_t *start = lines.at; kallsyms_next(&lines, &line);
		     start = lines.at) {
			if (!kallsyms_is_relevant(&line))
				continue;
			const bool is_in_order = copy.sorted_end == copy.size &&
						 !line.module_length && line.address >= highest;

			buffer_append(&out, start, (size_t)(lines.at - start));
			copy.size += (size_t)(lines.at - start);
			copy.sorted_end = is_in_order ? copy.size : copy.sorted_end;
			highest = line.address;
		}
		kallsyms_match(cursor_over(out.bytes, out.size), queries);
		is_copied = is_copied && file_write_all(fd, out.bytes, out.size) == 0;
	}
	buffer_printf(&out, "%s%" PRIu64 " %" PRIu64, key, copy.sorted_end, copy.size);
	buffer_printf(&out, "%*s\n", HEADER_SIZE - 1 - (int)out.size, "");
	return is_copied && highest && pwrite(fd, out.bytes, HEADER_SIZE, 0) == HEADER_SIZE;
}

/* The whole lines among some blocks of the sorted part. */
static struct cursor read_blocks(const struct kallsyms_copy *copy, uint64_t block, uint8_t *room,
				 size_t size)
{
	const uint64_t offset = block * BLOCK_SIZE;
	const ssize_t got =
		pread(copy->fd, room, (size_t)MIN(size, copy->sorted_end - offset), (off_t)offset);
	struct cursor lines = cursor_over(room, (size_t)MAX(got, 0));

	words_take_line(&lines);
	return words_whole_lines(lines);
}

static uint64_t take_address(struct cursor *lines)
{
	struct cursor line = words_take_line(lines);
	uint64_t address;

	return words_take_hex(&line, &address) ? address : UINT64_MAX;
}

/* `starts` remembers the answers, since the searches for many addresses share most steps. */
static uint64_t block_start(const struct kallsyms_copy *copy, struct map *starts, uint64_t block)
{
	uint8_t room[BLOCK_SIZE];

	if (!map_get(starts, block)) {
		struct cursor lines = read_blocks(copy, block, room, sizeof room);

		map_set(starts, block, take_address(&lines));
	}
	return map_get(starts, block);
}

/* The lines that concern an address: the names of its function, and those of the next. */
static struct cursor lines_around(struct cursor lines, uint64_t address)
{
	struct cursor around = lines;

	for (uint64_t before = 0; cursor_left(&lines);) {
		const uint8_t *line = lines.at;
		const uint64_t start = take_address(&lines);

		if (start != before && before > address) {
			around.end = line;
			break;
		}
		if (start != before && start <= address)
			around.at = line;
		before = start;
	}
	return around;
}

/* Returns whether the address lies in the last block, or beyond it. */
static bool search_sorted_part(const struct kallsyms_copy *copy, struct map *starts,
			       uint64_t address, kallsyms_queries *queries)
{
	const uint64_t count = (copy->sorted_end + BLOCK_SIZE - 1) / BLOCK_SIZE;
	uint64_t low = 0, high = count;
	uint8_t room[3 * BLOCK_SIZE];

	while (high - low > 1) {
		const uint64_t middle = low + (high - low) / 2;

		if (block_start(copy, starts, middle) <= address)
			low = middle;
		else
			high = middle;
	}
	/* Aliases may begin in the block before, and the function may end in the block after. */
	kallsyms_match(
		lines_around(read_blocks(copy, low ? low - 1 : 0, room, sizeof room), address),
		queries);
	return high == count || block_start(copy, starts, high) == UINT64_MAX;
}

static void search_copy(const struct kallsyms_copy *copy, kallsyms_queries *queries)
{
	CLEANUP(pieces_fini) struct pieces pieces = { copy->fd, PIECE_SIZE };
	CLEANUP(map_fini) struct map starts = { 0 };
	bool is_at_end = false;
	struct cursor lines;

	vector_for_each(query, queries)
		is_at_end = search_sorted_part(copy, &starts, query->address, queries);
	/* Only an address before the first of the kernel's functions or after the last is left. */
	if (queries->items[0].start && !is_at_end)
		return;
	lseek(copy->fd, (off_t)copy->sorted_end, SEEK_SET);
	while (pieces_next(&pieces, &lines))
		kallsyms_match(lines, queries);
}

void kallsyms_resolve_running(kallsyms_queries *queries, enum kallsyms_age age)
{
	char key[HEADER_SIZE], name[32];
	struct error ignored;
	struct kallsyms_copy copy;

	if (!queries->count)
		return;
	CLEANUP(file_closep)
	const int folder = describe_kernel(key) ? cache_open(CACHE_CREATE, &ignored) : -1;

	snprintf(name, sizeof name, "kallsyms-%u", (unsigned)geteuid());
	if (age == KALLSYMS_CACHED && copy_open(&copy, folder, name, key)) {
		search_copy(&copy, queries);
		close(copy.fd);
	} else {
		CLEANUP(cache_draft_fini) struct cache_draft draft;

		cache_draft_start(&draft, folder);
		if (read_kernel(queries, draft.fd, key))
			cache_draft_publish(&draft, name);
	}
	kallsyms_conclude(queries);
}
