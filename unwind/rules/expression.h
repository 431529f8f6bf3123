/* The DWARF expressions that CFI uses where a register and an offset are not enough. */
#pragma once

#include "unwind/rules/execute.h"

/* An expression is an array of these, stored as bytes, that leaves a value on its stack. */
struct operation {
	uint32_t atom;	 /* DW_OP_* */
	uint32_t base;	 /* of DW_OP_bregx, the only operation that reads a register */
	uint64_t number; /* the operand; for a branch, the index of its target */
};

/* `cfa` is NULL for the expression of the CFA itself. */
enum execute_result expression_evaluate(struct machine *machine, string_id expression,
					const struct registers *frame, const uint64_t *cfa,
					uint64_t *value);
