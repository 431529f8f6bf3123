/* Reads the headers of a `struct elf_file`, and makes up for those that some kinds of file lack. */
#pragma once

#include "image/elf/elf.h"

/* Fills everything after `modified_ns`. False if the bytes are not ELF. */
bool elf_headers_read(struct elf_file *file);

/*
 * Reads DWARF 5's link to a supplementary file, whose checksum serves as its build-ID. Gives that
 * file's path, which is "" in the file itself, or NULL.
 */
const char *elf_headers_supplement(const struct elf_file *file, char build_id[BUILD_ID_TEXT_SIZE]);
