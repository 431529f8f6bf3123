#include "image/elf/fingerprint.h"

#include "image/elf/tables.h"

#include <endian.h>
#include <zlib.h>

enum {
	HASHED_SIZE_LIMIT = 1024 * 1024 * 1024,
	PIECE_SIZE = 1024 * 1024, /* the most that is resident at once */
};

/* zlib's two checksums side by side. All zero is an empty digest. */
struct digest {
	uint32_t crc;
	uint32_t adler;
	uint64_t size;
};

static void digest_add(struct digest *digest, const void *bytes, size_t size)
{
	digest->crc = (uint32_t)crc32_z(digest->crc, bytes, size);
	digest->adler = (uint32_t)adler32_z(digest->adler, bytes, size);
	digest->size += size;
}

static void digest_add_number(struct digest *digest, uint64_t number)
{
	const uint64_t stored = htole64(number);

	digest_add(digest, &stored, sizeof stored);
}

static void digest_add_part(struct digest *digest, const struct elf_file *file, struct cursor part)
{
	while (cursor_left(&part) && digest->size <= HASHED_SIZE_LIMIT) {
		const struct cursor piece = cursor_take(&part, MIN(cursor_left(&part), PIECE_SIZE));

		digest_add(digest, piece.at, cursor_left(&piece));
		if (cursor_left(&part))
			elf_file_release_pages(file);
	}
}

static uint64_t digest_value(const struct digest *digest)
{
	return digest->size > HASHED_SIZE_LIMIT ? 0 : (uint64_t)digest->adler << 32 | digest->crc;
}

/* strip rewrites the padding between sections, and patchelf the dynamic ones. */
static uint64_t hash_sections(const struct elf_file *file)
{
	struct digest digest = { 0 };

	if (!file->has_section_headers || file->is_debug_only)
		return 0;
	vector_for_each(section, &file->sections) {
		if (section->type != SHT_PROGBITS ||
		    (section->flags & (SHF_ALLOC | SHF_WRITE)) != SHF_ALLOC)
			continue;
		digest_add_number(&digest, section->address);
		digest_add_number(&digest, section->offset);
		digest_add_part(&digest, file, elf_file_section_bytes(file, section));
	}
	return digest_value(&digest);
}

/* The first segment may hold the ELF header, which says where the section headers are. */
static uint64_t hash_segments(const struct elf_file *file)
{
	struct digest digest = { 0 };

	vector_for_each(segment, &file->segments) {
		const uint64_t skipped = segment->offset ? 0 : sizeof(Elf64_Ehdr);

		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    segment->file_size <= skipped)
			continue;
		digest_add_number(&digest, segment->address);
		digest_add_number(&digest, segment->offset);

		struct cursor rest = elf_file_at_offset(file, segment->offset + skipped);

		digest_add_part(
			&digest, file,
			cursor_take(&rest, MIN(segment->file_size - skipped, cursor_left(&rest))));
	}
	return digest_value(&digest);
}

/* A sum, since strip --strip-debug reorders the table. */
static uint64_t hash_symbols(const struct elf_file *file)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, ".symtab"));
	uint64_t sum = 0, size = 0;

	for (size_t i = 0; i < table.count && size <= HASHED_SIZE_LIMIT; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);
		struct digest digest = { 0 };

		if (symbol.type != STT_FUNC || !symbol.is_defined)
			continue;
		digest_add_number(&digest, symbol.address);
		digest_add(&digest, symbol.name, strlen(symbol.name));
		sum += digest_value(&digest);
		size += digest.size;
	}
	return sum;
}

static uint64_t hash_lines(const struct elf_file *file)
{
	struct digest digest = { 0 };

	digest_add_part(&digest, file,
			elf_file_section_bytes(file, elf_file_debug_section(file, "line")));
	return digest_value(&digest);
}

struct fingerprint fingerprint_of(const struct elf_file *file)
{
	const uint64_t code = file->has_section_headers ? hash_sections(file) : hash_segments(file);

	if (!code)
		return (struct fingerprint){ 0 };
	return (struct fingerprint){ .code = code,
				     .symbols = hash_symbols(file),
				     .lines = hash_lines(file) };
}

static bool agrees_unless_stripped(uint64_t recorded, uint64_t (*hash)(const struct elf_file *),
				   const struct elf_file *file)
{
	const uint64_t own = recorded ? hash(file) : 0;

	return !own || own == recorded;
}

bool fingerprint_matches(const struct fingerprint *fingerprint, const struct elf_file *file)
{
	return fingerprint->code &&
	       (fingerprint->code == hash_sections(file) ||
		fingerprint->code == hash_segments(file)) &&
	       agrees_unless_stripped(fingerprint->symbols, hash_symbols, file) &&
	       agrees_unless_stripped(fingerprint->lines, hash_lines, file);
}

struct code_hashes fingerprint_code_hashes(const struct elf_file *file)
{
	return (struct code_hashes){ .of_sections = hash_sections(file),
				     .of_segments = hash_segments(file) };
}
