/* The instructions that take a constant's address. These are hooks of struct arch. */
#pragma once

#include "arch/program.h"

void x86_64_find_uses(const struct program *program, uint64_t target, address_list *uses);
void i386_find_uses(const struct program *program, uint64_t target, address_list *uses);
