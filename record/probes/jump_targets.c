#include "record/probes/jump_targets.h"

#include "arch/x86/decode.h"
#include "image/elf/tables.h"

enum {
	OPCODE_LEA = 0x8d,
	TABLE_LENGTH_LIMIT = 4096,
};

struct scan {
	const struct elf_file *file;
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

/* An address in an operand may be that of a label, or of a switch's table. */
static void mark_operand(const struct scan *scan, const struct x86_instruction *x86, uint64_t next)
{
	const uint64_t displacement = (uint64_t)(int64_t)x86->displacement;

	if (x86->is_rip_relative && x86->opcode == OPCODE_LEA) {
		if (code_contains(&scan->code, next + displacement))
			mark(scan->targets, next + displacement, 0);
		else
			mark_table(scan, next + displacement, true);
	} else if (x86->is_memory && x86->rm == X86_NO_BASE && x86->has_index) {
		mark_table(scan, displacement, false);
	} else if (code_contains(&scan->code, (uint64_t)x86->immediate) &&
		   scan->file->type == ET_EXEC) {
		mark(scan->targets, (uint64_t)x86->immediate, 0);
	}
}

static void scan_code(const struct scan *scan)
{
	for (uint64_t address = scan->code.address; code_contains(&scan->code, address);) {
		struct x86_instruction x86;

		if (!x86_measure(code_cursor(&scan->code, address), true, &x86)) {
			address++;
			continue;
		}

		const struct instruction flow = x86_flow(&x86, address, true);

		address += x86.length;
		if (flow.has_target)
			mark(scan->targets, flow.target, 0);
		else
			mark_operand(scan, &x86, address);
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
		if (relocation.type == R_X86_64_RELATIVE &&
		    elf_file_code_section(scan->file, relocation.addend))
			mark(scan->targets, relocation.addend, 0);
}

void jump_targets_find(struct binary *binary, struct map *targets)
{
	struct scan scan = { .file = binary_file(binary), .targets = targets };

	vector_for_each(section, &scan.file->sections) {
		if (elf_section_is_code(section))
			scan_section(&scan, section, binary_symbols(binary));
		else if (elf_section_has_relocations(section))
			mark_relocated(&scan, section);
	}
}
