/* The name, file and lines of a function, from its SharedFunctionInfo and its Script. */
#pragma once

#include "runtime/v8/objects.h"

struct v8_script {
	char *file;
	int32_t lines_before;	      /* in the file */
	uint32_t length;	      /* in characters; 0 if its source could not be read */
	VECTOR(uint32_t) line_starts; /* after the first */
};

/* Those of one heap. All zero is empty. */
struct v8_scripts {
	struct map by_id;
	size_t bytes;
};

/* No two functions of a heap have the same. */
struct v8_function_key {
	int32_t script;
	int32_t start, end;
};

struct v8_function {
	char *name;
	const struct v8_script *script;
	uint32_t first_line;
};

void v8_scripts_fini(struct v8_scripts *scripts);

/* The line of a character, or 0. */
uint32_t v8_script_line(const struct v8_script *script, int32_t position);

bool v8_function_identify(struct v8_memory *memory, uint64_t shared, struct v8_function_key *key);

/* The caller frees the name. */
bool v8_function_read(struct v8_memory *memory, struct v8_scripts *scripts, uint64_t shared,
		      struct v8_function *function);

/* These give a BytecodeArray, or 0. `data` is what baseline code has in place of one. */
uint64_t v8_function_bytecode(struct v8_memory *memory, uint64_t shared);
uint64_t v8_unwrap_bytecode(struct v8_memory *memory, uint64_t data);
