#include "runtime/python/lines.h"

enum {
	NO_LINE_STEP = INT8_MIN, /* in 3.10 */
	ENTRY_START = 0x80,
	VARINT_GOES_ON = 0x40,
};

/* _PyCodeLocationInfoKind. Those below the first of these stay on their line. */
enum location_kind {
	LOCATION_ONE_LINE_0 = 10, /* this and the next two advance by 0, 1 and 2 lines */
	LOCATION_NO_COLUMNS = 13,
	LOCATION_LONG = 14,
	LOCATION_NONE = 15,
};

static uint32_t advance(uint32_t line, int8_t step)
{
	return (uint32_t)((int64_t)line + step);
}

/* Objects/lnotab_notes.txt of 3.9: steps in the offset and the line, to where each line starts. */
static bool find_in_starts(struct cursor table, uint64_t offset, uint32_t *line)
{
	for (uint64_t start = 0; cursor_left(&table) >= 2;) {
		start += cursor_u8(&table);
		if (start > offset)
			return true;
		*line = advance(*line, (int8_t)cursor_u8(&table));
	}
	return false;
}

/* The same file of 3.10: the length of each range, and the step to its line. */
static bool find_in_ranges(struct cursor table, uint64_t offset, uint32_t *line)
{
	for (uint64_t end = 0; cursor_left(&table) >= 2;) {
		end += cursor_u8(&table);

		const int8_t step = (int8_t)cursor_u8(&table);

		if (step != NO_LINE_STEP)
			*line = advance(*line, step);
		if (end > offset) {
			*line = step == NO_LINE_STEP ? 0 : *line;
			return true;
		}
	}
	return false;
}

/* Six bits a byte, lowest first, and the sign in the lowest bit. */
static uint32_t read_step(struct cursor *table)
{
	uint32_t value = 0;
	uint8_t byte = VARINT_GOES_ON;

	for (unsigned shift = 0; byte & VARINT_GOES_ON && shift < 32; shift += 6) {
		byte = cursor_u8(table);
		value |= (uint32_t)(byte & (VARINT_GOES_ON - 1)) << shift;
	}
	return value & 1 ? 0 - (value >> 1) : value >> 1;
}

/* Objects/locations.md of 3.11. Only an entry's first byte has its top bit set. */
static bool find_in_locations(struct cursor table, uint64_t offset, uint32_t *line)
{
	for (uint64_t end = 0; cursor_left(&table);) {
		const uint8_t head = cursor_u8(&table);
		const unsigned kind = head >> 3 & 0xf;

		if (!(head & ENTRY_START))
			continue;
		if (kind == LOCATION_NO_COLUMNS || kind == LOCATION_LONG)
			*line += read_step(&table);
		else if (kind >= LOCATION_ONE_LINE_0 && kind != LOCATION_NONE)
			*line += kind - LOCATION_ONE_LINE_0;
		end += ((head & 7u) + 1) * sizeof(uint16_t);
		if (end > offset) {
			*line = kind == LOCATION_NONE ? 0 : *line;
			return !table.failed;
		}
	}
	return false;
}

bool python_lines_find(struct cursor table, unsigned minor, uint32_t first_line, uint64_t offset,
		       uint32_t *line)
{
	*line = first_line;
	if (minor == 9)
		return find_in_starts(table, offset, line);
	return minor == 10 ? find_in_ranges(table, offset, line)
			   : find_in_locations(table, offset, line);
}
