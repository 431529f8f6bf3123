#include "image/elf/headers.h"

#include "arch/arch.h"
#include "base/text.h"

enum {
	SEGMENT_LIMIT = 4096,
	ALIGNMENT_LIMIT = 1024 * 1024,
};

static void read_segments(struct elf_file *file, Elf *handle)
{
	GElf_Phdr header;

	for (int i = 0; i < SEGMENT_LIMIT && gelf_getphdr(handle, i, &header); i++)
		vector_push(&file->segments, (struct elf_segment){
						     .type = header.p_type,
						     .flags = header.p_flags,
						     .offset = header.p_offset,
						     .address = header.p_vaddr,
						     .file_size = header.p_filesz,
						     .memory_size = header.p_memsz,
						     .alignment = header.p_align,
					     });
}

static void read_sections(struct elf_file *file, Elf *handle)
{
	struct cursor names = cursor_over(NULL, 0);
	size_t names_index;
	GElf_Shdr header;

	if (elf_getshdrstrndx(handle, &names_index) == 0 &&
	    gelf_getshdr(elf_getscn(handle, names_index), &header))
		names = elf_file_at_offset(file, header.sh_offset);
	for (size_t i = 0; gelf_getshdr(elf_getscn(handle, i), &header); i++) {
		struct cursor name = names;

		cursor_skip(&name, header.sh_name);
		vector_push(&file->sections, (struct elf_section){
						     .name = cursor_string(&name),
						     .type = header.sh_type,
						     .link = header.sh_link,
						     .info = header.sh_info,
						     .flags = header.sh_flags,
						     .address = header.sh_addr,
						     .offset = header.sh_offset,
						     .size = header.sh_size,
						     .alignment = header.sh_addralign,
					     });
	}
}

const char *elf_headers_supplement(const struct elf_file *file, char build_id[BUILD_ID_TEXT_SIZE])
{
	struct cursor link = elf_file_section_bytes(file, elf_file_section(file, ".debug_sup"));

	cursor_skip(&link, sizeof(uint16_t) + sizeof(uint8_t)); /* its version and role */
	const char *path = cursor_string(&link);
	const uint64_t size = cursor_varint(&link);

	return build_id_from_bytes(cursor_take(&link, size), build_id) ? path : NULL;
}

static void read_build_id(struct elf_file *file)
{
	vector_for_each(segment, &file->segments) {
		struct cursor notes = elf_file_at_offset(file, segment->offset);

		if (segment->type == PT_NOTE &&
		    build_id_from_notes(cursor_take(&notes, segment->file_size), file->build_id))
			return;
	}
	vector_for_each(section, &file->sections)
		if (section->type == SHT_NOTE &&
		    build_id_from_notes(elf_file_section_bytes(file, section), file->build_id))
			return;
	/* A supplementary file has no segments. */
	if (!file->segments.count)
		elf_headers_supplement(file, file->build_id);
}

/* As layout_sections() in the kernel's module loader: lasting code first, in file order. */
static void lay_out_module(struct elf_file *file)
{
	uint64_t address = MODULE_TEXT_ADDRESS;

	for (int pass = 0; pass < 2; pass++) {
		vector_for_each(section, &file->sections) {
			const bool comes_first = elf_section_is_code(section) &&
						 !text_starts_with(section->name, ".init");

			if (!(section->flags & SHF_ALLOC) || comes_first != (pass == 0))
				continue;
			if (section->alignment > 1 && section->alignment <= ALIGNMENT_LIMIT)
				address += -address % section->alignment;
			section->address = address;
			address += section->size;
			if (elf_section_is_code(section) && section->type != SHT_NOBITS &&
			    file->segments.count < SEGMENT_LIMIT)
				vector_push(&file->segments,
					    (struct elf_segment){ PT_LOAD, PF_R | PF_X,
								  section->offset, section->address,
								  section->size, section->size });
		}
	}
}

static void add_section(struct elf_file *file, struct elf_section section)
{
	if (elf_file_address_to_offset(file, section.address, &section.offset))
		vector_push(&file->sections, section);
}

static uint64_t dynamic_value(const struct elf_file *file, uint64_t wanted)
{
	const struct elf_segment *segment = elf_file_segment(file, PT_DYNAMIC);
	struct cursor entries = elf_file_at_offset(file, segment ? segment->offset : file->size);
	uint64_t tag;

	while ((tag = cursor_word(&entries, file->word_size)) != DT_NULL) {
		const uint64_t value = cursor_word(&entries, file->word_size);

		if (tag == wanted)
			return value;
	}
	return 0;
}

/* No entry gives the size of the symbol table, but every linker puts one of these after it. */
static uint64_t dynamic_symbols_size(const struct elf_file *file, uint64_t start)
{
	static const uint64_t followers[] = { DT_STRTAB, DT_VERSYM, DT_GNU_HASH, DT_HASH };
	uint64_t size = 0;

	for (size_t i = 0; i < ARRAY_COUNT(followers); i++) {
		const uint64_t next = dynamic_value(file, followers[i]);

		if (next > start && (!size || next - start < size))
			size = next - start;
	}
	return size;
}

/* Nothing tells where the PLT is. Where its entries show that they are some, all code is searched.
 */
static void derive_plt(struct elf_file *file)
{
	const bool has_addends = dynamic_value(file, DT_PLTREL) == DT_RELA;
	const struct elf_section *symbols = elf_file_section(file, ".dynsym");
	const struct elf_section *text = elf_file_section(file, ".text");

	if (!symbols || !text || !arch_traits(file->arch)->has_link_register)
		return;

	const uint32_t link = (uint32_t)(symbols - file->sections.items);

	add_section(file, (struct elf_section){ .name = ".plt",
						.type = SHT_PROGBITS,
						.address = text->address,
						.size = text->size });
	add_section(file, (struct elf_section){ .name = has_addends ? ".rela.plt" : ".rel.plt",
						.type = has_addends ? SHT_RELA : SHT_REL,
						.link = link,
						.flags = SHF_ALLOC,
						.address = dynamic_value(file, DT_JMPREL),
						.size = dynamic_value(file, DT_PLTRELSZ) });
}

/* Small boards often run files without section headers, as sstrip leaves them. */
static void derive_sections(struct elf_file *file)
{
	const uint64_t symbols = dynamic_value(file, DT_SYMTAB);

	vector_push(&file->sections, (struct elf_section){ .name = "" });
	add_section(file, (struct elf_section){ .name = ".dynstr",
						.type = SHT_STRTAB,
						.address = dynamic_value(file, DT_STRTAB),
						.size = dynamic_value(file, DT_STRSZ) });
	add_section(file, (struct elf_section){ .name = ".dynsym",
						.type = SHT_DYNSYM,
						.link = 1,
						.address = symbols,
						.size = dynamic_symbols_size(file, symbols) });
	vector_for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && (segment->flags & PF_X))
			add_section(file, (struct elf_section){ .name = ".text",
								.type = SHT_PROGBITS,
								.flags = SHF_ALLOC | SHF_EXECINSTR,
								.address = segment->address,
								.size = segment->file_size });
	derive_plt(file);
}

static void note_missing_code(struct elf_file *file)
{
	vector_for_each(section, &file->sections)
		file->is_debug_only |=
			section->type == SHT_NOBITS && text_equal(section->name, ".text");
	vector_for_each(segment, &file->segments)
		if (file->is_debug_only)
			segment->file_size = 0;
}

/* Nothing can load a library with no dynamic segment. Before 6.1, perf wrote no segment at all. */
static void note_generated_code(struct elf_file *file)
{
	const struct elf_section *text = elf_file_section(file, ".text");

	file->is_generated = file->type == ET_DYN && text && text->address == file->entry &&
			     !elf_file_segment(file, PT_DYNAMIC);
	if (file->is_generated && !file->segments.count)
		vector_push(&file->segments, (struct elf_segment){ .type = PT_LOAD,
								   .flags = PF_R | PF_X,
								   .offset = text->offset,
								   .address = text->address,
								   .file_size = text->size,
								   .memory_size = text->size });
}

static bool read_headers(struct elf_file *file, Elf *handle)
{
	GElf_Ehdr header;

	if (elf_kind(handle) != ELF_K_ELF || !gelf_getehdr(handle, &header))
		return false;

	file->machine = header.e_machine;
	file->type = header.e_type;
	file->word_size = header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	file->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	file->entry = header.e_entry;

	const struct arch *arch =
		arch_by_elf_header(file->machine, file->word_size, file->big_endian);

	file->arch = arch ? arch->id : ARCH_UNKNOWN;
	read_segments(file, handle);
	read_sections(file, handle);
	file->has_section_headers = file->sections.count;
	read_build_id(file);
	note_missing_code(file);
	note_generated_code(file);
	if (file->type == ET_REL)
		lay_out_module(file);
	else if (!file->sections.count)
		derive_sections(file);
	return true;
}

bool elf_headers_read(struct elf_file *file)
{
	if (file->size < SELFMAG || memcmp(file->bytes, ELFMAG, SELFMAG) != 0)
		return false;
	Elf *handle = elf_file_new_handle(file);
	const bool is_elf = read_headers(file, handle);

	elf_end(handle);
	return is_elf;
}
