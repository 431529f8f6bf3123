/*
 * Before 3.11 only a function or generator has a qualified name, and a frame does not refer to its
 * function. That is looked for in the classes of its first argument and among its caller's
 * operands, and counts if it has the frame's code.
 */
#pragma once

#include "runtime/python/process.h"

/* The address of the qualified name, or 0. It may leave the snapshot failed. */
uint64_t python_find_qualified_name(const struct python_process *process, uint64_t frame,
				    uint64_t code);

/* Nested code is shared by many functions, and a program may have renamed any of them. */
bool python_name_may_be_of(const struct python_process *process, const char *name, uint64_t code);
