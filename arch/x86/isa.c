#include "arch/x86/isa.h"

#include "arch/symbolic/machine.h"

enum {
	PROBE_LOOP_SIZE = 32
};

static bool is_padding(const struct x86_instruction *x86)
{
	return x86->opcode == 0x90 || x86->opcode == X86_MAP_0F + 0x1f ||
	       x86->opcode == X86_MAP_0F + 0x1e ||
	       (x86->opcode == 0x8d && x86->rm == x86->reg && !x86->displacement);
}

static uint64_t dwarf_mask(const struct arch *arch, unsigned mask)
{
	if (arch->word_size == 4)
		return mask & 0xff;
	/* x86_dwarf_number() of every bit at once. */
	return (mask & 0xff09) | (mask << 1 & 0x44) | (mask >> 1 & 0x02) | (mask << 3 & 0x80) |
	       (mask >> 2 & 0x30);
}

/* Whether the operand is in memory at a register plus a constant. */
static bool has_plain_address(const struct x86_instruction *x86)
{
	return x86->is_memory && !x86->has_index && !x86->has_segment && x86->rm != X86_NO_BASE;
}

static void set_push(const struct arch *arch, struct op *op, unsigned dwarf)
{
	op_set_transfer(op, false, arch->sp, -arch->word_size, false, true);
	op_list(op, dwarf);
}

static void set_pop(const struct arch *arch, struct op *op, unsigned dwarf)
{
	op_set_transfer(op, true, arch->sp, arch->word_size, true, true);
	op_list(op, dwarf);
}

/* i386's pusha, and popa, which skips the sp that it saved. */
static void set_move_all(const struct arch *arch, struct op *op, bool pops)
{
	op_set_transfer(op, pops, arch->sp, signed_by(pops, (X86_DI + 1) * arch->word_size), pops,
			true);
	for (unsigned number = X86_DI + 1; number--;)
		op_list(op,
			pops && number == X86_SP ? NO_REGISTER : x86_dwarf_number(arch, number));
}

static void set_push_operand(const struct arch *arch, const struct x86_instruction *x86,
			     struct op *op)
{
	if (!has_plain_address(x86)) {
		set_push(arch, op, x86->is_memory ? NO_REGISTER : x86_dwarf_number(arch, x86->rm));
		return;
	}
	op_set(op, OP_COPY, NO_REGISTER, arch->sp, -arch->word_size);
	op->rm = (uint8_t)x86_dwarf_number(arch, x86->rm);
	op->source = x86->displacement;
	op->writeback = -arch->word_size;
}

static void set_pop_operand(const struct arch *arch, const struct x86_instruction *x86,
			    struct op *op)
{
	if (!has_plain_address(x86)) {
		set_pop(arch, op, x86->is_memory ? NO_REGISTER : x86_dwarf_number(arch, x86->rm));
		return;
	}
	/* An address that counts from sp sees it raised. */
	op_set(op, OP_COPY, NO_REGISTER, x86_dwarf_number(arch, x86->rm),
	       offset_sum(x86->displacement, x86->rm == X86_SP ? arch->word_size : 0));
	op->rm = arch->sp;
	op->writeback = arch->word_size;
}

/* mov between a register and the other operand. */
static void set_move(const struct arch *arch, const struct x86_instruction *x86, bool loads,
		     struct op *op)
{
	const unsigned reg = x86_dwarf_number(arch, x86->reg), rm = x86_dwarf_number(arch, x86->rm);

	if (!x86->is_memory) {
		op_set(op, OP_ADD, loads ? reg : rm, loads ? rm : reg, 0);
	} else if (has_plain_address(x86)) {
		op_set_transfer(op, loads, rm, x86->displacement, false, false);
		op_list(op, reg);
	} else if (loads) {
		op_clobber(op, reg);
	}
}

static bool translate_stack_use(const struct arch *arch, const struct x86_instruction *x86,
				struct op *op)
{
	switch (x86->opcode) {
	case 0x50 ... 0x57:
		set_push(arch, op, x86_dwarf_number(arch, x86->reg));
		return true;
	case 0x58 ... 0x5f:
		set_pop(arch, op, x86_dwarf_number(arch, x86->reg));
		return true;
	case 0x60:
	case 0x61:
		set_move_all(arch, op, x86->opcode == 0x61);
		return true;
	case 0x68:
	case 0x6a:
	case 0x9c:
		set_push(arch, op, NO_REGISTER);
		return true;
	case 0x9d:
		set_pop(arch, op, NO_REGISTER);
		return true;
	case 0x8f:
		set_pop_operand(arch, x86, op);
		return true;
	case 0xc8:
		op_set(op, OP_ENTER, NO_REGISTER, NO_REGISTER, -(uint16_t)x86->immediate);
		return true;
	case 0xc9:
		op->kind = OP_LEAVE;
		return true;
	case 0xff:
		if ((x86->reg & 7) == 6)
			set_push_operand(arch, x86, op);
		return (x86->reg & 7) == 6;
	default:
		return false;
	}
}

/* Moves and constant sums of whole words. */
static bool translate_word(const struct arch *arch, const struct x86_instruction *x86,
			   struct op *op)
{
	const unsigned extension = x86->reg & 7, rm = x86_dwarf_number(arch, x86->rm);

	switch (x86->opcode) {
	case 0x81:
	case 0x83:
		if (x86->is_memory || (extension != 0 && extension != 5))
			return false;
		op_set(op, OP_ADD, rm, rm, signed_by(!extension, (uint32_t)x86->immediate));
		return true;
	case 0x89:
	case 0x8b:
		set_move(arch, x86, x86->opcode == 0x8b, op);
		return true;
	case 0x8d:
		if (has_plain_address(x86))
			op_set(op, OP_ADD, x86_dwarf_number(arch, x86->reg), rm, x86->displacement);
		return has_plain_address(x86);
	default:
		return false;
	}
}

/* Any instruction but a call, jump or return. */
static inline void translate_straight(const struct arch *arch, const struct x86_instruction *x86,
				      struct op *op)
{
	const bool is_64 = arch->word_size == 8;

	op->is_padding = is_padding(x86);
	if (translate_stack_use(arch, x86, op) ||
	    (x86->operand_size == arch->word_size && translate_word(arch, x86, op)))
		return;
	if (x86->opcode == 0xb8 && x86->reg == X86_AX && x86->operand_size == 4) {
		/* Of all constants, only a system call's number matters. */
		op_set(op, OP_ADD, X86_AX, NO_REGISTER, (int32_t)x86->immediate);
		return;
	}
	if (x86->opcode == (is_64 ? X86_MAP_0F + 0x05 : 0xcd))
		op->kind = OP_SYSTEM_CALL;
	op->clobbers = dwarf_mask(arch, x86_written(x86, is_64));
}

/* A short loop that moves sp probes a large frame, and how often it runs is not known. */
static bool loops_over_sp(const struct arch *arch, const struct code *code, uint64_t start,
			  uint64_t end)
{
	const bool is_64 = arch->word_size == 8;
	struct x86_instruction x86;
	struct machine machine;

	if (end - start > PROBE_LOOP_SIZE)
		return false;
	machine_init(&machine, x86_isa(arch));
	for (uint64_t at = start; at < end; at += x86.length) {
		struct op op = { .rd = NO_REGISTER, .rn = NO_REGISTER };

		if (!x86_decode(code_cursor(code, at), is_64, &x86) ||
		    x86_flow(&x86, at, is_64).flow != FLOW_NEXT)
			return false;
		translate_straight(arch, &x86, &op);
		machine_run(&machine, &op, code);
	}
	return !machine_keeps(&machine, arch->sp);
}

bool x86_is_pc_thunk(const struct code *code, uint64_t address, unsigned *reg)
{
	struct cursor bytes = code_cursor(code, address);
	const uint32_t word = cursor_u32(&bytes);

	*reg = word >> 11 & 7;
	return (word & ~UINT32_C(0x3800)) == 0xc324048b; /* mov (%esp), reg; ret */
}

static bool decode(const struct arch *arch, const struct code *code, uint64_t address,
		   struct op *op)
{
	struct x86_instruction x86;

	if (!x86_decode(code_cursor(code, address), arch->word_size == 8, &x86))
		return false;

	const struct instruction flow = x86_flow(&x86, address, arch->word_size == 8);
	unsigned reg;

	op->length = x86.length;
	if (flow.flow == FLOW_NEXT) {
		translate_straight(arch, &x86, op);
	} else if (flow.flow == FLOW_CALL && flow.has_target &&
		   flow.target == address + x86.length) {
		op->kind = OP_CALL_NEXT;
	} else if (flow.flow == FLOW_CALL && flow.has_target && arch->word_size == 4 &&
		   x86_is_pc_thunk(code, flow.target, &reg)) {
		op_clobber(op, x86_dwarf_number(arch, reg));
	} else if (flow.flow == FLOW_CALL) {
		op_set_target(op, OP_CALL, flow.target);
	} else if (flow.flow != FLOW_JUMP) {
		op->kind = flow.flow == FLOW_RETURN ? OP_RETURN : OP_TRAP;
	} else if (!flow.has_target) {
		const bool reads_got = x86.is_memory && !x86.has_index && x86.rm == X86_NO_BASE;

		op->kind = reads_got ? OP_STUB_JUMP : OP_JUMP;
	} else if (flow.conditional && loops_over_sp(arch, code, flow.target, address)) {
		op_clobber(op, arch->sp);
	} else {
		op_set_target(op, OP_BRANCH, flow.target);
		op->condition = flow.conditional ? CONDITION_ON_REGISTER : CONDITION_ALWAYS;
	}
	return true;
}

static bool decode_64(const struct code *code, uint64_t address, struct op *op)
{
	return decode(&arch_x86_64, code, address, op);
}

static bool decode_32(const struct code *code, uint64_t address, struct op *op)
{
	return decode(&arch_i386, code, address, op);
}

/* exit_group is left out: code that calls and then ends the whole process need be no root. */
const struct isa isa_x86_64 = {
	.arch = &arch_x86_64,
	.alignment = 1,
	.decode = decode_64,
	.system_calls = { .number_register = X86_AX,
			  .result_register = X86_AX,
			  .exit = 60,
			  .exit_group = 60 },
	.tracks_locals = true,
	.falls_through_first = true,
};

const struct isa isa_i386 = {
	.arch = &arch_i386,
	.alignment = 1,
	.decode = decode_32,
	.system_calls = { .number_register = X86_AX,
			  .result_register = X86_AX,
			  .exit = 1,
			  .exit_group = 1 },
	.tracks_locals = true,
	.falls_through_first = true,
};
