/*
 * LuaJIT on x86-64. Its functions are not read, but its traces are led to their native callers.
 *
 * A trace has no frame of its own. It runs in the C frame of the interpreter, which it extends
 * downwards by an amount that only LuaJIT knows, so that frame is sought on the stack.
 */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime runtime_luajit;
