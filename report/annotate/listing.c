#include "report/annotate/listing.h"

#include "arch/arch.h"
#include "arch/display.h"
#include "base/text.h"
#include "image/naming/symbolize.h"
#include "report/annotate/disassembler.h"

#include <inttypes.h>

enum {
	FUNCTION_SIZE_LIMIT = 4 * 1024 * 1024,
	ARM_WORD_SIZE = 4,
	THUMB_UNIT_SIZE = 2,
};

struct reader {
	struct binary *binary;
	const struct arch *arch;
	struct disassembler *disassembler;
	struct code code; /* of the one function */
	enum name_style style;
	bool sampled_thumb;
};

void listing_fini(struct listing *listing)
{
	vector_fini(&listing->instructions);
	string_set_fini(&listing->strings);
}

/* Names where a branch leads, if that is outside the function. */
static void append_target(const struct reader *reader, uint64_t target, struct buffer *text)
{
	const struct symbol *symbol = symbols_find(binary_symbols(reader->binary), target);
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	if (!symbol || (code_contains(&reader->code, target) && target != symbol->address))
		return;
	demangle_append(&name, symbol->name, reader->style);
	buffer_append_text(text, " <");
	text_append_printable(text, buffer_text(&name));
	if (target != symbol->address)
		buffer_printf(text, "+0x%" PRIx64, target - symbol->address);
	buffer_append_byte(text, '>');
}

static size_t append_bytes(const struct code *code, uint64_t address, size_t length,
			   struct buffer *text)
{
	struct cursor bytes = code_cursor(code, address);

	length = MIN(length, cursor_left(&bytes));
	if (length == ARM_WORD_SIZE) {
		buffer_printf(text, ".word   0x%08" PRIx32, cursor_u32(&bytes));
		return length;
	}
	for (size_t i = 0; i < length; i++)
		buffer_printf(text, "%s0x%02x", i ? ", " : ".byte   ", cursor_u8(&bytes));
	return length;
}

/* Returns the length, which is never 0. What is data, or new to capstone, is shown as bytes. */
static size_t append_instruction(const struct reader *reader, uint64_t address, struct buffer *text)
{
	const enum code_kind kind = binary_code_kind(reader->binary, address);
	const bool thumb = reader->arch->has_thumb &&
			   (kind == CODE_THUMB || (kind == CODE_UNKNOWN && reader->sampled_thumb));
	struct instruction decoded = { 0 };
	size_t length;

	if (kind == CODE_DATA)
		return append_bytes(&reader->code, address,
				    address % ARM_WORD_SIZE ? THUMB_UNIT_SIZE : ARM_WORD_SIZE,
				    text);
	if (!reader->arch->decode(&reader->code, address, thumb, &decoded))
		decoded = (struct instruction){ .length = thumb ? THUMB_UNIT_SIZE : 1 };
	length = reader->disassembler ? disassembler_append(reader->disassembler, &reader->code,
							    address, thumb, text)
				      : arch_display_by_id(reader->arch->id)
						->append_text(&reader->code, address, text);
	if (!length)
		return append_bytes(&reader->code, address, decoded.length, text);
	if (decoded.has_target)
		append_target(reader, decoded.target, text);
	return length;
}

static void find_places(struct listing *listing, const struct profile *profile, struct frame frame)
{
	static const struct symbolize_options wanted = { .inlines = true, .lines = true };
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };

	vector_for_each(instruction, &listing->instructions) {
		const struct frame at = { instruction->offset, frame.image,
					  .flags = frame.flags & FRAME_IN_KERNEL };

		vector_push(&queries,
			    (struct frame_query){ catalog_intern_frame(profile->catalog, &at) });
	}
	symbolize_frames(profile->images, &wanted, queries.items, queries.count);
	for (size_t i = 0; i < queries.count; i++)
		listing->instructions.items[i].place = queries.items[i].place;
}

static bool find_code(struct reader *reader, uint64_t address, struct error *error)
{
	struct function_bounds bounds;
	struct cursor bytes;

	if (!binary_function_bounds(reader->binary, address, &bounds))
		return error_set(error, "nothing says where the function begins");
	if (bounds.end - bounds.start > FUNCTION_SIZE_LIMIT)
		return error_set(error, "the function is too large");
	bytes = elf_file_at_address(binary_file(reader->binary), bounds.start);
	if (cursor_left(&bytes) < bounds.end - bounds.start) {
		error_set(error, "%s holds no code", binary_file(reader->binary)->path);
		return error_remedy(error, "give the binary itself with --symfs or --debug-dir");
	}
	reader->code = (struct code){ bytes.at, (size_t)(bounds.end - bounds.start), bounds.start };
	return true;
}

static bool explain_missing_binary(const struct image *image, struct error *error)
{
	if (image->kind == IMAGE_JIT || image->kind == IMAGE_NAMED || image->kind == IMAGE_NONE)
		return error_set(error, "no file holds this code");
	error_set(error, "the binary was not found");
	return error_remedy(error, "give %s",
			    image->kind == IMAGE_KERNEL	  ? "-k VMLINUX"
			    : image->kind == IMAGE_MODULE ? "--module-path DIR"
							  : "--symfs DIR or --debug-dir DIR");
}

bool listing_build(struct listing *listing, const struct profile *profile, struct frame frame,
		   struct error *error)
{
	CLEANUP(disassembler_freep) struct disassembler *disassembler = NULL;
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct reader reader = {
		.binary = image_store_binary(profile->images, frame.image),
		.style = profile->name_style,
		.sampled_thumb = frame.flags & FRAME_IS_THUMB,
	};
	uint64_t sampled;

	if (!reader.binary ||
	    !image_store_address(profile->images, frame.image, frame.offset, &sampled))
		return explain_missing_binary(catalog_image(profile->catalog, frame.image), error);
	reader.arch = arch_by_id(binary_file(reader.binary)->arch);
	if (!reader.arch || !arch_display_by_id(reader.arch->id)->append_text) {
		reader.disassembler = disassembler = disassembler_new(
			binary_file(reader.binary)->arch, profile->intel_syntax, error);
		if (!disassembler)
			return false;
	}
	if (!find_code(&reader, sampled, error))
		return false;
	for (uint64_t address = reader.code.address; code_contains(&reader.code, address);) {
		const size_t length = append_instruction(&reader, address, &text);

		vector_push(&listing->instructions,
			    (struct listed_instruction){
				    frame.offset + (address - sampled), address, (uint32_t)length,
				    string_set_intern(&listing->strings, buffer_text(&text)) });
		buffer_clear(&text);
		address += length;
	}
	find_places(listing, profile, frame);
	return true;
}
