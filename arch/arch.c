#include "arch/arch.h"

#include <fnmatch.h>

static const struct arch *const arches[ARCH_COUNT] = {
	[ARCH_X86_64] = &arch_x86_64,
	[ARCH_I386] = &arch_i386,
	[ARCH_ARM64] = &arch_arm64,
	[ARCH_ARM] = &arch_arm,
};

const struct arch *arch_by_id(enum arch_id id)
{
	return (unsigned)id < ARCH_COUNT ? arches[id] : NULL;
}

const struct arch *arch_by_elf_machine(unsigned machine)
{
	for (size_t id = 0; id < ARCH_COUNT; id++)
		if (arches[id] && arches[id]->elf_machine == machine)
			return arches[id];
	return NULL;
}

const struct arch *arch_by_name(const char *name)
{
	static const struct {
		const char *pattern;
		enum arch_id id;
	} spellings[] = {
		{ "x86_64", ARCH_X86_64 }, { "amd64", ARCH_X86_64 },  { "i[3-6]86", ARCH_I386 },
		{ "x86", ARCH_I386 },	   { "aarch64", ARCH_ARM64 }, { "arm64", ARCH_ARM64 },
		{ "arm*", ARCH_ARM },
	};

	for (size_t i = 0; i < ARRAY_COUNT(spellings); i++)
		if (fnmatch(spellings[i].pattern, name, 0) == 0)
			return arches[spellings[i].id];
	return NULL;
}

bool arch_call_target(const struct arch *arch, const struct code *code, uint64_t address,
		      bool thumb, uint64_t *target)
{
	const unsigned length = LONGEST_DIRECT_CALL - (arch->link != arch->pc);
	struct instruction call;

	if (!arch->decode(code, address - length, thumb, &call) || call.length != length ||
	    call.flow != FLOW_CALL || !call.has_target)
		return false;
	*target = call.target;
	return true;
}

uint64_t arch_perf_mask(const struct arch *kernel)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < kernel->perf.count; i++)
		mask |= REGISTER_BIT(kernel->perf.registers[i].perf);
	for (size_t i = 0; i < kernel->compat_perf.count; i++)
		mask |= REGISTER_BIT(kernel->compat_perf.registers[i].perf);
	return mask;
}

const struct arch *arch_read_perf_registers(const struct arch *kernel, bool is_32_bit,
					    uint64_t mask, struct cursor *values,
					    struct registers *registers)
{
	const bool is_compat = is_32_bit && kernel->compat;
	const struct arch *task = is_compat ? arch_by_id(kernel->compat) : kernel;
	const struct perf_layout *layout = is_compat ? &kernel->compat_perf : &kernel->perf;
	const uint64_t word_mask = task->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	uint64_t by_bit[64];

	for (uint64_t left = mask; left; left &= left - 1)
		by_bit[__builtin_ctzll(left)] = cursor_u64(values);
	registers->known = 0;
	for (size_t i = 0; i < layout->count; i++) {
		const struct perf_register slot = layout->registers[i];

		if (mask & REGISTER_BIT(slot.perf))
			registers_set(registers, slot.dwarf, by_bit[slot.perf] & word_mask);
	}
	return task;
}
