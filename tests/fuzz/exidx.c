/* An arbitrary .ARM.exidx, whose entries may also point into it as into .ARM.extab. */
#include "arch/arm/exidx.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor cursor = cursor_over(data, size);
	const uint16_t address = cursor_u16(&cursor);
	const struct code table = { cursor.at, cursor_left(&cursor), 0x1000 };
	const struct site site = {
		.address = address,
		.is_return = address & 1,
		.exidx = table,
		.segments = &table,
		.segment_count = 1,
	};
	struct rule rule = { 0 };

	exidx_find_rule(&site, &rule);
	return 0;
}
