/* Rules from .eh_frame and .debug_frame, through libdw. */
#pragma once

#include "arch/arch.h"
#include "base/string_set.h"

#include <elfutils/libdw.h>

struct cfi_row {
	struct rule rule;
	uint64_t start; /* the ELF addresses from which and until which the row holds */
	uint64_t end;
};

/* False if the table has no usable row for the address. New expressions are interned. */
bool cfi_find_row(Dwarf_CFI *table, const struct arch *arch, uint64_t address,
		  struct string_set *expressions, struct cfi_row *row);
