#include "arch/arm/exidx.h"

#include "arch/arm/isa.h"
#include "arch/symbolic/machine.h"

enum {
	ENTRY_SIZE = 8,
	CANNOT_UNWIND = 1,
	OPCODE_LIMIT = 4 * 256,
	OPCODE_FINISH = 0xb0,
};

struct opcodes {
	uint8_t bytes[OPCODE_LIMIT];
	size_t count;
};

static uint64_t follow_prel31(uint64_t place, uint32_t word)
{
	return address_plus(place, sign_extend(word, 31));
}

/* The address of the last entry for a function that starts at or before `address`. */
static bool find_entry(const struct code *table, uint64_t address, uint64_t *entry)
{
	size_t low = 0, high = table->size / ENTRY_SIZE;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const uint64_t place = table->address + middle * ENTRY_SIZE;

		if ((follow_prel31(place, code_u32(table, place)) & ~UINT64_C(1)) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	*entry = table->address + (low - 1) * ENTRY_SIZE;
	return low > 0;
}

static void take_bytes(struct opcodes *opcodes, uint32_t word, unsigned count)
{
	while (count--)
		opcodes->bytes[opcodes->count++] = (uint8_t)(word >> 8 * count);
}

static bool read_opcodes(const struct site *site, uint64_t entry, struct opcodes *opcodes)
{
	uint32_t word = code_u32(&site->exidx, entry + 4);
	struct cursor more = cursor_over(NULL, 0);
	unsigned words = 0;

	if (word == CANNOT_UNWIND)
		return false;
	if (!bit(word, 31)) {
		more = site_cursor(site, follow_prel31(entry + 4, word));
		word = cursor_u32(&more);
	}
	opcodes->count = 0;
	if (!bit(word, 31)) { /* a personality routine's address, then gcc's and clang's layout */
		word = cursor_u32(&more);
		words = bits(word, 31, 24);
		take_bytes(opcodes, word, 3);
	} else if (bits(word, 30, 24) == 0) {
		take_bytes(opcodes, word, 3);
	} else if (bits(word, 30, 24) <= 2) {
		words = bits(word, 23, 16);
		take_bytes(opcodes, word, 2);
	} else {
		return false;
	}
	while (words--)
		take_bytes(opcodes, cursor_u32(&more), 4);
	return !more.failed;
}

static void move_sp(struct op *op, uint64_t bytes)
{
	op_set(op, OP_ADD, ARM_SP, ARM_SP, (int32_t)bytes);
}

static bool pop(struct op *op, unsigned mask)
{
	a32_set_multiple(op, true, ARM_SP, mask, true, false, true);
	return mask != 0;
}

/* Each opcode stands for an instruction of an epilogue. */
static bool translate(uint8_t opcode, struct cursor *rest, struct op *op)
{
	const unsigned low = bits(opcode, 2, 0);

	if (opcode < 0x80) {
		op_set(op, OP_ADD, ARM_SP, ARM_SP,
		       signed_by(!bit(opcode, 6), 4 * bits(opcode, 5, 0) + 4));
	} else if (opcode < 0x90) {
		return pop(op, (bits(opcode, 3, 0) << 8 | cursor_u8(rest)) << 4);
	} else if (opcode < 0xa0) {
		op_set(op, OP_ADD, ARM_SP, bits(opcode, 3, 0), 0);
	} else if (opcode < 0xb0) {
		return pop(op, ((2u << low) - 1) << 4 | bit(opcode, 3) << ARM_LR);
	} else if (opcode == 0xb1) {
		const uint8_t mask = cursor_u8(rest);

		return mask < 16 && pop(op, mask);
	} else if (opcode == 0xb2) {
		move_sp(op, 0x204 + 4 * cursor_varint(rest));
	} else if (opcode == 0xb3 || opcode == 0xc6 || opcode == 0xc8 || opcode == 0xc9) {
		move_sp(op, 8 * (bits(cursor_u8(rest), 3, 0) + 1) + (opcode == 0xb3 ? 4 : 0));
	} else if (opcode == 0xc7) {
		move_sp(op, 4 * (uint64_t)__builtin_popcount(cursor_u8(rest)));
	} else if (opcode >> 3 == 0x17 || opcode >> 3 == 0x18 || opcode >> 3 == 0x1a) {
		move_sp(op, 8 * (low + 1) + (opcode < 0xc0 ? 4 : 0));
	} else {
		return false;
	}
	return true;
}

bool exidx_find_rule(const struct site *site, struct rule *rule)
{
	struct opcodes opcodes;
	struct machine machine;
	uint64_t entry;

	if (!find_entry(&site->exidx, site->address - site->is_return, &entry) ||
	    !read_opcodes(site, entry, &opcodes))
		return false;
	machine_init(&machine, &isa_a32);
	if (site->is_return)
		machine_call(&machine);

	struct cursor cursor = cursor_over(opcodes.bytes, opcodes.count);

	while (cursor_left(&cursor) && *cursor.at != OPCODE_FINISH) {
		struct op op = { 0 };

		if (!translate(cursor_u8(&cursor), &cursor, &op) || cursor.failed)
			return false;
		machine_run(&machine, &op, &site->code);
	}

	const struct value pc = machine.registers[ARM_PC];

	return machine_make_rule(&machine, pc.kind == VALUE_UNKNOWN ? machine_link(&machine) : pc,
				 RULE_FROM_TABLE, rule);
}
