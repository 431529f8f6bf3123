/* Finds a function that has no symbol by a constant that it uses, such as a message. */
#pragma once

#include "image/symbols/extents.h"

/*
 * The largest function that takes that ELF address; or if that is smaller than `least_size`, the
 * largest nearby that calls it. Its end is 0 if there is none of that size.
 */
struct function_bounds uses_find_function(const struct elf_file *file, uint64_t constant,
					  uint64_t least_size);
