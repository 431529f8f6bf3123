/* Trampolines for arm64, where the jump displaces one instruction. */
#include "record/probes/patch.h"

#define MOVE_LR_TO_X17 UINT32_C(0xaa1e03f1)
#define BRANCH UINT32_C(0x14000000)
#define BRANCH_WITH_LINK UINT32_C(0x94000000)
#define ADRP UINT32_C(0x90000000)

enum {
	WORD = 4,
	PAGE_BITS = 12,
};

static uint32_t encode_branch(uint32_t opcode, uint64_t from, uint64_t to)
{
	return opcode | ((uint32_t)(to - from) / WORD & 0x03ffffff);
}

static void append_branch(struct patch_plan *plan, uint32_t opcode, uint64_t target)
{
	patch_plan_append_u32(plan, encode_branch(opcode, patch_plan_here(plan), target));
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static bool append_adrp(struct patch_plan *plan, uint32_t word, uint64_t address)
{
	const int64_t here = (int64_t)patch_plan_here(plan) >> PAGE_BITS;
	const int64_t pages = signed_field(word, 5, 19) * 4 + (word >> 29 & 3) +
			      (int64_t)(address >> PAGE_BITS) - here;
	const uint32_t bits = (uint32_t)pages;

	patch_plan_append_u32(plan,
			      ADRP | (bits & 3) << 29 | (bits >> 2 & 0x7ffff) << 5 | (word & 31));
	return pages == signed_field(bits, 0, 21);
}

/* The copy, if taken, skips the jump back and reaches a jump to the old target. */
static void append_conditional(struct patch_plan *plan, uint32_t word, uint64_t address,
			       uint64_t target)
{
	const bool tests_bit = (word & 0x7e000000) == 0x36000000;
	const uint32_t distance_bits = (tests_bit ? 0x3fffu : 0x7ffffu) << 5;

	patch_plan_append_u32(plan, (word & ~distance_bits) | 2 << 5);
	append_branch(plan, BRANCH, address + WORD);
	append_branch(plan, BRANCH, target);
}

static bool append_displaced(struct patch_plan *plan, const struct patch_job *job)
{
	struct cursor bytes = code_cursor(&job->code, job->address);
	const uint32_t word = cursor_u32(&bytes);
	const bool is_adr = (word & 0x9f000000) == 0x10000000;
	const bool loads_literal = (word & 0x3b000000) == 0x18000000;
	struct instruction decoded;

	if (!job->arch->decode(&job->code, job->address, false, &decoded) ||
	    decoded.flow == FLOW_CALL || is_adr || loads_literal)
		return false;
	if (decoded.has_target && decoded.conditional) {
		append_conditional(plan, word, job->address,
				   patch_job_jump_target(job, decoded.target));
		return true;
	}
	if (decoded.has_target) {
		append_branch(plan, BRANCH, patch_job_jump_target(job, decoded.target));
		return true;
	}
	if ((word & 0x9f000000) != ADRP)
		patch_plan_append_u32(plan, word);
	else if (!append_adrp(plan, word, job->address))
		return false;
	append_branch(plan, BRANCH, job->address + WORD);
	return true;
}

/* The procedure call standard leaves x16 and x17 free at a function's entry. */
bool patch_arm64(struct patch_plan *plan, struct patch_job *job, struct count_patch *patch)
{
	const uint32_t jump = htole32(encode_branch(BRANCH, job->address, patch_plan_here(plan)));

	if (job->address != job->last)
		return false;
	if (job->address == job->entry) {
		patch_plan_append_u32(plan, MOVE_LR_TO_X17);
		append_branch(plan, BRANCH_WITH_LINK, plan->code_address);
		patch_plan_append_u32(plan, job->address - plan->code_address);
		job->entry_copy = patch_plan_here(plan);
	}
	job->rest = job->address + WORD;
	patch->size = sizeof jump;
	memcpy(patch->bytes, &jump, sizeof jump);
	patch_plan_add_move(plan, job->address, 0);
	return append_displaced(plan, job);
}
