/* Finds the files of one build in the places that a search names. Any thread may call these. */
#pragma once

#include "image/elf/fingerprint.h"
#include "image/files/search.h"

/* What a recording knows of a file. */
struct build {
	const char *path;
	const char *build_id; /* or "" */

	/* With no build-ID. Size and stamp name it in the cache, and identify it if nothing else
	 * can. */
	uint64_t size;
	uint64_t stamp; /* file_stamp(); in older recordings, the mtime */
	struct fingerprint fingerprint;
};

bool build_is_file(const struct build *build, const struct elf_file *file);

struct located {
	struct elf_file *file; /* or NULL; the caller's to free */
	bool saw_other_build;
};

/* A program, a library or the vDSO. Its debug file will do if nothing else is left. */
struct located locate_program(const struct search *search, const struct build *build);

/*
 * With no build-ID, only the files that the user named are offered, and the caller must judge
 * them. `release` may be "". A module's path is "[NAME]".
 */
struct located locate_kernel(const struct search *search, const struct build *build,
			     const char *release);
struct located locate_module(const struct search *search, const struct build *build);

/* A file of the same build that has the DWARF or the symbols which `file` lacks, or NULL. */
struct elf_file *locate_debug_file(const struct search *search, const struct elf_file *file,
				   const struct build *recorded);

/* The file into which dwz moved what `file` shares with others, or NULL. */
struct elf_file *locate_shared_dwarf(const struct search *search, const struct elf_file *file,
				     const struct build *shared);
