/*
 * Tells builds apart by their content, where they have no build-ID. Recordings store these hashes,
 * so the way in which they are made is part of the file format.
 */
#pragma once

#include "image/elf/elf.h"
#include "libsample/catalog.h"

/* All zero for a file with no code, or with over a gigabyte to hash. */
struct fingerprint fingerprint_of(const struct elf_file *file);

/* Whether the file is that build, stripped or not. */
bool fingerprint_matches(const struct fingerprint *fingerprint, const struct elf_file *file);

/* What `code` is for a file's stripped copies: with section headers, and with none. */
struct code_hashes {
	uint64_t of_sections;
	uint64_t of_segments;
};

struct code_hashes fingerprint_code_hashes(const struct elf_file *file);
