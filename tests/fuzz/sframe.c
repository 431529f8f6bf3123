/* The input is a .sframe section, which is asked about the addresses before it. */
#include "image/elf/sframe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	TABLE_ADDRESS = 0x10000,
	STRIDE = 61,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct sframe table = sframe_over(cursor_over(data, size), TABLE_ADDRESS);
	struct sframe_row row;

	for (uint64_t address = 0; address < TABLE_ADDRESS; address += STRIDE)
		sframe_find_row(&table, address, &row);
	return 0;
}
