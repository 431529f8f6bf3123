/* PLT entries, as the linkers of arm64 and 32-bit ARM write them. These are hooks of struct arch.
 */
#pragma once

#include "arch/program.h"

bool arm_stub_slot(const struct code *code, uint64_t address, uint64_t *slot);
bool arm64_stub_slot(const struct code *code, uint64_t address, uint64_t *slot);

void arm_find_stubs(struct stub_scan *scan);
void arm64_find_stubs(struct stub_scan *scan);
