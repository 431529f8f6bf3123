/* Opens the DWARF of an ELF file with libdw, together with the other files that it refers to. */
#pragma once

#include "image/files/locate.h"

#include <elfutils/libdw.h>

struct dwarf_file;

/* Borrows the file. */
struct dwarf_file *dwarf_file_new(const struct elf_file *file, const struct search *search);
void dwarf_file_free(struct dwarf_file *dwarf);

/* NULL if libdw refuses the file. */
Dwarf *dwarf_file_handle(const struct dwarf_file *dwarf);

/* The file that holds its sections unpacked. */
const struct elf_file *dwarf_file_sections(const struct dwarf_file *dwarf);

/* Why some or all of the DWARF cannot be read, or NULL. */
const struct error *dwarf_file_flaw(const struct dwarf_file *dwarf);

/* The file into which dwz moved a part of this one's DWARF. `shared` points into the others. */
bool dwarf_file_shared_build(const struct elf_file *file, struct build *shared,
			     char build_id[BUILD_ID_TEXT_SIZE]);

/*
 * The entry under which a unit's functions stand: that of its .dwo file if the DWARF is split and
 * the file is there, else the unit's own. A missing one becomes the flaw. Lines and address ranges
 * belong to the unit's own.
 */
Dwarf_Die dwarf_file_unit_content(struct dwarf_file *dwarf, Dwarf_Die *unit);
