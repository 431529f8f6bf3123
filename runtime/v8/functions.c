#include "runtime/v8/functions.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>

#define DATA_SCHEME "data:"
#define FILE_SCHEME "file://"

enum {
	SHARED_DATA = 8,
	INTERPRETER_DATA_BYTECODE = 8,
	DEBUG_INFO_SCRIPT = 24,
	SCRIPT_LINE_OFFSET = 24,
	SCRIPT_ID = 64,
	SOURCE_CHUNK_SIZE = 256 * 1024,
	SCRIPT_ATTEMPTS = 3,

	/* A ScopeInfo is words: these, then its locals, then the parts that its flags announce. */
	SCOPE_FLAGS = 0,
	SCOPE_LOCAL_COUNT = 2,
	SCOPE_HEADER_LENGTH = 3,
	SCOPE_LISTED_NAMES_LIMIT = 75, /* from so many locals on, one table has their names */
	SCOPE_HAS_CLASS_VARIABLE = 1 << 10,
	SCOPE_HAS_NAME = 3 << 12,
	SCOPE_HAS_INFERRED_NAME = 1 << 14,
};

/* What a function's ScopeInfo says of it. */
struct scope {
	uint64_t name, inferred_name;
	uint64_t start, end;
};

static void script_free(struct v8_script *script)
{
	free(script->file);
	vector_fini(&script->line_starts);
	free(script);
}

void v8_scripts_fini(struct v8_scripts *scripts)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&scripts->by_id, &position));)
		script_free(map_entry_pointer(entry));
	map_fini(&scripts->by_id);
	*scripts = (struct v8_scripts){ 0 };
}

uint32_t v8_script_line(const struct v8_script *script, int32_t position)
{
	size_t low = 0, high = script->line_starts.count;

	if (position < 0 || !script->length || (uint32_t)position > script->length)
		return 0;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (script->line_starts.items[middle] <= (uint32_t)position)
			low = middle + 1;
		else
			high = middle;
	}
	return (uint32_t)MAX((int64_t)low + 1 + script->lines_before, 0);
}

/* ECMAScript ends a line at LF, CR, CR LF, U+2028 and U+2029. */
static bool find_lines(struct v8_memory *memory, const struct v8_characters *source,
		       struct v8_script *script)
{
	CLEANUP(buffer_fini) struct buffer chunk = { 0 };
	uint32_t previous = 0;

	for (uint32_t done = 0; done < source->length;) {
		const uint64_t count = MIN(source->length - done, SOURCE_CHUNK_SIZE);
		struct cursor units =
			v8_read(memory, source->address + (uint64_t)done * source->width,
				count * source->width, &chunk);

		if (units.failed)
			return false;
		while (cursor_left(&units)) {
			const uint32_t unit =
				source->width == 1 ? cursor_u8(&units) : cursor_u16(&units);

			done++;
			if (unit == '\n' && previous == '\r')
				vector_last(&script->line_starts) = done;
			else if (unit == '\n' || unit == '\r' || (unit | 1) == 0x2029)
				vector_push(&script->line_starts, done);
			previous = unit;
		}
	}
	return true;
}

/* A module's name is a URL. Its query can hold secrets, and a data URL is the module's text. */
static char *path_of(const char *name)
{
	if (text_starts_with(name, DATA_SCHEME))
		return xstrdup(DATA_SCHEME);

	const size_t length = strstr(name, "://") ? strcspn(name, "?#") : strlen(name);

	if (!text_starts_with(name, FILE_SCHEME "/"))
		return xstrndup(name, length);

	char *path = xstrndup(name + strlen(FILE_SCHEME), length - strlen(FILE_SCHEME));
	char *out = path;

	for (const char *in = path; *in; out++) {
		const bool is_escape = in[0] == '%' && isxdigit((unsigned char)in[1]) &&
				       isxdigit((unsigned char)in[2]);

		*out = is_escape ? (char)strtol((char[]){ in[1], in[2], 0 }, NULL, 16) : *in;
		in += is_escape ? 3 : 1;
	}
	*out = 0;
	return path;
}

/* Where there is none, V8 has an integer or `undefined`. */
static bool append_name(struct v8_memory *memory, uint64_t name, struct buffer *text)
{
	if (text->size || !v8_is_object(name))
		return true;
	return v8_is_string(memory, name) ? v8_append_string(memory, name, text)
					  : v8_has_type(memory, name, V8_TYPE_ODDBALL);
}

static int32_t script_id(struct v8_memory *memory, uint64_t script)
{
	return v8_has_type(memory, script, V8_TYPE_SCRIPT)
		       ? v8_integer(v8_field(memory, script, SCRIPT_ID))
		       : 0;
}

/* Its name and source may be young strings, which any collection moves, so they are checked. */
static struct v8_script *read_script(struct v8_memory *memory, uint64_t object, int32_t id)
{
	const uint32_t name_field = v8_constant(memory, V8_SCRIPT_NAME);
	const uint32_t source_field = v8_constant(memory, V8_SCRIPT_SOURCE);
	const uint64_t name = v8_field(memory, object, name_field);
	const uint64_t source = v8_field(memory, object, source_field);
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct v8_script *script = xcalloc(1, sizeof *script);
	struct v8_characters before = { 0 }, after = { 0 };
	const bool is_sound = v8_is_string(memory, source) && append_name(memory, name, &text);

	script->file = path_of(text.size ? buffer_text(&text) : "<anonymous>");
	script->lines_before = v8_integer(v8_field(memory, object, SCRIPT_LINE_OFFSET));
	if (v8_find_characters(memory, source, &before) && find_lines(memory, &before, script))
		script->length = before.length;
	jit_reread(memory->sample);
	v8_find_characters(memory, source, &after);
	if (is_sound && script_id(memory, object) == id && before.address == after.address &&
	    v8_field(memory, object, name_field) == name &&
	    v8_field(memory, object, source_field) == source)
		return script;
	script_free(script);
	return NULL;
}

static const struct v8_script *find_script(struct v8_memory *memory, struct v8_scripts *scripts,
					   uint64_t object)
{
	const int32_t id = script_id(memory, object);
	struct v8_script *script = map_get_pointer(&scripts->by_id, (uint32_t)id);

	if (script || !id)
		return script;
	for (unsigned attempt = 0; !script && attempt < SCRIPT_ATTEMPTS; attempt++)
		script = read_script(memory, object, id);
	if (script) {
		map_set_pointer(&scripts->by_id, (uint32_t)id, script);
		scripts->bytes += sizeof *script + strlen(script->file) +
				  script->line_starts.capacity * sizeof *script->line_starts.items;
	}
	return script;
}

static uint64_t script_of(struct v8_memory *memory, uint64_t shared)
{
	const uint64_t script = v8_field(memory, shared, v8_constant(memory, V8_SHARED_SCRIPT));

	return v8_has_type(memory, script, V8_TYPE_DEBUG_INFO)
		       ? v8_field(memory, script, DEBUG_INFO_SCRIPT)
		       : script;
}

static uint64_t scope_word(struct v8_memory *memory, uint64_t info, uint64_t index)
{
	return v8_field(memory, info, (index + 1) * V8_WORD);
}

/* Later versions have bare flags, and the positions before the locals. */
static bool read_scope(struct v8_memory *memory, uint64_t shared, struct scope *scope)
{
	const uint64_t info = v8_field(memory, shared, v8_constant(memory, V8_SHARED_NAME));

	if (!v8_has_type(memory, shared, V8_TYPE_SHARED) ||
	    !v8_has_type(memory, info, V8_TYPE_SCOPE_INFO))
		return false;

	uint64_t next = v8_constant(memory, V8_SCOPE_FIRST_LOCAL);
	const bool is_later = next > SCOPE_HEADER_LENGTH;
	const uint64_t flags = scope_word(memory, info, SCOPE_FLAGS) >> (is_later ? 0 : 32);
	const uint64_t locals = scope_word(memory, info, SCOPE_LOCAL_COUNT) >> 32;

	*scope = (struct scope){ 0 };
	next += (locals < SCOPE_LISTED_NAMES_LIMIT ? locals : 1) + locals;
	next += !!(flags & SCOPE_HAS_CLASS_VARIABLE);
	if (flags & SCOPE_HAS_NAME) {
		scope->name = scope_word(memory, info, next);
		next += 2;
	}
	if (flags & SCOPE_HAS_INFERRED_NAME)
		scope->inferred_name = scope_word(memory, info, next++);
	next = is_later ? SCOPE_HEADER_LENGTH : next;
	scope->start = scope_word(memory, info, next);
	scope->end = scope_word(memory, info, next + 1);
	/* A whole script or module has no name, and the latter has one more word before it. */
	if (!scope->start)
		scope->name = scope->inferred_name = 0;
	return v8_is_integer(scope->start) && v8_is_integer(scope->end) &&
	       v8_integer(scope->start) <= v8_integer(scope->end);
}

bool v8_function_identify(struct v8_memory *memory, uint64_t shared, struct v8_function_key *key)
{
	struct scope scope;

	if (!read_scope(memory, shared, &scope))
		return false;
	*key = (struct v8_function_key){ .script = script_id(memory, script_of(memory, shared)),
					 .start = v8_integer(scope.start),
					 .end = v8_integer(scope.end) };
	return key->script;
}

bool v8_function_read(struct v8_memory *memory, struct v8_scripts *scripts, uint64_t shared,
		      struct v8_function *function)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	struct scope scope;

	if (!read_scope(memory, shared, &scope) || !append_name(memory, scope.name, &name) ||
	    !append_name(memory, scope.inferred_name, &name))
		return false;
	function->script = find_script(memory, scripts, script_of(memory, shared));
	if (!function->script)
		return false;
	function->name = xstrdup(name.size ? buffer_text(&name) : "(anonymous)");
	function->first_line = v8_script_line(function->script, MAX(v8_integer(scope.start), 0));
	return true;
}

uint64_t v8_unwrap_bytecode(struct v8_memory *memory, uint64_t data)
{
	if (v8_has_type(memory, data, V8_TYPE_INTERPRETER_DATA))
		data = v8_field(memory, data, INTERPRETER_DATA_BYTECODE);
	return v8_has_type(memory, data, V8_TYPE_BYTECODE) ? data : 0;
}

uint64_t v8_function_bytecode(struct v8_memory *memory, uint64_t shared)
{
	if (!v8_has_type(memory, shared, V8_TYPE_SHARED))
		return 0;

	uint64_t data = v8_field(memory, shared, SHARED_DATA);

	if (v8_has_type(memory, data, V8_TYPE_CODE))
		data = v8_field(memory, data, memory->layout->version->code_data);
	return v8_unwrap_bytecode(memory, data);
}
