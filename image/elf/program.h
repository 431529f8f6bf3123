/* An ELF file as the hooks of struct arch that scan a whole file see it. */
#pragma once

#include "arch/program.h"
#include "image/elf/elf.h"

/* Its text is .text, or else the first segment of code. The caller ends `segments`. */
struct program elf_file_program(const struct elf_file *file);

/* The address from which i386 code reaches its data, or 0. */
uint64_t elf_file_got(const struct elf_file *file);
