/*
 * Prepares DWARF for libdw, which would unpack every compressed section whether it is needed or
 * not, knows zstd only in recent versions, and does not relocate modules. The result, an extract,
 * is a new ELF file with only the chosen sections.
 */
#pragma once

#include "image/elf/elf.h"
#include "image/elf/unpack.h"

/* Sections are named without ".debug_". */
struct section_names {
	const char *const *items;
	size_t count;
};

struct extract_part {
	const struct elf_section *section;
	enum packing packing;
	struct cursor packed;
	uint64_t size;
	uint64_t offset; /* in the extract */
	uint32_t name;
	struct error *flaw; /* why it could not be unpacked, or NULL */
};

/* Where everything goes in an extract. */
struct extract_plan {
	const struct elf_file *file;
	VECTOR(struct extract_part) parts;
	struct buffer names;
	size_t head_size; /* of the headers and names, which the parts follow */
	size_t size;
};

/* Whether libdw can read these sections straight from the file, and would unpack no other. */
bool debug_sections_are_ready(const struct elf_file *file);

/* Leaves out a section whose header is damaged, and `flaw` then says why. */
void extract_plan_init(struct extract_plan *plan, const struct elf_file *file,
		       struct section_names names, struct error *flaw);
void extract_plan_fini(struct extract_plan *plan);

/* Fills `head_size` bytes. */
void extract_plan_put_head(const struct extract_plan *plan, uint8_t *bytes);

/*
 * An extract in memory, unpacked in parallel and relocated. A section that cannot be unpacked is
 * left out, and `flaw` then says why.
 */
struct elf_file *debug_sections_extract(const struct elf_file *file, struct section_names names,
					struct error *flaw);
