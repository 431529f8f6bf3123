#include "unwind/rules/object.h"

static struct code segment_code(const struct elf_file *file, const struct elf_segment *segment)
{
	const struct cursor bytes = elf_file_at_offset(file, segment->offset);

	return (struct code){ bytes.at, (size_t)MIN(cursor_left(&bytes), segment->file_size),
			      segment->address };
}

struct object *object_new(image_id image, struct binary *binary, const struct arch *arch)
{
	struct object *object = xmalloc(sizeof *object);
	const struct elf_file *file = binary_file(binary);

	*object = (struct object){ image, arch, binary, file, .plain_rows = eh_frame_of(file) };
	vector_for_each(segment, &file->segments) {
		if (segment->type == PT_LOAD)
			vector_push(&object->segments, segment_code(file, segment));
		if (segment->type == PT_ARM_EXIDX && arch_traits(file->arch)->has_exidx)
			object->exidx = segment_code(file, segment);
	}
	object->sframe = sframe_of(file);
	object->is_go = go_table_open(&object->go, file);
	return object;
}

void object_free(struct object *object)
{
	if (object->notes)
		object->arch->free_notes(object->notes);
	dwarf_end(object->dwarf);
	dwarf_cfi_end(object->eh_frame);
	elf_end(object->elf);
	vector_fini(&object->segments);
	free(object);
}

Dwarf_CFI *object_eh_frame(struct object *object)
{
	if (!object->tried_eh_frame) {
		object->elf = elf_file_new_handle(object->file);
		object->eh_frame = object->elf ? dwarf_getcfi_elf(object->elf) : NULL;
		object->tried_eh_frame = true;
	}
	return object->eh_frame;
}

Dwarf_CFI *object_debug_frame(struct object *object)
{
	if (!object->tried_debug_frame) {
		Elf *elf = binary_debug_frame_handle(object->binary);

		object->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
		object->tried_debug_frame = true;
	}
	return object->dwarf ? dwarf_getcfi(object->dwarf) : NULL;
}

struct site code_point_site(const struct code_point *point, uint64_t address)
{
	const enum thumb_state state = point->is_thumb ? THUMB_YES : THUMB_NO;

	return (struct site){
		.address = address,
		.is_return = point->is_return,
		.thumb = point->arch->has_thumb && !point->is_return ? THUMB_UNKNOWN : state,
	};
}

bool object_site(struct object *object, const struct code_point *point, struct site *site)
{
	uint64_t inside;

	/* A call that never returns can be the last thing in its segment. */
	if (!elf_file_offset_to_address(object->file, point->offset - point->is_return, &inside))
		return false;
	*site = code_point_site(point, inside + point->is_return);
	site->is_jit = object->file->is_generated;
	site->entry = site->is_jit ? 0 : object->file->entry;
	site->exidx = object->exidx;
	site->segments = object->segments.items;
	site->segment_count = object->segments.count;
	site->notes = &object->notes;
	vector_for_each(segment, &object->segments)
		if (code_contains(segment, inside))
			site->code = *segment;
	return site->code.size != 0;
}

void object_add_function(struct object *object, struct site *site)
{
	struct function_bounds bounds;
	const uint64_t inside = site->address - site->is_return;

	if (binary_function_bounds(object->binary, inside, &bounds) &&
	    bounds.source != BOUNDS_FROM_EXIDX) {
		site->function_start = bounds.start;
		site->function_end = bounds.end;
	}
	if (site->thumb == THUMB_UNKNOWN) {
		const enum code_kind kind = binary_code_kind(object->binary, inside);

		if (kind == CODE_THUMB || kind == CODE_NATIVE)
			site->thumb = kind == CODE_THUMB ? THUMB_YES : THUMB_NO;
	}
}
