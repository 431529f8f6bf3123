/*
 * Some programs copy their code onto huge pages at the address that it had. The kernel then reports
 * anonymous memory, though the file still describes it.
 */
#pragma once

#include "image/elf/elf.h"
#include "libsample/event.h"

enum {
	HUGE_PAGE_SIZE = 2 * 1024 * 1024
};

enum likeness {
	LIKENESS_UNKNOWN, /* the memory cannot be read, or is not filled yet */
	LIKENESS_SAME,
	LIKENESS_OTHER,
};

static inline bool mapping_fits_huge_pages(const struct mapping *mapping)
{
	return mapping->length && (mapping->start | mapping->length) % HUGE_PAGE_SIZE == 0;
}

/* Compares some of a process's memory with the file's code from `range->offset` on. */
enum likeness moved_text_compare(uint32_t pid, const struct mapping *range,
				 const struct elf_file *file);

/*
 * For code that was moved before the recording began: finds the file by the mappings on either
 * side, and makes `mapping` one of that file. Gives its new path, for the caller to free, or NULL.
 */
char *moved_text_find_origin(uint32_t pid, struct mapping *mapping);
