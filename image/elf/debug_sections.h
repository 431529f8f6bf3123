/*
 * Prepares DWARF for libdw, which would unpack every compressed section whether it is needed or
 * not, knows zstd only in recent versions, and does not relocate modules.
 */
#pragma once

#include "image/elf/elf.h"

/* Sections are named without ".debug_". */
struct section_names {
	const char *const *items;
	size_t count;
};

/* Whether libdw can read these sections straight from the file, and would unpack no other. */
bool debug_sections_are_ready(const struct elf_file *file);

/*
 * A new ELF file in memory with only these sections, unpacked in parallel and relocated. One that
 * cannot be unpacked is left out, and `flaw` then says why.
 */
struct elf_file *debug_sections_extract(const struct elf_file *file, struct section_names names,
					struct error *flaw);
