#include "image/points/entry.h"

#include "arch/arch.h"
#include "arch/local_entry.h"
#include "base/text.h"

enum {
	STACK_CHECK_LENGTH_LIMIT = 12, /* instructions */
	SPILL_LENGTH_LIMIT = 64,
};

struct entry_scan {
	struct binary *binary;
	const struct arch *arch;
	struct code code;
	bool is_thumb;
};

static bool decode(const struct entry_scan *scan, uint64_t address, struct instruction *out)
{
	return scan->arch->decode(&scan->code, address, scan->is_thumb, out);
}

/* The block saves the arguments, calls the runtime, and then starts the function again. */
static bool grows_go_stack(const struct entry_scan *scan, uint64_t address)
{
	struct instruction instruction;

	for (int i = 0; i < SPILL_LENGTH_LIMIT && decode(scan, address, &instruction); i++) {
		if (instruction.flow != FLOW_NEXT) {
			const struct symbol *callee =
				instruction.flow == FLOW_CALL && instruction.has_target
					? symbols_find(binary_symbols(scan->binary),
						       instruction.target)
					: NULL;

			return callee && text_starts_with(callee->name, "runtime.morestack");
		}
		address += instruction.length;
	}
	return false;
}

/* Up to there, neither sp nor the return address has changed. */
static uint64_t skip_go_stack_check(const struct entry_scan *scan, uint64_t entry)
{
	uint64_t address = entry, passed = entry;
	struct instruction instruction;

	for (int i = 0; i < STACK_CHECK_LENGTH_LIMIT && decode(scan, address, &instruction); i++) {
		address += instruction.length;
		if (instruction.flow == FLOW_NEXT)
			continue;
		if (!instruction.conditional || !instruction.has_target ||
		    !grows_go_stack(scan, instruction.target))
			break;
		passed = address;
	}
	return passed;
}

static bool is_jumped_to(const struct entry_scan *scan, const struct symbol *symbol,
			 uint64_t target)
{
	struct instruction instruction;

	for (uint64_t address = symbol->address;
	     address < symbol->address + symbol->size && decode(scan, address, &instruction);
	     address += instruction.length)
		if (instruction.flow == FLOW_JUMP && instruction.has_target &&
		    instruction.target == target)
			return true;
	return false;
}

void entry_place_trap(struct binary *binary, struct probe_site *site)
{
	const struct entry_scan scan = { .binary = binary,
					 .arch = arch_by_id(binary_file(binary)->arch),
					 .code = elf_file_code_at(binary_file(binary),
								  site->address),
					 .is_thumb = site->is_thumb };
	const struct symbol *symbol = symbols_find(binary_symbols(binary), site->address);

	if (!scan.arch || !symbol || symbol->address != site->address ||
	    binary_file(binary)->type == ET_REL)
		return;

	const uint64_t entry =
		site->address + local_entry_offset(scan.arch->id, &scan.code, site->address);
	const uint64_t skipped = skip_go_stack_check(&scan, entry) - site->address;

	site->address += skipped;
	site->file_offset += skipped;
	site->symbol_offset += skipped;
	site->is_shared |= is_jumped_to(&scan, symbol, site->address);
}
