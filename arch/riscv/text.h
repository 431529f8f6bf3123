/*
 * RISC-V instructions as text, spelt as objdump does: RV64GC, Zba, Zbb, Zbs and Zicond. capstone
 * knows none of them before version 5.
 */
#pragma once

#include "arch/code.h"
#include "base/buffer.h"

/* Appends the instruction and returns its length, or returns 0 for one that is not known. */
size_t riscv_append_text(const struct code *code, uint64_t address, struct buffer *out);
