#include "runtime/lua/bytecode.h"

enum {
	/* How far back a register's value is traced: at first, and if that is not enough. */
	NEAR_WINDOW = 96,
	FAR_WINDOW = 4096,
	/* A window's first instructions may be operands, or follow a jump that it lacks. */
	WINDOW_MARGIN = 64,
	OPCODE_LIMIT = 128,
	CONSTANT_BIT = 256, /* in an operand that may also be a register, before 5.4 */
};

/* What an instruction does to the registers. */
enum effect {
	SETS_A,
	SETS_NONE,
	MOVES,		  /* from B */
	LOADS_NILS,	  /* from A on */
	LOADS_UPVALUE,	  /* B */
	LOADS_GLOBAL,	  /* named by constant Bx */
	LOADS_FIELD,	  /* named by constant C */
	LOADS_FIELD_BY_C, /* which is a constant or a register */
	JUMPS,
	CALLS,
	ITERATES,
	MAKES_CLOSURE_5_1, /* an operand follows for each upvalue */
	SETS_LIST_5_1,	   /* an operand follows if C is 0 */
	CALLS_METAMETHOD,  /* number C */
};

struct opcode {
	uint8_t effect;
	const char *metamethod;
};

/* Lua 5.1 names no metamethod, and could not tell one from a finalizer or a hook. */
static const struct opcode opcodes_5_1[OPCODE_LIMIT] = {
	[0] = { MOVES },
	[3] = { LOADS_NILS },
	[4] = { LOADS_UPVALUE },
	[5] = { LOADS_GLOBAL },
	[6] = { LOADS_FIELD_BY_C },
	[7 ... 9] = { SETS_NONE },
	[11] = { LOADS_FIELD_BY_C },
	[22] = { JUMPS },
	[23 ... 25] = { SETS_NONE },
	[28 ... 29] = { CALLS },
	[30] = { SETS_NONE },
	[33] = { ITERATES },
	[34] = { SETS_LIST_5_1 },
	[35] = { SETS_NONE },
	[36] = { MAKES_CLOSURE_5_1 },
};

static const struct opcode opcodes_5_3[OPCODE_LIMIT] = {
	[0] = { MOVES },
	[4] = { LOADS_NILS },
	[5] = { LOADS_UPVALUE },
	[6 ... 7] = { LOADS_FIELD_BY_C, "__index" },
	[8] = { SETS_NONE, "__newindex" },
	[9] = { SETS_NONE },
	[10] = { SETS_NONE, "__newindex" },
	[12] = { LOADS_FIELD_BY_C, "__index" },
	[13] = { SETS_A, "__add" },
	[14] = { SETS_A, "__sub" },
	[15] = { SETS_A, "__mul" },
	[16] = { SETS_A, "__mod" },
	[17] = { SETS_A, "__pow" },
	[18] = { SETS_A, "__div" },
	[19] = { SETS_A, "__idiv" },
	[20] = { SETS_A, "__band" },
	[21] = { SETS_A, "__bor" },
	[22] = { SETS_A, "__bxor" },
	[23] = { SETS_A, "__shl" },
	[24] = { SETS_A, "__shr" },
	[25] = { SETS_A, "__unm" },
	[26] = { SETS_A, "__bnot" },
	[28] = { SETS_A, "__len" },
	[29] = { SETS_A, "__concat" },
	[30] = { JUMPS },
	[31] = { SETS_NONE, "__eq" },
	[32] = { SETS_NONE, "__lt" },
	[33] = { SETS_NONE, "__le" },
	[34] = { SETS_NONE },
	[36 ... 37] = { CALLS },
	[38] = { SETS_NONE },
	[41] = { ITERATES },
	[43] = { SETS_NONE },
	[46] = { SETS_NONE },
};

static const struct opcode opcodes_5_4[OPCODE_LIMIT] = {
	[0] = { MOVES },
	[8] = { LOADS_NILS },
	[9] = { LOADS_UPVALUE },
	[10] = { SETS_NONE },
	[11] = { LOADS_FIELD, "__index" },
	[12 ... 13] = { SETS_A, "__index" },
	[14] = { LOADS_FIELD, "__index" },
	[15 ... 18] = { SETS_NONE, "__newindex" },
	[20] = { LOADS_FIELD_BY_C, "__index" },
	[46 ... 48] = { CALLS_METAMETHOD },
	[49] = { SETS_A, "__unm" },
	[50] = { SETS_A, "__bnot" },
	[52] = { SETS_A, "__len" },
	[53] = { SETS_A, "__concat" },
	[54] = { SETS_NONE, "__close" },
	[55] = { SETS_NONE },
	[56] = { JUMPS },
	[57] = { SETS_NONE, "__eq" },
	[58] = { SETS_NONE, "__lt" },
	[59] = { SETS_NONE, "__le" },
	[60 ... 61] = { SETS_NONE },
	[62] = { SETS_NONE, "__lt" },
	[63] = { SETS_NONE, "__le" },
	[64] = { SETS_NONE, "__lt" },
	[65] = { SETS_NONE, "__le" },
	[66] = { SETS_NONE },
	[68 ... 69] = { CALLS },
	[70] = { SETS_NONE, "__close" },
	[71 ... 72] = { SETS_NONE },
	[75] = { SETS_NONE },
	[76] = { ITERATES },
	[78] = { SETS_NONE },
	[82] = { SETS_NONE },
};

static const char *const arithmetic_5_4[] = {
	[6] = "__add", "__sub",	 "__mul", "__mod",  "__pow", "__div",
	"__idiv",      "__band", "__bor", "__bxor", "__shl", "__shr",
};

struct decoded {
	const struct opcode *opcode;
	uint32_t a, b, c, bx;
	int32_t jump;
	bool is_c_constant;
};

static struct decoded decode(const struct lua_process *process, const struct lua_proto *proto,
			     uint32_t index)
{
	const uint32_t word = (uint32_t)snapshot_number(
		process->memory, proto->code + (uint64_t)index * LUA_INSTRUCTION_SIZE,
		LUA_INSTRUCTION_SIZE);

	if (process->minor == 4)
		return (struct decoded){ .opcode = &opcodes_5_4[word & 0x7f],
					 .a = word >> 7 & 0xff,
					 .b = word >> 16 & 0xff,
					 .c = word >> 24,
					 .jump = (int32_t)(word >> 7) - 0xffffff,
					 .is_c_constant = word >> 15 & 1 };
	return (struct decoded){
		.opcode = &(process->minor == 1 ? opcodes_5_1 : opcodes_5_3)[word & 0x3f],
		.a = word >> 6 & 0xff,
		.b = word >> 23,
		.c = word >> 14 & 0x1ff,
		.bx = word >> 14,
		.jump = (int32_t)(word >> 14) - 0x1ffff,
		.is_c_constant = word >> 14 & CONSTANT_BIT,
	};
}

static bool sets_slot(const struct lua_process *process, const struct decoded *instruction,
		      uint32_t slot)
{
	const uint32_t a = instruction->a;

	switch (instruction->opcode->effect) {
	case SETS_NONE:
	case JUMPS:
	case SETS_LIST_5_1:
	case CALLS_METAMETHOD:
		return false;
	case LOADS_NILS:
		return a <= slot && slot <= instruction->b + (process->minor == 1 ? 0 : a);
	case CALLS:
	case ITERATES:
		return slot >= a;
	default:
		return slot == a;
	}
}

static uint32_t count_operands(const struct lua_process *process, const struct lua_proto *proto,
			       const struct decoded *instruction)
{
	if (instruction->opcode->effect != MAKES_CLOSURE_5_1)
		return instruction->opcode->effect == SETS_LIST_5_1 && !instruction->c;

	const uint64_t child = lua_word(process, proto->address, LUA_PROTO_CHILDREN) +
			       (uint64_t)instruction->bx * process->memory->word_size;

	return lua_byte(process, snapshot_word(process->memory, child), LUA_PROTO_CAPTURE_COUNT);
}

struct setter {
	uint32_t index;
	bool is_found;
	bool is_sure; /* no jump passes over it */
};

/* The last instruction before `end` that sets the slot. */
static struct setter find_setter(const struct lua_process *process, const struct lua_proto *proto,
				 uint32_t end, uint32_t slot, uint32_t window)
{
	const uint32_t start = end - MIN(end, window);
	struct setter setter = { 0 };
	int64_t skipped_until = 0;

	for (uint64_t i = start; i < end && !process->memory->failed; i++) {
		const struct decoded instruction = decode(process, proto, (uint32_t)i);
		const int64_t target = (int64_t)i + 1 + instruction.jump;

		if (sets_slot(process, &instruction, slot))
			setter = (struct setter){ .index = (uint32_t)i,
						  .is_found = !start || i >= start + WINDOW_MARGIN,
						  .is_sure = (int64_t)i >= skipped_until };
		if (instruction.opcode->effect == JUMPS && target <= end)
			skipped_until = MAX(skipped_until, target);
		i += count_operands(process, proto, &instruction);
	}
	return setter;
}

/* The TString that names what a call's slot holds, or 0. That slot is never a variable itself. */
static uint64_t name_slot(const struct lua_process *process, const struct lua_proto *proto,
			  uint32_t index, uint32_t slot)
{
	struct setter setter = find_setter(process, proto, index, slot, NEAR_WINDOW);

	if (!setter.is_found && index > NEAR_WINDOW)
		setter = find_setter(process, proto, index, slot, FAR_WINDOW);
	if (!setter.is_found || !setter.is_sure)
		return 0;

	const struct decoded load = decode(process, proto, setter.index);

	switch (load.opcode->effect) {
	case MOVES:
		return lua_proto_local_name(process, proto, load.b, setter.index);
	case LOADS_UPVALUE:
		return lua_proto_upvalue_name(process, proto, load.b);
	case LOADS_GLOBAL:
		return lua_proto_constant(process, proto, load.bx);
	case LOADS_FIELD:
		return lua_proto_constant(process, proto, load.c);
	case LOADS_FIELD_BY_C:
		return load.is_c_constant
			       ? lua_proto_constant(process, proto, load.c % CONSTANT_BIT)
			       : 0;
	default:
		return 0;
	}
}

bool lua_bytecode_is_call(const struct lua_process *process, const struct lua_proto *proto,
			  uint32_t index, uint32_t *slot)
{
	const struct decoded instruction = decode(process, proto, index);

	*slot = instruction.a;
	return instruction.opcode->effect == CALLS;
}

bool lua_bytecode_append_callee(const struct lua_process *process, const struct lua_proto *proto,
				uint32_t index, struct buffer *text)
{
	const struct decoded call = decode(process, proto, index);
	const char *name = call.opcode->metamethod;

	if (call.opcode->effect == CALLS)
		return lua_append_string(process, name_slot(process, proto, index, call.a), text);
	if (call.opcode->effect == ITERATES)
		name = "for iterator";
	else if (call.opcode->effect == CALLS_METAMETHOD && call.c < ARRAY_COUNT(arithmetic_5_4))
		name = arithmetic_5_4[call.c];
	if (name)
		buffer_append_text(text, name);
	return name;
}
