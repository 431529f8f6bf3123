/*
 * Telling data from code with no symbols. 32-bit ARM compilers put constants
 * between and inside functions, often straight after a call that never returns; the loads that
 * refer to them give them away.
 */
#pragma once

#include "arch/arm/op.h"

/* Whether a load in the code before it reads the word that holds `address`. */
bool pool_holds(enum isa isa, const struct code *code, uint64_t address);

/* Whether only padding lies between `address` and such a word. */
bool pool_begins(enum isa isa, const struct code *code, uint64_t address);

/* Whether `address` is no second half of a wide Thumb instruction. */
bool pool_is_thumb_boundary(const struct code *code, uint64_t address);
