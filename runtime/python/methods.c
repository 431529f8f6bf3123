#include "runtime/python/methods.h"

enum {
	CODE_IS_FUNCTION = 0x1, /* CO_OPTIMIZED */
	CODE_IS_NESTED = 0x10,
	TYPE_IS_HEAP_BIT = 9,
	TYPE_IS_METATYPE_BIT = 31,

	/* In words. */
	CONTENT_AT = 2, /* what a cell, a property or any kind of method holds */
	TUPLE_ITEMS_AT = 3,
	KEYS_SIZE_AT = 1, /* PyDictKeysObject, which no header gives */
	KEYS_USED_AT = 4,
	KEYS_INDICES_AT = 5,
	ENTRY_SIZE = 3, /* hash, key, value */

	PROPERTY_FUNCTION_COUNT = 3,
	BASE_LIMIT = 32,
	CELL_LIMIT = 16,
	ENTRY_LIMIT = 2048,
	WRAPPER_LIMIT = 32,
	HINT_LIMIT = 32 * 1024,
	OPERAND_LIMIT = 64,
	/* A hint is a function, or else the number of searches that found none. */
	SEARCH_LIMIT = 4,
};

static uint64_t word_at(const struct python_process *process, uint64_t object, uint64_t index)
{
	return snapshot_word(process->memory, object + index * process->memory->word_size);
}

static uint64_t tuple_size(const struct python_process *process, uint64_t tuple, uint64_t limit)
{
	const uint64_t size = tuple ? python_word(process, tuple, PY_OBJECT_SIZE) : 0;

	return MIN(size, limit);
}

/* An argument that an inner function uses has been moved into a cell. */
static uint64_t first_argument(const struct python_process *process, uint64_t frame, uint64_t code)
{
	const uint64_t locals = python_address(process, frame, PY_FRAME_LOCALS);
	const uint64_t arguments = python_word(process, code, PY_CODE_CELL_ARGUMENTS);
	const uint64_t count = tuple_size(
		process, arguments ? python_word(process, code, PY_CODE_CELLS) : 0, CELL_LIMIT);
	const uint32_t first = (uint32_t)python_int(process, code, PY_CODE_LOCAL_COUNT);

	for (uint64_t i = 0; i < count; i++)
		if (!word_at(process, arguments, i))
			return word_at(process, word_at(process, locals, first + i), CONTENT_AT);
	return word_at(process, locals, 0);
}

/* Names are interned, so their addresses are compared. */
static uint64_t look_up(const struct python_process *process, uint64_t dict, uint64_t name)
{
	const uint64_t keys = python_word(process, dict, PY_DICT_KEYS);
	const uint64_t size = word_at(process, keys, KEYS_SIZE_AT);
	const uint64_t used = word_at(process, keys, KEYS_USED_AT);
	const uint64_t entries = keys + size * (size <= UINT8_MAX ? 1 : 2);

	for (uint64_t i = 0; used <= ENTRY_LIMIT && i < used; i++)
		if (word_at(process, entries, KEYS_INDICES_AT + i * ENTRY_SIZE + 1) == name)
			return word_at(process, entries, KEYS_INDICES_AT + i * ENTRY_SIZE + 2);
	return 0;
}

/* One that has been freed has no references. */
static bool is_function_of(const struct python_process *process, uint64_t object, uint64_t code)
{
	return word_at(process, object, 0) &&
	       python_has_type(process, object, MEMO_FUNCTION_TYPE, "function") &&
	       python_word(process, object, PY_FUNCTION_CODE) == code;
}

/* Looks inside properties, methods and the closures of decorators. */
static uint64_t unwrap(const struct python_process *process, uint64_t outermost, uint64_t code)
{
	uint64_t queue[WRAPPER_LIMIT] = { outermost };

	for (size_t next = 0, count = 1; next < count; next++) {
		const uint64_t object = queue[next];
		uint64_t holder = object, first = CONTENT_AT, held = 0;

		if (!object)
			continue;
		if (is_function_of(process, object, code))
			return object;
		if (python_has_type(process, object, MEMO_FUNCTION_TYPE, "function")) {
			holder = python_word(process, object, PY_FUNCTION_CLOSURE);
			first = TUPLE_ITEMS_AT;
			held = tuple_size(process, holder, CELL_LIMIT);
		} else if (python_type_is_named(process, object, "property")) {
			held = PROPERTY_FUNCTION_COUNT;
		} else {
			held = python_type_is_named(process, object, "cell") ||
			       python_type_is_named(process, object, "method") ||
			       python_type_is_named(process, object, "staticmethod") ||
			       python_type_is_named(process, object, "classmethod");
		}
		for (uint64_t i = 0; i < held && count < WRAPPER_LIMIT; i++)
			queue[count++] = word_at(process, holder, first + i);
	}
	return 0;
}

static bool has_flag(const struct python_process *process, uint64_t type, unsigned bit)
{
	return python_word(process, type, PY_TYPE_FLAGS) >> bit & 1;
}

static uint64_t search_classes(const struct python_process *process, uint64_t type, uint64_t code)
{
	const uint64_t name = python_word(process, code, PY_CODE_NAME);
	const uint64_t bases = python_word(process, type, PY_TYPE_BASES);
	uint64_t function = 0;

	for (uint64_t i = 0; !function && i < tuple_size(process, bases, BASE_LIMIT); i++) {
		const uint64_t base = word_at(process, bases, TUPLE_ITEMS_AT + i);

		if (has_flag(process, base, TYPE_IS_HEAP_BIT))
			function = unwrap(
				process,
				look_up(process, python_word(process, base, PY_TYPE_DICT), name),
				code);
	}
	return function;
}

static uint64_t search_argument(const struct python_process *process, uint64_t frame, uint64_t code)
{
	const uint64_t argument = python_int(process, code, PY_CODE_ARGUMENT_COUNT)
					  ? first_argument(process, frame, code)
					  : 0;

	if (!argument)
		return 0;

	const uint64_t type = python_word(process, argument, PY_OBJECT_TYPE);
	const uint64_t function = search_classes(process, type, code);

	return !function && has_flag(process, type, TYPE_IS_METATYPE_BIT)
		       ? search_classes(process, argument, code)
		       : function;
}

/* A frame does not say how many operands it has while it runs, so some of these are stale. */
static uint64_t search_operands(const struct python_process *process, uint64_t caller,
				uint64_t code)
{
	const uint64_t operands = python_word(process, caller, PY_FRAME_VALUES);
	const uint32_t count = (uint32_t)python_int(
		process, python_word(process, caller, PY_FRAME_CODE), PY_CODE_STACK_SIZE);

	for (uint32_t i = 0; i < MIN(count, OPERAND_LIMIT); i++) {
		const uint64_t function = unwrap(process, word_at(process, operands, i), code);

		if (function && !process->memory->failed)
			return function;
		process->memory->failed = false;
	}
	return 0;
}

static uint64_t search(const struct python_process *process, uint64_t frame, uint64_t code)
{
	const uint64_t caller = python_word(process, frame, PY_FRAME_PREVIOUS);
	const uint64_t function = search_argument(process, frame, code);

	if (function && !process->memory->failed)
		return function;
	process->memory->failed = false;
	return caller ? search_operands(process, caller, code) : 0;
}

/* functools.wraps() gives a function another's name, and marks it so. */
static bool has_borrowed_name(const struct python_process *process, uint64_t function)
{
	const uint64_t dict = python_word(process, function, PY_FUNCTION_DICT);

	return dict && python_word(process, dict, PY_OBJECT_SIZE);
}

static uint64_t find_function(const struct python_process *process, uint64_t frame, uint64_t code)
{
	struct map *hints = &process->memory->hints;
	const uint64_t name = python_word(process, code, PY_CODE_NAME);
	const uint64_t key = hash_u64(code) + name;
	const uint64_t hint = map_get(hints, key);

	if (hint == SEARCH_LIMIT)
		return 0;
	if (hint > SEARCH_LIMIT && is_function_of(process, hint, code))
		return hint;
	process->memory->failed = false;
	if (hints->count >= HINT_LIMIT) {
		map_fini(hints);
		*hints = (struct map){ 0 };
	}

	const uint64_t function = search(process, frame, code);

	if (!function)
		map_set(hints, key, hint < SEARCH_LIMIT ? hint + 1 : 1);
	else if (python_word(process, function, PY_FUNCTION_NAME) == name)
		map_set(hints, key, SEARCH_LIMIT);
	else
		map_set(hints, key, function);
	return function;
}

uint64_t python_find_qualified_name(const struct python_process *process, uint64_t frame,
				    uint64_t code)
{
	if (!(python_int(process, code, PY_CODE_FLAGS) & CODE_IS_FUNCTION))
		return 0;

	const uint64_t function = find_function(process, frame, code);

	if (function)
		return has_borrowed_name(process, function)
			       ? 0
			       : python_word(process, function, PY_FUNCTION_NAME);

	const uint64_t generator = python_word(process, frame, PY_FRAME_GENERATOR);

	return generator ? python_word(process, generator, PY_GENERATOR_NAME) : 0;
}

bool python_name_may_be_of(const struct python_process *process, const char *name, uint64_t code)
{
	const bool is_nested = python_int(process, code, PY_CODE_FLAGS) & CODE_IS_NESTED;

	return is_nested == (strstr(name, ">.") != NULL);
}
