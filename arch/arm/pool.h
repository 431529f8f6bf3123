/*
 * Telling data from code with no symbols. 32-bit ARM compilers put constants
 * between and inside functions, often straight after a call that never returns; the loads that
 * refer to them give them away.
 */
#pragma once

#include "arch/arm/isa.h"

/* Whether only padding lies between `address` and a word that the code before it loads. */
bool pool_begins(const struct site *site, const struct isa *isa, uint64_t address);

/* Whether an instruction can start there: not in a pool, nor in the middle of a wide Thumb one. */
bool pool_leaves_as_code(const struct site *site, const struct isa *isa, uint64_t address);

/* Both need `site->notes`. This frees what they have kept there. */
void pool_free_notes(void *notes);
