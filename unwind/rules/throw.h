/*
 * Just before it jumps to a handler, gcc's unwinder overwrites its own return address and saved
 * registers with the handler's. Its tables then lead to a frame that never called it.
 */
#pragma once

#include "unwind/walk/walk.h"

/*
 * Mends `caller`, as a RULE_THROWS rule gave it for `frame`, if that has happened. False if the
 * true caller is in doubt.
 */
bool throw_mend_caller(const struct walk_subject *subject, const struct stack_view *stack,
		       const struct walk_point *frame, struct registers *caller);
