/* The formats are those of jit-interface.txt and jitdump-specification.txt in perf's manual. */
#include "image/jit/table.h"

#include "base/lines.h"
#include "base/text.h"
#include "libsample/catalog.h"

enum {
	DUMP_MAGIC = 0x4a695444,
	DUMP_HEADER_SIZE = 40,
	JITDUMP_FLAGS_ARCH_TIMESTAMP = 1,
	JIT_RECORD_HEADER_SIZE = 16,
	JIT_CODE_LOAD = 0,
	JIT_CODE_MOVE = 1,
	JIT_CODE_DEBUG_INFO = 2,
	RECORD_ALIGNMENT = 8,
	/* V8 adds this to the address of each line, for the ELF header that perf inject makes. */
	V8_LINE_SHIFT = 64,
};

#define V8_HEADER_PADDING 0xdeadbeef

void jit_table_fini(struct jit_table *table)
{
	vector_fini(&table->symbols);
	string_set_fini(&table->names);
	map_fini(&table->dumped);
	vector_fini(&table->lines);
}

static bool has_room(const struct jit_table *table, uint64_t size)
{
	return size && size <= UINT32_MAX && table->symbols.count < JIT_SYMBOL_LIMIT;
}

static string_id add_symbol(struct jit_table *table, uint64_t address, uint64_t size,
			    const void *name, size_t length)
{
	length = strnlen(name, MIN(length, NAME_LENGTH_LIMIT - 1));
	if (!length || !has_room(table, size))
		return 0;
	const string_id id = string_set_intern_bytes(&table->names, name, length);

	vector_push(&table->symbols, (struct jit_symbol){ address, (uint32_t)size, id });
	return id;
}

void jit_table_parse_map_line(struct jit_table *table, struct cursor line)
{
	struct scan text = scan_trim(scan_of_cursor(line));
	uint64_t address, size;

	table->line_count++;
	if (scan_is_empty(text) || *text.at == '#')
		return;
	if (!memchr(text.at, 0, scan_length(text)) && scan_hex_word(&text, &address) &&
	    scan_hex_word(&text, &size) && !scan_is_empty(text) && size <= UINT32_MAX) {
		scan_blanks(&text);
		add_symbol(table, address, size, text.at, scan_length(text));
	} else if (!table->odd_line_count++) {
		table->first_odd_line = table->line_count;
	}
}

uint64_t jit_table_parse_map(struct jit_table *table, struct cursor piece)
{
	struct cursor lines = lines_whole(piece);
	const size_t size = cursor_left(&lines);

	while (cursor_left(&lines))
		jit_table_parse_map_line(table, line_take(&lines));
	return !size && cursor_left(&piece) >= JIT_PIECE_SIZE ? cursor_left(&piece) : size;
}

static uint64_t parse_dump_header(struct jit_table *table, struct cursor piece)
{
	const uint32_t magic = cursor_u32(&piece);

	piece.big_endian = magic != DUMP_MAGIC;
	cursor_skip(&piece, 4); /* version */
	const uint32_t size = cursor_u32(&piece);

	if (size < DUMP_HEADER_SIZE || (piece.big_endian && __builtin_bswap32(magic) != DUMP_MAGIC))
		return 0;
	cursor_skip(&piece, 4); /* machine */
	table->dump_is_of_v8 = cursor_u32(&piece) == V8_HEADER_PADDING;
	cursor_skip(&piece, 12); /* pid and time */
	table->dump_counts_cycles = cursor_u64(&piece) & JITDUMP_FLAGS_ARCH_TIMESTAMP;
	if (piece.failed)
		return 0;
	table->has_dump_header = true;
	table->dump_is_big_endian = piece.big_endian;
	return size;
}

static bool is_file_name(const char *text)
{
	uint32_t character;
	size_t size;

	if (!*text || strlen(text) >= NAME_LENGTH_LIMIT)
		return false;
	while ((size = text_decode_utf8(text, &character)) && !text_is_control(character))
		text += size;
	return !*text;
}

/* False if it makes no sense: V8 often writes stray bytes in place of the file's name. */
static bool parse_line(struct jit_table *table, struct cursor *body)
{
	const uint64_t offset = cursor_u64(body) - table->lines_address -
				(table->dump_is_of_v8 ? V8_LINE_SHIFT : 0);
	const uint32_t line = cursor_u32(body);

	cursor_skip(body, 4); /* column */

	const char *file = cursor_string(body);
	const struct jit_line *last =
		table->lines.count > table->owned_lines ? &vector_last(&table->lines) : NULL;
	const bool repeats_file = last && text_equal(file, "\xff");

	if (body->failed || offset > UINT32_MAX || (last && offset < last->offset) ||
	    !(repeats_file || is_file_name(file)) || table->lines.count == JIT_SYMBOL_LIMIT)
		return false;

	const struct jit_line made = {
		.offset = (uint32_t)offset,
		.line = line,
		.file = repeats_file ? last->file : string_set_intern(&table->names, file),
	};

	vector_push(&table->lines, made);
	return true;
}

/* Keeps all of them or none. False if the record may only be incomplete. */
static bool parse_lines(struct jit_table *table, struct cursor body)
{
	table->lines.count = table->owned_lines;
	table->lines_address = cursor_u64(&body);

	uint64_t left = cursor_u64(&body);

	while (left && parse_line(table, &body))
		left--;
	if (left || cursor_left(&body) >= RECORD_ALIGNMENT)
		table->lines.count = table->owned_lines;
	return !body.failed;
}

/* For interpreted and baseline code, V8 gives offsets in the bytecode as if they were addresses. */
static bool has_false_lines(const struct jit_table *table, const struct jit_symbol *symbol)
{
	const char *colon = strchr(string_set_text(&table->names, symbol->name), ':');

	return table->dump_is_of_v8 && colon && (colon[1] == '~' || colon[1] == '^');
}

static void claim_lines(struct jit_table *table, struct jit_symbol *symbol)
{
	if (table->lines.count == table->owned_lines || table->lines_address != symbol->address ||
	    vector_last(&table->lines).offset > symbol->size || has_false_lines(table, symbol))
		return;
	symbol->first_line = (uint32_t)table->owned_lines;
	symbol->line_count = (uint32_t)(table->lines.count - table->owned_lines);
	table->owned_lines = table->lines.count;
}

/* False if the record has not been written as far as it is needed. */
static bool parse_record(struct jit_table *table, uint32_t kind, uint64_t time, struct cursor body)
{
	if (kind == JIT_CODE_DEBUG_INFO)
		return parse_lines(table, body);
	if (kind != JIT_CODE_LOAD && kind != JIT_CODE_MOVE)
		return true;
	/* pid, tid and the address of the mapping; then where moved code was before */
	cursor_skip(&body, kind == JIT_CODE_LOAD ? 16 : 24);
	const uint64_t address = cursor_u64(&body);
	const uint64_t size = cursor_u64(&body);
	const uint64_t index = cursor_u64(&body);
	const size_t number = kind == JIT_CODE_MOVE ? (size_t)map_get(&table->dumped, index) : 0;
	const struct jit_symbol moved =
		number ? table->symbols.items[number - 1] : (struct jit_symbol){ 0 };
	const char *name = kind == JIT_CODE_LOAD ? cursor_string(&body)
						 : string_set_text(&table->names, moved.name);

	if (body.failed)
		return false;
	const string_id id = add_symbol(table, address, size, name, strlen(name));

	map_set(&table->dumped, index, id ? table->symbols.count : 0);
	if (id) {
		struct jit_symbol *symbol = &vector_last(&table->symbols);

		symbol->latest = table->dump_counts_cycles ? 0 : time;
		if (kind == JIT_CODE_LOAD) {
			claim_lines(table, symbol);
		} else if (moved.size == size) {
			symbol->first_line = moved.first_line;
			symbol->line_count = moved.line_count;
		}
	}
	if (kind == JIT_CODE_LOAD)
		table->lines.count = table->owned_lines;
	return true;
}

uint64_t jit_table_parse_dump(struct jit_table *table, struct cursor piece)
{
	const size_t piece_size = cursor_left(&piece);
	uint64_t position = 0;

	if (!table->has_dump_header)
		return parse_dump_header(table, piece);
	piece.big_endian = table->dump_is_big_endian;
	while (position + JIT_RECORD_HEADER_SIZE <= piece_size) {
		struct cursor rest = piece;

		cursor_skip(&rest, position);
		const uint32_t kind = cursor_u32(&rest);
		const uint32_t size = cursor_u32(&rest);
		const uint64_t time = cursor_u64(&rest);

		if (size < JIT_RECORD_HEADER_SIZE)
			break;
		const size_t wanted = size - JIT_RECORD_HEADER_SIZE;
		const bool may_grow =
			wanted > cursor_left(&rest) && (position || piece_size < JIT_PIECE_SIZE);

		if (!parse_record(table, kind, time,
				  cursor_take(&rest, MIN(wanted, cursor_left(&rest)))) &&
		    may_grow)
			break;
		position += size;
	}
	return position;
}
