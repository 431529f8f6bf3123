/* Steps over V8's frames in a sample's stack, and names them. */
#pragma once

#include "runtime/jit.h"

extern const struct jit_reader v8_reader;
