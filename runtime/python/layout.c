#include "runtime/python/layout.h"

#define DESCRIPTION_COOKIE "xdebugpy"

typedef uint16_t offset_table[PY_FIELD_COUNT][PYTHON_ABI_COUNT];

/* Each version's table has what is new or has moved since the one before. 0 is spelt FIRST. */
enum {
	FIRST = UINT16_MAX
};

static const offset_table changes[PYTHON_FIRST_DESCRIBED - PYTHON_OLDEST] = {
	[9 - PYTHON_OLDEST] = {
		[PY_RUNTIME_INTERPRETERS] = { 32, 28, 24 },
		[PY_INTERPRETER_NEXT] = { FIRST, FIRST, FIRST },
		[PY_INTERPRETER_THREADS] = { 8, 4, 4 },
		[PY_THREAD_NEXT] = { 8, 4, 4 },
		[PY_THREAD_HANDLE] = { 176, 96, 96 },
		[PY_THREAD_FRAME] = { 24, 12, 12 },
		[PY_FRAME_PREVIOUS] = { 24, 12, 12 },
		[PY_FRAME_CODE] = { 32, 16, 16 },
		[PY_FRAME_INSTRUCTION] = { 104, 52, 52 },
		[PY_CODE_FIRST_LINE] = { 40, 32, 32 },
		[PY_CODE_FILE] = { 104, 64, 64 },
		[PY_CODE_NAME] = { 112, 68, 68 },
		[PY_CODE_LINES] = { 120, 72, 72 },
		[PY_OBJECT_TYPE] = { 8, 4, 4 },
		[PY_OBJECT_SIZE] = { 16, 8, 8 },
		[PY_TYPE_NAME] = { 24, 12, 12 },
		[PY_BYTES_DATA] = { 32, 16, 16 },
		[PY_STRING_LENGTH] = { 16, 8, 8 },
		[PY_STRING_STATE] = { 32, 16, 16 },
		[PY_STRING_ASCII_DATA] = { 48, 24, 24 },
		[PY_STRING_WIDE_DATA] = { 72, 36, 36 },
		[PY_FRAME_LOCALS] = { 360, 308, 308 },
		[PY_FRAME_VALUES] = { 64, 32, 32 },
		[PY_FRAME_GENERATOR] = { 96, 48, 48 },
		[PY_GENERATOR_NAME] = { 56, 28, 28 },
		[PY_CODE_STACK_SIZE] = { 32, 24, 24 },
		[PY_CODE_ARGUMENT_COUNT] = { 16, 8, 8 },
		[PY_CODE_LOCAL_COUNT] = { 28, 20, 20 },
		[PY_CODE_FLAGS] = { 36, 28, 28 },
		[PY_CODE_CELLS] = { 88, 56, 56 },
		[PY_CODE_CELL_ARGUMENTS] = { 96, 60, 60 },
		[PY_FUNCTION_CODE] = { 16, 8, 8 },
		[PY_FUNCTION_NAME] = { 104, 52, 52 },
		[PY_FUNCTION_DICT] = { 72, 36, 36 },
		[PY_FUNCTION_CLOSURE] = { 48, 24, 24 },
		[PY_TYPE_FLAGS] = { 168, 84, 84 },
		[PY_TYPE_DICT] = { 264, 132, 132 },
		[PY_TYPE_BASES] = { 344, 172, 172 },
		[PY_DICT_KEYS] = { 32, 24, 20 },
	},
	[10 - PYTHON_OLDEST] = {
		[PY_THREAD_CFRAME] = { 48, 32, 32 },
		[PY_THREAD_ROOT_CFRAME] = { 264, 152, 148 },
		[PY_CFRAME_PREVIOUS] = { 8, 4, 4 },
		[PY_FRAME_INSTRUCTION] = { 96, 52, 52 },
		[PY_FRAME_LOCALS] = { 352, 308, 308 },
		[PY_FRAME_GENERATOR] = { 88, 48, 48 },
		[PY_GENERATOR_NAME] = { 48, 24, 24 },
		[PY_FUNCTION_CODE] = { 48, 24, 24 },
		[PY_FUNCTION_NAME] = { 40, 20, 20 },
		[PY_FUNCTION_DICT] = { 88, 44, 44 },
		[PY_FUNCTION_CLOSURE] = { 72, 36, 36 },
	},
	[11 - PYTHON_OLDEST] = {
		[PY_RUNTIME_INTERPRETERS] = { 40, 28, 28 },
		[PY_INTERPRETER_THREADS] = { 16, 16, 12 },
		[PY_THREAD_HANDLE] = { 152, 88, 88 },
		[PY_THREAD_TID] = { 160, 92, 92 },
		[PY_THREAD_CFRAME] = { 56, 40, 40 },
		[PY_THREAD_ROOT_CFRAME] = { 336, 192, 192 },
		[PY_THREAD_TOP] = { 304, 176, 176 },
		[PY_THREAD_LIMIT] = { 312, 180, 180 },
		[PY_CFRAME_FRAME] = { 8, 4, 4 },
		[PY_CFRAME_PREVIOUS] = { 16, 8, 8 },
		[PY_FRAME_PREVIOUS] = { 48, 24, 24 },
		[PY_FRAME_INSTRUCTION] = { 56, 28, 28 },
		[PY_FRAME_OWNER] = { 69, 37, 37 },
		[PY_CODE_FIRST_LINE] = { 72, 48, 48 },
		[PY_CODE_FILE] = { 112, 80, 80 },
		[PY_CODE_NAME] = { 128, 88, 88 },
		[PY_CODE_LINES] = { 136, 92, 92 },
		[PY_CODE_INSTRUCTIONS] = { 184, 116, 116 },
	},
	[12 - PYTHON_OLDEST] = {
		[PY_INTERPRETER_THREADS] = { 72, 64, 60 },
		[PY_THREAD_HANDLE] = { 136, 80, 80 },
		[PY_THREAD_TID] = { 144, 84, 84 },
		[PY_THREAD_ROOT_CFRAME] = { 272, 156, 156 },
		[PY_THREAD_TOP] = { 240, 140, 140 },
		[PY_THREAD_LIMIT] = { 248, 144, 144 },
		[PY_CFRAME_FRAME] = { FIRST, FIRST, FIRST },
		[PY_CFRAME_PREVIOUS] = { 8, 4, 4 },
		[PY_FRAME_PREVIOUS] = { 8, 4, 4 },
		[PY_FRAME_CODE] = { FIRST, FIRST, FIRST },
		[PY_FRAME_OWNER] = { 70, 38, 38 },
		[PY_CODE_FIRST_LINE] = { 68, 44, 44 },
		[PY_CODE_INSTRUCTIONS] = { 192, 124, 124 },
		[PY_STRING_ASCII_DATA] = { 40, 20, 20 },
		[PY_STRING_WIDE_DATA] = { 56, 28, 28 },
	},
};

/* Which 64-bit word of _Py_DebugOffsets gives each field, in 3.13 and in 3.14. */
static const uint8_t described_at[PY_FIELD_COUNT][PYTHON_NEWEST + 1 - PYTHON_FIRST_DESCRIBED] = {
	[PY_RUNTIME_INTERPRETERS] = { 5, 5 }, [PY_INTERPRETER_NEXT] = { 8, 8 },
	[PY_INTERPRETER_THREADS] = { 9, 9 },  [PY_THREAD_NEXT] = { 21, 24 },
	[PY_THREAD_FRAME] = { 23, 26 },	      [PY_THREAD_HANDLE] = { 24, 27 },
	[PY_THREAD_TID] = { 25, 28 },	      [PY_FRAME_PREVIOUS] = { 29, 32 },
	[PY_FRAME_CODE] = { 30, 33 },	      [PY_FRAME_INSTRUCTION] = { 31, 34 },
	[PY_FRAME_OWNER] = { 33, 36 },	      [PY_CODE_FILE] = { 35, 40 },
	[PY_CODE_NAME] = { 37, 42 },	      [PY_CODE_LINES] = { 38, 43 },
	[PY_CODE_FIRST_LINE] = { 39, 44 },    [PY_CODE_INSTRUCTIONS] = { 43, 48 },
	[PY_OBJECT_TYPE] = { 45, 51 },	      [PY_TYPE_NAME] = { 47, 53 },
	[PY_OBJECT_SIZE] = { 65, 75 },	      [PY_BYTES_DATA] = { 66, 76 },
	[PY_STRING_STATE] = { 68, 78 },	      [PY_STRING_LENGTH] = { 69, 79 },
	[PY_STRING_ASCII_DATA] = { 70, 80 },
};

void python_layout_from_table(struct python_layout *layout, unsigned minor, enum python_abi abi)
{
	*layout = (struct python_layout){ .minor = minor };
	for (unsigned version = PYTHON_OLDEST; version <= minor; version++) {
		for (size_t field = 0; field < PY_FIELD_COUNT; field++) {
			const uint16_t offset = changes[version - PYTHON_OLDEST][field][abi];

			if (offset)
				layout->offsets[field] = offset == FIRST ? 0 : offset;
		}
	}
}

const char *python_layout_from_description(struct python_layout *layout, unsigned minor,
					   uint8_t word_size, struct cursor description)
{
	static const char unknown[] = "its description of its structures is not understood";
	struct cursor head = description;
	const uint8_t *cookie = cursor_bytes(&head, strlen(DESCRIPTION_COOKIE));
	const uint64_t version = cursor_u64(&head), is_free_threaded = cursor_u64(&head);

	*layout = (struct python_layout){ .minor = minor };
	if (head.failed || memcmp(cookie, DESCRIPTION_COOKIE, strlen(DESCRIPTION_COOKIE)) != 0 ||
	    version >> 16 != (3 << 8 | minor))
		return unknown;
	if (is_free_threaded)
		return "it is a free-threaded build";
	for (size_t field = 0; field < PY_FIELD_COUNT; field++) {
		const size_t index = described_at[field][minor - PYTHON_FIRST_DESCRIBED];
		struct cursor words = description;

		cursor_skip(&words, index * sizeof(uint64_t));

		const uint64_t offset = index ? cursor_u64(&words) : 0;

		if (words.failed || offset > INT16_MAX)
			return unknown;
		layout->offsets[field] = (uint16_t)offset;
	}
	/* PyCompactUnicodeObject adds utf8_length and utf8. */
	layout->offsets[PY_STRING_WIDE_DATA] =
		(uint16_t)(layout->offsets[PY_STRING_ASCII_DATA] + 2 * word_size);
	return NULL;
}
