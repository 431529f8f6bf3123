#include "runtime/lua/layout.h"

/*
 * A structure is a string with a letter for each member: b, s and i for 1, 2 and 4 bytes, p for a
 * pointer or size, n for a Value and v for a TValue. A full stop is its end, padded. A capital
 * marks a member that is needed, and its name is the next in the list.
 */
struct structure {
	const char *members;
	uint8_t fields[16];
};

enum {
	STRUCTURE_LIMIT = 10,
	NUMBER_SIZE = 8,
};

#define COMMON_STRUCTURES                                                                          \
	{ "pB", { LUA_OBJECT_TYPE } },                                                             \
	{                                                                                          \
		"nI.B",                                                                            \
		{                                                                                  \
			LUA_VALUE_TYPE, LUA_VALUE_SIZE                                             \
		}                                                                                  \
	}

static const struct structure structures[][STRUCTURE_LIMIT] = {
	[1] = {
		COMMON_STRUCTURES,
		{ "pbbBPpPPPPPpPiissbbiipvvppP",
		  { LUA_STATE_STATUS, LUA_STATE_TOP, LUA_STATE_GLOBAL, LUA_STATE_CALL, LUA_STATE_PC,
		    LUA_STATE_STACK_LAST, LUA_STATE_STACK, LUA_STATE_BASE_CALL,
		    LUA_STATE_ERROR_JUMP } },
		{ "piippbbipppppppppppppiipV", { LUA_GLOBAL_REGISTRY } },
		{ "PPpPiI.B",
		  { LUA_CALL_BASE, LUA_CALL_FUNCTION, LUA_CALL_PC, LUA_CALL_TAIL_CALLS,
		    LUA_CALL_SIZE } },
		{ "pbbBbppP", { LUA_CLOSURE_IS_C, LUA_CLOSURE_BODY } },
		{ "pbbPPPPPPPIIIIiIIipB",
		  { LUA_PROTO_CONSTANTS, LUA_PROTO_CODE, LUA_PROTO_CHILDREN, LUA_PROTO_LINES,
		    LUA_PROTO_LOCALS, LUA_PROTO_UPVALUES, LUA_PROTO_SOURCE, LUA_PROTO_UPVALUE_COUNT,
		    LUA_PROTO_CONSTANT_COUNT, LUA_PROTO_CODE_COUNT, LUA_PROTO_LINE_COUNT,
		    LUA_PROTO_LOCAL_COUNT, LUA_PROTO_FIRST_LINE, LUA_PROTO_CAPTURE_COUNT } },
		{ "pbbbiPB", { LUA_STRING_LENGTH, LUA_STRING_DATA } },
		{ "pbbbBppP", { LUA_TABLE_NODE_BITS, LUA_TABLE_NODES } },
		{ "vNIp.B", { LUA_NODE_KEY, LUA_NODE_KEY_TYPE, LUA_NODE_SIZE } },
	},
	[3] = {
		COMMON_STRUCTURES,
		{ "pbbsBPPPpPPpppPP",
		  { LUA_STATE_STATUS, LUA_STATE_TOP, LUA_STATE_GLOBAL, LUA_STATE_CALL,
		    LUA_STATE_STACK_LAST, LUA_STATE_STACK, LUA_STATE_ERROR_JUMP,
		    LUA_STATE_BASE_CALL } },
		{ "pppppppiiV", { LUA_GLOBAL_REGISTRY } },
		{ "PpPpPPppsS",
		  { LUA_CALL_FUNCTION, LUA_CALL_PREVIOUS, LUA_CALL_BASE, LUA_CALL_PC,
		    LUA_CALL_STATUS } },
		{ "pbbbpP", { LUA_CLOSURE_BODY } },
		{ "pbbbbbIIIIiIIiPPpPPPpP",
		  { LUA_PROTO_UPVALUE_COUNT, LUA_PROTO_CONSTANT_COUNT, LUA_PROTO_CODE_COUNT,
		    LUA_PROTO_LINE_COUNT, LUA_PROTO_LOCAL_COUNT, LUA_PROTO_FIRST_LINE,
		    LUA_PROTO_CONSTANTS, LUA_PROTO_CODE, LUA_PROTO_LINES, LUA_PROTO_LOCALS,
		    LUA_PROTO_UPVALUES, LUA_PROTO_SOURCE } },
		{ "pbbbBiPB", { LUA_STRING_SHORT_LENGTH, LUA_STRING_LENGTH, LUA_STRING_DATA } },
		{ "pbbbBipP", { LUA_TABLE_NODE_BITS, LUA_TABLE_NODES } },
		{ "vNIi.B", { LUA_NODE_KEY, LUA_NODE_KEY_TYPE, LUA_NODE_SIZE } },
	},
	[4] = {
		COMMON_STRUCTURES,
		{ "pbbBbsPPPPPppppPP",
		  { LUA_STATE_STATUS, LUA_STATE_TOP, LUA_STATE_GLOBAL, LUA_STATE_CALL,
		    LUA_STATE_STACK_LAST, LUA_STATE_STACK, LUA_STATE_ERROR_JUMP,
		    LUA_STATE_BASE_CALL } },
		{ "pppppppiiV", { LUA_GLOBAL_REGISTRY } },
		{ "PpPpPiI",
		  { LUA_CALL_FUNCTION, LUA_CALL_PREVIOUS, LUA_CALL_PC, LUA_CALL_EXTRA_ARGUMENTS } },
		{ "pbbbpP", { LUA_CLOSURE_BODY } },
		{ "pbbBBbIIIIiIIIiPPpPPPPP",
		  { LUA_PROTO_PARAMETER_COUNT, LUA_PROTO_IS_VARARG, LUA_PROTO_UPVALUE_COUNT,
		    LUA_PROTO_CONSTANT_COUNT, LUA_PROTO_CODE_COUNT, LUA_PROTO_LINE_COUNT,
		    LUA_PROTO_LOCAL_COUNT, LUA_PROTO_ANCHOR_COUNT, LUA_PROTO_FIRST_LINE,
		    LUA_PROTO_CONSTANTS, LUA_PROTO_CODE, LUA_PROTO_UPVALUES, LUA_PROTO_LINES,
		    LUA_PROTO_ANCHORS, LUA_PROTO_LOCALS, LUA_PROTO_SOURCE } },
		{ "pbbbBiPB", { LUA_STRING_SHORT_LENGTH, LUA_STRING_LENGTH, LUA_STRING_DATA } },
		{ "pbbbBipP", { LUA_TABLE_NODE_BITS, LUA_TABLE_NODES } },
		{ "nbBiN.B", { LUA_NODE_KEY_TYPE, LUA_NODE_KEY, LUA_NODE_SIZE } },
	},
};

/* The same CallInfo of 5.4, by the other member of its union. */
static const struct structure c_call_5_4 = { "pppppppisS", { LUA_CALL_STATUS } };

static unsigned round_up(unsigned size, unsigned alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}

static void lay_out(struct lua_layout *layout, const struct structure *structure)
{
	const unsigned word = layout->arch->word_size;
	const unsigned wide = layout->arch->packs_wide_integers ? 4 : NUMBER_SIZE;
	const uint8_t *field = structure->fields;
	unsigned offset = 0, strictest = 1;

	for (const char *member = structure->members; *member; member++) {
		const char type = (char)(*member | 0x20);
		const unsigned alignment = type == 'b'	 ? 1
					   : type == 's' ? 2
					   : type == 'i' ? 4
					   : type == 'p' ? word
					   : type == '.' ? strictest
							 : wide;

		strictest = MAX(strictest, alignment);
		offset = round_up(offset, alignment);
		if (type != *member)
			layout->offsets[*field++] = (uint16_t)offset;
		offset += type == 'v'	? layout->offsets[LUA_VALUE_SIZE]
			  : type == 'n' ? NUMBER_SIZE
			  : type == '.' ? 0
					: alignment;
	}
}

bool lua_layout_is_known(unsigned minor)
{
	return minor < ARRAY_COUNT(structures) && structures[minor][0].members;
}

void lua_layout_init(struct lua_layout *layout, unsigned minor, const struct arch *arch)
{
	layout->arch = arch;
	layout->minor = minor;
	memset(layout->offsets, 0, sizeof layout->offsets);
	for (size_t i = 0; i < STRUCTURE_LIMIT; i++)
		lay_out(layout, &structures[minor][i]);
	if (minor == 4)
		lay_out(layout, &c_call_5_4);
}
