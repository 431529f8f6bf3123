/*
 * Where functions start in stripped 32-bit ARM code, most of which has no unwind table to say so.
 * The evidence is what the code calls, takes the address of, and where it saves lr.
 */
#pragma once

#include "arch/program.h"

void arm_guess_starts(const struct program *program, address_list *starts);
