/* PUC-Rio's Lua 5.1, 5.3 and 5.4. It is recognised by its messages, so it needs no symbols. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime runtime_lua;
