/*
 * Reads .sframe, versions 1 to 3: a sorted list of functions, each with rows that say where the
 * CFA, the return address and the frame pointer are. See "The SFrame Format" in GNU binutils.
 */
#pragma once

#include "image/elf/elf.h"

/* All zero is a table with no function. */
struct sframe {
	struct cursor functions;
	struct cursor rows;
	uint64_t address;	    /* of the table */
	uint64_t functions_address; /* of `functions` */
	uint32_t function_count;
	uint8_t version;
	bool counts_from_entry;	       /* a function's start does, rather than from the table */
	int8_t fixed_fp, fixed_return; /* offsets that no row repeats, or 0 */
};

struct sframe_row {
	bool is_root;	 /* then nothing else is set */
	bool is_from_fp; /* the CFA counts from it, or else from sp */
	int32_t cfa;
	int32_t return_at, fp_at; /* from the CFA, or 0 for one that is still in its register */
};

struct sframe sframe_over(struct cursor bytes, uint64_t address);
struct sframe sframe_of(const struct elf_file *file);

/* False also for the rows of PLTs, signal trampolines and version 3's flexible functions. */
bool sframe_find_row(const struct sframe *table, uint64_t address, struct sframe_row *row);
