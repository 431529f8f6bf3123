#include "unwind/objects.h"

#include "unwind/go.h"
#include "unwind/live.h"
#include "unwind/plain_row.h"

enum {
	OPEN_OBJECT_LIMIT = 128,
	JIT_WINDOW_BEFORE = 4096,
	JIT_WINDOW_SIZE = 12288,
	LONGEST_CALL = 16,
};

struct object {
	image_id image;
	const struct arch *arch;
	struct binary *binary;
	const struct elf_file *file;
	VECTOR(struct code) segments;
	struct code exidx;
	void *notes;
	struct go_table go;
	bool is_go;

	struct eh_frame plain_rows;
	Elf *elf;
	Dwarf_CFI *eh_frame;
	bool tried_eh_frame;
	Dwarf *dwarf;
	bool tried_debug_frame;
	bool has_resident_pages;
};

struct objects {
	struct image_store *images;
	VECTOR(struct object *) open; /* the most recently used first */
	uint8_t jit_window[JIT_WINDOW_SIZE];
};

static struct code segment_code(const struct elf_file *file, const struct elf_segment *segment)
{
	const struct cursor bytes = elf_file_at_offset(file, segment->offset);

	return (struct code){ bytes.at, (size_t)MIN(cursor_left(&bytes), segment->file_size),
			      segment->address };
}

static struct object *object_new(image_id image, struct binary *binary, const struct arch *arch)
{
	struct object *object = xmalloc(sizeof *object);
	const struct elf_file *file = binary_file(binary);

	*object = (struct object){ image, arch, binary, file, .plain_rows = eh_frame_of(file) };
	vector_for_each(segment, &file->segments) {
		if (segment->type == PT_LOAD)
			vector_push(&object->segments, segment_code(file, segment));
		if (segment->type == PT_ARM_EXIDX && file->machine == EM_ARM)
			object->exidx = segment_code(file, segment);
	}
	object->is_go = go_table_open(&object->go, file);
	return object;
}

static void object_free(struct object *object)
{
	if (object->notes)
		object->arch->free_notes(object->notes);
	dwarf_end(object->dwarf);
	dwarf_cfi_end(object->eh_frame);
	elf_end(object->elf);
	elf_file_release_pages(object->file);
	vector_fini(&object->segments);
	free(object);
}

static Dwarf_CFI *object_eh_frame(struct object *object)
{
	if (!object->tried_eh_frame) {
		object->elf = elf_file_new_handle(object->file);
		object->eh_frame = object->elf ? dwarf_getcfi_elf(object->elf) : NULL;
		object->tried_eh_frame = true;
	}
	return object->eh_frame;
}

static Dwarf_CFI *object_debug_frame(struct object *object)
{
	if (!object->tried_debug_frame) {
		Elf *elf = binary_debug_frame_handle(object->binary);

		object->dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
		object->tried_debug_frame = true;
	}
	return object->dwarf ? dwarf_getcfi(object->dwarf) : NULL;
}

struct objects *objects_new(struct image_store *images)
{
	struct objects *objects = xcalloc(1, sizeof *objects);

	objects->images = images;
	return objects;
}

void objects_free(struct objects *objects)
{
	if (!objects)
		return;
	vector_for_each(object, &objects->open)
		object_free(*object);
	vector_fini(&objects->open);
	free(objects);
}

void objects_release_pages(struct objects *objects)
{
	vector_for_each(object, &objects->open) {
		if ((*object)->has_resident_pages)
			elf_file_release_pages((*object)->file);
		(*object)->has_resident_pages = false;
	}
}

static struct object *open_object(struct objects *objects, const struct code_point *point)
{
	size_t index = 0;

	while (index < objects->open.count && objects->open.items[index]->image != point->image)
		index++;
	if (index == objects->open.count) {
		struct binary *binary = image_store_binary(objects->images, point->image);

		if (!binary || binary_file(binary)->arch != point->arch->id)
			return NULL;
		if (index == OPEN_OBJECT_LIMIT) {
			object_free(objects->open.items[--index]);
			objects->open.count--;
		}
		vector_push(&objects->open, object_new(point->image, binary, point->arch));
	}

	struct object *object = objects->open.items[index];

	memmove(objects->open.items + 1, objects->open.items, index * sizeof object);
	objects->open.items[0] = object;
	object->has_resident_pages = true;
	return object->arch == point->arch ? object : NULL;
}

static struct site site_at(const struct code_point *point, uint64_t address)
{
	const enum thumb_state state = point->is_thumb ? THUMB_YES : THUMB_NO;

	return (struct site){
		.address = address,
		.is_return = point->is_return,
		.thumb = point->arch->has_thumb && !point->is_return ? THUMB_UNKNOWN : state,
	};
}

static bool object_site(struct object *object, const struct code_point *point, struct site *site)
{
	uint64_t inside;

	/* A call that never returns can be the last thing in its segment. */
	if (!elf_file_offset_to_address(object->file, point->offset - point->is_return, &inside))
		return false;
	*site = site_at(point, inside + point->is_return);
	site->entry = object->file->entry;
	site->exidx = object->exidx;
	site->segments = object->segments.items;
	site->segment_count = object->segments.count;
	site->notes = &object->notes;
	vector_for_each(segment, &object->segments)
		if (code_contains(segment, inside))
			site->code = *segment;
	return site->code.size != 0;
}

/* Apart from the rest of a site, because it reads the image's symbols. */
static void add_function(struct object *object, struct site *site)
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

/* The code is empty where the process is gone, as it always is in a report. */
static struct site jit_site(struct objects *objects, const struct code_point *point, size_t before,
			    size_t size)
{
	struct site site = site_at(point, point->offset);
	const size_t in_page = (size_t)(point->offset % SMALLEST_PAGE);

	site.is_jit = true;
	site.code = (struct code){ objects->jit_window, 0, point->offset - before };
	if (!point->tid)
		return site;
	site.code.size = live_read(point->tid, site.code.address, objects->jit_window, size);
	if (!site.code.size && in_page < before) {
		/* The page before may not be mapped. */
		site.code.address = point->offset - in_page;
		site.code.size =
			live_read(point->tid, site.code.address, objects->jit_window, size);
	}
	return site;
}

static bool is_jit(const struct objects *objects, image_id image)
{
	return catalog_image(image_store_catalog(objects->images), image)->kind == IMAGE_JIT;
}

static bool is_trampoline(const struct arch *arch, const struct site *site, struct rule *rule)
{
	*rule = (struct rule){ 0 };
	return arch->signal_rule && arch->signal_rule(site, rule);
}

static enum finding ask_architecture(const struct arch *arch, const struct site *site,
				     struct rule *rule)
{
	*rule = (struct rule){ 0 };
	return arch->find_rule(site, rule) ? FOUND_RULE : FOUND_NO_RULE;
}

/*
 * Reading the code of every site would make a large program's whole text resident. It is left
 * unread where a row runs across a return address, which is so never at a function's start.
 */
static bool may_be_trampoline(const struct object *object, const struct site *site,
			      const struct cfi_row *row, bool in_eh_frame)
{
	return !in_eh_frame || object->arch->correct_rule ||
	       (site->is_return && row->end <= site->address);
}

/* The rows of longjmp and setcontext give where they are going, not who called them. */
static bool describes_destination(const struct arch *arch, const struct rule *rule)
{
	return rule_find_saved(rule, arch->sp);
}

/* Where gcc realigns the stack, its rows go on reading slots that the epilogue has popped. */
static bool may_be_stale(const struct arch *arch, const struct rule *rule)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);

	return fp && fp->base == arch->fp &&
	       (rule->cfa.base != arch->fp || rule->cfa.kind == RECOVER_LOAD);
}

/* A row for an interrupted pc is the least tested kind, since no exception passes through it. */
static enum finding review_row(struct object *object, struct site *site, enum finding finding,
			       struct rule *rule)
{
	const struct arch *arch = object->arch;
	const bool is_untrue = describes_destination(arch, rule);
	struct rule read;

	/* The last instructions of a throw already describe the handler's frame. */
	if ((rule->flags & RULE_THROWS) && !rule_find_saved(rule, arch->fp) &&
	    arch->link == arch->pc)
		return FOUND_NO_RULE;
	/* i386's _start calls a thunk that shares its row. */
	if (is_untrue || may_be_stale(arch, rule) ||
	    ((rule->flags & RULE_ROOT) && arch->id == ARCH_I386)) {
		add_function(object, site);
		if (ask_architecture(arch, site, &read) == FOUND_RULE) {
			*rule = read;
			return FOUND_RULE;
		}
	}
	if (is_untrue)
		return FOUND_NO_RULE;
	if (arch->correct_rule) {
		add_function(object, site);
		arch->correct_rule(site, rule);
	}
	return finding;
}

static enum finding object_rule(struct object *object, struct site *site,
				struct string_set *expressions, struct rule *rule)
{
	const struct arch *arch = object->arch;
	const uint64_t inside = site->address - site->is_return;
	struct cfi_row row;
	const bool in_eh_frame =
		plain_row_find(&object->plain_rows, arch, inside, &row) ||
		cfi_find_row(object_eh_frame(object), arch, inside, expressions, &row);
	const bool has_row = in_eh_frame || cfi_find_row(object_debug_frame(object), arch, inside,
							 expressions, &row);

	if (may_be_trampoline(object, site, &row, in_eh_frame) && is_trampoline(arch, site, rule))
		return FOUND_TRAMPOLINE;
	if (!has_row) {
		add_function(object, site);
		return ask_architecture(arch, site, rule);
	}
	*rule = row.rule;
	if (rule->flags & RULE_SIGNAL)
		return FOUND_TRAMPOLINE;

	const enum finding finding = in_eh_frame ? FOUND_RULE : FOUND_UNSURE_TABLE;

	return site->is_return ? finding : review_row(object, site, finding, rule);
}

enum finding objects_find_rule(struct objects *objects, const struct code_point *point,
			       struct string_set *expressions, struct rule *rule)
{
	struct site site;

	if (is_jit(objects, point->image)) {
		site = jit_site(objects, point, JIT_WINDOW_BEFORE, JIT_WINDOW_SIZE);
		if (is_trampoline(point->arch, &site, rule))
			return FOUND_TRAMPOLINE;
		return ask_architecture(point->arch, &site, rule);
	}

	struct object *object = open_object(objects, point);

	if (!object)
		return FOUND_NO_IMAGE;
	if (!object_site(object, point, &site))
		return FOUND_NO_RULE;

	const enum go_role role =
		object->is_go ? go_role_at(&object->go, site.address - site.is_return) : GO_NOT_GO;
	enum finding finding;

	if (role == GO_ENTERS_SYSTEM_STACK) {
		*rule = (struct rule){ .flags = RULE_ROOT };
		return FOUND_RULE;
	}
	if (point->ignores_tables || role == GO_BORROWS_SYSTEM_STACK) {
		add_function(object, &site);
		finding = ask_architecture(point->arch, &site, rule);
	} else {
		finding = object_rule(object, &site, expressions, rule);
	}
	if (finding != FOUND_NO_RULE)
		go_amend_rule(role, point->arch, &site, rule);
	return finding;
}

enum call_check objects_check_call(struct objects *objects, const struct code_point *point)
{
	struct site site;

	if (is_jit(objects, point->image)) {
		site = jit_site(objects, point, LONGEST_CALL, LONGEST_CALL);
		if (!site.code.size)
			return CALL_UNREADABLE;
	} else {
		struct object *object = open_object(objects, point);

		if (!object)
			return CALL_UNREADABLE;
		if (!object_site(object, point, &site))
			return CALL_ABSENT;
	}
	return point->arch->follows_call(&site.code, site.address, point->is_thumb) ? CALL_PRESENT
										    : CALL_ABSENT;
}

bool objects_follows_exec_call(struct objects *objects, const struct code_point *point)
{
	const struct code *call = &point->arch->exec_call;
	struct object *object = is_jit(objects, point->image) ? NULL : open_object(objects, point);
	struct site site;

	if (!call->size || !object || !object_site(object, point, &site))
		return false;

	const uint64_t start = site.address - call->size;

	return code_contains(&site.code, start) && code_contains(&site.code, site.address - 1) &&
	       memcmp(site.code.bytes + (start - site.code.address), call->bytes, call->size) == 0;
}

struct frame_code objects_read_frame(struct objects *objects, const struct arch *arch,
				     const struct frame *frame)
{
	const struct code_point point = { arch, frame->image, frame->offset,
					  frame->flags & FRAME_IS_RETURN,
					  frame->flags & FRAME_IS_THUMB };
	struct object *object = is_jit(objects, point.image) ? NULL : open_object(objects, &point);
	struct frame_code code = { 0 };
	struct eh_entry entry;
	struct site site;

	if (!object || !object_site(object, &point, &site))
		return code;
	if (eh_frame_find(&object->plain_rows, site.address - site.is_return, &entry))
		site.function_start = entry.start;
	else
		add_function(object, &site);
	code.function = site.function_start;
	if (site.is_return)
		arch_call_target(arch, &site.code, site.address, point.is_thumb, &code.callee);
	return code;
}
