#include "arch/arm/pool.h"

#include "base/map.h"
#include "base/memory.h"

enum {
	PAGE_BYTES = 4096,
	PAGE_WORDS = PAGE_BYTES / 4,
	LITERAL_REACH = 4096 + 256, /* and some more, for Thumb decoding to fall into step */
	WIDE_RUN_LIMIT = 64,
	PADDING_LIMIT = 16,
};

/* One bit a word. */
struct page {
	uint8_t is_data[PAGE_WORDS / 8];
};

/* A halfword that cannot start a wide instruction ends one, so what follows it is a boundary. */
static bool follows_whole_instructions(const struct code *code, uint64_t address)
{
	unsigned run = 0;

	while (run < WIDE_RUN_LIMIT && thumb_is_wide(code_u16(code, address - 2 * (run + 1))))
		run++;
	return run % 2 == 0;
}

/* What the instruction at `address` would read beside the pc, if it is one; else 0. */
static uint64_t thumb_reference(const struct code *code, uint64_t address, uint16_t first)
{
	const uint64_t pc = word_below(address + 4);

	if (first >> 11 == 0x09 || first >> 11 == 0x14) /* ldr, adr */
		return pc + 4 * bits(first, 7, 0);
	if (first == 0xf8df) /* ldr.w */
		return pc + bits(code_u16(code, address + 2), 11, 0);
	if (first == 0xe9df || (first & 0xffbf) == 0xed9f) /* ldrd, vldr */
		return pc + 4 * bits(code_u16(code, address + 2), 7, 0);
	if ((first & 0xfbff) == 0xf20f) { /* adr.w */
		const uint16_t second = code_u16(code, address + 2);

		return pc + (bit(first, 10) << 11 | bits(second, 14, 12) << 8 | bits(second, 7, 0));
	}
	return 0;
}

static uint64_t a32_reference(uint64_t address, uint32_t word)
{
	const uint64_t pc = address + 8;

	if (bits(word, 19, 16) != ARM_PC)
		return 0;
	if (bits(word, 27, 20) == 0x59) /* ldr */
		return pc + bits(word, 11, 0);
	if ((bits(word, 27, 20) & 0xfb) == 0xd9) /* vldr */
		return pc + 4 * bits(word, 7, 0);
	if (bits(word, 27, 20) == 0x1c && bits(word, 7, 4) == 0xd) /* ldrd */
		return pc + (bits(word, 11, 8) << 4 | bits(word, 3, 0));
	if (bits(word, 27, 20) == 0x28) /* adr */
		return pc + a32_immediate(word);
	return 0;
}

/* Reads the code in order, so that the constants found on the way are not taken for loads. */
static void scan_page(const struct code *code, const struct isa *isa, uint64_t start,
		      struct page *page)
{
	const uint64_t first = start - LITERAL_REACH, size = LITERAL_REACH + PAGE_BYTES;
	const uint64_t code_start = code->address - first, end = MIN(code_start + code->size, size);
	bool is_data[(LITERAL_REACH + PAGE_BYTES) / 4] = { 0 };

	for (uint64_t offset = word_below(code_start < size ? code_start : 0); offset < end;) {
		const uint64_t at = first + offset;
		const uint32_t word = isa == &isa_a32 ? code_u32(code, at) : code_u16(code, at);

		if (is_data[offset / 4]) {
			offset = word_below(offset) + 4;
			continue;
		}

		const uint64_t target = isa == &isa_a32 ? a32_reference(at, word)
							: thumb_reference(code, at, (uint16_t)word);

		if (target > at && target - first < size)
			is_data[(target - first) / 4] = true;
		offset += isa == &isa_a32 || thumb_is_wide((uint16_t)word) ? 4 : 2;
	}
	*page = (struct page){ 0 };
	for (unsigned i = 0; i < PAGE_WORDS; i++)
		page->is_data[i / 8] |= (uint8_t)(is_data[LITERAL_REACH / 4 + i] << i % 8);
}

static const struct page *kept_page(const struct site *site, const struct isa *isa, uint64_t start)
{
	if (!*site->notes)
		*site->notes = xcalloc(1, sizeof(struct map));

	struct page *page = map_get_pointer(*site->notes, start | isa->is_thumb);

	if (!page) {
		page = xmalloc(sizeof *page);
		scan_page(&site->code, isa, start, page);
		map_set_pointer(*site->notes, start | isa->is_thumb, page);
	}
	return page;
}

void pool_free_notes(void *notes)
{
	const struct map_entry *entry;

	if (!notes)
		return;
	for (size_t position = 0; (entry = map_next(notes, &position));)
		free(map_entry_pointer(entry));
	map_fini(notes);
	free(notes);
}

/* Whether a load in the code before it reads the word that holds `address`. */
static bool pool_holds(const struct site *site, const struct isa *isa, uint64_t address)
{
	const unsigned offset = (unsigned)(address % PAGE_BYTES);

	if (!code_contains(&site->code, address))
		return false;

	const struct page *page = kept_page(site, isa, address - offset);

	return bit(page->is_data[offset / 32], offset / 4 % 8);
}

static unsigned padding_length(const struct isa *isa, const struct code *code, uint64_t address)
{
	const uint32_t word = code_u32(code, address);

	if (isa == &isa_a32)
		return word == 0xe320f000 || word == 0xe1a00000 ? 4 : 0;
	if ((uint16_t)word == 0xbf00 || (uint16_t)word == 0x46c0)
		return 2;
	return word == 0x8000f3af ? 4 : 0;
}

bool pool_begins(const struct site *site, const struct isa *isa, uint64_t address)
{
	for (uint64_t at = address; at < address + PADDING_LIMIT;) {
		const unsigned padding = padding_length(isa, &site->code, at);

		if (at % 4 == 0 && pool_holds(site, isa, at))
			return true;
		if (!padding)
			break;
		at += padding;
	}
	return false;
}

bool pool_leaves_as_code(const struct site *site, const struct isa *isa, uint64_t address)
{
	if (pool_holds(site, isa, address))
		return false;
	return !isa->is_thumb || follows_whole_instructions(&site->code, address) ||
	       (address % 4 == 0 && pool_holds(site, isa, address - 4));
}
