/* One step through HotSpot's generated code. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* For a frame in the code cache: names it, and returns whether its caller was found. */
bool jvm_step(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller);
