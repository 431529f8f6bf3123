#include "image/elf/eh_frame.h"

#include <dwarf.h>

enum {
	POINTER_FORMAT = 0x0f,
	POINTER_BASE = 0x70,
	INDEX_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4, /* the only one that linkers write */
	INDEX_PAIR_SIZE = 8,
	LETTER_LIMIT = 16, /* a common entry is read anew for each function, so it must be short */
};

static uint64_t read_pointer(const struct eh_frame *table, struct cursor *at, uint8_t encoding)
{
	const uint64_t own_address = table->address + (uint64_t)(at->at - table->bytes.at);
	uint64_t value = 0;

	switch (encoding & POINTER_FORMAT) {
	case DW_EH_PE_absptr:
		value = cursor_word(at, table->word_size);
		break;
	case DW_EH_PE_udata4:
		value = cursor_u32(at);
		break;
	case DW_EH_PE_sdata4:
		value = (uint64_t)(int32_t)cursor_u32(at);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		value = cursor_u64(at);
		break;
	default:
		cursor_fail(at);
	}
	if ((encoding & POINTER_BASE) == DW_EH_PE_pcrel)
		value += own_address;
	else if (encoding & POINTER_BASE)
		cursor_fail(at);
	return table->word_size == 4 ? (uint32_t)value : value;
}

static void read_header(struct eh_frame *table, const struct elf_file *file, uint64_t address)
{
	const struct eh_frame header = { elf_file_at_address(file, address), address,
					 .word_size = file->word_size };
	struct cursor at = header.bytes;
	const uint8_t version = cursor_u8(&at), start_encoding = cursor_u8(&at);
	const uint8_t count_encoding = cursor_u8(&at), index_encoding = cursor_u8(&at);

	table->address = read_pointer(&header, &at, start_encoding);
	table->bytes = elf_file_at_address(file, table->address);
	table->index_base = address;

	const uint64_t count = read_pointer(&header, &at, count_encoding);

	if (version == 1 && index_encoding == INDEX_ENCODING && count <= UINT32_MAX)
		table->index = cursor_take(&at, count * INDEX_PAIR_SIZE);
}

struct eh_frame eh_frame_of(const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	const struct elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
	struct eh_frame table = { .bytes = cursor_over(NULL, 0),
				  .index = cursor_over(NULL, 0),
				  .word_size = file->word_size };

	if (segment)
		read_header(&table, file, segment->address);
	/* Only the section says where the table ends. */
	if (section) {
		table.bytes = elf_file_section_bytes(file, section);
		table.address = section->address;
	}
	return table;
}

/* How the function entries that share a common one are written. */
struct augmentation {
	bool has_size;
	uint8_t encoding;
};

static void read_augmentation(const struct eh_frame *table, const char *letters,
			      struct cursor *common, struct augmentation *augmentation,
			      struct eh_entry *entry)
{
	struct cursor data = cursor_take(common, cursor_varint(common));

	augmentation->has_size = true;
	for (; *letters && !data.failed; letters++) {
		if (*letters == 'R')
			augmentation->encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_skip(&data, 1);
		else if (*letters == 'P')
			read_pointer(table, &data, cursor_u8(&data) & POINTER_FORMAT);
		else if (*letters == 'S')
			entry->is_signal = true;
		else if (*letters != 'B' && *letters != 'G') /* arm64's key, and tagged stack */
			cursor_fail(&data);
	}
	if (data.failed)
		cursor_fail(common);
}

static const char *read_letters(struct cursor *common)
{
	if (!memchr(common->at, 0, MIN(cursor_left(common), LETTER_LIMIT)))
		cursor_fail(common);
	return cursor_string(common);
}

static struct augmentation read_common(const struct eh_frame *table, uint64_t offset,
				       struct eh_entry *entry)
{
	struct augmentation augmentation = { .encoding = DW_EH_PE_absptr };
	struct cursor rest = table->bytes;

	cursor_skip(&rest, offset);

	struct cursor common = cursor_take(&rest, cursor_u32(&rest));
	const uint32_t id = cursor_u32(&common);
	const uint8_t version = cursor_u8(&common);
	const char *letters = read_letters(&common);

	entry->code_factor = cursor_varint(&common);
	entry->data_factor = cursor_signed_varint(&common);
	entry->return_column = version == 1 ? cursor_u8(&common) : cursor_varint(&common);
	entry->is_signal = false;
	if (id || (version != 1 && version != 3) || (*letters && *letters != 'z'))
		cursor_fail(&common);
	else if (*letters)
		read_augmentation(table, letters + 1, &common, &augmentation, entry);
	entry->common_program = common;
	return augmentation;
}

/* False for a common entry, and for one that cannot be read. */
static bool read_entry(const struct eh_frame *table, struct cursor body, struct eh_entry *entry)
{
	const uint64_t offset = (uint64_t)(body.at - table->bytes.at);
	const uint32_t to_common = cursor_u32(&body);

	if (!to_common)
		return false;

	const struct augmentation augmentation = read_common(table, offset - to_common, entry);

	entry->start = read_pointer(table, &body, augmentation.encoding);
	entry->end =
		entry->start + read_pointer(table, &body, augmentation.encoding & POINTER_FORMAT);
	if (augmentation.has_size)
		cursor_skip(&body, cursor_varint(&body));
	entry->program = body;
	return !body.failed && !entry->common_program.failed && entry->start < entry->end;
}

bool eh_frame_next(const struct eh_frame *table, struct cursor *rest, struct eh_entry *entry)
{
	for (uint32_t size; (size = cursor_u32(rest));)
		if (read_entry(table, cursor_take(rest, size), entry))
			return true;
	return false;
}

/* The index is an array of distances: to a function, and to its entry. */
static uint64_t indexed_address(const struct eh_frame *table, size_t position)
{
	struct cursor at = table->index;

	cursor_skip(&at, position * sizeof(int32_t));
	return table->index_base + (uint64_t)(int32_t)cursor_u32(&at);
}

static size_t pair_count(const struct eh_frame *table)
{
	return cursor_left(&table->index) / INDEX_PAIR_SIZE;
}

/* How many functions start at or before the address. */
static size_t count_through(const struct eh_frame *table, uint64_t address)
{
	size_t left = pair_count(table), low = 0;

	for (size_t half; (half = left / 2); left -= half) {
		/* The index is cold, so ask for both of the next probes. */
		__builtin_prefetch(table->index.at + (low + half / 2) * INDEX_PAIR_SIZE);
		__builtin_prefetch(table->index.at + (low + half + half / 2) * INDEX_PAIR_SIZE);
		low += indexed_address(table, 2 * (low + half)) <= address ? half : 0;
	}
	return low + (left && indexed_address(table, 2 * low) <= address);
}

bool eh_frame_find(const struct eh_frame *table, uint64_t address, struct eh_entry *entry)
{
	const size_t count = count_through(table, address);
	struct cursor rest = table->bytes;

	if (!count)
		return false;
	cursor_skip(&rest, indexed_address(table, 2 * count - 1) - table->address);
	return read_entry(table, cursor_take(&rest, cursor_u32(&rest)), entry) &&
	       address >= entry->start && address < entry->end;
}

uint64_t eh_frame_next_start(const struct eh_frame *table, uint64_t address)
{
	const size_t count = count_through(table, address);

	return count < pair_count(table) ? indexed_address(table, 2 * count) : UINT64_MAX;
}
