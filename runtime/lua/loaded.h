/*
 * The names that functions have in package.loaded, such as "print" and "string.format".
 *
 * Searching every module takes too long for each sample. So an index says where each function was
 * seen, the name is read from there again every time, and the index is renewed now and then.
 */
#pragma once

#include "runtime/lua/process.h"

/* Once for each sample, before its names are asked for. */
void lua_loaded_prepare(const struct lua_process *process, uint64_t global);

/* `function` is the pointer in its value. False, with some text perhaps, if no module has it. */
bool lua_loaded_append_name(const struct lua_process *process, uint64_t function,
			    struct buffer *text);
