/* Knows the top of a process's stack by the lists of arguments and variables that exec left. */
#pragma once

#include "unwind/rules/execute.h"

/* Whether they begin at `sp`, or after the few words that a C library's entry point pushes. */
bool arguments_lie_at(const struct stack_view *stack, uint64_t sp, unsigned word_size);
