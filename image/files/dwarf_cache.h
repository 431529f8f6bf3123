/*
 * Keeps a build's DWARF unpacked in the cache, so that later reports map it and touch only the
 * units that they need.
 *
 * KEY.dwarf is an extract. KEY.dwarf-stamps holds the file_stamp() of the file that it was made
 * from, and its own. Any change to either file, and any copy or swap, gives another stamp, and the
 * extract is then made again. Only the user's own entries are read.
 */
#pragma once

#include "image/elf/debug_sections.h"

/* NULL where it is small, damaged or a module's, or the cache cannot hold it. */
struct elf_file *dwarf_cache_extract(const struct elf_file *file, struct section_names names);
