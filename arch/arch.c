#include "arch/arch.h"

#include <fnmatch.h>

static const struct arch *const arches[ARCH_COUNT] = {
	[ARCH_X86_64] = &arch_x86_64,	[ARCH_I386] = &arch_i386,
	[ARCH_ARM64] = &arch_arm64,	[ARCH_ARM] = &arch_arm,
	[ARCH_RISCV64] = &arch_riscv64, [ARCH_MIPSEL] = &arch_mipsel,
	[ARCH_PPC64EL] = &arch_ppc64el,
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

const struct arch *arch_by_elf_header(unsigned machine, unsigned word_size, bool big_endian)
{
	const struct arch *arch = arch_by_elf_machine(machine);

	if (arch && arch->shares_elf_machine && (big_endian || word_size != arch->word_size))
		return NULL;
	return arch;
}

const struct arch *arch_by_name(const char *name)
{
	for (size_t id = ARCH_UNKNOWN + 1; id < ARCH_COUNT; id++) {
		const struct arch *arch = arches[id];

		for (size_t i = 0; i < ARRAY_COUNT(arch->name_patterns); i++)
			if (arch->name_patterns[i] && fnmatch(arch->name_patterns[i], name, 0) == 0)
				return arch;
	}
	return NULL;
}

const struct arch *arch_by_perf_mask(uint64_t mask)
{
	for (size_t id = ARCH_UNKNOWN + 1; id < ARCH_COUNT; id++)
		if (arches[id]->owns_perf_mask && arches[id]->owns_perf_mask(mask))
			return arches[id];
	return NULL;
}

const struct arch *arch_traits(enum arch_id id)
{
	static const struct arch unknown;

	return arch_by_id(id) ?: &unknown;
}

const struct arch *arch_fallback(void)
{
	return &arch_x86_64;
}

enum arch_id arch_sibling(enum arch_id id)
{
	for (enum arch_id kernel = ARCH_UNKNOWN + 1; id && kernel < ARCH_COUNT; kernel++)
		if (arches[kernel]->compat == id)
			return kernel;
	return arch_traits(id)->compat;
}

bool arch_has_mapping_symbols(unsigned machine)
{
	const struct arch *arch = arch_by_elf_machine(machine);

	return arch && arch->has_mapping_symbols;
}

bool arch_call_target(const struct arch *arch, const struct code *code, uint64_t address,
		      bool thumb, uint64_t *target)
{
	const unsigned length = arch->direct_call_size;
	struct instruction call;

	if (!arch->decode(code, address - length, thumb, &call) || call.length != length ||
	    call.flow != FLOW_CALL || !call.has_target)
		return false;
	*target = call.target;
	return true;
}

const struct kernel_helper *arch_find_helper(const struct arch *arch, uint64_t offset)
{
	const struct helper_page *page = &arch->helper_page;

	for (size_t i = 0; i < page->count; i++)
		if (offset - page->helpers[i].offset < page->helpers[i].size)
			return &page->helpers[i];
	return NULL;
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
	registers->vector_length =
		task->vector_length_register && mask & REGISTER_BIT(task->vector_length_register)
			? (uint8_t)by_bit[task->vector_length_register]
			: 0;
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
