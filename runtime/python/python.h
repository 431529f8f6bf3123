/* CPython 3.9 to 3.14. */
#pragma once

#include "runtime/runtime.h"

extern const struct runtime runtime_python;
