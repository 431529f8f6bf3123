/*
 * An instruction set, as the symbolic executor sees it: a decoder, and the habits of its compilers.
 * Hooks other than `decode` may be NULL.
 */
#pragma once

#include "arch/symbolic/op.h"

struct path;

struct isa {
	const struct arch *arch;
	const struct isa *other; /* where OP_EXCHANGE leads */
	uint8_t alignment;
	bool is_thumb;

	/* Fills an op that op_decode() has prepared, or returns false for an undefined encoding. */
	bool (*decode)(const struct code *code, uint64_t address, struct op *op);

	struct {
		uint8_t number_register, result_register;
		int32_t first; /* the lowest number */
		int32_t exit, exit_group, clone;
	} system_calls;

	/*
	 * Its code may realign sp, and keep the way back in a local. The machine then remembers
	 * every stored address and goes on from an unknown sp, where it otherwise has one slot for
	 * each register: see machine_has_slot().
	 */
	bool tracks_locals;

	bool falls_through_first; /* at a conditional branch, which way is explored first */

	/*
	 * How a prologue saves the link register. If 0, it may first make the whole frame and then
	 * store into that. Otherwise it pushes it, after at most this many argument registers.
	 */
	uint8_t arguments_before_push;
	uint8_t preamble_reach; /* in bytes: how far before that a prologue may begin */
	uint16_t entry_reach;	/* in bytes: the code at an entry point, if longer than is usual */
	uint8_t frame_register; /* its compilers' first choice; the second is the arch's fp */

	/* For code with data in it: whether only padding lies between `address` and some data. */
	bool (*data_begins)(const struct site *site, const struct isa *isa, uint64_t address);

	/* False inside data, or inside an instruction. */
	bool (*may_start_instruction)(const struct site *site, const struct isa *isa,
				      uint64_t address);

	/*
	 * Prepares a path that starts among conditional instructions. False inside a conditional
	 * epilogue, where only the flags could tell how far sp has moved.
	 */
	bool (*enter_conditional_code)(const struct site *site, struct path *path);
};

static inline bool op_decode(const struct isa *isa, const struct code *code, uint64_t address,
			     struct op *op)
{
	*op = (struct op){
		.length = 4, .condition = CONDITION_ALWAYS, .rd = NO_REGISTER, .rn = NO_REGISTER
	};
	return !(address & (isa->alignment - 1u)) && isa->decode(code, address, op);
}

/* The `decode` and `follows_call` hooks of struct arch, for instructions of 2 or 4 bytes. */
bool op_describe(const struct isa *isa, const struct code *code, uint64_t address,
		 struct instruction *instruction);
bool op_follows_call(const struct isa *isa, const struct code *code, uint64_t address);

static inline bool isa_pushes_link(const struct isa *isa)
{
	return isa->arguments_before_push;
}

static inline bool op_stores_link(const struct op *op, const struct arch *arch)
{
	return op->kind == OP_STORE && op->rn == arch->sp && op_transfers(op, OP_STORE, arch->link);
}

/* Whether `op` saves the link register as only a prologue does. */
static inline bool op_saves_link(const struct op *op, const struct isa *isa)
{
	const struct arch *arch = isa->arch;

	if (!op_stores_link(op, arch))
		return false;
	return op->writeback < 0 || (!isa_pushes_link(isa) && op->list[0] == arch->fp);
}

/* Whether it stores that register as a prologue with no frame record does, but also a spill. */
static inline bool op_may_save_link(const struct op *op, const struct isa *isa)
{
	return op_stores_link(op, isa->arch) && !isa_pushes_link(isa);
}

/* Whether it jumps to an address that was worked out: a label, a case, or a tail call's target. */
static inline bool op_dispatches(const struct op *op, const struct arch *arch)
{
	return op->kind == OP_LABEL_JUMP ||
	       ((op->kind == OP_JUMP || op->kind == OP_STUB_JUMP) && op->rn != arch->link);
}

static inline bool op_moves_sp(const struct op *op, const struct arch *arch)
{
	return op->rd == arch->sp || (op->rn == arch->sp && op->writeback) ||
	       op->clobbers & REGISTER_BIT(arch->sp) || op_transfers(op, OP_LOAD, arch->sp);
}

static inline bool isa_may_start_instruction(const struct site *site, const struct isa *isa,
					     uint64_t address)
{
	return !isa->may_start_instruction || isa->may_start_instruction(site, isa, address);
}
