/* The input is the memory of a Go process whose thread runs C. It starts with the layout. */
#include "runtime/go/go.h"
#include "tests/fuzz/held_thread.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct go_layout layout = { .arch = &arch_x86_64, .goroutine_at = 8 };
	const struct held_thread thread = { .sp = cursor_u64(&input), .stack_size = 1024 };
	const struct runtime_build build = { .runtime = &runtime_go,
					     .word_size = 8,
					     .placement = PLACEMENT_NONE,
					     .layout = &layout };

	layout.way_address = cursor_u8(&input);
	layout.frame_size = cursor_u8(&input);
	if (input.failed)
		return 0;
	memory = cursor_over(data, size);
	read_thread(&build, &thread, 0, false);
	return 0;
}
