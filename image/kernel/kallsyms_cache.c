/*
 * The copy is a header line, then the lines of the kernel's own functions, which are sorted by
 * address, then those of modules and BPF programs, which are not. Last comes an index of the
 * sorted part, in this machine's byte order.
 */
#include "image/kernel/kallsyms_cache.h"

#include "base/file.h"
#include "base/lines.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/files/cache_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#define KALLSYMS_PATH "/proc/kallsyms"

enum {
	HEADER_SIZE = 128,
	BLOCK_SIZE = 1024,
	BLOCK_SIZE_LIMIT = 1024 * 1024,
	PIECE_SIZE = 64 * 1024,
	ANCHOR_PIECE_SIZE = 4096,
};

/* Lines that begin at a new address, so that the aliases of a function stay together. */
struct block {
	uint64_t address;
	uint64_t offset;
};

struct kallsyms_copy {
	int fd;
	uint64_t sorted_end;
	uint64_t text_end;
	VECTOR(struct block) blocks;
	unsigned long modules_sum;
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
	*lines = lines_whole(cursor_over(bytes->bytes, bytes->size));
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

static unsigned long sum_modules(void)
{
	CLEANUP(vector_fini) module_list modules = { 0 };

	kallsyms_read_modules(&modules);
	return crc32_z(0, (const Bytef *)modules.items, modules.count * sizeof *modules.items);
}

/* The start of the header: what must not have changed for a copy to be true. */
static bool describe_kernel(unsigned long modules_sum, char key[HEADER_SIZE])
{
	char boot[40];
	const bool knows_boot =
		file_read_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);

	snprintf(key, HEADER_SIZE, "# %s %08lx ", boot, modules_sum);
	return knows_boot;
}

static void copy_fini(struct kallsyms_copy *copy)
{
	vector_fini(&copy->blocks);
}

/* The file holds addresses that other users may not see, and they must not supply it either. */
static bool copy_read_index(struct kallsyms_copy *copy, const char *key)
{
	char header[HEADER_SIZE + 1] = "";
	struct stat status;
	size_t count;

	if (fstat(copy->fd, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_uid != geteuid() || pread(copy->fd, header, HEADER_SIZE, 0) != HEADER_SIZE ||
	    !text_starts_with(header, key) ||
	    sscanf(header + strlen(key), "%" SCNu64 " %" SCNu64 " %zu", &copy->sorted_end,
		   &copy->text_end, &count) != 3 ||
	    !count || count > (uint64_t)status.st_size / BLOCK_SIZE + 1)
		return false;

	const size_t size = count * sizeof(struct block);

	vector_reserve(&copy->blocks, count);
	copy->blocks.count = count;
	return copy->text_end + size == (uint64_t)status.st_size &&
	       pread(copy->fd, copy->blocks.items, size, (off_t)copy->text_end) == (ssize_t)size;
}

static void copy_note_line(struct kallsyms_copy *copy, const struct kallsyms_line *line,
			   size_t size, uint64_t before)
{
	if (copy->sorted_end == copy->text_end && !line->module_length && line->address >= before) {
		if (!copy->blocks.count ||
		    (line->address > before &&
		     copy->text_end - vector_last(&copy->blocks).offset >= BLOCK_SIZE))
			vector_push(&copy->blocks, (struct block){ line->address, copy->text_end });
		copy->sorted_end += size;
	}
	copy->text_end += size;
}

/* Answers the queries from /proc/kallsyms, and writes a copy to `fd` unless that is -1. */
static bool read_kernel(kallsyms_queries *queries, int fd, const char *key)
{
	CLEANUP(file_closep) const int source = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
	CLEANUP(pieces_fini) struct pieces pieces = { source, PIECE_SIZE };
	CLEANUP(buffer_fini) struct buffer out = { 0 };
	CLEANUP(copy_fini) struct kallsyms_copy copy = { fd, HEADER_SIZE, HEADER_SIZE };
	bool is_copied = fd >= 0 && lseek(fd, HEADER_SIZE, SEEK_SET) >= 0;
	struct kallsyms_line line;
	uint64_t highest = 0;

	for (struct cursor lines; pieces_next(&pieces, &lines); buffer_clear(&out)) {
		for (const uint8_t *start = lines.at; kallsyms_next(&lines, &line);
		     start = lines.at) {
			if (!kallsyms_is_relevant(&line))
				continue;
			buffer_append(&out, start, (size_t)(lines.at - start));
			copy_note_line(&copy, &line, (size_t)(lines.at - start), highest);
			highest = line.address;
		}
		kallsyms_match(cursor_over(out.bytes, out.size), queries);
		is_copied = is_copied && file_write_all(fd, out.bytes, out.size) == 0;
	}
	buffer_printf(&out, "%s%" PRIu64 " %" PRIu64 " %zu", key, copy.sorted_end, copy.text_end,
		      copy.blocks.count);
	buffer_printf(&out, "%*s\n", HEADER_SIZE - 1 - (int)out.size, "");
	return is_copied && highest &&
	       file_write_all(fd, copy.blocks.items, copy.blocks.count * sizeof(struct block)) ==
		       0 &&
	       pwrite(fd, out.bytes, HEADER_SIZE, 0) == HEADER_SIZE;
}

/* A block and the next, in which its last function ends. */
static struct cursor read_blocks(const struct kallsyms_copy *copy, size_t first,
				 struct buffer *room)
{
	const uint64_t start = copy->blocks.items[first].offset;
	const uint64_t end = first + 2 < copy->blocks.count ? copy->blocks.items[first + 2].offset
							    : copy->sorted_end;
	const size_t size = (size_t)MIN(end - start, BLOCK_SIZE_LIMIT);
	const ssize_t got = pread(copy->fd, buffer_reserve(room, size), size, (off_t)start);

	return cursor_over(room->bytes, (size_t)MAX(got, 0));
}

static uint64_t take_address(struct cursor *lines)
{
	struct scan line = scan_of_cursor(line_take(lines));
	uint64_t address;

	return scan_hex_word(&line, &address) ? address : UINT64_MAX;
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

static void search_copy(const struct kallsyms_copy *copy, kallsyms_queries *queries)
{
	CLEANUP(buffer_fini) struct buffer room = { 0 };
	struct cursor lines = cursor_over(NULL, 0);
	size_t loaded = SIZE_MAX;

	vector_for_each(query, queries) {
		const size_t block =
			MAX(sorted_count_through(&copy->blocks, query->address), 1) - 1;

		if (block != loaded)
			lines = read_blocks(copy, loaded = block, &room);

		const struct cursor around = lines_around(lines, query->address);

		kallsyms_match(around, queries);
		lines.at = around.at;
	}
	/* Only an address before the first of the kernel's functions or after the last is left. */
	if (queries->items[0].start && loaded + 1 < copy->blocks.count)
		return;

	CLEANUP(pieces_fini) struct pieces pieces = { copy->fd, PIECE_SIZE };
	uint64_t left = copy->text_end - copy->sorted_end;

	lseek(copy->fd, (off_t)copy->sorted_end, SEEK_SET);
	while (left && pieces_next(&pieces, &lines)) {
		lines = cursor_take(&lines, MIN(left, cursor_left(&lines)));
		left -= cursor_left(&lines);
		kallsyms_match(lines, queries);
	}
}

/* Where the copy belongs. */
struct copy_place {
	int folder; /* or -1 */
	char name[32];
	unsigned long modules_sum;
	char key[HEADER_SIZE];
};

static void copy_place_init(struct copy_place *place, enum cache_access access)
{
	struct error ignored;

	place->modules_sum = sum_modules();
	place->folder = describe_kernel(place->modules_sum, place->key) && cache_suits_recorder()
				? cache_open(access, &ignored)
				: -1;
	snprintf(place->name, sizeof place->name, "kallsyms-%u", (unsigned)geteuid());
}

static void copy_place_fini(struct copy_place *place)
{
	file_closep(&place->folder);
}

void kallsyms_copy_free(struct kallsyms_copy *copy)
{
	if (!copy)
		return;
	file_closep(&copy->fd);
	copy_fini(copy);
	free(copy);
}

static struct kallsyms_copy *copy_open(void)
{
	CLEANUP(copy_place_fini) struct copy_place place;
	struct kallsyms_copy *copy = xcalloc(1, sizeof *copy);

	copy_place_init(&place, CACHE_EXISTING);
	copy->fd = openat(place.folder, place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	copy->modules_sum = place.modules_sum;
	if (copy_read_index(copy, place.key))
		return copy;
	kallsyms_copy_free(copy);
	return NULL;
}

bool kallsyms_resolve_from_copy(struct kallsyms_copy **copy, kallsyms_queries *queries)
{
	if (!queries->count)
		return true;
	if (!*copy || (*copy)->modules_sum != sum_modules()) {
		kallsyms_copy_free(*copy);
		*copy = copy_open();
	}
	if (!*copy)
		return false;
	search_copy(*copy, queries);
	kallsyms_conclude(queries);
	return true;
}

void kallsyms_resolve_afresh(kallsyms_queries *queries)
{
	CLEANUP(copy_place_fini) struct copy_place place;

	copy_place_init(&place, CACHE_CREATE);

	CLEANUP(cache_draft_fini) struct cache_draft draft;

	cache_draft_start(&draft, place.folder);
	if (read_kernel(queries, draft.fd, place.key))
		cache_draft_publish(&draft, place.name);
	kallsyms_conclude(queries);
}
