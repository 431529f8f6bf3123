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
		int32_t exit, exit_group;
	} system_calls;

	/*
	 * How a prologue saves the link register. If 0, it may first make the whole frame and then
	 * store into that. Otherwise it pushes it, after at most this many argument registers.
	 */
	uint8_t arguments_before_push;
	uint8_t preamble_reach; /* in bytes: how far before that a prologue may begin */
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

bool op_decode(const struct isa *isa, const struct code *code, uint64_t address, struct op *op);

/* The `decode` and `follows_call` hooks of struct arch, for instructions of 2 or 4 bytes. */
bool op_describe(const struct isa *isa, const struct code *code, uint64_t address,
		 struct instruction *instruction);
bool op_follows_call(const struct isa *isa, const struct code *code, uint64_t address);

static inline bool isa_pushes_link(const struct isa *isa)
{
	return isa->arguments_before_push;
}

static inline bool isa_may_start_instruction(const struct site *site, const struct isa *isa,
					     uint64_t address)
{
	return !isa->may_start_instruction || isa->may_start_instruction(site, isa, address);
}
