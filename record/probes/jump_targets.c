#include "record/probes/jump_targets.h"

#include "arch/patch.h"
#include "image/elf/tables.h"

enum {
	TABLE_LENGTH_LIMIT = 4096
};

struct scan {
	const struct elf_file *file;
	const struct arch *arch;
	struct map *targets;
	struct code code; /* from one symbol to the next */
};

static void mark(struct map *targets, uint64_t address, enum jump_target flags)
{
	map_set(targets, address, map_get(targets, address) | JUMP_TARGET | flags);
}

/* Nothing says where a table ends, and cases in a function's cold part lie between the others. */
static void mark_table(const struct scan *scan, uint64_t table, bool is_relative)
{
	struct cursor entries = elf_file_at_address(scan->file, table);

	for (int i = 0; i < TABLE_LENGTH_LIMIT; i++) {
		const uint64_t target = is_relative
						? table + (uint64_t)(int32_t)cursor_u32(&entries)
						: cursor_u64(&entries);

		if (entries.failed || !elf_file_code_section(scan->file, target))
			return;
		if (code_contains(&scan->code, target))
			mark(scan->targets, target, JUMP_TARGET_OF_SWITCH);
	}
}

static void mark_reference(const struct scan *scan, struct reference reference)
{
	const bool is_inside = code_contains(&scan->code, reference.address);

	if (reference.kind == REFERENCE_TABLE)
		mark_table(scan, reference.address, false);
	else if (reference.kind == REFERENCE_RELATIVE && !is_inside)
		mark_table(scan, reference.address, true);
	else if (reference.kind == REFERENCE_RELATIVE || (reference.kind == REFERENCE_IMMEDIATE &&
							  is_inside && scan->file->type == ET_EXEC))
		mark(scan->targets, reference.address, 0);
}

static void scan_code(const struct scan *scan)
{
	for (uint64_t address = scan->code.address; code_contains(&scan->code, address);) {
		struct instruction instruction;
		struct reference reference;

		if (!scan->arch->patcher->read_reference(&scan->code, address, &instruction,
							 &reference)) {
			address += scan->arch->instruction_alignment;
			continue;
		}
		address += instruction.length;
		if (instruction.has_target)
			mark(scan->targets, instruction.target, 0);
		else
			mark_reference(scan, reference);
	}
}

/* Decoding starts afresh at each symbol. */
static void scan_section(struct scan *scan, const struct elf_section *section,
			 const struct symbols *symbols)
{
	struct cursor bytes = elf_file_section_bytes(scan->file, section);
	size_t next = symbols_index_from(symbols, section->address);

	for (uint64_t address = section->address; cursor_left(&bytes); next++) {
		const uint64_t to_symbol = next < symbols->all.count
						   ? symbols->all.items[next].address - address
						   : UINT64_MAX;
		const size_t size = (size_t)MIN(to_symbol, cursor_left(&bytes));

		scan->code = (struct code){ .bytes = cursor_bytes(&bytes, size),
					    .size = size,
					    .address = address };
		mark(scan->targets, address, 0);
		scan_code(scan);
		address += size;
	}
}

/* Such as the labels of a computed goto, in a program that is position-independent. */
static void mark_relocated(const struct scan *scan, const struct elf_section *section)
{
	struct cursor entries = elf_file_section_bytes(scan->file, section);
	struct elf_relocation relocation;

	while (elf_relocation_next(scan->file, section, &entries, &relocation))
		if (relocation.type == scan->arch->relocations.relative &&
		    elf_file_code_section(scan->file, relocation.addend))
			mark(scan->targets, relocation.addend, 0);
}

void jump_targets_find(struct binary *binary, struct map *targets)
{
	struct scan scan = { .file = binary_file(binary),
			     .arch = arch_by_id(binary_file(binary)->arch),
			     .targets = targets };

	vector_for_each(section, &scan.file->sections) {
		if (elf_section_is_code(section))
			scan_section(&scan, section, binary_symbols(binary));
		else if (elf_section_has_relocations(section))
			mark_relocated(&scan, section);
	}
}
