/* The input is a table of frames, behind an index that is made to lead to each of its entries. */
#include "unwind/rules/plain_row.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	ENTRY_LIMIT = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const struct arch *arch = arch_by_id(1 + cursor_u8(&input) % (ARCH_COUNT - 1));
	struct eh_frame table = { input, .word_size = arch->word_size };
	struct eh_entry entry;
	struct cfi_row row;

	for (unsigned i = 0; i < ENTRY_LIMIT && cursor_left(&input); i++) {
		const uint32_t pair[] = { 0, htole32((uint32_t)(input.at - table.bytes.at)) };
		struct cursor rest = input;

		table.index = cursor_over(pair, sizeof pair);
		if (eh_frame_next(&table, &rest, &entry)) {
			plain_row_find(&table, arch, entry.start, &row);
			plain_row_find(&table, arch, entry.end - 1, &row);
		}
		cursor_skip(&input, cursor_u32(&input));
	}
	/* And as an index, the same bytes lead anywhere. */
	table.index = table.bytes;
	plain_row_find(&table, arch, size, &row);
	return 0;
}
