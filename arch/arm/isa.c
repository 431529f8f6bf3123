#include "arch/arm/isa.h"

#include "arch/arm/pool.h"
#include "arch/symbolic/paths.h"

enum {
	IT_BLOCK_REACH = 2 + 3 * 4
};

/* Follows any IT block that starts at `at`, and says whether it holds `address`. */
static bool enter_it_block(const struct site *site, uint64_t at, uint64_t address,
			   uint8_t *it_state, bool *moved_sp)
{
	const struct code *code = &site->code;
	struct op op;

	if (!op_decode(&isa_thumb, code, at, &op) || op.kind != OP_IF_THEN ||
	    !pool_leaves_as_code(site, &isa_thumb, at))
		return false;

	uint8_t state = (uint8_t)op.value;
	bool moved = false;

	for (at += op.length; state && at < address; at += op.length) {
		if (!op_decode(&isa_thumb, code, at, &op))
			return false;
		moved |= op_moves_sp(&op, &arch_arm);
		state = it_state_advance(state);
	}
	if (!state || at != address)
		return false;
	*it_state = state;
	*moved_sp = moved;
	return true;
}

static bool thumb_enter_conditional_code(const struct site *site, struct path *path)
{
	bool moved_sp = false;

	for (unsigned back = 2; back <= IT_BLOCK_REACH; back += 2)
		if (enter_it_block(site, path->address - back, path->address, &path->it_state,
				   &moved_sp))
			break;
	return !moved_sp;
}

static bool a32_enter_conditional_code(const struct site *site, struct path *path)
{
	struct op before, here;

	return !op_decode(&isa_a32, &site->code, path->address - 4, &before) ||
	       !op_decode(&isa_a32, &site->code, path->address, &here) ||
	       before.condition == CONDITION_ALWAYS || before.condition != here.condition ||
	       !op_moves_sp(&before, &arch_arm) || op_transfers(&before, OP_LOAD, ARM_PC);
}

const struct isa isa_thumb = {
	.arch = &arch_arm,
	.other = &isa_a32,
	.alignment = 2,
	.is_thumb = true,
	.decode = thumb_decode,
	.system_calls = { .number_register = ARM_R7, .exit = 1, .exit_group = 248 },
	.arguments_before_push = 4,
	.preamble_reach = 32,
	.frame_register = ARM_R7,
	.data_begins = pool_begins,
	.may_start_instruction = pool_leaves_as_code,
	.enter_conditional_code = thumb_enter_conditional_code,
};

const struct isa isa_a32 = {
	.arch = &arch_arm,
	.other = &isa_thumb,
	.alignment = 4,
	.decode = a32_decode,
	.system_calls = { .number_register = ARM_R7, .exit = 1, .exit_group = 248 },
	.arguments_before_push = 4,
	.preamble_reach = 32,
	.frame_register = ARM_FP,
	.data_begins = pool_begins,
	.may_start_instruction = pool_leaves_as_code,
	.enter_conditional_code = a32_enter_conditional_code,
};

const struct isa isa_a64 = {
	.arch = &arch_arm64,
	.alignment = 4,
	.decode = a64_decode,
	.system_calls = { .number_register = 8, .exit = 93, .exit_group = 94 },
	.preamble_reach = 128, /* with no frame record, lr is saved last */
	.frame_register = ARM64_FP,
};
