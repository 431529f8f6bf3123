/*
 * Follows a thread's chain of Python frames, and finds which call of the interpreter's loop runs
 * each. The thread was stopped at any instruction, so the chain may be half linked.
 */
#pragma once

#include "runtime/runtime.h"

/* The `read` of struct runtime. */
bool python_read_frames(const struct runtime_instance *instance, const struct held_thread *thread,
			struct snapshot *memory, struct runtime_memo *memo,
			struct runtime_capture *capture);
