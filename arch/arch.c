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

static const struct arch *task_arch(const struct arch *kernel, bool is_32_bit)
{
	return is_32_bit && kernel->compat ? arch_by_id(kernel->compat) : kernel;
}

static const struct perf_layout *perf_layout_of(const struct arch *kernel, const struct arch *task)
{
	return task == kernel ? &kernel->perf : &kernel->compat_perf;
}

const struct arch *arch_read_perf_registers(const struct arch *kernel, bool is_32_bit,
					    uint64_t mask, struct cursor values,
					    struct registers *registers)
{
	const struct arch *task = task_arch(kernel, is_32_bit);
	const struct perf_layout layout = *perf_layout_of(kernel, task);
	const uint64_t value_mask = word_mask(task->word_size);
	uint64_t by_bit[64], known = 0;

	for (uint64_t left = mask; left; left &= left - 1)
		by_bit[__builtin_ctzll(left)] = cursor_u64(&values);
	for (size_t i = 0; i < layout.count; i++) {
		const struct perf_register slot = layout.registers[i];

		if (mask & REGISTER_BIT(slot.perf)) {
			registers->value[slot.dwarf] = by_bit[slot.perf] & value_mask;
			known |= REGISTER_BIT(slot.dwarf);
		}
	}
	registers->known = known;
	return task;
}

uint64_t arch_read_perf_sp(const struct arch *kernel, bool is_32_bit, uint64_t mask,
			   struct cursor *values)
{
	const struct arch *task = task_arch(kernel, is_32_bit);
	const struct perf_register *slot = perf_layout_of(kernel, task)->registers;

	while (slot->dwarf != task->sp)
		slot++;
	if (!(mask & REGISTER_BIT(slot->perf)))
		return 0;
	cursor_skip(values, sizeof(uint64_t) * (size_t)__builtin_popcountll(
						       mask & (REGISTER_BIT(slot->perf) - 1)));
	return cursor_u64(values) & word_mask(task->word_size);
}
