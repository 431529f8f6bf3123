#include "arch/riscv/text.h"

#include "arch/riscv/isa.h"

#include <inttypes.h>

/*
 * In `operands`, each letter is a field, and all else stands for itself:
 *
 *   d s t    the integer registers rd, rs1 and rs2     D S T R  the floating-point ones, and rs3
 *   p q      rs1' and rs2' of a short instruction      Q        the latter as floating-point
 *   r V      rs2 of a short instruction, and the same as floating-point
 *   x        sp                                        m        a rounding mode that is not dynamic
 *
 * The other letters are in append_number(). A # in a name is s or d, by the format field.
 */
struct form {
	uint32_t match, mask;
	char name[12];
	char operands[12];
};

enum {
	NAME_WIDTH = 8
};

#define OPCODE 0x7f
#define FUNCT3 0x707f
#define FUNCT6 0xfc00707f
#define FUNCT7 0xfe00707f
#define RD 0xf80
#define RS1 0xf8000
#define RS2 0x1f00000
#define IMMEDIATE 0xfff00000
#define ALL 0xffffffff
#define ATOMIC 0xf800607f
#define FLOAT 0xfc00007f
#define FUSED 0x0400007f
#define SHORT 0xe003

/* The first that matches counts, so an alias comes before its instruction. */
static const struct form short_forms[] = {
	{ 0x0000, 0xffff, "unimp", "" },
	{ 0x0000, SHORT, "addi", "q, x, w" },
	{ 0x2000, SHORT, "fld", "Q, l(p)" },
	{ 0x4000, SHORT, "lw", "q, k(p)" },
	{ 0x6000, SHORT, "ld", "q, l(p)" },
	{ 0xa000, SHORT, "fsd", "Q, l(p)" },
	{ 0xc000, SHORT, "sw", "q, k(p)" },
	{ 0xe000, SHORT, "sd", "q, l(p)" },
	{ 0x0001, 0xffff, "nop", "" },
	{ 0x0001, SHORT, "addi", "d, d, c" },
	{ 0x2001, 0xf07f, "sext.w", "d, d" },
	{ 0x2001, SHORT, "addiw", "d, d, c" },
	{ 0x4001, SHORT, "li", "d, c" },
	{ 0x6101, SHORT | RD, "addi", "x, x, e" },
	{ 0x6001, SHORT, "lui", "d, U" },
	{ 0x8001, 0xec03, "srli", "p, p, H" },
	{ 0x8401, 0xec03, "srai", "p, p, H" },
	{ 0x8801, 0xec03, "andi", "p, p, c" },
	{ 0x8c01, 0xfc63, "sub", "p, p, q" },
	{ 0x8c21, 0xfc63, "xor", "p, p, q" },
	{ 0x8c41, 0xfc63, "or", "p, p, q" },
	{ 0x8c61, 0xfc63, "and", "p, p, q" },
	{ 0x9c01, 0xfc63, "subw", "p, p, q" },
	{ 0x9c21, 0xfc63, "addw", "p, p, q" },
	{ 0xa001, SHORT, "j", "a" },
	{ 0xc001, SHORT, "beqz", "p, a" },
	{ 0xe001, SHORT, "bnez", "p, a" },
	{ 0x0002, SHORT, "slli", "d, d, H" },
	{ 0x2002, SHORT, "fld", "D, L(x)" },
	{ 0x4002, SHORT, "lw", "d, K(x)" },
	{ 0x6002, SHORT, "ld", "d, L(x)" },
	{ 0x8082, 0xffff, "ret", "" },
	{ 0x8002, 0xf07f, "jr", "d" },
	{ 0x8002, 0xf003, "mv", "d, r" },
	{ 0x9002, 0xffff, "ebreak", "" },
	{ 0x9002, 0xf07f, "jalr", "d" },
	{ 0x9002, 0xf003, "add", "d, d, r" },
	{ 0xa002, SHORT, "fsd", "V, N(x)" },
	{ 0xc002, SHORT, "sw", "r, M(x)" },
	{ 0xe002, SHORT, "sd", "r, N(x)" },
	{ 0 },
};

static const struct form long_forms[] = {
	{ 0x00000003, FUNCT3, "lb", "d, i(s)" },
	{ 0x00001003, FUNCT3, "lh", "d, i(s)" },
	{ 0x00002003, FUNCT3, "lw", "d, i(s)" },
	{ 0x00003003, FUNCT3, "ld", "d, i(s)" },
	{ 0x00004003, FUNCT3, "lbu", "d, i(s)" },
	{ 0x00005003, FUNCT3, "lhu", "d, i(s)" },
	{ 0x00006003, FUNCT3, "lwu", "d, i(s)" },
	{ 0x00000023, FUNCT3, "sb", "t, o(s)" },
	{ 0x00001023, FUNCT3, "sh", "t, o(s)" },
	{ 0x00002023, FUNCT3, "sw", "t, o(s)" },
	{ 0x00003023, FUNCT3, "sd", "t, o(s)" },
	{ 0x00002007, FUNCT3, "flw", "D, i(s)" },
	{ 0x00003007, FUNCT3, "fld", "D, i(s)" },
	{ 0x00002027, FUNCT3, "fsw", "T, o(s)" },
	{ 0x00003027, FUNCT3, "fsd", "T, o(s)" },
	{ 0x00000013, ALL, "nop", "" },
	{ 0x00000013, FUNCT3 | RS1, "li", "d, i" },
	{ 0x00000013, FUNCT3 | IMMEDIATE, "mv", "d, s" },
	{ 0xfff04013, FUNCT3 | IMMEDIATE, "not", "d, s" },
	{ 0x00103013, FUNCT3 | IMMEDIATE, "seqz", "d, s" },
	{ 0x0ff07013, FUNCT3 | IMMEDIATE, "zext.b", "d, s" },
	{ 0x00000013, FUNCT3, "addi", "d, s, i" },
	{ 0x00002013, FUNCT3, "slti", "d, s, i" },
	{ 0x00003013, FUNCT3, "sltiu", "d, s, i" },
	{ 0x00004013, FUNCT3, "xori", "d, s, i" },
	{ 0x00006013, FUNCT3, "ori", "d, s, i" },
	{ 0x00007013, FUNCT3, "andi", "d, s, i" },
	{ 0x60001013, FUNCT3 | IMMEDIATE, "clz", "d, s" },
	{ 0x60101013, FUNCT3 | IMMEDIATE, "ctz", "d, s" },
	{ 0x60201013, FUNCT3 | IMMEDIATE, "cpop", "d, s" },
	{ 0x60401013, FUNCT3 | IMMEDIATE, "sext.b", "d, s" },
	{ 0x60501013, FUNCT3 | IMMEDIATE, "sext.h", "d, s" },
	{ 0x28705013, FUNCT3 | IMMEDIATE, "orc.b", "d, s" },
	{ 0x6b805013, FUNCT3 | IMMEDIATE, "rev8", "d, s" },
	{ 0x6000101b, FUNCT3 | IMMEDIATE, "clzw", "d, s" },
	{ 0x6010101b, FUNCT3 | IMMEDIATE, "ctzw", "d, s" },
	{ 0x6020101b, FUNCT3 | IMMEDIATE, "cpopw", "d, s" },
	{ 0x0000001b, FUNCT3 | IMMEDIATE, "sext.w", "d, s" },
	{ 0x0800403b, FUNCT3 | IMMEDIATE, "zext.h", "d, s" },
	{ 0x0800003b, FUNCT3 | IMMEDIATE, "zext.w", "d, s" },
	{ 0x00001013, FUNCT6, "slli", "d, s, h" },
	{ 0x00005013, FUNCT6, "srli", "d, s, h" },
	{ 0x40005013, FUNCT6, "srai", "d, s, h" },
	{ 0x60005013, FUNCT6, "rori", "d, s, h" },
	{ 0x28001013, FUNCT6, "bseti", "d, s, h" },
	{ 0x48001013, FUNCT6, "bclri", "d, s, h" },
	{ 0x68001013, FUNCT6, "binvi", "d, s, h" },
	{ 0x48005013, FUNCT6, "bexti", "d, s, h" },
	{ 0x0000101b, FUNCT6, "slliw", "d, s, h" },
	{ 0x0000501b, FUNCT6, "srliw", "d, s, h" },
	{ 0x4000501b, FUNCT6, "sraiw", "d, s, h" },
	{ 0x6000501b, FUNCT6, "roriw", "d, s, h" },
	{ 0x0800101b, FUNCT6, "slli.uw", "d, s, h" },
	{ 0x0000001b, FUNCT3, "addiw", "d, s, i" },
	{ 0x00000037, OPCODE, "lui", "d, u" },
	{ 0x00000017, OPCODE, "auipc", "d, u" },
	{ 0x40000033, FUNCT7 | RS1, "neg", "d, t" },
	{ 0x4000003b, FUNCT7 | RS1, "negw", "d, t" },
	{ 0x00003033, FUNCT7 | RS1, "snez", "d, t" },
	{ 0x00002033, FUNCT7 | RS2, "sltz", "d, s" },
	{ 0x00002033, FUNCT7 | RS1, "sgtz", "d, t" },
	{ 0x00000033, FUNCT7, "add", "d, s, t" },
	{ 0x00001033, FUNCT7, "sll", "d, s, t" },
	{ 0x00002033, FUNCT7, "slt", "d, s, t" },
	{ 0x00003033, FUNCT7, "sltu", "d, s, t" },
	{ 0x00004033, FUNCT7, "xor", "d, s, t" },
	{ 0x00005033, FUNCT7, "srl", "d, s, t" },
	{ 0x00006033, FUNCT7, "or", "d, s, t" },
	{ 0x00007033, FUNCT7, "and", "d, s, t" },
	{ 0x40000033, FUNCT7, "sub", "d, s, t" },
	{ 0x40004033, FUNCT7, "xnor", "d, s, t" },
	{ 0x40005033, FUNCT7, "sra", "d, s, t" },
	{ 0x40006033, FUNCT7, "orn", "d, s, t" },
	{ 0x40007033, FUNCT7, "andn", "d, s, t" },
	{ 0x02000033, FUNCT7, "mul", "d, s, t" },
	{ 0x02001033, FUNCT7, "mulh", "d, s, t" },
	{ 0x02002033, FUNCT7, "mulhsu", "d, s, t" },
	{ 0x02003033, FUNCT7, "mulhu", "d, s, t" },
	{ 0x02004033, FUNCT7, "div", "d, s, t" },
	{ 0x02005033, FUNCT7, "divu", "d, s, t" },
	{ 0x02006033, FUNCT7, "rem", "d, s, t" },
	{ 0x02007033, FUNCT7, "remu", "d, s, t" },
	{ 0x0a004033, FUNCT7, "min", "d, s, t" },
	{ 0x0a005033, FUNCT7, "minu", "d, s, t" },
	{ 0x0a006033, FUNCT7, "max", "d, s, t" },
	{ 0x0a007033, FUNCT7, "maxu", "d, s, t" },
	{ 0x0e005033, FUNCT7, "czero.eqz", "d, s, t" },
	{ 0x0e007033, FUNCT7, "czero.nez", "d, s, t" },
	{ 0x20002033, FUNCT7, "sh1add", "d, s, t" },
	{ 0x20004033, FUNCT7, "sh2add", "d, s, t" },
	{ 0x20006033, FUNCT7, "sh3add", "d, s, t" },
	{ 0x60001033, FUNCT7, "rol", "d, s, t" },
	{ 0x60005033, FUNCT7, "ror", "d, s, t" },
	{ 0x28001033, FUNCT7, "bset", "d, s, t" },
	{ 0x48001033, FUNCT7, "bclr", "d, s, t" },
	{ 0x48005033, FUNCT7, "bext", "d, s, t" },
	{ 0x68001033, FUNCT7, "binv", "d, s, t" },
	{ 0x0000003b, FUNCT7, "addw", "d, s, t" },
	{ 0x0000103b, FUNCT7, "sllw", "d, s, t" },
	{ 0x0000503b, FUNCT7, "srlw", "d, s, t" },
	{ 0x4000003b, FUNCT7, "subw", "d, s, t" },
	{ 0x4000503b, FUNCT7, "sraw", "d, s, t" },
	{ 0x0200003b, FUNCT7, "mulw", "d, s, t" },
	{ 0x0200403b, FUNCT7, "divw", "d, s, t" },
	{ 0x0200503b, FUNCT7, "divuw", "d, s, t" },
	{ 0x0200603b, FUNCT7, "remw", "d, s, t" },
	{ 0x0200703b, FUNCT7, "remuw", "d, s, t" },
	{ 0x0800003b, FUNCT7, "add.uw", "d, s, t" },
	{ 0x2000203b, FUNCT7, "sh1add.uw", "d, s, t" },
	{ 0x2000403b, FUNCT7, "sh2add.uw", "d, s, t" },
	{ 0x2000603b, FUNCT7, "sh3add.uw", "d, s, t" },
	{ 0x6000103b, FUNCT7, "rolw", "d, s, t" },
	{ 0x6000503b, FUNCT7, "rorw", "d, s, t" },
	{ 0x00000063, FUNCT3 | RS2, "beqz", "s, a" },
	{ 0x00001063, FUNCT3 | RS2, "bnez", "s, a" },
	{ 0x00004063, FUNCT3 | RS2, "bltz", "s, a" },
	{ 0x00005063, FUNCT3 | RS2, "bgez", "s, a" },
	{ 0x00004063, FUNCT3 | RS1, "bgtz", "t, a" },
	{ 0x00005063, FUNCT3 | RS1, "blez", "t, a" },
	{ 0x00000063, FUNCT3, "beq", "s, t, a" },
	{ 0x00001063, FUNCT3, "bne", "s, t, a" },
	{ 0x00004063, FUNCT3, "blt", "s, t, a" },
	{ 0x00005063, FUNCT3, "bge", "s, t, a" },
	{ 0x00006063, FUNCT3, "bltu", "s, t, a" },
	{ 0x00007063, FUNCT3, "bgeu", "s, t, a" },
	{ 0x0000006f, OPCODE | RD, "j", "a" },
	{ 0x000000ef, OPCODE | RD, "jal", "a" },
	{ 0x0000006f, OPCODE, "jal", "d, a" },
	{ 0x00008067, ALL, "ret", "" },
	{ 0x00000067, FUNCT3 | RD | IMMEDIATE, "jr", "s" },
	{ 0x00000067, FUNCT3 | RD, "jr", "i(s)" },
	{ 0x000000e7, FUNCT3 | RD | IMMEDIATE, "jalr", "s" },
	{ 0x000000e7, FUNCT3 | RD, "jalr", "i(s)" },
	{ 0x00000067, FUNCT3 | IMMEDIATE, "jalr", "d, s" },
	{ 0x00000067, FUNCT3, "jalr", "d, i(s)" },
	{ 0x00000073, ALL, "ecall", "" },
	{ 0x00100073, ALL, "ebreak", "" },
	{ 0x10200073, ALL, "sret", "" },
	{ 0x10500073, ALL, "wfi", "" },
	{ 0xc0001073, ALL, "unimp", "" },
	{ 0x0100000f, ALL, "pause", "" },
	{ 0x0ff0000f, ALL, "fence", "" },
	{ 0x8330000f, ALL, "fence.tso", "" },
	{ 0x0000100f, ALL, "fence.i", "" },
	{ 0x0000000f, FUNCT3, "fence", "f" },
	{ 0x12000073, FUNCT7 | RD, "sfence.vma", "s, t" },
	{ 0xc0002073, ALL - RD, "rdcycle", "d" },
	{ 0xc0102073, ALL - RD, "rdtime", "d" },
	{ 0xc0202073, ALL - RD, "rdinstret", "d" },
	{ 0x00102073, ALL - RD, "frflags", "d" },
	{ 0x00202073, ALL - RD, "frrm", "d" },
	{ 0x00001073, FUNCT3, "csrrw", "d, C, s" },
	{ 0x00002073, FUNCT3, "csrrs", "d, C, s" },
	{ 0x00003073, FUNCT3, "csrrc", "d, C, s" },
	{ 0x00005073, FUNCT3, "csrrwi", "d, C, z" },
	{ 0x00006073, FUNCT3, "csrrsi", "d, C, z" },
	{ 0x00007073, FUNCT3, "csrrci", "d, C, z" },
	{ 0x1000202f, ATOMIC | RS2, "lr", "d, (s)" },
	{ 0x1800202f, ATOMIC, "sc", "d, t, (s)" },
	{ 0x0800202f, ATOMIC, "amoswap", "d, t, (s)" },
	{ 0x0000202f, ATOMIC, "amoadd", "d, t, (s)" },
	{ 0x2000202f, ATOMIC, "amoxor", "d, t, (s)" },
	{ 0x6000202f, ATOMIC, "amoand", "d, t, (s)" },
	{ 0x4000202f, ATOMIC, "amoor", "d, t, (s)" },
	{ 0x8000202f, ATOMIC, "amomin", "d, t, (s)" },
	{ 0xa000202f, ATOMIC, "amomax", "d, t, (s)" },
	{ 0xc000202f, ATOMIC, "amominu", "d, t, (s)" },
	{ 0xe000202f, ATOMIC, "amomaxu", "d, t, (s)" },
	{ 0x00000043, FUSED, "fmadd.#", "D, S, T, Rm" },
	{ 0x00000047, FUSED, "fmsub.#", "D, S, T, Rm" },
	{ 0x0000004b, FUSED, "fnmsub.#", "D, S, T, Rm" },
	{ 0x0000004f, FUSED, "fnmadd.#", "D, S, T, Rm" },
	{ 0x00000053, FLOAT, "fadd.#", "D, S, Tm" },
	{ 0x08000053, FLOAT, "fsub.#", "D, S, Tm" },
	{ 0x10000053, FLOAT, "fmul.#", "D, S, Tm" },
	{ 0x18000053, FLOAT, "fdiv.#", "D, S, Tm" },
	{ 0x58000053, FLOAT | RS2, "fsqrt.#", "D, Sm" },
	{ 0x20000053, FLOAT | FUNCT3, "fsgnj.#", "D, S, T" },
	{ 0x20001053, FLOAT | FUNCT3, "fsgnjn.#", "D, S, T" },
	{ 0x20002053, FLOAT | FUNCT3, "fsgnjx.#", "D, S, T" },
	{ 0x28000053, FLOAT | FUNCT3, "fmin.#", "D, S, T" },
	{ 0x28001053, FLOAT | FUNCT3, "fmax.#", "D, S, T" },
	{ 0xa0000053, FLOAT | FUNCT3, "fle.#", "d, S, T" },
	{ 0xa0001053, FLOAT | FUNCT3, "flt.#", "d, S, T" },
	{ 0xa0002053, FLOAT | FUNCT3, "feq.#", "d, S, T" },
	{ 0x40100053, OPCODE | IMMEDIATE, "fcvt.s.d", "D, Sm" },
	{ 0x42000053, OPCODE | IMMEDIATE, "fcvt.d.s", "D, S" },
	{ 0xc0000053, FLOAT | RS2, "fcvt.w.#", "d, Sm" },
	{ 0xc0100053, FLOAT | RS2, "fcvt.wu.#", "d, Sm" },
	{ 0xc0200053, FLOAT | RS2, "fcvt.l.#", "d, Sm" },
	{ 0xc0300053, FLOAT | RS2, "fcvt.lu.#", "d, Sm" },
	{ 0xd2000053, OPCODE | IMMEDIATE, "fcvt.d.w", "D, s" },
	{ 0xd2100053, OPCODE | IMMEDIATE, "fcvt.d.wu", "D, s" },
	{ 0xd0000053, FLOAT | RS2, "fcvt.#.w", "D, sm" },
	{ 0xd0100053, FLOAT | RS2, "fcvt.#.wu", "D, sm" },
	{ 0xd0200053, FLOAT | RS2, "fcvt.#.l", "D, sm" },
	{ 0xd0300053, FLOAT | RS2, "fcvt.#.lu", "D, sm" },
	{ 0xe0000053, FUNCT7 | RS2, "fmv.x.w", "d, S" },
	{ 0xe2000053, FUNCT7 | RS2, "fmv.x.d", "d, S" },
	{ 0xf0000053, FUNCT7 | RS2, "fmv.w.x", "D, s" },
	{ 0xf2000053, FUNCT7 | RS2, "fmv.d.x", "D, s" },
	{ 0xe0001053, FLOAT | FUNCT3 | RS2, "fclass.#", "d, S" },
	{ 0 },
};

/* Injecting a register's own sign, which no mask can tell. */
static const struct form sign_forms[] = {
	{ 0x20000053, FLOAT | FUNCT3, "fmv.#", "D, S" },
	{ 0x20001053, FLOAT | FUNCT3, "fneg.#", "D, S" },
	{ 0x20002053, FLOAT | FUNCT3, "fabs.#", "D, S" },
	{ 0 },
};

static const char integer_names[32][5] = {
	"zero", "ra", "sp", "gp", "tp",	 "t0",	"t1", "t2", "s0", "s1", "a0",
	"a1",	"a2", "a3", "a4", "a5",	 "a6",	"a7", "s2", "s3", "s4", "s5",
	"s6",	"s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static const char float_names[32][5] = {
	"ft0", "ft1", "ft2", "ft3", "ft4",  "ft5",  "ft6", "ft7", "fs0",  "fs1",  "fa0",
	"fa1", "fa2", "fa3", "fa4", "fa5",  "fa6",  "fa7", "fs2", "fs3",  "fs4",  "fs5",
	"fs6", "fs7", "fs8", "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
};

static const struct form *find_form(const struct form *form, uint32_t word)
{
	while (form->mask && (word & form->mask) != form->match)
		form++;
	return form->mask ? form : NULL;
}

static const char *register_name(char letter, uint32_t word)
{
	static const struct {
		char integer, floating;
		uint8_t low, width, first;
	} fields[] = {
		{ 'd', 'D', 7, 5, 0 }, { 's', 'S', 15, 5, 0 },	   { 't', 'T', 20, 5, 0 },
		{ 0, 'R', 27, 5, 0 },  { 'p', 0, 7, 3, 8 },	   { 'q', 'Q', 2, 3, 8 },
		{ 'r', 'V', 2, 5, 0 }, { 'x', 0, 0, 0, RISCV_SP },
	};

	for (size_t i = 0; i < ARRAY_COUNT(fields); i++) {
		const unsigned number =
			fields[i].first + (word >> fields[i].low & ((1u << fields[i].width) - 1));

		if (letter == fields[i].integer)
			return integer_names[number];
		if (letter == fields[i].floating)
			return float_names[number];
	}
	return NULL;
}

static void append_fenced(uint32_t set, struct buffer *out)
{
	for (unsigned i = 0; i < 4; i++)
		if (bit(set, 3 - i))
			buffer_append_byte(out, (uint8_t) "iorw"[i]);
}

/* `op` has the numbers that the analysis needs too. */
static void append_number(char letter, uint32_t word, const struct op *op, struct buffer *out)
{
	static const char roundings[8][6] = { ", rne", ", rtz", ", rdn", ", rup",
					      ", rmm", ", 5",	", 6" };
	const uint32_t six_bits = bit(word, 12) << 5 | bits(word, 6, 2);

	switch (letter) {
	case 'a':
		buffer_printf(out, "0x%" PRIx64, op->target);
		break;
	case 'e': /* c.addi16sp */
	case 'w': /* c.addi4spn */
		buffer_printf(out, "%d", op->value);
		break;
	case 'i':
		buffer_printf(out, "%d", (int32_t)word >> 20);
		break;
	case 'o': /* a store's offset */
		buffer_printf(out, "%d",
			      sign_extend(bits(word, 31, 25) << 5 | bits(word, 11, 7), 12));
		break;
	case 'c':
		buffer_printf(out, "%d", sign_extend(six_bits, 6));
		break;
	case 'u':
		buffer_printf(out, "0x%x", word >> 12);
		break;
	case 'U':
		buffer_printf(out, "0x%x", (uint32_t)sign_extend(six_bits, 6) & 0xfffff);
		break;
	case 'h': /* shifts */
	case 'H':
		buffer_printf(out, "0x%x", letter == 'h' ? bits(word, 25, 20) : six_bits);
		break;
	case 'k': /* short loads and stores, of words and of doublewords */
		buffer_printf(out, "%u",
			      bit(word, 5) << 6 | bits(word, 12, 10) << 3 | bit(word, 6) << 2);
		break;
	case 'l':
		buffer_printf(out, "%u", bits(word, 6, 5) << 6 | bits(word, 12, 10) << 3);
		break;
	case 'K': /* the same loads from sp */
		buffer_printf(out, "%u", bits(word, 3, 2) << 6 | (six_bits & ~3u));
		break;
	case 'L':
		buffer_printf(out, "%u", bits(word, 4, 2) << 6 | (six_bits & ~7u));
		break;
	case 'M': /* and the stores */
		buffer_printf(out, "%u", bits(word, 8, 7) << 6 | bits(word, 12, 9) << 2);
		break;
	case 'N':
		buffer_printf(out, "%u", bits(word, 9, 7) << 6 | bits(word, 12, 10) << 3);
		break;
	case 'C': /* a control register, and the number written to it */
		buffer_printf(out, "0x%x", word >> 20);
		break;
	case 'z':
		buffer_printf(out, "%u", bits(word, 19, 15));
		break;
	case 'f':
		append_fenced(word >> 24, out);
		buffer_append_text(out, ", ");
		append_fenced(word >> 20, out);
		break;
	case 'm':
		buffer_append_text(out, roundings[bits(word, 14, 12)]);
		break;
	default:
		buffer_append_byte(out, (uint8_t)letter);
	}
}

static void append_name(const struct form *form, uint32_t word, struct buffer *out)
{
	static const char *const orderings[] = { "", ".rl", ".aq", ".aqrl" };
	const size_t operands_at = out->size + NAME_WIDTH;

	for (const char *letter = form->name; *letter; letter++)
		buffer_append_byte(out, (uint8_t)(*letter == '#' ? "sd"[bit(word, 25)] : *letter));
	if ((form->mask & ~(uint32_t)RS2) == ATOMIC)
		buffer_printf(out, ".%c%s", "wd"[bit(word, 12)], orderings[bits(word, 26, 25)]);
	if (*form->operands)
		do
			buffer_append_byte(out, ' ');
		while (out->size < operands_at);
}

size_t riscv_append_text(const struct code *code, uint64_t address, struct buffer *out)
{
	struct op op;

	if (!op_decode(&isa_riscv64, code, address, &op))
		return 0;

	const uint32_t word = op.length == 2 ? code_u16(code, address) : code_u32(code, address);
	const struct form *form =
		bits(word, 19, 15) == bits(word, 24, 20) ? find_form(sign_forms, word) : NULL;

	if (!form && !(form = find_form(op.length == 2 ? short_forms : long_forms, word)))
		return 0;
	append_name(form, word, out);
	for (const char *letter = form->operands; *letter; letter++) {
		const char *name = register_name(*letter, word);

		if (name)
			buffer_append_text(out, name);
		else
			append_number(*letter, word, &op, out);
	}
	return op.length;
}
