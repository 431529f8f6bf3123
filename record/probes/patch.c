#include "record/probes/patch.h"

enum {
	TRAMPOLINE_SIZE_LIMIT = 64,
	LARGEST_PAGE_SIZE = 64 * 1024,
	LOWEST_ADDRESS = 64 * 1024, /* the usual vm.mmap_min_addr */
	/* The reach of arm64's branch, which is the shortest. */
	PROGRAM_SIZE_LIMIT = 120 * 1024 * 1024,
};

void patch_plan_fini(struct patch_plan *plan)
{
	buffer_fini(&plan->code);
	vector_fini(&plan->patches);
}

static struct code code_of(const struct elf_file *file, const struct elf_section *section)
{
	const struct cursor bytes = elf_file_section_bytes(file, section);

	return (struct code){ bytes.at, cursor_left(&bytes), section->address };
}

/* Decoding starts afresh at each symbol. Data that is taken for a jump only makes us careful. */
static void find_entered(const struct arch *arch, struct code code, const struct symbols *symbols,
			 struct map *entered)
{
	size_t next_symbol = symbols_index_from(symbols, code.address);

	for (uint64_t address = code.address; code_contains(&code, address);) {
		struct instruction instruction = { .length = 1 };

		if (arch->decode(&code, address, false, &instruction) && instruction.has_target)
			map_set(entered, instruction.target, true);
		address += MAX(instruction.length, 1);
		for (; next_symbol < symbols->all.count &&
		       symbols->all.items[next_symbol].address <= address;
		     next_symbol++) {
			address = symbols->all.items[next_symbol].address;
			map_set(entered, address, true);
		}
	}
}

/* False if the trampolines cannot lie below the program. */
static bool choose_place(struct patch_plan *plan, const struct elf_file *file, size_t count)
{
	const struct elf_segment *first = elf_file_segment(file, PT_LOAD);
	const uint64_t size = PATCH_GATE_SIZE + (uint64_t)count * TRAMPOLINE_SIZE_LIMIT;

	if (!first || (file->type == ET_EXEC && first->address < size + 2 * LOWEST_ADDRESS))
		return false;
	plan->code_address = (first->address - size) / LARGEST_PAGE_SIZE * LARGEST_PAGE_SIZE;
	memset(buffer_reserve(&plan->code, PATCH_GATE_SIZE), 0, PATCH_GATE_SIZE);
	plan->code.size = PATCH_GATE_SIZE;
	return true;
}

static bool patch_function(struct patch_plan *plan, struct binary *binary, struct patch_job job)
{
	const struct elf_file *file = binary_file(binary);
	const struct elf_section *section = elf_file_code_section(file, job.address);
	const struct symbol *symbol = symbols_find(binary_symbols(binary), job.address);
	const size_t size_before = plan->code.size;
	struct count_patch patch = { job.address };

	if (!section || !symbol || symbol->address != job.address ||
	    job.address - plan->code_address > PROGRAM_SIZE_LIMIT)
		return false;
	job.code = code_of(file, section);
	job.end = symbol->address + symbol->size;
	if (!(file->arch == ARCH_ARM64 ? patch_arm64 : patch_x86_64)(plan, &job, &patch) ||
	    plan->code.size - size_before > TRAMPOLINE_SIZE_LIMIT) {
		plan->code.size = size_before;
		return false;
	}
	vector_push(&plan->patches, patch);
	return true;
}

void patch_plan_make(struct patch_plan *plan, struct binary *binary, site_list *functions)
{
	const struct elf_file *file = binary_file(binary);
	const struct arch *arch = arch_by_id(file->arch);
	CLEANUP(map_fini) struct map entered = { 0 };
	size_t left = 0;

	/* Go runs on small stacks, and moves them by what it knows of each return address. */
	if ((file->arch != ARCH_X86_64 && file->arch != ARCH_ARM64) || file->big_endian ||
	    elf_file_section(file, ".gopclntab") || !choose_place(plan, file, functions->count))
		return;
	/* On arm64 one instruction is enough for the jump, so nothing can lead into it. */
	vector_for_each(section, &file->sections)
		if (file->arch == ARCH_X86_64 && (section->flags & SHF_EXECINSTR))
			find_entered(arch, code_of(file, section), binary_symbols(binary),
				     &entered);
	vector_for_each(function, functions)
		if (!patch_function(plan, binary,
				    (struct patch_job){ arch, .entered = &entered,
							.address = function->address }))
			functions->items[left++] = *function;
	functions->count = left;
}
