/* The search for system calls, on x86-64 and i386. See arch/host.h. */
#pragma once

#include "arch/x86/decode.h"

#define HOST_NUMBER_REGISTER X86_AX
#define HOST_ARGUMENT_REGISTER (sizeof(long) == 8 ? X86_DI : X86_BX)

static inline const uint8_t *host_find_call(const uint8_t *start, const uint8_t *end)
{
	for (const uint8_t *at = start + 1;
	     at < end && (at = memchr(at, HOST_CALL_INSTRUCTION >> 8, (size_t)(end - at))); at++)
		if (at[-1] == (HOST_CALL_INSTRUCTION & 0xff))
			return at - 1;
	return NULL;
}

static inline struct move host_read_move(const uint8_t *at, const uint8_t *end, const uint8_t *call)
{
	const bool is_64 = sizeof(long) == 8;
	struct x86_instruction x86;

	(void)call;
	if (!x86_decode(cursor_over(at, (size_t)(end - at)), is_64, &x86))
		return (struct move){ .kind = MOVE_END, .length = 1 };

	const struct instruction flow = x86_flow(&x86, (uintptr_t)at, is_64);
	struct move move = { .length = x86.length,
			     .to = x86.reg,
			     .value = (int32_t)x86.immediate,
			     .written = x86_written(&x86, is_64) };

	if (flow.flow == FLOW_JUMP && flow.has_target)
		move.jump = (int32_t)(flow.target - (uintptr_t)at);
	if (flow.flow == FLOW_CALL) {
		move.written = 1U << X86_AX;
	} else if (flow.flow != FLOW_NEXT && !flow.conditional) {
		move.kind = MOVE_END;
	} else if (x86.is_vector || x86.operand_size == 2) {
		return move;
	} else if (x86.opcode >= 0xb8 && x86.opcode <= 0xbf) {
		move.kind = MOVE_CONSTANT;
	} else if ((x86.opcode == 0x31 || x86.opcode == 0x33) && !x86.is_memory) { /* xor */
		move.kind = x86.reg == x86.rm ? MOVE_CONSTANT : MOVE_NONE;
		move.value = 0;
	} else if ((x86.opcode == 0xc7 || x86.opcode == 0x89) && !x86.is_memory) {
		move.kind = x86.opcode == 0xc7 ? MOVE_CONSTANT : MOVE_COPY;
		move.to = x86.rm;
		move.from = x86.reg;
	} else if (x86.opcode == 0x8b || (x86.opcode == 0x63 && (x86.rex & 8))) {
		move.kind = x86.is_memory ? MOVE_LOAD : MOVE_COPY;
		move.from = x86.rm;
	} else if (x86.opcode == 0x8d) { /* lea */
		move.kind = MOVE_LOAD;
	}
	return move;
}
