/*
 * Instructions as text, from capstone. The library is loaded only here, because relocating it
 * would add a millisecond to the start of every report.
 */
#pragma once

#include "arch/code.h"
#include "arch/id.h"
#include "base/buffer.h"
#include "base/error.h"

struct disassembler;

struct disassembler *disassembler_new(enum arch_id arch, bool intel_syntax, struct error *error);
void disassembler_free(struct disassembler *disassembler);
DEFINE_FREEP(disassembler);

/* Appends the instruction at `address` and returns its length, or returns 0 if there is none. */
size_t disassembler_append(struct disassembler *disassembler, const struct code *code,
			   uint64_t address, bool thumb, struct buffer *out);
