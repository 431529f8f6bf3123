/*
 * Where functions start and end according to the unwind tables, which stripping leaves in place.
 * That keeps the samples of an unnamed function together.
 */
#pragma once

#include "image/elf/eh_frame.h"

enum bounds_source {
	BOUNDS_FROM_SYMBOL,
	BOUNDS_FROM_EH_FRAME,
	BOUNDS_FROM_EXIDX, /* the linker merges entries, so more functions may follow the first */
};

struct function_bounds {
	uint64_t start;
	uint64_t end;
	enum bounds_source source;
};

/* All zero is ready for use. A list is made only where the file has no index to search. */
struct extents {
	bool is_open;
	struct eh_frame table;
	VECTOR(struct function_bounds) list;
};

void extents_fini(struct extents *extents);

/* From .eh_frame and .ARM.exidx. Pass the same file each time. */
bool extents_find(struct extents *extents, const struct elf_file *file, uint64_t address,
		  struct function_bounds *bounds);

/* Where the first function that starts above the address does, or UINT64_MAX. */
uint64_t extents_next_start(struct extents *extents, const struct elf_file *file, uint64_t address);
