#include "image/symbols/extents.h"

#include "arch/arch.h"
#include "base/sorted.h"

static void read_eh_frame(struct extents *extents)
{
	struct cursor rest = extents->table.bytes;

	for (struct eh_entry entry; eh_frame_next(&extents->table, &rest, &entry);)
		vector_push(&extents->list, (struct function_bounds){ entry.start, entry.end,
								      BOUNDS_FROM_EH_FRAME });
}

/* Each entry holds until the next one, or the end of its section (ARM EHABI, section 6). */
static void read_exidx(struct extents *extents, const struct elf_file *file)
{
	const struct elf_segment *segment = elf_file_segment(file, PT_ARM_EXIDX);

	if (!segment || !arch_traits(file->arch)->has_exidx)
		return;
	struct cursor rest = elf_file_at_address(file, segment->address);
	struct cursor entries = cursor_take(&rest, segment->file_size);

	for (uint64_t address = segment->address; cursor_left(&entries) >= 8; address += 8) {
		const uint32_t distance = cursor_u32(&entries) & 0x7fffffff;
		const uint64_t start =
			(address + (distance ^ 0x40000000) - 0x40000000) & 0xfffffffe;
		const struct elf_section *section = elf_file_code_section(file, start);

		cursor_skip(&entries, 4);
		if (extents->list.count)
			vector_last(&extents->list).end =
				MIN(vector_last(&extents->list).end, start);
		if (section)
			vector_push(&extents->list, (struct function_bounds){
							    start, section->address + section->size,
							    BOUNDS_FROM_EXIDX });
	}
}

/* Returns whether the table's own index answers. */
static bool open_tables(struct extents *extents, const struct elf_file *file)
{
	if (!extents->is_open && file->type != ET_REL) {
		extents->table = eh_frame_of(file);
		read_exidx(extents, file);
		if (extents->list.count || !cursor_left(&extents->table.index))
			read_eh_frame(extents);
		sorted_sort(&extents->list);
	}
	extents->is_open = true;
	return !extents->list.count && file->type != ET_REL;
}

void extents_fini(struct extents *extents)
{
	vector_fini(&extents->list);
}

bool extents_find(struct extents *extents, const struct elf_file *file, uint64_t address,
		  struct function_bounds *bounds)
{
	struct eh_entry entry;

	if (open_tables(extents, file)) {
		if (!eh_frame_find(&extents->table, address, &entry))
			return false;
		*bounds = (struct function_bounds){ entry.start, entry.end, BOUNDS_FROM_EH_FRAME };
		return true;
	}

	const size_t count = sorted_count_through(&extents->list, address);

	if (!count || address >= extents->list.items[count - 1].end)
		return false;
	*bounds = extents->list.items[count - 1];
	return true;
}

uint64_t extents_next_start(struct extents *extents, const struct elf_file *file, uint64_t address)
{
	if (open_tables(extents, file))
		return eh_frame_next_start(&extents->table, address);

	const size_t count = sorted_count_through(&extents->list, address);

	return count < extents->list.count ? extents->list.items[count].start : UINT64_MAX;
}
