#include "image/elf/program.h"

static struct code code_from(struct cursor bytes, uint64_t address)
{
	return (struct code){ .bytes = bytes.at, .size = cursor_left(&bytes), .address = address };
}

struct program elf_file_program(const struct elf_file *file)
{
	const struct elf_section *text = elf_file_section(file, ".text");
	struct program program = { .got = elf_file_got(file), .big_endian = file->big_endian };

	if (text)
		program.text = code_from(elf_file_section_bytes(file, text), text->address);
	vector_for_each(segment, &file->segments) {
		if (segment->type != PT_LOAD)
			continue;

		const struct program_segment loaded = {
			.bytes = code_from(elf_file_at_address(file, segment->address),
					   segment->address),
			.is_writable = segment->flags & PF_W,
		};

		vector_push(&program.segments, loaded);
		if (!program.text.size && (segment->flags & PF_X))
			program.text = loaded.bytes;
	}
	return program;
}

uint64_t elf_file_got(const struct elf_file *file)
{
	const struct elf_section *got =
		elf_file_section(file, ".got.plt") ?: elf_file_section(file, ".got");

	return got ? got->address : 0;
}
