#include "image/extents.h"

#include "base/sorted.h"
#include "image/eh_frame.h"

static void read_eh_frame(extent_list *extents, const struct elf_file *file)
{
	const struct eh_frame table = eh_frame_of(file);
	struct cursor rest = table.bytes;

	for (struct eh_entry entry; eh_frame_next(&table, &rest, &entry);)
		vector_push(extents, (struct function_bounds){ entry.start, entry.end,
							       BOUNDS_FROM_EH_FRAME });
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
