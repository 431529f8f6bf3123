/* The input is the memory of a Lua process. It starts with a version, an ABI and the thread. */
#include "runtime/lua/layout.h"
#include "runtime/lua/lua.h"
#include "tests/fuzz/held_thread.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct arch *const arches[] = { &arch_x86_64, &arch_arm, &arch_i386 };
	struct cursor input = cursor_over(data, size);
	const unsigned minor = cursor_u8(&input);
	const struct arch *arch = arches[cursor_u8(&input) % ARRAY_COUNT(arches)];
	const uint16_t flags = cursor_u16(&input);
	const uint8_t loops = (uint8_t)cursor_u32(&input);
	const struct held_thread thread = { .sp = cursor_u64(&input), .stack_size = 1024 };
	struct lua_layout layout = { .loop = { .start = cursor_u64(&input), .size = 1 } };
	const struct runtime_build build = {
		.runtime = &runtime_lua,
		.word_size = arch->word_size,
		.loops[0].size = 1,
		.placement = PLACEMENT_BY_ORDER,
		.is_linked_in = flags & 2,
		.layout = &layout,
	};

	if (size <= NATIVE_STACK_SIZE || !lua_layout_is_known(minor))
		return 0;
	memory = cursor_over(data, size);
	lua_layout_init(&layout, minor, arch);
	read_thread(&build, &thread, loops, flags & 1);
	return 0;
}
