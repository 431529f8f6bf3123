/*
 * Whether code is Thumb or ARM. A return address says so in bit 0, but a sample holds no CPSR, so
 * the state of an interrupted pc is judged from the words around it.
 */
#pragma once

#include "arch/arm/isa.h"

const struct isa *state_of_site(const struct site *site);

/* Whether that is a guess, with words that look like the other state close by. */
bool state_is_near_border(const struct site *site);
