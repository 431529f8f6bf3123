/* The `guess_starts` hook of struct arch, for code that has no data in it. */
#pragma once

#include "arch/symbolic/isa.h"

void starts_guess(const struct isa *isa, const struct program *program, address_list *starts);
