/*
 * Where functions start in stripped 32-bit ARM code, most of which has no unwind table to say so.
 * The evidence is what the code calls, takes the address of, and where it saves lr. That is good
 * enough to keep an unnamed function's samples together, but is never used to walk a stack.
 */
#pragma once

#include "base/sorted.h"
#include "image/elf/elf.h"

/* Fills an empty list with ELF addresses, sorted. */
void arm_starts_find(address_list *starts, const struct elf_file *file);
