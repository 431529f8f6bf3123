/*
 * One build of a program, library, kernel or module: its ELF file, its separate debug file, and
 * what is known of its functions. Each part is loaded when first asked for, so a binary belongs
 * to one thread at a time. Addresses here are ELF addresses, without the Thumb bit.
 */
#pragma once

#include "image/elf/dwarf_file.h"
#include "image/files/search.h"
#include "image/symbols/extents.h"
#include "image/symbols/symbols.h"

struct binary;
struct build;

/* Takes over the file. `origin` is the path by which the profiled machine knew it. */
struct binary *binary_new(struct elf_file *file, const char *origin, const struct search *search);

/* The same for a file that was found for a recording's build, which may be another copy of it. */
struct binary *binary_new_recorded(struct elf_file *file, const struct build *build,
				   const struct search *search);

/* For a path that the user gave. `search` is borrowed for the life of the binary. */
struct binary *binary_open(const char *path, const struct search *search, struct error *error);

void binary_free(struct binary *binary);
DEFINE_FREEP(binary);

const struct elf_file *binary_file(const struct binary *binary);

/* After a separate debug file may have arrived. Symbols and DWARF given out before are gone. */
void binary_seek_debug_file_again(struct binary *binary);

/* The file that holds the DWARF, or NULL. This reads none of it. */
const struct elf_file *binary_dwarf_file(struct binary *binary);

/*
 * The DWARF without its location lists and macros: unpacked, relocated and joined to what dwz
 * moved out. NULL if there is none. It lives as long as the binary.
 */
Dwarf *binary_dwarf(struct binary *binary);

/* After binary_dwarf(): see dwarf_file_sections() and dwarf_file_unit_content(). */
const struct elf_file *binary_dwarf_sections(const struct binary *binary);
Dwarf_Die binary_unit_content(struct binary *binary, Dwarf_Die *unit);

/* After those two: why some or all of the DWARF cannot be read, or NULL. */
const struct error *binary_dwarf_flaw(const struct binary *binary);

/* Gives resident pages back to the system. */
void binary_release_pages(const struct binary *binary);

/* From .symtab, .dynsym, the debug file, MiniDebugInfo, .gopclntab and the PLT. */
const struct symbols *binary_symbols(struct binary *binary);

/* After that: the file whose .symtab gave them, if any did. */
const struct elf_file *binary_symbol_file(const struct binary *binary);

/* The function that holds an address, named or not. */
bool binary_function_bounds(struct binary *binary, uint64_t address,
			    struct function_bounds *bounds);

/* The likeliest start of a function with no name. Unlike the bounds, it may be a guess. */
bool binary_unnamed_start(struct binary *binary, uint64_t address, uint64_t *start);

/* What the mapping symbols, or else the function's symbol, say that the address holds. */
enum code_kind binary_code_kind(struct binary *binary, uint64_t address);

/*
 * A new libelf handle over the debug file or the file itself, whichever has .debug_frame, in which
 * dwarf_begin_elf() finds that section without unpacking the others. NULL if neither has it. The
 * handle lives as long as the binary.
 */
Elf *binary_debug_frame_handle(struct binary *binary);
