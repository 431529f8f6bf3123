/*
 * Names PLT stubs by reading each one's code for the GOT slot that it jumps through, and then the
 * relocation of that slot. Counting stubs would not do: linkers order and size them as they like.
 */
#include "image/symbols/elf_symbols.h"

#include "arch/arm/op.h"
#include "arch/arm/stubs.h"
#include "base/map.h"
#include "base/text.h"
#include "image/elf/tables.h"

struct plt_scan {
	const struct elf_file *file;
	struct symbols *symbols;
	struct map targets; /* GOT slot -> name */
	VECTOR(struct symbol) stubs;
	const struct elf_section *section;
};

static bool is_indirect_relocation(const struct elf_file *file, uint32_t type)
{
	static const uint32_t types[ARCH_COUNT] = {
		[ARCH_X86_64] = R_X86_64_IRELATIVE,
		[ARCH_I386] = R_386_IRELATIVE,
		[ARCH_ARM64] = R_AARCH64_IRELATIVE,
		[ARCH_ARM] = R_ARM_IRELATIVE,
	};

	return type == types[file->arch];
}

/* The slot of a local IFUNC has no symbol, only the address of the resolver. */
static const char *indirect_name(const struct plt_scan *scan, const struct elf_relocation *entry)
{
	struct cursor slot = elf_file_at_address(scan->file, entry->offset);
	const uint64_t resolver =
		entry->has_addend ? entry->addend : cursor_word(&slot, scan->file->word_size);
	const struct symbol *symbol = symbols_find(scan->symbols, resolver);

	return symbol ? symbol->name : NULL;
}

static void read_targets(struct plt_scan *scan, const struct elf_section *section)
{
	const struct elf_symbol_table table = elf_symbol_table_for(scan->file, section);
	struct cursor entries = elf_file_section_bytes(scan->file, section);
	struct elf_relocation entry;

	while (elf_relocation_next(scan->file, section, &entries, &entry)) {
		if (entry.symbol)
			map_set_pointer(&scan->targets, entry.offset,
					elf_symbol_at(&table, entry.symbol).name);
		else if (is_indirect_relocation(scan->file, entry.type))
			map_set_pointer(&scan->targets, entry.offset, indirect_name(scan, &entry));
	}
}

static bool add_stub(struct plt_scan *scan, uint64_t start, uint64_t end, uint64_t slot)
{
	const char *target =
		map_get_pointer(&scan->targets, scan->file->word_size == 4 ? (uint32_t)slot : slot);

	if (!target || !*target)
		return false;
	AUTO_FREE char *name = xasprintf("%s@plt", target);

	vector_push(&scan->stubs,
		    (struct symbol){
			    .address = start,
			    .name = symbols_keep_name(scan->symbols, name, strlen(name)),
			    .size = (uint32_t)(end - start),
			    .is_plt = true,
		    });
	return true;
}

/* Where %ebx points in i386's position-independent code. */
static uint64_t got_address(const struct elf_file *file)
{
	const struct elf_section *got = elf_file_section(file, ".got.plt");

	got = got ? got : elf_file_section(file, ".got");
	return got ? got->address : 0;
}

/* With branch protection, the half of a stub that binds it lazily only pushes its number. */
static void add_lazy_x86_stub(struct plt_scan *scan, struct cursor code, uint64_t address)
{
	const struct elf_section *table = elf_file_section(scan->file, ".rela.plt");
	struct cursor entries = elf_file_section_bytes(scan->file, table);
	const uint64_t end = address + cursor_left(&code);
	struct elf_relocation entry;

	if (!table || cursor_u32(&code) != 0xfa1e0ff3 ||
	    cursor_u8(&code) != 0x68) /* endbr64; push */
		return;
	cursor_skip(&entries, (uint64_t)cursor_u32(&code) * sizeof(Elf64_Rela));
	if (elf_relocation_next(scan->file, table, &entries, &entry))
		add_stub(scan, address, end, entry.offset);
}

static void add_x86_stub(struct plt_scan *scan, struct cursor stub, uint64_t address)
{
	const uint64_t end = address + cursor_left(&stub);

	for (struct cursor rest = stub; cursor_left(&rest) >= 6; rest.at++) {
		struct cursor jump = rest;
		const uint16_t opcode = cursor_u16(&jump);
		uint64_t slot = (uint64_t)(int32_t)cursor_u32(&jump);

		if (opcode == 0xa3ff) /* jmp *slot(%ebx) */
			slot += got_address(scan->file);
		else if (opcode != 0x25ff) /* jmp *slot, or jmp *slot(%rip) */
			continue;
		if (scan->file->arch == ARCH_X86_64)
			slot += end - cursor_left(&jump);
		if (add_stub(scan, address, end, slot))
			return;
	}
	add_lazy_x86_stub(scan, stub, address);
}

static void scan_x86(struct plt_scan *scan, struct cursor code)
{
	/* A stub that is never bound lazily is a jump and a nop, in 8 bytes. */
	const bool is_short = cursor_left(&code) >= 8 && code.at[1] != 0x35 && code.at[7] == 0x90 &&
			      (code.at[0] == 0xff || code.at[0] == 0xf2);
	const size_t size = is_short ? 8 : 16;

	for (uint64_t address = scan->section->address; cursor_left(&code) >= size; address += size)
		add_x86_stub(scan, cursor_take(&code, size), address);
}

static void scan_arm64(struct plt_scan *scan, struct cursor code)
{
	uint64_t address = scan->section->address;

	for (uint32_t previous = 0; cursor_left(&code);
	     previous = cursor_u32(&code), address += 4) {
		struct cursor rest = code;
		uint64_t slot;

		if (a64_read_stub(&rest, address, &slot))
			add_stub(scan, previous == A64_BTI_C ? address - 4 : address,
				 address + (uint64_t)(rest.at - code.at), slot);
	}
}

static void scan_arm(struct plt_scan *scan, struct cursor code)
{
	uint64_t address = scan->section->address;

	for (uint32_t previous = 0; cursor_left(&code);
	     previous = cursor_u32(&code), address += 4) {
		const bool has_thumb_entry = (previous & 0xffff) == THUMB_BX_PC;
		struct cursor rest = code;
		uint64_t slot;

		if (!a32_read_stub(&rest, address, &slot) ||
		    !add_stub(scan, address, address + (uint64_t)(rest.at - code.at), slot) ||
		    !has_thumb_entry)
			continue;
		add_stub(scan, address - 4, address, slot);
		vector_last(&scan->stubs).is_thumb = true;
	}
}

void symbols_add_plt(struct symbols *symbols, const struct elf_file *file)
{
	static void (*const scanners[ARCH_COUNT])(struct plt_scan *, struct cursor) = {
		[ARCH_X86_64] = scan_x86,
		[ARCH_I386] = scan_x86,
		[ARCH_ARM64] = scan_arm64,
		[ARCH_ARM] = scan_arm,
	};
	struct plt_scan scan = { .file = file, .symbols = symbols };

	if (!scanners[file->arch] || file->type == ET_REL)
		return;
	vector_for_each(section, &file->sections)
		if (elf_section_has_relocations(section) && (section->flags & SHF_ALLOC))
			read_targets(&scan, section);
	vector_for_each(section, &file->sections) {
		struct cursor code = elf_file_section_bytes(file, section);

		scan.section = section;
		code.big_endian = false;
		if (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"))
			scanners[file->arch](&scan, code);
	}
	vector_for_each(stub, &scan.stubs)
		vector_push(&symbols->all, *stub);
	vector_fini(&scan.stubs);
	map_fini(&scan.targets);
}
