/* The sources of function names inside an ELF file. The names point into the file. */
#pragma once

#include "image/elf/elf.h"
#include "image/symbols/symbols.h"

/* Adds the functions and mapping symbols of ".symtab" or ".dynsym". */
void symbols_add_table(struct symbols *symbols, const struct elf_file *file, const char *name);

/* Adds "NAME@plt" for each stub. The table must be sorted, so that IFUNCs can be looked up. */
void symbols_add_plt(struct symbols *symbols, const struct elf_file *file);
