/* Node.js, whose engine is V8. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime runtime_v8;
