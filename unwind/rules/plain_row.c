/* The instructions are those of DWARF 5, section 6.4.2. */
#include "unwind/rules/plain_row.h"

#include <dwarf.h>

enum {
	REMEMBERED_LIMIT = 4,
	OPCODE_MASK = 0xc0, /* three opcodes carry their operand in the other bits */
};

struct columns {
	uint64_t cfa_base;
	int64_t cfa_offset;
	uint64_t saved;	    /* REGISTER_BIT()s */
	uint64_t undefined; /* likewise */
	int32_t offsets[REGISTER_LIMIT];
};

struct interpreter {
	const struct eh_entry *entry;
	const struct arch *arch;
	uint64_t row_start;
	uint64_t location;
	struct columns now;
	struct columns initial;
	struct columns remembered[REMEMBERED_LIMIT];
	unsigned remembered_count;
};

static int64_t factored(const struct interpreter *state, uint64_t number)
{
	return (int64_t)(number * (uint64_t)state->entry->data_factor);
}

/* Columns beyond the limit are vector registers, which no walk needs. */
static uint64_t column_bit(uint64_t column)
{
	return column < REGISTER_LIMIT ? REGISTER_BIT(column) : 0;
}

static void keep_value(struct columns *columns, uint64_t column)
{
	columns->saved &= ~column_bit(column);
	columns->undefined &= ~column_bit(column);
}

static bool save(struct columns *columns, uint64_t column, int64_t offset)
{
	keep_value(columns, column);
	columns->saved |= column_bit(column);
	if (column < REGISTER_LIMIT)
		columns->offsets[column] = (int32_t)offset;
	return offset == (int32_t)offset;
}

static void restore(struct interpreter *state, uint64_t column)
{
	keep_value(&state->now, column);
	if (state->initial.saved & column_bit(column))
		save(&state->now, column, state->initial.offsets[column]);
	state->now.undefined |= state->initial.undefined & column_bit(column);
}

/* False for an instruction that is left to libdw. */
static bool change_column(struct interpreter *state, uint8_t opcode, struct cursor *program)
{
	const uint64_t column = arch_column_register(state->arch, cursor_varint(program));

	switch (opcode) {
	case DW_CFA_offset_extended:
		return save(&state->now, column, factored(state, cursor_varint(program)));
	case DW_CFA_offset_extended_sf:
		return save(&state->now, column,
			    factored(state, (uint64_t)cursor_signed_varint(program)));
	case DW_CFA_restore_extended:
		restore(state, column);
		return true;
	case DW_CFA_undefined:
		keep_value(&state->now, column);
		state->now.undefined |= column_bit(column);
		return true;
	default:
		return false;
	}
}

/* Likewise. */
static bool change_row(struct interpreter *state, uint8_t opcode, struct cursor *program)
{
	struct columns *now = &state->now;

	switch (opcode) {
	case DW_CFA_nop:
		return true;
	case DW_CFA_def_cfa:
		now->cfa_base = cursor_varint(program);
		now->cfa_offset = (int64_t)cursor_varint(program);
		return true;
	case DW_CFA_def_cfa_register:
		if (now->cfa_base >= REGISTER_LIMIT)
			return false;
		now->cfa_base = cursor_varint(program);
		return true;
	case DW_CFA_def_cfa_offset:
		now->cfa_offset = (int64_t)cursor_varint(program);
		return true;
	case DW_CFA_remember_state:
		if (state->remembered_count == REMEMBERED_LIMIT)
			return false;
		state->remembered[state->remembered_count++] = *now;
		return true;
	case DW_CFA_restore_state:
		if (!state->remembered_count)
			return false;
		*now = state->remembered[--state->remembered_count];
		return true;
	case DW_CFA_GNU_args_size:
		cursor_varint(program);
		return true;
	case DW_CFA_GNU_window_save: /* on arm64: the return address is signed, or no longer */
		return state->arch->pointer_mask != 0;
	default:
		return change_column(state, opcode, program);
	}
}

/* Runs until the location has passed the address, or the program ends. */
static bool run(struct interpreter *state, struct cursor program, uint64_t address)
{
	while (cursor_left(&program) && state->location <= address) {
		const uint8_t opcode = cursor_u8(&program),
			      operand = opcode & (uint8_t)~OPCODE_MASK;
		uint64_t advance = 0;
		bool is_plain = true;

		if ((opcode & OPCODE_MASK) == DW_CFA_advance_loc)
			advance = operand;
		else if ((opcode & OPCODE_MASK) == DW_CFA_offset)
			is_plain = save(&state->now, operand,
					factored(state, cursor_varint(&program)));
		else if ((opcode & OPCODE_MASK) == DW_CFA_restore)
			restore(state, operand);
		else if (opcode == DW_CFA_advance_loc1)
			advance = cursor_u8(&program);
		else if (opcode == DW_CFA_advance_loc2)
			advance = cursor_u16(&program);
		else if (opcode == DW_CFA_advance_loc4)
			advance = cursor_u32(&program);
		else
			is_plain = change_row(state, opcode, &program);
		if (!is_plain)
			return false;
		state->location += advance * state->entry->code_factor;
		if (state->location <= address)
			state->row_start = state->location;
	}
	return !program.failed;
}

static bool make_rule(const struct columns *columns, const struct arch *arch, uint64_t pc_column,
		      struct rule *rule)
{
	*rule = (struct rule){ 0 };
	if (columns->undefined & column_bit(pc_column)) {
		rule->flags = RULE_ROOT;
		return true;
	}
	if (columns->saved & column_bit(pc_column))
		rule->pc = recover_load(RULE_CFA, columns->offsets[pc_column]);
	else if (pc_column == arch->link && arch->has_link_register)
		rule->pc = recover_sum(arch->link, 0);
	else
		return false;
	if (columns->cfa_base >= REGISTER_LIMIT ||
	    columns->cfa_offset != (int32_t)columns->cfa_offset)
		return false;
	rule->cfa = recover_sum((unsigned)columns->cfa_base, (int32_t)columns->cfa_offset);
	if (columns->saved & REGISTER_BIT(arch->exception_register))
		rule->flags = RULE_THROWS;
	for (uint64_t left = columns->saved & (arch->callee_saved | REGISTER_BIT(arch->sp)); left;
	     left &= left - 1) {
		const unsigned column = (unsigned)__builtin_ctzll(left);

		rule_save(rule, column, recover_load(RULE_CFA, columns->offsets[column]));
	}
	return true;
}

bool plain_row_find(const struct eh_frame *table, const struct arch *arch, uint64_t address,
		    struct cfi_row *row)
{
	struct eh_entry entry;
	struct interpreter state;

	if (!eh_frame_find(table, address, &entry) || entry.is_signal)
		return false;
	state.entry = &entry;
	state.arch = arch;
	state.row_start = state.location = entry.start;
	state.now = state.initial = (struct columns){ .cfa_base = REGISTER_LIMIT };
	state.remembered_count = 0;
	if (!run(&state, entry.common_program, address) || state.location != entry.start)
		return false;
	state.initial = state.now;
	if (!run(&state, entry.program, address) ||
	    !make_rule(&state.now, arch, arch_column_register(arch, entry.return_column),
		       &row->rule))
		return false;
	row->start = state.row_start;
	row->end = state.location > address ? state.location : entry.end;
	return true;
}
