/* Trampolines for x86-64, where the jump's five bytes may displace several instructions. */
#include "arch/patch.h"

#include "arch/x86/decode.h"

enum {
	JUMP_SIZE = 5,
	OPCODE_ESCAPE = 0x0f,
	OPCODE_PUSH = 0x68,
	OPCODE_SHORT_BRANCH = 0x70,
	OPCODE_NEAR_BRANCH = 0x80, /* after the escape */
	OPCODE_LEA = 0x8d,
	OPCODE_NOP = 0x90,
	OPCODE_BREAKPOINT = 0xcc,
	OPCODE_CALL = 0xe8,
	OPCODE_JUMP = 0xe9,
	OPCODE_SHORT_JUMP = 0xeb,
	OPCODE_INDIRECT = 0xff,
	OPCODE_LONG_NOP = X86_MAP_0F + 0x1f,
	OPCODE_SYSCALL = X86_MAP_0F + 0x05,
	OPCODE_XBEGIN = 0xc7, /* with the extension 7 */
	MODRM_CALL_TO_JUMP = 0x30,
};

struct displaced {
	struct instruction decoded;
	uint64_t address;
	const uint8_t *bytes;
	struct x86_instruction x86;
};

static bool read_displaced(const struct patch_job *job, uint64_t address, struct displaced *old)
{
	const struct cursor bytes = code_cursor(&job->code, address);

	*old = (struct displaced){ .address = address, .bytes = bytes.at };
	if (!x86_measure(bytes, true, &old->x86))
		return false;
	old->decoded = x86_flow(&old->x86, address, true);
	return true;
}

static bool has_opcode(const struct displaced *old, unsigned opcode)
{
	return !old->x86.is_vector && old->x86.opcode == opcode;
}

static bool is_padding(const struct displaced *old)
{
	return has_opcode(old, OPCODE_NOP) || has_opcode(old, OPCODE_BREAKPOINT) ||
	       has_opcode(old, OPCODE_LONG_NOP);
}

/* The first two tell the kernel where they are, and the third has a target of its own. */
static bool is_bound_to_its_place(const struct displaced *old)
{
	return has_opcode(old, OPCODE_SYSCALL) || has_opcode(old, OPCODE_BREAKPOINT) ||
	       (has_opcode(old, OPCODE_XBEGIN) && (old->x86.reg & 7) == 7);
}

static void append_branch(struct trampolines *out, uint8_t opcode, uint64_t target)
{
	buffer_append_byte(&out->code, opcode);
	trampolines_append_u32(out, target - (trampolines_here(out) + sizeof(uint32_t)));
}

static bool append_copy(struct trampolines *out, const struct displaced *old)
{
	const int64_t moved = (int64_t)(old->address - trampolines_here(out));

	if (!old->x86.is_rip_relative) {
		buffer_append(&out->code, old->bytes, old->decoded.length);
		return true;
	}

	struct cursor rest = cursor_over(old->bytes, old->decoded.length);

	buffer_append(&out->code, cursor_bytes(&rest, old->x86.modrm_at + 1u),
		      old->x86.modrm_at + 1u);

	const int64_t distance = (int32_t)cursor_u32(&rest) + moved;

	trampolines_append_u32(out, (uint64_t)distance);
	buffer_append(&out->code, rest.at, cursor_left(&rest));
	return distance == (int32_t)distance;
}

/* The callee must return into the function itself, or exceptions and stack walks would fail. */
static bool append_call(struct trampolines *out, const struct displaced *old)
{
	static const uint8_t add_to_top_of_stack[] = { 0x48, 0x81, 0x04, 0x24 };

	append_branch(out, OPCODE_CALL, trampolines_here(out) + JUMP_SIZE);

	const uint64_t pushed = trampolines_here(out);

	buffer_append(&out->code, add_to_top_of_stack, sizeof add_to_top_of_stack);
	trampolines_append_u32(out, old->address + old->decoded.length - pushed);
	if (old->decoded.has_target) {
		append_branch(out, OPCODE_JUMP, old->decoded.target);
		return true;
	}

	const size_t modrm_at = out->code.size + old->x86.modrm_at;

	trampolines_add_move(out, old->address, sizeof pushed);
	if (!has_opcode(old, OPCODE_INDIRECT) || old->x86.rm == X86_SP || !append_copy(out, old))
		return false;
	out->code.bytes[modrm_at] ^= MODRM_CALL_TO_JUMP;
	return true;
}

static bool append_jump(struct trampolines *out, const struct displaced *old, uint64_t target)
{
	const unsigned opcode = old->x86.opcode;

	if (opcode == OPCODE_JUMP || opcode == OPCODE_SHORT_JUMP) {
		append_branch(out, OPCODE_JUMP, target);
		return true;
	}
	if (opcode < X86_MAP_0F && (opcode & 0xf0) != OPCODE_SHORT_BRANCH)
		return false;
	buffer_append_byte(&out->code, OPCODE_ESCAPE);
	append_branch(out, OPCODE_NEAR_BRANCH | (opcode & 0x0f), target);
	return true;
}

static uint64_t displaced_until(const struct patch_job *job)
{
	return MAX(job->address + JUMP_SIZE, job->last + 1);
}

static bool append_displaced(struct trampolines *out, const struct patch_job *job,
			     const struct displaced *old)
{
	if (is_bound_to_its_place(old))
		return false;
	trampolines_add_move(out, old->address, 0);
	if (old->decoded.flow == FLOW_CALL)
		return old->address + old->decoded.length >= displaced_until(job) &&
		       append_call(out, old);
	if (!old->decoded.has_target)
		return append_copy(out, old);
	return append_jump(out, old, patch_job_jump_target(job, old->decoded.target));
}

static bool add_trampoline(struct trampolines *out, struct patch_job *job, struct code_patch *patch)
{
	const uint32_t distance =
		htole32((uint32_t)(trampolines_here(out) - (job->address + JUMP_SIZE)));
	uint64_t address = job->address;
	bool goes_on = true;

	for (uint64_t inside = address + 1; inside < displaced_until(job); inside++)
		if (map_get(job->entered, inside))
			return false;
	if (address == job->entry) {
		buffer_append_byte(&out->code, OPCODE_PUSH);
		trampolines_append_u32(out, address - out->address);
		append_branch(out, OPCODE_CALL, out->address);
		job->entry_copy = trampolines_here(out);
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
		if (!append_displaced(out, job, &old))
			return false;
		goes_on = old.decoded.flow == FLOW_NEXT || old.decoded.conditional;
	}
	if (goes_on)
		append_branch(out, OPCODE_JUMP, address);
	job->rest = address;
	patch->size = JUMP_SIZE;
	patch->bytes[0] = OPCODE_JUMP;
	memcpy(patch->bytes + 1, &distance, sizeof distance);
	return true;
}

static bool read_reference(const struct code *code, uint64_t address,
			   struct instruction *instruction, struct reference *reference)
{
	struct x86_instruction x86;

	if (!x86_measure(code_cursor(code, address), true, &x86))
		return false;

	const uint64_t displacement = (uint64_t)(int64_t)x86.displacement;

	*instruction = x86_flow(&x86, address, true);
	if (x86.is_rip_relative && x86.opcode == OPCODE_LEA)
		*reference = (struct reference){ .kind = REFERENCE_RELATIVE,
						 .address = address + x86.length + displacement };
	else if (x86.is_memory && x86.rm == X86_NO_BASE && x86.has_index)
		*reference = (struct reference){ .kind = REFERENCE_TABLE, .address = displacement };
	else
		*reference = (struct reference){ .kind = REFERENCE_IMMEDIATE,
						 .address = (uint64_t)x86.immediate };
	return true;
}

const struct patcher patcher_x86_64 = {
	.reach = 0x70000000,
	.add_trampoline = add_trampoline,
	.read_reference = read_reference,
};
