/* Reads the headers of a `struct elf_file`, and makes up for those that some kinds of file lack. */
#pragma once

#include "image/elf.h"

/* Fills everything after `modified_ns`. False if the bytes are not ELF. */
bool elf_headers_read(struct elf_file *file);
