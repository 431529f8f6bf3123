/*
 * Where functions start and end according to the unwind tables, which stripping leaves in place.
 * That keeps the samples of an unnamed function together.
 */
#pragma once

#include "image/elf.h"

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

typedef VECTOR(struct function_bounds) extent_list;

/* Fills an empty list from .eh_frame and .ARM.exidx, by address. */
void extents_read(extent_list *extents, const struct elf_file *file);

/* NULL if none holds the address. */
const struct function_bounds *extents_find(const extent_list *extents, uint64_t address);
