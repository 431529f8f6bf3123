#include "image/extents.h"

#include "base/sorted.h"

#include <dwarf.h>

struct frame_table {
	const struct elf_file *file;
	struct cursor bytes;
	uint64_t address;
};

/* A pointer in one of the encodings of the LSB's exception frames. */
static uint64_t read_pointer(const struct frame_table *table, struct cursor *at, uint8_t encoding)
{
	const uint64_t own_address = table->address + (uint64_t)(at->at - table->bytes.at);
	uint64_t value = 0;

	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		value = cursor_word(at, table->file->word_size);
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
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		value += own_address;
	return table->file->word_size == 4 ? (uint32_t)value : value;
}

/* How the FDEs of the CIE at an offset encode their addresses. */
static uint8_t read_fde_encoding(const struct frame_table *table, uint64_t offset)
{
	struct cursor rest = table->bytes;

	cursor_skip(&rest, offset);
	struct cursor cie = cursor_take(&rest, cursor_u32(&rest));

	cursor_skip(&cie, 5); /* id and version */
	const char *augmentation = cursor_string(&cie);

	if (*augmentation != 'z')
		return DW_EH_PE_absptr;
	/* Two alignments, the return address column and the size of what follows. */
	for (int i = 0; i < 4; i++)
		cursor_varint(&cie);
	for (const char *letter = augmentation + 1; *letter && !cie.failed; letter++) {
		if (*letter == 'R')
			return cursor_u8(&cie);
		if (*letter == 'L')
			cursor_skip(&cie, 1);
		else if (*letter == 'P')
			read_pointer(table, &cie, cursor_u8(&cie));
		else
			break;
	}
	return DW_EH_PE_absptr;
}

static struct frame_table find_eh_frame(const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	const struct elf_segment *segment = elf_file_segment(file, PT_GNU_EH_FRAME);

	if (section || !segment)
		return (struct frame_table){ file, elf_file_section_bytes(file, section),
					     section ? section->address : 0 };
	const struct frame_table header = { file, elf_file_at_address(file, segment->address),
					    segment->address };
	struct cursor at = header.bytes;

	cursor_skip(&at, 1);
	const uint8_t encoding = cursor_u8(&at);

	cursor_skip(&at, 2);
	const uint64_t address = read_pointer(&header, &at, encoding);

	return (struct frame_table){ file, elf_file_at_address(file, address), address };
}

static void read_eh_frame(extent_list *extents, const struct elf_file *file)
{
	const struct frame_table table = find_eh_frame(file);
	struct cursor rest = table.bytes;
	uint64_t known_cie = UINT64_MAX;
	uint8_t encoding = 0;

	for (uint32_t size; (size = cursor_u32(&rest));) {
		const uint64_t offset = (uint64_t)(rest.at - table.bytes.at);
		struct cursor entry = cursor_take(&rest, size);
		const uint32_t to_cie = cursor_u32(&entry);

		if (!to_cie)
			continue;
		if (known_cie != offset - to_cie) {
			known_cie = offset - to_cie;
			encoding = read_fde_encoding(&table, known_cie);
		}
		const uint64_t start = read_pointer(&table, &entry, encoding);
		const uint64_t end = start + read_pointer(&table, &entry, encoding & 0x0f);

		if (!entry.failed && start < end)
			vector_push(extents,
				    (struct function_bounds){ start, end, BOUNDS_FROM_EH_FRAME });
	}
}

/* Each entry holds until the next one, or the end of its section (ARM EHABI, section 6). */
static void read_exidx(extent_list *extents, const struct elf_file *file)
{
	const struct elf_segment *segment = elf_file_segment(file, PT_ARM_EXIDX);

	if (!segment || file->machine != EM_ARM)
		return;
	struct cursor rest = elf_file_at_address(file, segment->address);
	struct cursor entries = cursor_take(&rest, segment->file_size);
	const size_t first = extents->count;

	for (uint64_t address = segment->address; cursor_left(&entries) >= 8; address += 8) {
		const uint32_t distance = cursor_u32(&entries) & 0x7fffffff;
		const uint64_t start =
			(address + (distance ^ 0x40000000) - 0x40000000) & 0xfffffffe;
		const struct elf_section *section = elf_file_code_section(file, start);

		cursor_skip(&entries, 4);
		if (extents->count > first)
			vector_last(extents).end = MIN(vector_last(extents).end, start);
		if (section)
			vector_push(extents, (struct function_bounds){
						     start, section->address + section->size,
						     BOUNDS_FROM_EXIDX });
	}
}

void extents_read(extent_list *extents, const struct elf_file *file)
{
	if (file->type == ET_REL)
		return;
	read_exidx(extents, file);
	read_eh_frame(extents, file);
	sorted_sort(extents);
}

const struct function_bounds *extents_find(const extent_list *extents, uint64_t address)
{
	const size_t count = sorted_count_through(extents, address);

	return count && address < extents->items[count - 1].end ? &extents->items[count - 1] : NULL;
}
