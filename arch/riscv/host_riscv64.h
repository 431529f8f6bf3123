/* For a build that runs on riscv64. See arch/host.h. */
#pragma once

#define HOST_ARCH ARCH_RISCV64
#define HOST_ELF_MACHINE EM_RISCV
#define HOST_LACKS_RESTORER

#define HOST_PC(context) ((context)->uc_mcontext.__gregs[0])
#define HOST_SP(context) ((context)->uc_mcontext.__gregs[2])

#define HOST_CALL_INSTRUCTION 0x00000073
#define HOST_CALL_INSTRUCTION_SIZE 4
#define HOST_CALL_NUMBER(context) ((context)->uc_mcontext.__gregs[17])
#define HOST_CALL_RESULT(context) ((context)->uc_mcontext.__gregs[10])

#define HOST_NUMBER_REGISTER 17
#define HOST_ARGUMENT_REGISTER 10

static inline long host_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long a0 __asm__("a0") = a, a1 __asm__("a1") = b, a2 __asm__("a2") = c;
	register long a3 __asm__("a3") = d, a4 __asm__("a4") = e, a5 __asm__("a5") = f;
	register long a7 __asm__("a7") = number;

	__asm__ volatile("ecall"
			 : "+r"(a0)
			 : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7)
			 : "memory");
	return a0;
}

static inline uintptr_t host_read_registers(const mcontext_t *context, struct registers *registers)
{
	for (unsigned i = 1; i < 32; i++)
		registers_set(registers, i, context->__gregs[i]);
	registers_set(registers, 32, context->__gregs[0]);
	return context->__gregs[2];
}

static inline const uint8_t *host_find_call(const uint8_t *at, const uint8_t *end)
{
	for (at += (uintptr_t)at % 2; end - at >= 4; at += 2)
		if (*(const uint16_t *)at == HOST_CALL_INSTRUCTION && !*(const uint16_t *)(at + 2))
			return at;
	return NULL;
}

/* Bits `high` down to `low`, moved to bit `to`. */
static inline int32_t host_field(uint32_t word, unsigned high, unsigned low, unsigned to)
{
	return (int32_t)((word >> low & ((2u << (high - low)) - 1)) << to);
}

static inline struct move host_read_short_move(uint32_t half)
{
	const unsigned form = half & 0xe003, rd = half >> 7 & 31, rm = half >> 2 & 31;
	struct move move = { .length = 2, .to = (uint8_t)rd, .from = (uint8_t)rm };

	if (form == 0x4001) { /* c.li */
		move.kind = MOVE_CONSTANT;
		move.value = (int32_t)rm - host_field(half, 12, 12, 5);
	} else if (form == 0x8002) { /* c.mv, c.add, c.jr and c.jalr */
		move.kind = half & 0x1000 ? (rm ? MOVE_LOAD : MOVE_NONE)
			    : rm	  ? MOVE_COPY
					  : MOVE_END;
	} else if (form == 0xa001) { /* c.j */
		move.kind = MOVE_END;
		move.jump = host_field(half, 8, 8, 10) + host_field(half, 10, 9, 8) +
			    host_field(half, 6, 6, 7) + host_field(half, 7, 7, 6) +
			    host_field(half, 2, 2, 5) + host_field(half, 11, 11, 4) +
			    host_field(half, 5, 3, 1) - host_field(half, 12, 12, 11);
	} else if ((form & 0xc003) == 0xc001) { /* c.beqz and c.bnez */
		move.jump = host_field(half, 6, 5, 6) + host_field(half, 2, 2, 5) +
			    host_field(half, 11, 10, 3) + host_field(half, 4, 3, 1) -
			    host_field(half, 12, 12, 8);
	} else if (form == 0x8001) {
		move.written = 1U << (8 + (rd & 7));
	} else if (form <= 0x8000 && form != 0x2000 && form != 0x2002) { /* no store, nor c.fld */
		move.kind = MOVE_LOAD;
		move.to = (uint8_t)(half & 3 ? rd : 8 + (rm & 7));
	}
	return move;
}

static inline struct move host_read_move(const uint8_t *at, const uint8_t *end, const uint8_t *call)
{
	uint32_t word = *(const uint16_t *)at;

	(void)end, (void)call; /* which is further on, so a long instruction is whole */
	if ((word & 3) != 3)
		return host_read_short_move(word);
	word |= (uint32_t) * (const uint16_t *)(at + 2) << 16;

	const unsigned opcode = word & 0x7f;
	struct move move = { .length = 4, .to = word >> 7 & 31, .from = word >> 15 & 31 };

	if ((word & 0x707f) == 0x13 && (!move.from || !(word >> 20))) { /* li and mv */
		move.kind = move.from ? MOVE_COPY : MOVE_CONSTANT;
		move.value = (int32_t)word >> 20;
	} else if (opcode == 0x63) { /* a branch */
		move.jump = host_field(word, 7, 7, 11) + host_field(word, 30, 25, 5) +
			    host_field(word, 11, 8, 1) - host_field(word, 31, 31, 12);
	} else if (opcode == 0x6f && !move.to) { /* j */
		move.kind = MOVE_END;
		move.jump = host_field(word, 19, 12, 12) + host_field(word, 20, 20, 11) +
			    host_field(word, 30, 21, 1) - host_field(word, 31, 31, 20);
	} else if (opcode == 0x67 && !move.to) { /* jr */
		move.kind = MOVE_END;
	} else if (opcode != 0x23 && opcode != 0x27 && opcode != 0x07) { /* no store, nor fld */
		move.kind = MOVE_LOAD;
	}
	return move;
}
