#include "runtime/hotspot/methods.h"

#include "runtime/hotspot/jvm.h"

enum {
	CACHE_BYTES_LIMIT = 64 * 1024 * 1024,
	SYMBOL_LENGTH_LIMIT = 4096,
	LINE_TABLE_LIMIT = 256 * 1024,
	PLACE_COST = 4 * sizeof(struct map_entry),
	HAS_LINE_TABLE = 1 << 0,
	LINE_ESCAPE = 0xff,
};

static void java_method_free(struct java_method *method)
{
	if (!method)
		return;
	buffer_fini(&method->text);
	vector_fini(&method->lines);
	map_fini(&method->places);
	free(method);
}

void methods_fini(struct methods *methods)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&methods->by_address, &position));)
		java_method_free(map_entry_pointer(entry));
	map_fini(&methods->by_address);
	*methods = (struct methods){ 0 };
}

static bool append_symbol(const struct jvm *jvm, uint64_t symbol, struct buffer *out)
{
	const size_t length = (size_t)jvm_field(jvm, symbol, STRING_LENGTH);

	if (!length || length > SYMBOL_LENGTH_LIMIT)
		return false;

	uint8_t *bytes = buffer_reserve(out, length);

	out->size += length;
	return snapshot_copy(jvm->sample->memory, symbol + jvm->layout.values[STRING_BYTES], bytes,
			     length) &&
	       !memchr(bytes, 0, length);
}

static bool append_constant(const struct jvm *jvm, uint64_t pool, uint64_t index,
			    struct buffer *out)
{
	const uint64_t slot = pool + jvm->layout.values[SIZE_OF_POOL] + index * HOTSPOT_WORD;

	return index && index < jvm_field(jvm, pool, POOL_LENGTH) &&
	       append_symbol(jvm, snapshot_word(jvm->sample->memory, slot), out);
}

/* "java.util.TimSort.sort" and "java/util/TimSort.java" */
static bool read_names(const struct jvm *jvm, uint64_t body, struct buffer *text)
{
	const uint64_t pool = jvm_field(jvm, body, BODY_POOL);
	const uint64_t class = jvm_field(jvm, pool, POOL_CLASS);
	const uint64_t source =
		jvm_field(jvm, pool, POOL_SOURCE) | jvm_field(jvm, class, CLASS_SOURCE);
	CLEANUP(buffer_fini) struct buffer class_name = { 0 };

	if (!append_symbol(jvm, jvm_field(jvm, class, CLASS_NAME), &class_name))
		return false;

	const char *path = buffer_text(&class_name), *last_slash = strrchr(path, '/');
	/* A hidden class, such as a lambda's, ends in an address that differs from run to run. */
	const char *end = strstr(path, "+0x") ?: path + class_name.size;

	for (const char *at = path; at < end; at++)
		buffer_append_byte(text, *at == '/' ? '.' : (uint8_t)*at);
	buffer_append_byte(text, '.');
	if (!append_constant(jvm, pool, jvm_field(jvm, body, BODY_NAME), text))
		return false;
	buffer_append_byte(text, 0);
	if (source) {
		buffer_append(text, path, last_slash ? (size_t)(last_slash + 1 - path) : 0);
		if (!append_constant(jvm, pool, source, text))
			return false;
	} else {
		buffer_printf(text, "%.*s.class", (int)(end - path), path);
	}
	buffer_append_byte(text, 0);
	return true;
}

static uint32_t unpack_difference(const struct jvm *jvm, struct cursor *stream)
{
	const uint32_t number = jvm_unpack_number(jvm, stream);

	return (number >> 1) ^ (0 - (number & 1));
}

/* The table follows the bytecodes: differences from row to row, and then a 0. */
static bool read_lines(const struct jvm *jvm, uint64_t body, struct java_method *method)
{
	const uint64_t start = method->code + method->code_size;
	const uint64_t end = body + jvm_field(jvm, body, BODY_SIZE) * HOTSPOT_WORD;

	if (start > end)
		return false;
	if (!(jvm_field(jvm, body, BODY_FLAGS) & HAS_LINE_TABLE))
		return true;

	const size_t size = (size_t)MIN(end - start, LINE_TABLE_LIMIT);
	AUTO_FREE uint8_t *bytes = xmalloc(size + 1);
	struct cursor stream = cursor_over(bytes, size);
	struct line_start row = { 0 };

	snapshot_copy(jvm->sample->memory, start, bytes, size);
	for (uint32_t byte; (byte = cursor_u8(&stream));) {
		row.bytecode += byte == LINE_ESCAPE ? unpack_difference(jvm, &stream) : byte >> 3;
		row.line += byte == LINE_ESCAPE ? unpack_difference(jvm, &stream) : byte & 7;
		vector_push(&method->lines, row);
		method->first_line = MIN(method->first_line ?: row.line, row.line);
	}
	return !stream.failed;
}

static struct java_method *read_method(const struct jvm *jvm, uint64_t address)
{
	struct java_method *method = xcalloc(1, sizeof *method);

	jit_reread(jvm->sample);

	const uint64_t body = jvm_field(jvm, address, METHOD_BODY);

	method->code = body + jvm->layout.values[SIZE_OF_BODY];
	method->code_size = (uint32_t)jvm_field(jvm, body, BODY_CODE_SIZE);
	if (read_names(jvm, body, &method->text) && read_lines(jvm, body, method) &&
	    !jvm->sample->memory->failed)
		return method;
	java_method_free(method);
	return NULL;
}

/* Nothing tells two loadings of a class apart, and another may have been there between them. */
static bool is_same(const struct jvm *jvm, const struct java_method *old,
		    const struct java_method *new)
{
	return jvm->epochs.classes.count - old->proof.count < TWO_COLLECTIONS &&
	       old->code == new->code && old->code_size == new->code_size &&
	       old->first_line == new->first_line &&
	       old->text.size ==
		       new->text.size &&memcmp(old->text.bytes, new->text.bytes, new->text.size) ==
		       0;
}

static size_t size_of(const struct java_method *method)
{
	return sizeof *method + method->text.capacity +
	       method->lines.capacity * sizeof *method->lines.items +
	       method->places.count * PLACE_COST;
}

struct java_method *methods_find(struct jvm *jvm, uint64_t address)
{
	struct methods *methods = &jvm->methods;
	const struct epoch *epoch = &jvm->epochs.classes;

	if (methods->bytes > CACHE_BYTES_LIMIT)
		methods_fini(methods);

	struct java_method *old = map_get_pointer(&methods->by_address, address);

	if (old && proof_holds(jvm, epoch, &old->proof))
		return old;

	const uint64_t began = jvm->sample->now();
	struct java_method *new = address % HOTSPOT_WORD ? NULL : read_method(jvm, address);

	if (!new || !epochs_poll(jvm)) {
		java_method_free(new);
		return NULL;
	}

	const bool was_there = old && is_same(jvm, old, new);

	if (was_there)
		new->proof = old->proof;
	methods->bytes += size_of(new) - (old ? size_of(old) : 0);
	java_method_free(old);
	map_set_pointer(&methods->by_address, address, new);
	return proof_renew(jvm, epoch, &new->proof, began, was_there) ? new : NULL;
}

/* The rows need not be in order. */
static uint32_t line_at(const struct java_method *method, uint32_t bytecode)
{
	struct line_start best = { .line = method->first_line };

	vector_for_each(row, &method->lines) {
		if (row->bytecode == bytecode)
			return row->line;
		if (row->bytecode < bytecode && row->bytecode >= best.bytecode)
			best = *row;
	}
	return best.line;
}

place_id java_method_place(struct jvm *jvm, struct java_method *method, uint32_t bytecode,
			   place_id inlined_into)
{
	const char *name = (const char *)method->text.bytes;

	bytecode = bytecode < method->code_size ? bytecode : 0;

	place_id place = inlined_into ? 0 : (place_id)map_get(&method->places, bytecode);

	if (place)
		return place;
	place = jit_place(jvm->sample, &(struct jit_function){ .name = name,
							       .file = name + strlen(name) + 1,
							       .line = line_at(method, bytecode),
							       .first_line = method->first_line,
							       .inlined_into = inlined_into });
	if (place && !inlined_into) {
		map_set(&method->places, bytecode, place);
		jvm->methods.bytes += PLACE_COST;
	}
	return place;
}
