/* Turns the symbols of C++, Rust (both schemes), D and OCaml back into their source's names. */
#pragma once

#include "base/buffer.h"

enum name_style {
	NAME_FULL,
	NAME_SHORT, /* without template arguments, parameter lists and return type */
	NAME_RAW,
};

/* Any other name is appended as it is, though NAME_SHORT also shortens one already demangled. */
void demangle_append(struct buffer *out, const char *symbol, enum name_style style);
