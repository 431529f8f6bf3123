/*
 * Where to look for binaries, debug files and sources. A file that is found is used only if it is
 * the same build: by build-ID or, where there is none, by its fingerprint.
 */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

typedef VECTOR(const char *) path_list;

struct elf_file;
struct folder_index;
struct section_names;

/* All zero looks in the usual places of this machine. The strings are borrowed. */
struct search {
	const char *symfs;	/* the root of the profiled machine's files */
	path_list debug_dirs;	/* --debug-dir */
	path_list module_paths; /* --module-path */
	path_list source_dirs;	/* --source-dir */
	const char *vmlinux;
	const char *kallsyms;
	/* dwarf_cache_extract(), in a program that may fill the cache with unpacked DWARF. */
	struct elf_file *(*cached_extract)(const struct elf_file *, struct section_names);

	/* The image store's own: folders that it has listed, and paths that hold a build-ID. */
	struct folder_index *index;
	VECTOR(char *) downloads;
};

void search_fini(struct search *search);
