/*
 * Names PLT stubs by reading each one's code for the GOT slot that it jumps through, and then the
 * relocation of that slot. Counting stubs would not do: linkers order and size them as they like.
 */
#include "image/symbols/elf_symbols.h"

#include "arch/arch.h"
#include "base/map.h"
#include "base/text.h"
#include "image/elf/program.h"
#include "image/elf/tables.h"

struct plt_scan {
	struct stub_scan section; /* first, so that add_stub() finds the rest */
	const struct elf_file *file;
	struct symbols *symbols;
	struct map targets; /* GOT slot -> name */
	VECTOR(struct symbol) stubs;
};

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
		else if (entry.type == arch_by_id(scan->file->arch)->relocations.indirect)
			map_set_pointer(&scan->targets, entry.offset, indirect_name(scan, &entry));
	}
}

static bool find_numbered_slot(const struct elf_file *file, uint64_t index, uint64_t *slot)
{
	const struct elf_section *table = elf_file_section(file, ".rela.plt");
	struct cursor entries = elf_file_section_bytes(file, table);
	struct elf_relocation entry;

	cursor_skip(&entries, index * sizeof(Elf64_Rela));
	if (!table || !elf_relocation_next(file, table, &entries, &entry))
		return false;
	*slot = entry.offset;
	return true;
}

static bool add_stub(struct stub_scan *section, struct plt_stub stub)
{
	struct plt_scan *scan = (struct plt_scan *)section;

	if (stub.is_numbered && !find_numbered_slot(scan->file, stub.slot, &stub.slot))
		return false;

	const char *target =
		map_get_pointer(&scan->targets, stub.slot & word_mask(scan->file->word_size));

	if (!target || !*target)
		return false;
	AUTO_FREE char *name = xasprintf("%s@plt", target);

	vector_push(&scan->stubs,
		    (struct symbol){
			    .address = stub.start,
			    .name = symbols_keep_name(scan->symbols, name, strlen(name)),
			    .size = (uint32_t)(stub.end - stub.start),
			    .is_thumb = stub.is_thumb,
			    .is_plt = true,
		    });
	return true;
}

void symbols_add_plt(struct symbols *symbols, const struct elf_file *file)
{
	const struct arch *arch = arch_by_id(file->arch);
	struct plt_scan scan = { .section = { .got = elf_file_got(file), .add = add_stub },
				 .file = file,
				 .symbols = symbols };

	if (!arch || !arch->find_stubs || file->type == ET_REL)
		return;
	vector_for_each(section, &file->sections)
		if (elf_section_has_relocations(section) && (section->flags & SHF_ALLOC))
			read_targets(&scan, section);
	vector_for_each(section, &file->sections) {
		const struct cursor bytes = elf_file_section_bytes(file, section);

		scan.section.code = (struct code){ .bytes = bytes.at,
						   .size = cursor_left(&bytes),
						   .address = section->address };
		if (text_starts_with(section->name, ".plt") || text_equal(section->name, ".iplt"))
			arch->find_stubs(&scan.section);
	}
	vector_for_each(stub, &scan.stubs)
		vector_push(&symbols->all, *stub);
	vector_fini(&scan.stubs);
	map_fini(&scan.targets);
}
