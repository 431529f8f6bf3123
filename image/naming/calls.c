/* A call instruction names its target, which stays known after a tail call has left the stack. */
#include "image/naming/naming.h"

#include "arch/arch.h"

enum {
	SWEEP_LIMIT = 1024 * 1024
};

static bool indirect_call_may_end(const struct arch *arch, const struct code *code, uint64_t end,
				  bool is_thumb)
{
	struct instruction call;

	for (unsigned length = 2; length <= LONGEST_PLAIN_CALL; length++)
		if (arch->decode(code, end - length, is_thumb, &call) && call.length == length &&
		    call.flow == FLOW_CALL && !call.has_target)
			return true;
	return false;
}

/* Only the instructions before it can tell where an x86 instruction starts. */
static bool sweep_ends_in_direct_call(const struct arch *arch, const struct code *code,
				      uint64_t start, uint64_t end, bool is_thumb)
{
	struct instruction last = { 0 };

	if (end - start > SWEEP_LIMIT)
		return false;
	while (start < end && arch->decode(code, start, is_thumb, &last))
		start += last.length;
	return start == end && last.flow == FLOW_CALL && last.has_target;
}

static bool find_target(struct binary *binary, const struct arch *arch, const struct lookup *lookup,
			uint64_t *target)
{
	const struct code code = elf_file_code_at(binary_file(binary), lookup->address);
	const uint64_t end = lookup->address + 1;
	struct function_bounds bounds;

	if (!arch_call_target(arch, &code, end, lookup->is_thumb, target))
		return false;
	return !indirect_call_may_end(arch, &code, end, lookup->is_thumb) ||
	       (binary_function_bounds(binary, lookup->address, &bounds) &&
		sweep_ends_in_direct_call(arch, &code, bounds.start, end, lookup->is_thumb));
}

void naming_read_calls(struct naming *naming, struct binary *binary)
{
	const struct elf_file *file = binary_file(binary);
	const struct arch *arch = arch_by_id(file->arch);
	uint64_t target;

	vector_for_each(lookup, &naming->lookups) {
		if (!arch || !lookup->is_return || !lookup->has_address ||
		    !find_target(binary, arch, lookup, &target))
			continue;

		const struct symbol *symbol = symbols_find(binary_symbols(binary), target);

		if (symbol && symbol->is_plt) {
			AUTO_FREE char *name = xstrndup(symbol->name, strcspn(symbol->name, "@"));

			lookup->callee = naming_keep(naming, name);
		}
		/* Where a PLT stub leads is decided at run time. */
		if (!symbol || symbol->address != target || symbol->is_plt ||
		    symbol->binding == SYMBOL_LABEL ||
		    !elf_file_address_to_offset(file, target, &lookup->called_offset))
			continue;
		lookup->called = symbol->name;
	}
}
