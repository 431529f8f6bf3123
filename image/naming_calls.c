/* A call instruction names its target, which stays known after a tail call has left the stack. */
#include "image/naming.h"

#include "arch/arch.h"

static bool find_target(const struct elf_file *file, const struct arch *arch, uint64_t end,
			bool is_thumb, uint64_t *target)
{
	const struct cursor bytes = elf_file_at_address(file, end - LONGEST_DIRECT_CALL);
	const struct code code = { bytes.at, cursor_left(&bytes), end - LONGEST_DIRECT_CALL };

	return arch_call_target(arch, &code, end, is_thumb, target);
}

void naming_read_calls(struct naming *naming, struct binary *binary)
{
	const struct elf_file *file = binary_file(binary);
	const struct arch *arch = arch_by_id(file->arch);
	uint64_t target;

	vector_for_each(lookup, &naming->lookups) {
		if (!arch || !lookup->is_return || !lookup->has_address ||
		    !find_target(file, arch, lookup->address + 1, lookup->is_thumb, &target))
			continue;

		const struct symbol *symbol = symbols_find(binary_symbols(binary), target);

		/* Where a PLT stub leads is decided at run time. */
		if (!symbol || symbol->address != target || symbol->is_plt ||
		    symbol->binding == SYMBOL_LABEL ||
		    !elf_file_address_to_offset(file, target, &lookup->called_offset))
			continue;
		lookup->called = symbol->name;
	}
}
