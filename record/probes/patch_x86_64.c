/* Trampolines for x86-64, where the jump's five bytes may displace several instructions. */
#include "record/probes/patch.h"

enum {
	JUMP_SIZE = 5,
	OPCODE_ESCAPE = 0x0f,
	OPCODE_PUSH = 0x68,
	OPCODE_SHORT_BRANCH = 0x70,
	OPCODE_NEAR_BRANCH = 0x80, /* after the escape */
	OPCODE_NOP = 0x90,
	OPCODE_BREAKPOINT = 0xcc,
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
	OPCODE_INDIRECT = 0xff,
	MODRM_ADDRESS_BITS = 0xc7,
	MODRM_RIP_RELATIVE = 0x05,
	MODRM_RM_BITS = 0x07,
	MODRM_RM_STACK = 0x04, /* rsp, or a SIB byte that may name it */
	MODRM_CALL_TO_JUMP = 0x30,
};

struct displaced {
	struct instruction decoded;
	uint64_t address;
	const uint8_t *bytes;
	size_t opcode_at;
	size_t modrm_at; /* if it has one; never beyond the length */
};

static bool is_prefix(uint8_t byte)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					  0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof legacy);
}

static size_t opcode_size(const uint8_t *opcode, size_t left)
{
	switch (*opcode) {
	case OPCODE_ESCAPE:
		return left > 1 && (opcode[1] == 0x38 || opcode[1] == 0x3a) ? 3 : 2;
	case 0xc5: /* the two VEX forms, and EVEX */
		return 3;
	case 0xc4:
		return 4;
	case 0x62:
		return 5;
	default:
		return 1;
	}
}

static bool read_displaced(const struct patch_job *job, uint64_t address, struct displaced *out)
{
	*out = (struct displaced){ .address = address };
	if (!job->arch->decode(&job->code, address, false, &out->decoded))
		return false;

	const size_t length = out->decoded.length;

	out->bytes = job->code.bytes + (address - job->code.address);
	while (out->opcode_at + 1 < length && is_prefix(out->bytes[out->opcode_at]))
		out->opcode_at++;
	out->modrm_at = MIN(length, out->opcode_at + opcode_size(out->bytes + out->opcode_at,
								 length - out->opcode_at));
	return true;
}

/* Of the opcodes with no ModRM, only the moves of 64-bit constants are long enough to mislead. */
static bool is_rip_relative(const struct displaced *old)
{
	const uint8_t opcode = old->bytes[old->opcode_at];

	return old->modrm_at + 1 + sizeof(uint32_t) <= old->decoded.length &&
	       (old->bytes[old->modrm_at] & MODRM_ADDRESS_BITS) == MODRM_RIP_RELATIVE &&
	       (opcode & 0xf8) != 0xb8 && (opcode & 0xfc) != 0xa0;
}

static bool is_padding(const struct displaced *old)
{
	const uint8_t *opcode = old->bytes + old->opcode_at;

	return *opcode == OPCODE_NOP || *opcode == OPCODE_BREAKPOINT ||
	       (*opcode == OPCODE_ESCAPE && opcode[1] == 0x1f);
}

static void append_branch(struct patch_plan *plan, uint8_t opcode, uint64_t target)
{
	buffer_append_byte(&plan->code, opcode);
	patch_plan_append_u32(plan, target - (patch_plan_here(plan) + sizeof(uint32_t)));
}

static bool append_copy(struct patch_plan *plan, const struct displaced *old)
{
	const int64_t moved = (int64_t)(old->address - patch_plan_here(plan));

	if (!is_rip_relative(old)) {
		buffer_append(&plan->code, old->bytes, old->decoded.length);
		return true;
	}

	struct cursor rest = cursor_over(old->bytes, old->decoded.length);

	buffer_append(&plan->code, cursor_bytes(&rest, old->modrm_at + 1), old->modrm_at + 1);

	const int64_t distance = (int32_t)cursor_u32(&rest) + moved;

	patch_plan_append_u32(plan, (uint64_t)distance);
	buffer_append(&plan->code, rest.at, cursor_left(&rest));
	return distance == (int32_t)distance;
}

/* The callee must return into the function itself, or exceptions and stack walks would fail. */
static bool append_call(struct patch_plan *plan, const struct displaced *old)
{
	static const uint8_t add_to_top_of_stack[] = { 0x48, 0x81, 0x04, 0x24 };

	append_branch(plan, OPCODE_CALL, patch_plan_here(plan) + JUMP_SIZE);

	const uint64_t pushed = patch_plan_here(plan);

	buffer_append(&plan->code, add_to_top_of_stack, sizeof add_to_top_of_stack);
	patch_plan_append_u32(plan, old->address + old->decoded.length - pushed);
	if (old->decoded.has_target) {
		append_branch(plan, OPCODE_JUMP, old->decoded.target);
		return true;
	}

	const size_t modrm_at = plan->code.size + old->modrm_at;

	if (old->bytes[old->opcode_at] != OPCODE_INDIRECT ||
	    (old->bytes[old->modrm_at] & MODRM_RM_BITS) == MODRM_RM_STACK ||
	    !append_copy(plan, old))
		return false;
	plan->code.bytes[modrm_at] ^= MODRM_CALL_TO_JUMP;
	return true;
}

static bool append_jump(struct patch_plan *plan, const struct displaced *old, uint64_t target)
{
	const uint8_t *opcode = old->bytes + old->opcode_at;

	if (*opcode == OPCODE_JUMP || *opcode == OPCODE_SHORT_JUMP) {
		append_branch(plan, OPCODE_JUMP, target);
		return true;
	}
	if (*opcode != OPCODE_ESCAPE && (*opcode & 0xf0) != OPCODE_SHORT_BRANCH)
		return false;

	const uint8_t condition = opcode[*opcode == OPCODE_ESCAPE] & 0x0f;

	buffer_append_byte(&plan->code, OPCODE_ESCAPE);
	append_branch(plan, OPCODE_NEAR_BRANCH | condition, target);
	return true;
}

static uint64_t displaced_until(const struct patch_job *job)
{
	return MAX(job->address + JUMP_SIZE, job->last + 1);
}

static bool append_displaced(struct patch_plan *plan, const struct patch_job *job,
			     const struct displaced *old)
{
	if (old->decoded.flow == FLOW_CALL)
		return old->address + old->decoded.length >= displaced_until(job) &&
		       append_call(plan, old);
	if (!old->decoded.has_target)
		return append_copy(plan, old);
	return append_jump(plan, old, patch_job_jump_target(job, old->decoded.target));
}

bool patch_x86_64(struct patch_plan *plan, struct patch_job *job, struct count_patch *patch)
{
	const uint32_t distance =
		htole32((uint32_t)(patch_plan_here(plan) - (job->address + JUMP_SIZE)));
	uint64_t address = job->address;
	bool goes_on = true;

	for (uint64_t inside = address + 1; inside < displaced_until(job); inside++)
		if (map_get(job->entered, inside))
			return false;
	if (address == job->entry) {
		buffer_append_byte(&plan->code, OPCODE_PUSH);
		patch_plan_append_u32(plan, address - plan->code_address);
		append_branch(plan, OPCODE_CALL, plan->code_address);
		job->entry_copy = patch_plan_here(plan);
	}
	for (struct displaced old; address < displaced_until(job); address += old.decoded.length) {
		if (!read_displaced(job, address, &old))
			return false;
		/* A short function may take the padding after it, which nothing runs. */
		if (!goes_on || address >= job->end) {
			if (goes_on || !is_padding(&old))
				return false;
			continue;
		}
		if (!append_displaced(plan, job, &old))
			return false;
		goes_on = old.decoded.flow == FLOW_NEXT || old.decoded.conditional;
	}
	if (goes_on)
		append_branch(plan, OPCODE_JUMP, address);
	job->rest = address;
	patch->size = JUMP_SIZE;
	patch->bytes[0] = OPCODE_JUMP;
	memcpy(patch->bytes + 1, &distance, sizeof distance);
	return true;
}
