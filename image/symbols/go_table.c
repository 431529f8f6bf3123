/* The layouts are those of pcHeader, functab, _func, moduledata and inlinedCall in Go's runtime. */
#include "image/symbols/go_table.h"

#include "image/elf/tables.h"

static struct cursor from(struct cursor bytes, uint64_t offset)
{
	cursor_skip(&bytes, offset);
	return bytes;
}

static unsigned version_of(uint32_t magic)
{
	switch (magic) {
	case 0xfffffffb:
		return 2;
	case 0xfffffffa:
		return 16;
	case 0xfffffff0:
		return 18;
	case 0xfffffff1:
		return 20;
	default:
		return 0;
	}
}

enum {
	/* In moduledata: the header's address, six slices, findfunctab, minpc and maxpc. */
	WORDS_BEFORE_TEXT = 22,
	/* Then the bounds of the other sections, to which Go 1.20 added the coverage counters'. */
	WORDS_BEFORE_GOFUNC_18 = 38,
	WORDS_BEFORE_GOFUNC_20 = 40,
	PCDATA_INLINE_INDEX = 2,
	FUNCDATA_INLINE_TREE = 3,
};

/* A position-independent program may leave a pointer to a relocation. 0 if there is neither. */
static uint64_t read_pointer(const struct elf_file *file, struct cursor field)
{
	const struct elf_section *relocations = elf_file_section(file, ".rela.dyn");
	struct cursor entries = elf_file_section_bytes(file, relocations);
	const uint64_t offset = (uintptr_t)field.at - (uintptr_t)file->bytes;
	const uint64_t value = cursor_word(&field, file->word_size);
	struct elf_relocation entry;
	uint64_t address;

	if (!value && !field.failed && relocations &&
	    elf_file_offset_to_address(file, offset, &address))
		while (elf_relocation_next(file, relocations, &entries, &entry))
			if (entry.offset == address)
				return entry.addend;
	return value;
}

/* It is not the start of .text where a C linker made the program. Go 1.26 moved the field. */
static uint64_t find_text_start(const struct elf_file *file, struct cursor header_field)
{
	const struct elf_section *module = elf_file_section(file, ".go.module");

	return read_pointer(file, module ? from(elf_file_section_bytes(file, module),
						(uint64_t)WORDS_BEFORE_TEXT * file->word_size)
					 : header_field);
}

static bool read_header(struct go_table *table, const struct elf_file *file, struct cursor whole)
{
	struct cursor header = whole;
	struct cursor *const parts[] = { &table->names, &table->units, &table->files,
					 &table->values, &table->functions };

	*table =
		(struct go_table){ .version = version_of(cursor_u32(&header)), .header = whole.at };
	const uint16_t padding = cursor_u16(&header);

	table->instruction_size = cursor_u8(&header);
	table->word_size = cursor_u8(&header);
	if (!table->version || padding || table->word_size != file->word_size)
		return false;
	table->function_count = cursor_word(&header, table->word_size);
	if (table->version == 2) {
		table->names = table->functions = whole;
		table->index = header;
	} else {
		cursor_skip(&header, table->word_size); /* the number of files */
		if (table->version >= 18 &&
		    !(table->text_start =
			      find_text_start(file, cursor_take(&header, table->word_size))))
			return false;
		for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
			*parts[i] = from(whole, cursor_word(&header, table->word_size));
		table->index = table->functions;
	}
	return table->function_count && table->function_count < cursor_left(&table->index) / 8;
}

bool go_table_open(struct go_table *table, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".gopclntab");

	section = section ? section : elf_file_section(file, ".data.rel.ro.gopclntab");
	if (section)
		return read_header(table, file, elf_file_section_bytes(file, section));
	if (!elf_file_section(file, ".go.buildinfo"))
		return false;
	/* An external linker merges the table into other data. */
	for (struct cursor data =
		     elf_file_section_bytes(file, elf_file_section(file, ".data.rel.ro"));
	     cursor_left(&data); cursor_skip(&data, file->word_size))
		if (read_header(table, file, data))
			return true;
	return false;
}

static unsigned field_size(const struct go_table *table)
{
	return table->version >= 18 ? 4 : table->word_size;
}

/* The index has one more start than there are functions. `record` begins after the start. */
static uint64_t function_start(const struct go_table *table, uint64_t number, struct cursor *record)
{
	const unsigned size = field_size(table);
	struct cursor entry = from(table->index, number * 2 * size);
	const uint64_t start = table->text_start + cursor_word(&entry, size);

	if (record)
		*record = from(from(table->functions, cursor_word(&entry, size)), size);
	return start;
}

void go_table_add_symbols(const struct go_table *table, struct symbols *symbols)
{
	for (uint64_t i = 0; i < table->function_count; i++) {
		struct cursor record;
		const uint64_t start = function_start(table, i, &record);
		const uint64_t size = function_start(table, i + 1, NULL) - start;
		struct cursor name = from(table->names, cursor_u32(&record));
		const struct symbol symbol = { .address = start,
					       .name = cursor_string(&name),
					       .size = (uint32_t)size };

		if (!record.failed && *symbol.name && size <= UINT32_MAX)
			vector_push(&symbols->all, symbol);
	}
}

/* Runs a table of (value delta, pc delta) pairs up to a distance from the function's start. */
static bool value_at(const struct go_table *table, uint32_t offset, uint64_t distance,
		     uint64_t *value)
{
	struct cursor pairs = from(table->values, offset);
	uint64_t end = 0;

	*value = UINT64_MAX;
	while (offset && cursor_left(&pairs) && (!end || *pairs.at)) {
		*value = cursor_delta(&pairs, *value);
		end += cursor_varint(&pairs) * table->instruction_size;
		if (distance < end)
			return true;
	}
	return false;
}

/* The last function that starts at or before the address, or else the first. */
static uint64_t find_function(const struct go_table *table, uint64_t address)
{
	uint64_t low = 0;

	for (uint64_t high = table->function_count; high - low > 1;) {
		const uint64_t middle = low + (high - low) / 2;

		*(function_start(table, middle, NULL) <= address ? &low : &high) = middle;
	}
	return low;
}

static const char *function_name(const struct go_table *table, uint64_t number)
{
	struct cursor record;

	function_start(table, number, &record);

	struct cursor name = from(table->names, cursor_u32(&record));

	return cursor_string(&name);
}

const char *go_table_function_at(const struct go_table *table, uint64_t address)
{
	const uint64_t number = find_function(table, address);

	if (address < function_start(table, number, NULL) ||
	    address >= function_start(table, number + 1, NULL))
		return NULL;
	return function_name(table, number);
}

struct function_bounds go_table_bounds(const struct go_table *table)
{
	return (struct function_bounds){ .start = function_start(table, 0, NULL),
					 .end = function_start(table, table->function_count,
							       NULL) };
}

struct function_bounds go_table_find_function(const struct go_table *table, const char *name)
{
	for (uint64_t i = 0; i < table->function_count; i++)
		if (strcmp(function_name(table, i), name) == 0)
			return (struct function_bounds){ .start = function_start(table, i, NULL),
							 .end = function_start(table, i + 1,
									       NULL) };
	return (struct function_bounds){ 0 };
}

bool go_table_has_callbacks(const struct go_table *table)
{
	for (uint64_t i = 0; i < table->function_count; i++) {
		const char *name = function_name(table, i);

		if (strstr(name, "_cgoexp_") || strstr(name, "callbackasm"))
			return true;
	}
	return false;
}

bool go_table_find_line(const struct go_table *table, uint64_t address, const char **file,
			uint32_t *line)
{
	uint64_t file_number, line_number;
	struct cursor record;

	if (table->version < 16)
		return false;

	const uint64_t distance =
		address - function_start(table, find_function(table, address), &record);

	cursor_skip(&record, 16); /* name, arguments, deferreturn, pcsp */
	const uint32_t files = cursor_u32(&record);
	const uint32_t lines = cursor_u32(&record);

	cursor_skip(&record, 4);
	const uint32_t unit = cursor_u32(&record);

	if (!value_at(table, files, distance, &file_number) ||
	    !value_at(table, lines, distance, &line_number))
		return false;
	struct cursor slot = from(table->units, (unit + file_number) * 4);
	struct cursor name = from(table->files, cursor_u32(&slot));

	*file = cursor_string(&name);
	*line = (uint32_t)line_number;
	return !slot.failed && **file;
}

uint32_t go_table_start_line(const struct go_table *table, uint64_t address)
{
	struct cursor record;

	if (table->version < 20)
		return 0;
	function_start(table, find_function(table, address), &record);
	cursor_skip(&record,
		    32); /* name, arguments, deferreturn, pcsp, pcfile, pcln, npcdata, unit */
	return cursor_u32(&record);
}

bool go_table_frame_size(const struct go_table *table, uint64_t address, uint64_t *size)
{
	struct cursor record;
	const uint64_t start = function_start(table, find_function(table, address), &record);

	cursor_skip(&record, 12); /* name, arguments, deferreturn */
	return value_at(table, cursor_u32(&record), address - start, size);
}

static uint64_t module_field(const struct elf_file *file, struct cursor module, unsigned number)
{
	return read_pointer(file, from(module, (uint64_t)number * file->word_size));
}

/* Before Go 1.26, moduledata has no section. It is known by its pointer to the header. */
static struct cursor find_module(const struct go_table *table, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".go.module");
	const struct elf_section *relocations = elf_file_section(file, ".rela.dyn");
	struct cursor entries = elf_file_section_bytes(file, relocations);
	struct elf_relocation entry;
	uint64_t header;

	if (section ||
	    !elf_file_offset_to_address(file, (uint64_t)(table->header - file->bytes), &header))
		return elf_file_section_bytes(file, section);
	for (struct cursor data =
		     elf_file_section_bytes(file, elf_file_section(file, ".noptrdata"));
	     cursor_left(&data);) {
		const struct cursor module = data;

		if (cursor_word(&data, file->word_size) == header)
			return module;
	}
	while (relocations && elf_relocation_next(file, relocations, &entries, &entry))
		if ((uint64_t)entry.addend == header)
			return elf_file_at_address(file, entry.offset);
	return (struct cursor){ 0 };
}

void go_table_open_inlines(struct go_table *table, const struct elf_file *file)
{
	if (table->version < 18)
		return;

	const struct cursor module = find_module(table, file);

	if (module_field(file, module, WORDS_BEFORE_TEXT) != table->text_start)
		return;

	const uint64_t start =
		module_field(file, module,
			     table->version < 20 ? WORDS_BEFORE_GOFUNC_18 : WORDS_BEFORE_GOFUNC_20);

	if (start)
		table->function_data = elf_file_at_address(file, start);
}

/* Gives the offsets of a function's table of indexes into its tree, and of that tree. */
static bool find_inline_tree(const struct go_table *table, struct cursor record, uint32_t *indexes,
			     uint32_t *tree)
{
	cursor_skip(&record, 24); /* name, arguments, deferreturn, pcsp, pcfile, pcln */
	const uint32_t table_count = cursor_u32(&record);

	cursor_skip(&record, table->version < 20 ? 7 : 11); /* unit, start line, id and flags */
	const uint8_t data_count = cursor_u8(&record);
	struct cursor table_slot = from(record, UINT64_C(4) * PCDATA_INLINE_INDEX);
	struct cursor data_slot = from(record, 4 * ((uint64_t)table_count + FUNCDATA_INLINE_TREE));

	*indexes = cursor_u32(&table_slot);
	*tree = cursor_u32(&data_slot);
	return table_count > PCDATA_INLINE_INDEX && data_count > FUNCDATA_INLINE_TREE &&
	       !data_slot.failed && *tree != UINT32_MAX;
}

bool go_table_find_inlined(const struct go_table *table, uint64_t address,
			   struct go_inlined_call *call)
{
	if (!cursor_left(&table->function_data))
		return false;

	const bool is_old = table->version < 20;
	struct cursor record;
	const uint64_t start = function_start(table, find_function(table, address), &record);
	uint64_t index, outer_index;
	uint32_t indexes, tree;

	if (!find_inline_tree(table, record, &indexes, &tree) ||
	    !value_at(table, indexes, address - start, &index) || index > INT32_MAX)
		return false;

	struct cursor node = from(table->function_data, tree + index * (is_old ? 20 : 16));

	cursor_skip(&node, is_old ? 12 : 4); /* the id; and formerly the parent, file and line */
	const uint32_t name_offset = cursor_u32(&node);
	const uint32_t distance = cursor_u32(&node);
	struct cursor name = from(table->names, name_offset - !!name_offset);
	const bool starts_name = !name_offset || !cursor_u8(&name);

	*call = (struct go_inlined_call){ .function = cursor_string(&name),
					  .start_line = is_old ? 0 : cursor_u32(&node),
					  .call_site = start + distance };
	/* A caller comes before its callees in the tree, and -1 is the function itself. */
	return !node.failed && starts_name && *call->function &&
	       find_function(table, call->call_site) == find_function(table, address) &&
	       value_at(table, indexes, distance, &outer_index) && outer_index + 1 <= index;
}
