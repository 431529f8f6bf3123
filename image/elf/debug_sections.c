#include "image/elf/debug_sections.h"

#include "arch/arch.h"
#include "base/number.h"
#include "base/parallel.h"
#include "base/text.h"
#include "image/elf/tables.h"

#include <sys/mman.h>

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
	PART_ALIGNMENT = 8,
	HUGE_PAGE_SIZE = 2 * 1024 * 1024,
};

struct extraction {
	const struct extract_plan *plan;
	uint8_t *bytes;
};

bool debug_sections_are_ready(const struct elf_file *file)
{
	vector_for_each(section, &file->sections)
		if ((section->flags & SHF_COMPRESSED) || text_starts_with(section->name, ".zdebug"))
			return false;
	return file->type != ET_REL;
}

static bool read_packing(const struct elf_file *file, struct extract_part *part, struct error *flaw)
{
	struct cursor *bytes = &part->packed;

	*bytes = elf_file_section_bytes(file, part->section);
	part->size = cursor_left(bytes);
	if (part->section->flags & SHF_COMPRESSED) {
		const uint32_t type = cursor_u32(bytes);

		part->packing = type == COMPRESSED_WITH_ZSTD ? PACKING_ZSTD : PACKING_DEFLATE;
		cursor_skip(bytes, file->word_size - 4u);
		part->size = cursor_word(bytes, file->word_size);
		cursor_skip(bytes, file->word_size);
	} else if (text_starts_with(part->section->name, ".zdebug")) {
		part->packing = PACKING_DEFLATE;
		bytes->big_endian = true;
		cursor_skip(bytes, strlen("ZLIB"));
		part->size = cursor_u64(bytes);
	}
	if (bytes->failed)
		return error_set(flaw, "%s is cut short", part->section->name);
	if (part->size > packing_size_limit(cursor_left(bytes)))
		return error_set(flaw, "%s claims an implausible %s", part->section->name,
				 number_format_size(part->size).text);
	return true;
}

static uint8_t *put(const struct elf_file *file, uint8_t *at, unsigned size, uint64_t value)
{
	for (unsigned i = 0; i < size; i++, value >>= 8)
		at[file->big_endian ? size - 1 - i : i] = (uint8_t)value;
	return at + size;
}

/* DWARF needs only absolute relocations. Gives their size, or 0 for any other type. */
static unsigned relocation_size(enum arch_id arch, uint32_t type)
{
	const struct relocation_types *types = &arch_traits(arch)->relocations;

	if (!type)
		return 0;
	return type == types->absolute_64 ? 8 : type == types->absolute_32 ? 4 : 0;
}

static void relocate(const struct elf_file *file, const struct elf_section *relocations,
		     uint8_t *bytes, size_t size)
{
	const struct elf_symbol_table symbols = elf_symbol_table_for(file, relocations);
	struct cursor entries = elf_file_section_bytes(file, relocations);
	struct elf_relocation entry;

	while (elf_relocation_next(file, relocations, &entries, &entry)) {
		const unsigned width = relocation_size(file->arch, entry.type);
		struct cursor field = cursor_over(bytes, size);

		field.big_endian = file->big_endian;
		cursor_skip(&field, entry.offset);
		const uint64_t in_place = cursor_word(&field, width);

		if (width && !field.failed)
			put(file, bytes + entry.offset, width,
			    elf_symbol_at(&symbols, entry.symbol).address +
				    (entry.has_addend ? entry.addend : in_place));
	}
}

static void fill_part(void *context, size_t index)
{
	const struct extraction *extraction = context;
	const struct elf_file *file = extraction->plan->file;
	struct extract_part *part = &extraction->plan->parts.items[index];
	uint8_t *bytes = extraction->bytes + part->offset;
	const size_t size = (size_t)part->size;
	struct error error;

	if (part->packing == PACKING_NONE)
		memcpy(bytes, part->packed.at, size);
	else if (!unpack_exactly(part->packing, part->packed, bytes, size, &error))
		part->flaw = xmemdup(&error, sizeof error);
	vector_for_each(section, &file->sections)
		if (file->type == ET_REL && elf_section_has_relocations(section) &&
		    section->info == (size_t)(part->section - file->sections.items))
			relocate(file, section, bytes, size);
}

static size_t file_header_size(const struct elf_file *file)
{
	return file->word_size == 4 ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
}

static size_t section_header_size(const struct elf_file *file)
{
	return file->word_size == 4 ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
}

/* The section headers follow at once: the null one, that of the names, then the parts'. */
static void put_file_header(const struct extract_plan *plan, uint8_t *bytes)
{
	const struct elf_file *file = plan->file;
	uint8_t *at = mempcpy(bytes, file->bytes, EI_NIDENT);

	at = put(file, at, 2, ET_DYN);
	at = put(file, at, 2, file->machine);
	at = put(file, at, 4, EV_CURRENT);
	at = put(file, at + 2 * file->word_size, file->word_size, file_header_size(file));
	at = put(file, at + 4, 2, file_header_size(file));
	at = put(file, at + 4, 2, section_header_size(file));
	at = put(file, at, 2, plan->parts.count + 2);
	put(file, at, 2, 1);
}

static void put_section_header(const struct elf_file *file, uint8_t *bytes, size_t index,
			       uint32_t type, const struct extract_part *part)
{
	uint8_t *at = bytes + file_header_size(file) + index * section_header_size(file);

	at = put(file, at, 4, part->name);
	at = put(file, at, 4, type);
	at = put(file, at + 2 * file->word_size, file->word_size, part->offset);
	put(file, at, file->word_size, part->size);
}

void extract_plan_put_head(const struct extract_plan *plan, uint8_t *bytes)
{
	const struct extract_part names = { .offset = plan->head_size - plan->names.size,
					    .size = plan->names.size };

	memset(bytes, 0, plan->head_size);
	memcpy(bytes + names.offset, plan->names.bytes, plan->names.size);
	put_file_header(plan, bytes);
	put_section_header(plan->file, bytes, 1, SHT_STRTAB, &names);
	for (size_t i = 0; i < plan->parts.count; i++) {
		const struct extract_part *part = &plan->parts.items[i];

		put_section_header(plan->file, bytes, i + 2, part->flaw ? SHT_NOBITS : SHT_PROGBITS,
				   part);
	}
}

void extract_plan_init(struct extract_plan *plan, const struct elf_file *file,
		       struct section_names names, struct error *flaw)
{
	*plan = (struct extract_plan){
		.file = file,
		.head_size =
			file_header_size(file) + (names.count + 2) * section_header_size(file) + 1,
	};
	for (size_t i = 0; i < names.count; i++)
		plan->head_size += sizeof ".debug_" + strlen(names.items[i]);
	plan->size = plan->head_size;
	buffer_append_byte(&plan->names, 0);
	for (size_t i = 0; i < names.count; i++) {
		struct extract_part part = {
			.section = elf_file_debug_section(file, names.items[i]),
			.offset = plan->size + -plan->size % PART_ALIGNMENT,
			.name = (uint32_t)plan->names.size,
		};

		if (!part.section || !read_packing(file, &part, flaw) ||
		    part.offset + part.size > SIZE_MAX / 4)
			continue;
		buffer_printf(&plan->names, ".debug_%s%c", names.items[i], 0);
		vector_push(&plan->parts, part);
		plan->size = (size_t)(part.offset + part.size);
	}
}

void extract_plan_fini(struct extract_plan *plan)
{
	vector_for_each(part, &plan->parts)
		free(part->flaw);
	vector_fini(&plan->parts);
	buffer_fini(&plan->names);
}

/* May fail, since too little memory for one file's DWARF should cost only that. */
static uint8_t *allocate(size_t size)
{
	void *bytes;

	if (size < HUGE_PAGE_SIZE)
		return malloc(size);
	if (posix_memalign(&bytes, HUGE_PAGE_SIZE, size) != 0)
		return NULL;
	/* Faulting small pages in would take a third as long as unpacking into them. */
	madvise(bytes, size, MADV_HUGEPAGE);
	return bytes;
}

struct elf_file *debug_sections_extract(const struct elf_file *file, struct section_names names,
					struct error *flaw)
{
	struct extraction extraction;
	CLEANUP(extract_plan_fini) struct extract_plan plan;
	struct error ignored;

	extract_plan_init(&plan, file, names, flaw);
	extraction = (struct extraction){ .plan = &plan, .bytes = allocate(plan.size) };
	if (!extraction.bytes) {
		error_set(flaw, "its DWARF needs %s of memory", number_format_size(plan.size).text);
		error_remedy(flaw, "raise the limit (ulimit -v)");
		return NULL;
	}
	parallel_for(plan.parts.count, fill_part, &extraction);
	extract_plan_put_head(&plan, extraction.bytes);
	vector_for_each(part, &plan.parts)
		if (part->flaw)
			*flaw = *part->flaw;
	return elf_file_adopt(extraction.bytes, plan.size, file->path, &ignored);
}
