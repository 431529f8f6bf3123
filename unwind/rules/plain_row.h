/*
 * Reads the rows that compilers write for nearly every function straight from .eh_frame. libdw
 * keeps a tree and a heap copy of all that it has read, which for a large program cost a recorder
 * more than the walks did. It still answers for all else, and is the oracle in the tests.
 */
#pragma once

#include "image/elf/eh_frame.h"
#include "unwind/rules/cfi.h"

/* What cfi_find_row() would give. False for no row, and for one with an expression or a signal. */
bool plain_row_find(const struct eh_frame *table, const struct arch *arch, uint64_t address,
		    struct cfi_row *row);
