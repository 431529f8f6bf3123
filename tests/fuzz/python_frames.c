/* The input is a version and an ABI, then the memory of a Python process. */
#include "runtime/python/layout.h"
#include "runtime/python/python.h"
#include "tests/fuzz/held_thread.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const unsigned minor =
		PYTHON_OLDEST + (unsigned)cursor_u8(&input) % (PYTHON_NEWEST + 1 - PYTHON_OLDEST);
	const enum python_abi abi = cursor_u8(&input) % PYTHON_ABI_COUNT;
	const uint8_t loops = cursor_u8(&input), is_cut = cursor_u8(&input) & 1;
	struct python_layout layout;
	const struct runtime_build build = {
		.runtime = &runtime_python,
		.word_size = abi == PYTHON_ABI_64 ? 8 : 4,
		.loops[0].size = 1,
		.placement = minor >= 11 ? PLACEMENT_BY_ACTIVATION : PLACEMENT_BY_POINTER,
		.layout = &layout,
	};
	const struct held_thread thread = { .pid = 1, .tid = 1, .stack_size = NATIVE_STACK_SIZE };

	if (cursor_left(&input) <= NATIVE_STACK_SIZE)
		return 0;
	memory = input;
	/* With no description, a later version is tried with the last table. */
	if (minor < PYTHON_FIRST_DESCRIBED ||
	    python_layout_from_description(&layout, minor, build.word_size, input))
		python_layout_from_table(&layout, MIN(minor, PYTHON_FIRST_DESCRIBED - 1), abi);
	layout.minor = minor;
	read_thread(&build, &thread, loops, is_cut);
	return 0;
}
