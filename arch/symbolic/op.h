/*
 * One instruction, reduced to what it does to the frame and to the flow of control. Every decoder
 * yields this form, so one machine and one explorer serve all. Registers go by DWARF number.
 */
#pragma once

#include "arch/arch.h"

enum {
	NO_REGISTER = 0xff /* reads as zero */
};

/* Below these lie ARM's 14 conditions; bit 0 turns one into its opposite. */
enum {
	CONDITION_ALWAYS = 14,
	CONDITION_ON_REGISTER = 15, /* or any other that says nothing of later instructions */
};

enum op_kind {
	OP_OTHER,	 /* only loses `clobbers` */
	OP_ADD,		 /* rd = rn + value */
	OP_ADD_REGISTER, /* rd = rn + value * rm */
	OP_SET_TOP,	 /* the upper 16 of rd's 32 bits become `value` */
	OP_LITERAL,	 /* rd = the word at `target` */
	OP_LOAD,	 /* `list` from consecutive words at rn + value; then rn += writeback */
	OP_STORE,
	OP_COPY,    /* the word at rm + `source` to rn + value; then sp += writeback */
	OP_ENTER,   /* pushes fp, points it there, and adds `value` to sp */
	OP_LEAVE,   /* undoes that */
	OP_COMPARE, /* rn with value */
	OP_IF_THEN, /* `value` is the new IT state */
	OP_SYSTEM_CALL,
	OP_CALL_NEXT, /* only pushes the next address, which is how i386 code finds itself */

	/* From here on, they pass control elsewhere. */
	OP_CALL,       /* to `target`, or through rn */
	OP_BRANCH,     /* to `target` */
	OP_EXCHANGE,   /* the same, going on in the other instruction set */
	OP_JUMP,       /* through rn: a return or a tail call, as a rule */
	OP_STUB_JUMP,  /* the end of a PLT entry or of a veneer */
	OP_LABEL_JUMP, /* a computed goto, which stays in its function */
	OP_SWITCH,     /* through the table at `target`, indexed by rn; `value` is its form */
	OP_RETURN,     /* to the word at sp */
	OP_TRAP,
};

enum table_form {
	TABLE_BYTES, /* halfwords from the table's start */
	TABLE_HALFWORDS,
	TABLE_SIGNED_BYTES,
	TABLE_SIGNED_HALFWORDS,
	TABLE_OFFSETS, /* bytes from the table's start, with the Thumb bit */
	TABLE_ADDRESSES,
	TABLE_BRANCHES, /* the entries are instructions */
};

struct op {
	enum op_kind kind;
	uint8_t length;
	uint8_t condition;
	uint8_t rd, rn, rm;
	bool is_padding; /* a no-op of the kind that lies between functions; may be left unset */
	bool has_table;	 /* a call that returns through a table after it, of the form in `value` */
	uint8_t count;
	uint8_t list[16];
	int32_t value;
	int32_t writeback;
	uint64_t clobbers; /* REGISTER_BIT()s, lost once the rest is done */
	union {
		uint64_t target;
		int32_t source;
	};
};

/* Both give 0 outside the code, which no pattern that looks around an instruction matches. */
static inline uint16_t code_u16(const struct code *code, uint64_t address)
{
	struct cursor cursor = code_cursor(code, address);

	return cursor_u16(&cursor);
}

static inline uint32_t code_u32(const struct code *code, uint64_t address)
{
	struct cursor cursor = code_cursor(code, address);

	return cursor_u32(&cursor);
}

/* Bits `high` down to `low`, as the architecture's manual writes a field. */
static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
	return word >> low & ((2u << (high - low)) - 1);
}

static inline uint32_t bit(uint32_t word, unsigned number)
{
	return word >> number & 1;
}

static inline int32_t sign_extend(uint32_t value, unsigned width)
{
	return (int32_t)(value << (32 - width)) >> (32 - width);
}

static inline int32_t signed_by(bool positive, uint32_t size)
{
	return (int32_t)(positive ? size : 0 - size);
}

static inline uint64_t address_plus(uint64_t address, int32_t offset)
{
	return address + (uint64_t)(int64_t)offset;
}

static inline void op_clobber(struct op *op, unsigned number)
{
	op->clobbers |= REGISTER_BIT(number);
}

static inline void op_set(struct op *op, enum op_kind kind, unsigned rd, unsigned rn, int32_t value)
{
	op->kind = kind;
	op->rd = (uint8_t)rd;
	op->rn = (uint8_t)rn;
	op->value = value;
}

static inline void op_set_add_register(struct op *op, unsigned rd, unsigned rn, unsigned rm,
				       int32_t factor)
{
	op_set(op, OP_ADD_REGISTER, rd, rn, factor);
	op->rm = (uint8_t)rm;
}

static inline void op_set_target(struct op *op, enum op_kind kind, uint64_t target)
{
	op->kind = kind;
	op->target = target;
}

static inline void op_set_switch(struct op *op, unsigned index, enum table_form form,
				 uint64_t table)
{
	op_set(op, OP_SWITCH, NO_REGISTER, index, (int32_t)form);
	op->target = table;
}

/* Starts a load or store at rn + offset, or at rn itself where the offset comes `after`. */
static inline void op_set_transfer(struct op *op, bool load, unsigned rn, int32_t offset,
				   bool after, bool writes_back)
{
	op_set(op, load ? OP_LOAD : OP_STORE, NO_REGISTER, rn, after ? 0 : offset);
	op->writeback = after || writes_back ? offset : 0;
}

static inline void op_list(struct op *op, unsigned number)
{
	op->list[op->count++] = (uint8_t)number;
}

static inline bool op_is_call(const struct op *op)
{
	return op->kind == OP_CALL || op->kind == OP_CALL_NEXT;
}

static inline bool op_transfers(const struct op *op, enum op_kind kind, unsigned number)
{
	for (unsigned i = 0; op->kind == kind && i < op->count; i++)
		if (op->list[i] == number)
			return true;
	return false;
}
