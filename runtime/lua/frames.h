/* Reads the calls of each lua_State that a held thread runs, and names them. */
#pragma once

#include "runtime/runtime.h"

/* The `read` of struct runtime. */
bool lua_read_frames(const struct runtime_instance *instance, const struct held_thread *thread,
		     struct snapshot *memory, struct runtime_memo *memo,
		     struct runtime_capture *capture);
