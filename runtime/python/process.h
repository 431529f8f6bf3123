/* A Python process while one of its threads is held: what the parts of the reader share. */
#pragma once

#include "runtime/python/layout.h"
#include "runtime/runtime.h"

/* The words of the thread's memo. */
enum python_memo {
	MEMO_THREAD,	  /* its PyThreadState, or 0 */
	MEMO_HANDLE,	  /* the pthread_t that this had */
	MEMO_INTERPRETER, /* the only one that there was */
	MEMO_CODE_TYPE,
	MEMO_STRING_TYPE,
	MEMO_BYTES_TYPE,
	MEMO_FUNCTION_TYPE,
};

struct python_process {
	const struct python_layout *layout;
	unsigned minor;
	struct snapshot *memory;
	uint64_t *memo;
};

static inline uint64_t python_address(const struct python_process *process, uint64_t object,
				      enum python_field field)
{
	return object + process->layout->offsets[field];
}

static inline uint64_t python_word(const struct python_process *process, uint64_t object,
				   enum python_field field)
{
	return snapshot_word(process->memory, python_address(process, object, field));
}

static inline int32_t python_int(const struct python_process *process, uint64_t object,
				 enum python_field field)
{
	return (int32_t)snapshot_number(process->memory, python_address(process, object, field), 4);
}

static inline uint8_t python_byte(const struct python_process *process, uint64_t object,
				  enum python_field field)
{
	return (uint8_t)snapshot_number(process->memory, python_address(process, object, field), 1);
}

/* By name, since a program that embeds Python can have its own copy of a type's symbol. */
static inline bool python_type_is_named(const struct python_process *process, uint64_t object,
					const char *name)
{
	const uint64_t type = python_word(process, object, PY_OBJECT_TYPE);
	const size_t size = strlen(name) + 1;
	char found[sizeof "staticmethod"];

	return snapshot_copy(process->memory, python_word(process, type, PY_TYPE_NAME), found,
			     size) &&
	       memcmp(found, name, size) == 0;
}

/* The same, for a type that the memo keeps. */
static inline bool python_has_type(const struct python_process *process, uint64_t object,
				   enum python_memo known, const char *name)
{
	const uint64_t type = python_word(process, object, PY_OBJECT_TYPE);

	if (type && type == process->memo[known])
		return true;
	if (!python_type_is_named(process, object, name))
		return false;
	process->memo[known] = type;
	return true;
}

/* In 3.11 and 3.12 the current frame is a variable of the interpreter's loop, in a _PyCFrame. */
static inline bool python_keeps_frame_in_cframe(const struct python_process *process)
{
	return process->minor == 11 || process->minor == 12;
}
