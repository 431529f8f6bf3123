/* PLT entries, and other uses of the GOT, on x86-64 and i386. These are hooks of struct arch. */
#pragma once

#include "arch/arch.h"

void x86_64_find_stubs(struct stub_scan *scan);
void i386_find_stubs(struct stub_scan *scan);

unsigned x86_64_named_slots(const struct code *code, uint64_t end, uint64_t got,
			    uint64_t slots[NAMED_SLOT_LIMIT]);
unsigned i386_named_slots(const struct code *code, uint64_t end, uint64_t got,
			  uint64_t slots[NAMED_SLOT_LIMIT]);
