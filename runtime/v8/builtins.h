/*
 * V8's builtins: code in its own file, which lies end to end and has no unwind tables. A stripped
 * file still has V8's own tables of their names and sizes.
 */
#pragma once

#include "image/elf/elf.h"

#define V8_BUILTIN_PREFIX "Builtins_"

enum v8_builtin_kind {
	V8_NO_BUILTIN,
	V8_BUILTIN,
	V8_GLUE,	/* it only runs bytecode, or passes a call on */
	V8_CALLER,	/* glue that has no frame, but may move its return address down */
	V8_PROLOGUE,	/* glue that builds the frame of the baseline code that calls it */
	V8_INTERPRETER, /* its frame is that of an interpreted function */
	V8_ENTRY,	/* glue that C++ calls */
	V8_DEOPTIMIZER,
};

enum {
	V8_BUILTIN_NAME_SIZE = 84
};

struct v8_builtin {
	uint64_t offset; /* in the file */
	enum v8_builtin_kind kind;
	char name[V8_BUILTIN_NAME_SIZE]; /* without the prefix */
};

/* In any order. Each lasts until the next, and the last until `end`. */
struct v8_builtins {
	VECTOR(struct v8_builtin) list;
	uint64_t end;
};

void v8_builtins_add(struct v8_builtins *builtins, const char *name, uint64_t offset,
		     uint64_t size);

/* Adds all or none. `entry_size` is that of a LayoutDescription. */
void v8_builtins_search(struct v8_builtins *builtins, const struct elf_file *file,
			unsigned entry_size);
