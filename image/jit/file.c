#include "image/jit/file.h"

#include "base/clock.h"
#include "image/elf/elf.h"

#include <unistd.h>

/* File times follow the kernel's tick. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

enum {
	TAIL_SIZE = 128,
	STDIO_BLOCK_SIZE = 4096,
};

static uint64_t hash_tail(const struct jit_file *file)
{
	uint8_t bytes[TAIL_SIZE];
	const size_t size = (size_t)MIN(file->position, TAIL_SIZE);
	const ssize_t got = pread(file->fd, bytes, size, (off_t)(file->position - size));

	return hash_bytes(bytes, (size_t)MAX(got, 0));
}

/* Gives what could not be parsed yet, which lies in `room`. */
static struct cursor read_onward(struct jit_file *file, struct jit_table *table, uint8_t *room)
{
	for (;;) {
		const ssize_t got = pread(file->fd, room, JIT_PIECE_SIZE, (off_t)file->position);
		const struct cursor piece = cursor_over(room, (size_t)MAX(got, 0));
		const uint64_t advance = got <= 0	 ? 0
					 : file->is_dump ? jit_table_parse_dump(table, piece)
							 : jit_table_parse_map(table, piece);

		if (!advance)
			return piece;
		file->position += advance;
	}
}

/* The latest time, on the monotonic clock, at which the file can have been written. */
static uint64_t written_by(const struct stat *status)
{
	const uint64_t wall = clock_read_ns(CLOCK_REALTIME), now = clock_now_ns();
	const uint64_t written = modified_ns(status) + LONGEST_TICK_NS;

	/* Some file systems keep only seconds. */
	return status->st_mtim.tv_nsec && written < wall && wall - written < now
		       ? now - (wall - written)
		       : now;
}

static void give_times(struct jit_table *table, size_t first, const struct jit_clock *clock,
		       uint64_t earliest, uint64_t latest)
{
	const uint64_t now = clock->is_live ? clock_now_ns() : NEVER;

	for (size_t i = first; i < table->symbols.count; i++) {
		struct jit_symbol *symbol = &table->symbols.items[i];

		if (clock->stamps_dumps && symbol->latest > clock->started_ns &&
		    symbol->latest <= now) {
			symbol->earliest = symbol->latest;
			continue;
		}
		/* A nanosecond apart, so that the later of two lines holds. */
		table->latest_line_ns = MAX(table->latest_line_ns, MAX(latest, earliest)) + 1;
		symbol->earliest = earliest;
		symbol->latest = clock->is_live ? table->latest_line_ns : 0;
	}
}

void jit_file_read(struct jit_file *file, struct jit_table *table, const struct jit_clock *clock,
		   bool is_last)
{
	const uint64_t checked_before = file->checked_ns;
	const size_t first = table->symbols.count;
	struct stat status;

	file->checked_ns = clock_now_ns();
	if (file->fd < 0 || fstat(file->fd, &status) != 0 ||
	    (!is_last && (uint64_t)status.st_size == file->size &&
	     modified_ns(&status) == file->modified_ns))
		return;
	file->size = (uint64_t)status.st_size;
	file->modified_ns = modified_ns(&status);
	/* Java writes its map afresh each time that it is asked for one. */
	if (!file->is_dump && file->position && hash_tail(file) != file->tail_hash)
		file->position = table->line_count = table->odd_line_count = 0;

	AUTO_FREE uint8_t *room = xmalloc(JIT_PIECE_SIZE);
	const bool was_timely = file->position && !file->is_buffered;
	const struct cursor rest = read_onward(file, table, room);

	if (is_last && !file->is_dump)
		jit_table_parse_map_line(table, rest);
	file->tail_hash = hash_tail(file);
	file->is_buffered = cursor_left(&rest) || file->size % STDIO_BLOCK_SIZE == 0;
	fstat(file->fd, &status);
	/* A first part, or one that was held back, may tell of code from any earlier time. */
	give_times(table, first, clock,
		   clock->is_live && was_timely && !file->is_buffered ? checked_before : 0,
		   written_by(&status));
}
