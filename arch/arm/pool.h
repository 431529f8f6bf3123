/*
 * Telling data from code with no symbols. 32-bit ARM compilers put constants
 * between and inside functions, often straight after a call that never returns; the loads that
 * refer to them give them away.
 */
#pragma once

#include "arch/arm/op.h"

/* Whether a load in the code before it reads the word that holds `address`. */
bool pool_holds(const struct site *site, enum isa isa, uint64_t address);

/* Whether only padding lies between `address` and such a word. */
bool pool_begins(const struct site *site, enum isa isa, uint64_t address);

/* Whether an instruction can start there: not in a pool, nor in the middle of a wide Thumb one. */
bool pool_leaves_as_code(const struct site *site, enum isa isa, uint64_t address);

/* Frees what these have kept in `*site->notes`. */
void pool_free_notes(void *notes);
