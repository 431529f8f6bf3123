#include "image/elf/sframe.h"

enum {
	SEGMENT_TYPE = 0x6474e554, /* PT_GNU_SFRAME */
	MAGIC = 0xdee2,
	LAST_VERSION = 3,
	FLAG_SORTED = 1 << 0,
	FLAG_COUNTS_FROM_ENTRY = 1 << 2,
	KNOWN_FLAGS = 7,

	FUNCTION_START_WIDTH = 0x0f, /* of its rows */
	FUNCTION_REPEATS = 1 << 4,
	FUNCTION_IS_SIGNAL = 1 << 7,
	FUNCTION_TYPE = 0x1f, /* in version 3's second byte */

	WIDEST = 2, /* a width is the logarithm of a number of bytes */
};

static const uint8_t entry_sizes[LAST_VERSION + 1] = { [1] = 17, [2] = 20, [3] = 16 };

struct function {
	uint64_t start;
	uint32_t size;
	uint32_t row_count;
	struct cursor rows;
	uint8_t start_width;
	bool is_plain;
};

struct sframe sframe_over(struct cursor bytes, uint64_t address)
{
	const uint8_t *const start = bytes.at;
	const uint16_t magic = cursor_u16(&bytes);
	const uint8_t version = cursor_u8(&bytes), flags = cursor_u8(&bytes);
	struct sframe table = { .address = address,
				.version = version,
				.counts_from_entry = flags & FLAG_COUNTS_FROM_ENTRY };

	if (magic != MAGIC || !version || version > LAST_VERSION || !(flags & FLAG_SORTED) ||
	    flags & ~KNOWN_FLAGS)
		return (struct sframe){ 0 };
	cursor_skip(&bytes, 1); /* the ABI, which the ELF header has told */
	table.fixed_fp = (int8_t)cursor_u8(&bytes);
	table.fixed_return = (int8_t)cursor_u8(&bytes);

	const uint8_t extra_size = cursor_u8(&bytes);

	table.function_count = cursor_u32(&bytes);
	cursor_skip(&bytes, 2 * sizeof(uint32_t)); /* the count and size of all rows */

	const uint32_t functions_at = cursor_u32(&bytes), rows_at = cursor_u32(&bytes);

	cursor_skip(&bytes, extra_size);
	table.functions = table.rows = bytes;
	cursor_skip(&table.functions, functions_at);
	cursor_skip(&table.rows, rows_at);
	if (table.rows.failed ||
	    cursor_left(&table.functions) / entry_sizes[version] < table.function_count)
		return (struct sframe){ 0 };
	table.functions_address = address + (uint64_t)(table.functions.at - start);
	return table;
}

struct sframe sframe_of(const struct elf_file *file)
{
	const struct elf_segment *segment = elf_file_segment(file, SEGMENT_TYPE);
	const struct elf_section *section = elf_file_section(file, ".sframe");
	const uint64_t address = segment ? segment->address : section ? section->address : 0;

	if (!address || file->type == ET_REL)
		return (struct sframe){ 0 };
	return sframe_over(elf_file_at_address(file, address), address);
}

static struct function read_function(const struct sframe *table, uint32_t index)
{
	const uint64_t offset = (uint64_t)index * entry_sizes[table->version];
	const bool is_split = table->version >= 3; /* the entry goes on before its rows */
	struct function function = { .rows = table->rows };
	struct cursor entry = table->functions;

	cursor_skip(&entry, offset);
	function.start = is_split ? cursor_u64(&entry) : (uint64_t)(int32_t)cursor_u32(&entry);
	function.start +=
		table->counts_from_entry ? table->functions_address + offset : table->address;
	function.size = cursor_u32(&entry);
	cursor_skip(&function.rows, cursor_u32(&entry));
	function.row_count = is_split ? cursor_u16(&function.rows) : cursor_u32(&entry);

	const uint8_t info = cursor_u8(is_split ? &function.rows : &entry);
	const uint8_t type = is_split ? cursor_u8(&function.rows) & FUNCTION_TYPE : 0;

	cursor_skip(&function.rows, is_split); /* the size of what repeats */
	function.start_width = info & FUNCTION_START_WIDTH;
	function.is_plain = !type && !(info & (FUNCTION_REPEATS | FUNCTION_IS_SIGNAL));
	return function;
}

static bool find_function(const struct sframe *table, uint64_t address, struct function *function)
{
	uint32_t low = 0, high = table->function_count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (read_function(table, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	*function = read_function(table, low - 1);
	return address - function->start < function->size;
}

static uint32_t read_unsigned(struct cursor *at, unsigned width)
{
	if (width > WIDEST)
		cursor_fail(at);
	return width == 0 ? cursor_u8(at) : width == 1 ? cursor_u16(at) : cursor_u32(at);
}

/* 0 once the row has no more. */
static int32_t next_offset(struct cursor *offsets, unsigned width)
{
	const uint32_t value = read_unsigned(offsets, width);

	return width == 0 ? (int8_t)value : width == 1 ? (int16_t)value : (int32_t)value;
}

static bool read_row(const struct sframe *table, struct cursor *rows, struct sframe_row *row)
{
	const uint8_t info = cursor_u8(rows);
	const unsigned count = info >> 1 & 0xf, width = info >> 5 & 3;
	struct cursor offsets = cursor_take(rows, count << width);

	*row = (struct sframe_row){ .is_root = !count };
	if (count) {
		row->is_from_fp = !(info & 1);
		row->cfa = next_offset(&offsets, width);
		row->return_at = table->fixed_return ?: next_offset(&offsets, width);
		row->fp_at = table->fixed_fp ?: next_offset(&offsets, width);
	}
	return !rows->failed && width <= WIDEST;
}

bool sframe_find_row(const struct sframe *table, uint64_t address, struct sframe_row *row)
{
	struct function function;
	bool is_found = false;

	if (!find_function(table, address, &function) || !function.is_plain)
		return false;
	for (uint32_t i = 0; i < function.row_count; i++) {
		if (read_unsigned(&function.rows, function.start_width) > address - function.start)
			break;
		is_found = read_row(table, &function.rows, row);
		if (!is_found)
			break;
	}
	return is_found;
}
