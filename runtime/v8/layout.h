/*
 * Where one build of V8 keeps what is read. Most of it comes from the v8dbg_ constants, which Node
 * exports for debuggers. What they leave out is in a table by version, or is the same in all.
 */
#pragma once

#include "runtime/v8/builtins.h"

enum {
	V8_WORD = 8,
	V8_BYTECODE_LIMIT = 256,
	V8_OPERAND_SCALES = 3,
};

enum v8_constant {
	/* Instance types; -1 where the version has none. */
	V8_TYPE_BYTECODE,
	V8_TYPE_BYTES,
	V8_TYPE_TRUSTED_BYTES,
	V8_TYPE_CODE,
	V8_TYPE_INSTRUCTIONS,
	V8_TYPE_DEBUG_INFO,
	V8_TYPE_INTERPRETER_DATA,
	V8_TYPE_ODDBALL,
	V8_TYPE_SCOPE_INFO,
	V8_TYPE_SCRIPT,
	V8_TYPE_SHARED,
	V8_TYPE_SHARED_WRAPPER,
	V8_FIRST_NONSTRING_TYPE,

	/* Offsets in objects. */
	V8_BYTECODE_DATA,
	V8_FUNCTION_SHARED,
	V8_SHARED_NAME,
	V8_SHARED_SCRIPT,
	V8_SCRIPT_NAME,
	V8_SCRIPT_SOURCE,
	V8_INSTRUCTIONS_START,

	V8_BASELINE_KIND,
	V8_SCOPE_FIRST_LOCAL,
	V8_TAGGED_SIZE_LOG,

	/* DWARF gives these two registers the numbers that V8 does. */
	V8_BYTECODE_REGISTER,
	V8_OFFSET_REGISTER,
	V8_CONSTANT_COUNT,
};

/* The opcodes of the descriptions of frames that deoptimisation rebuilds. */
struct v8_translation_format {
	const uint8_t *operand_counts;
	uint8_t opcode_count; /* the last repeats instructions of an earlier description */
	uint8_t first_begin;  /* of two */
};

struct v8_version {
	uint8_t major, minor;
	uint8_t node;

	uint8_t page_heap;	    /* the offset of the Heap's address in a page's metadata */
	bool has_page_metadata;	    /* apart from the page; or else it is the page's header */
	uint8_t state_before_count; /* from Heap::gc_state_ to Heap::ms_count_ */

	uint8_t bytecode_positions;
	uint8_t code_data;	/* deoptimisation data, or the bytecode of baseline code */
	uint8_t code_positions; /* or, for baseline code, the length of each bytecode's code */
	uint8_t code_flags;
	uint8_t code_size;
	uint8_t deopt_shift;  /* how many more elements come before the array of literals */
	uint8_t extent_size;  /* of an entry in the table of the builtins' places */
	uint8_t frame_vector; /* how far below fp an unoptimised frame has its feedback vector */

	uint8_t safepoint_count; /* its offset in Maglev's table; their format comes next */
	const struct v8_translation_format *maglev; /* NULL if its code is not taken apart */
};

struct v8_layout {
	const struct v8_version *version;
	int32_t constants[V8_CONSTANT_COUNT];

	/* All zero if the file hides them. */
	uint8_t bytecode_sizes[V8_OPERAND_SCALES][V8_BYTECODE_LIMIT];

	bool is_stripped;
	uint64_t builtins_end;
	size_t builtin_count;
	struct v8_builtin builtins[]; /* in order of offset */
};

/* NULL if its layout is not known. */
const struct v8_version *v8_version_find(uint32_t major, uint32_t minor);

/* NULL if the file does not describe V8. `version` is left NULL if it is not known. */
struct v8_layout *v8_layout_new(const struct elf_file *file, uint32_t *major, uint32_t *minor);

/* Why a process with this layout cannot be read, or NULL. */
const char *v8_layout_obstacle(const struct v8_layout *layout);

/* NULL if there is none at that offset in the file. */
const struct v8_builtin *v8_builtin_at(const struct v8_layout *layout, uint64_t offset);
