/* Writes an input for tests/fuzz/lua_frames.c: a real Lua, with its heap and C stack in one array.
 */
#include "lua_headers.h"

#include <execinfo.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

static struct {
	uint8_t minor, arch, is_cut, unused;
	uint32_t loops;
	uint64_t sp, loop;
	_Alignas(16) char heap[48 * 1024 - 32];
	char stack[16 * 1024];
} memory __attribute__((aligned(65536))), copy;
static size_t used;
static lua_State *lua;

static void *allocate(void *unused, void *old, size_t old_size, size_t size)
{
	char *block = memory.heap + used;

	(void)unused;
	if (!size || size > sizeof memory.heap - used)
		return NULL;
	used += (size + 7) & ~(size_t)7;
	return old ? memcpy(block, old, old_size < size ? old_size : size) : block;
}

static int take_copy(lua_State *caller)
{
	void *callers[3];

	(void)caller;
	backtrace(callers, 3);
	memory.minor = LUA_VERSION_NUM % 100;
	memory.loops = 1 << 2;
	memory.sp = (uintptr_t)callers;
	memory.loop = (uintptr_t)callers[2];
	copy = memory;
	memory.sp = 0;
	return 0;
}

static void run(void)
{
	lua_pcall(lua, 0, 0, 0);
}

int main(void)
{
	ucontext_t outer, inner;

	backtrace(&(void *){ 0 }, 1); /* which loads a library */
	lua = lua_newstate(allocate, NULL);
	luaL_openlibs(lua);
	lua_register(lua, "take_copy", take_copy);
	luaL_loadstring(lua,
			"local t = {} function t:inner(...) take_copy() end\n"
			"local function middle() t:inner(1) end function outer() middle() end\n"
			"outer()");
	getcontext(&inner);
	inner.uc_stack = (stack_t){ .ss_sp = memory.stack, .ss_size = sizeof memory.stack };
	inner.uc_link = &outer;
	makecontext(&inner, run, 0);
	swapcontext(&outer, &inner);
	return !copy.sp || !fwrite(&copy, sizeof copy, 1, stdout);
}
