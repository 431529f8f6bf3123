/* Trampolines for arm64, where the jump displaces one instruction. */
#include "arch/patch.h"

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

static void append_branch(struct trampolines *out, uint32_t opcode, uint64_t target)
{
	trampolines_append_u32(out, encode_branch(opcode, trampolines_here(out), target));
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static bool append_adrp(struct trampolines *out, uint32_t word, uint64_t address)
{
	const int64_t here = (int64_t)trampolines_here(out) >> PAGE_BITS;
	const int64_t pages = signed_field(word, 5, 19) * 4 + (word >> 29 & 3) +
			      (int64_t)(address >> PAGE_BITS) - here;
	const uint32_t bits = (uint32_t)pages;

	trampolines_append_u32(out,
			       ADRP | (bits & 3) << 29 | (bits >> 2 & 0x7ffff) << 5 | (word & 31));
	return pages == signed_field(bits, 0, 21);
}

/* The copy, if taken, skips the jump back and reaches a jump to the old target. */
static void append_conditional(struct trampolines *out, uint32_t word, uint64_t address,
			       uint64_t target)
{
	const bool tests_bit = (word & 0x7e000000) == 0x36000000;
	const uint32_t distance_bits = (tests_bit ? 0x3fffu : 0x7ffffu) << 5;

	trampolines_append_u32(out, (word & ~distance_bits) | 2 << 5);
	append_branch(out, BRANCH, address + WORD);
	append_branch(out, BRANCH, target);
}

static bool append_displaced(struct trampolines *out, const struct patch_job *job)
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
		append_conditional(out, word, job->address,
				   patch_job_jump_target(job, decoded.target));
		return true;
	}
	if (decoded.has_target) {
		append_branch(out, BRANCH, patch_job_jump_target(job, decoded.target));
		return true;
	}
	if ((word & 0x9f000000) != ADRP)
		trampolines_append_u32(out, word);
	else if (!append_adrp(out, word, job->address))
		return false;
	append_branch(out, BRANCH, job->address + WORD);
	return true;
}

/* The procedure call standard leaves x16 and x17 free at a function's entry. */
static bool add_trampoline(struct trampolines *out, struct patch_job *job, struct code_patch *patch)
{
	const uint32_t jump = htole32(encode_branch(BRANCH, job->address, trampolines_here(out)));

	if (job->address != job->last)
		return false;
	if (job->address == job->entry) {
		trampolines_append_u32(out, MOVE_LR_TO_X17);
		append_branch(out, BRANCH_WITH_LINK, out->address);
		trampolines_append_u32(out, job->address - out->address);
		job->entry_copy = trampolines_here(out);
	}
	job->rest = job->address + WORD;
	patch->size = sizeof jump;
	memcpy(patch->bytes, &jump, sizeof jump);
	trampolines_add_move(out, job->address, 0);
	return append_displaced(out, job);
}

const struct patcher patcher_arm64 = {
	.reach = 120 * 1024 * 1024,
	.add_trampoline = add_trampoline,
};
