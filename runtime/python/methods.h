/*
 * Before 3.11 only a function has a qualified name, and a frame does not refer to its function. A
 * method's is looked for in the classes of its first argument, and counts if it has the frame's
 * code.
 */
#pragma once

#include "runtime/python/process.h"

/* The address of the qualified name, or 0. It may leave the snapshot failed. */
uint64_t python_find_method_name(const struct python_process *process, uint64_t frame,
				 uint64_t code);
