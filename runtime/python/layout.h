/*
 * Where CPython keeps what a stack needs. From 3.13 the interpreter describes that itself. For
 * earlier versions there are tables, which tests/runtime/python.bats compares with the headers.
 */
#pragma once

#include "base/cursor.h"

enum {
	PYTHON_OLDEST = 9, /* minor versions */
	PYTHON_FIRST_DESCRIBED = 13,
	PYTHON_NEWEST = 14,
};

/* Offsets, with CPython's names where they differ. A version lacks some. */
enum python_field {
	PY_RUNTIME_INTERPRETERS,
	PY_INTERPRETER_NEXT,
	PY_INTERPRETER_THREADS,
	PY_THREAD_NEXT,
	PY_THREAD_HANDLE, /* thread_id, a pthread_t */
	PY_THREAD_TID,	  /* native_thread_id; from 3.11 */
	PY_THREAD_FRAME,  /* not in 3.11 and 3.12 */
	PY_THREAD_CFRAME, /* 3.10 to 3.12 */
	PY_THREAD_ROOT_CFRAME,
	PY_THREAD_TOP,	 /* datastack_top; 3.11 and 3.12 */
	PY_THREAD_LIMIT, /* datastack_limit; likewise */
	PY_CFRAME_FRAME, /* likewise */
	PY_CFRAME_PREVIOUS,
	PY_FRAME_PREVIOUS,
	PY_FRAME_CODE,
	PY_FRAME_INSTRUCTION, /* f_lasti, an int; from 3.11 a pointer */
	PY_FRAME_OWNER,	      /* from 3.11 */
	PY_CODE_FIRST_LINE,
	PY_CODE_FILE,
	PY_CODE_NAME, /* co_qualname, which came in 3.11; co_name before */
	PY_CODE_LINES,
	PY_CODE_INSTRUCTIONS, /* from 3.11 */
	PY_OBJECT_TYPE,
	PY_OBJECT_SIZE,
	PY_TYPE_NAME,
	PY_BYTES_DATA,
	PY_STRING_LENGTH,
	PY_STRING_STATE,
	PY_STRING_ASCII_DATA,
	PY_STRING_WIDE_DATA,
	/* The rest only before 3.11. */
	PY_FRAME_LOCALS,
	PY_FRAME_VALUES, /* f_valuestack */
	PY_FRAME_GENERATOR,
	PY_GENERATOR_NAME, /* gi_qualname */
	PY_CODE_STACK_SIZE,
	PY_CODE_ARGUMENT_COUNT,
	PY_CODE_LOCAL_COUNT,
	PY_CODE_FLAGS,
	PY_CODE_CELLS,
	PY_CODE_CELL_ARGUMENTS,
	PY_FUNCTION_CODE,
	PY_FUNCTION_NAME, /* func_qualname */
	PY_FUNCTION_DICT,
	PY_FUNCTION_CLOSURE,
	PY_TYPE_FLAGS,
	PY_TYPE_DICT,
	PY_TYPE_BASES, /* tp_mro */
	PY_DICT_KEYS,
	PY_FIELD_COUNT,
};

enum python_abi {
	PYTHON_ABI_64,
	PYTHON_ABI_32,
	PYTHON_ABI_32_PACKED, /* 64-bit integers are aligned to 4 bytes */
	PYTHON_ABI_COUNT,
};

struct python_layout {
	unsigned minor;
	uint16_t offsets[PY_FIELD_COUNT];
};

/* For a version from PYTHON_OLDEST to before PYTHON_FIRST_DESCRIBED. */
void python_layout_from_table(struct python_layout *layout, unsigned minor, enum python_abi abi);

/*
 * For a later one, up to PYTHON_NEWEST, from the _Py_DebugOffsets at the start of _PyRuntime.
 * Returns why that cannot be used, or NULL.
 */
const char *python_layout_from_description(struct python_layout *layout, unsigned minor,
					   uint8_t word_size, struct cursor description);
