/* Every hook of the two ARM tables, on arbitrary code. The first bytes choose the site. */
#include "arch/arch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor cursor = cursor_over(data, size);
	const uint8_t choice = cursor_u8(&cursor);
	const uint16_t offset = cursor_u16(&cursor);
	const uint64_t base = choice & 0x80 ? 0 : 0x10000;
	const struct arch *arch = choice & 1 ? &arch_arm64 : &arch_arm;
	const bool thumb = choice & 2;
	void *notes = NULL;
	const struct site site = {
		.address = base + offset % (cursor_left(&cursor) + 1),
		.is_return = choice & 4,
		.thumb = !(choice & 4) ? THUMB_UNKNOWN
			 : thumb       ? THUMB_YES
				       : THUMB_NO,
		.code = { cursor.at, cursor_left(&cursor), base },
		.is_jit = choice & 8,
		.function_start = choice & 16 ? base : 0,
		.function_end = choice & 16 ? base + size / 2 : 0,
		.entry = choice & 32 ? base + thumb : 0,
		.notes = choice & 8 ? NULL : &notes,
	};
	struct instruction instruction;
	struct rule rule = { 0 };

	arch->decode(&site.code, site.address, thumb, &instruction);
	arch->follows_call(&site.code, site.address, thumb);
	if (!arch->signal_rule(&site, &rule) && arch->find_rule(&site, &rule))
		arch->correct_rule(&site, &rule);
	if (notes)
		arch->free_notes(notes);
	return 0;
}
