/* Follows section 6.2 of DWARF 5, and that of DWARF 2 to 4. */
#include "image/elf/line_table.h"

#include "base/sorted.h"

#include <dwarf.h>

struct header_reader {
	const struct elf_file *dwarf;
	struct cursor bytes;
	unsigned offset_size;
};

static const char *string_in(struct header_reader *reader, const char *section)
{
	struct cursor strings =
		elf_file_section_bytes(reader->dwarf, elf_file_section(reader->dwarf, section));

	cursor_skip(&strings, cursor_word(&reader->bytes, reader->offset_size));
	const char *text = cursor_string(&strings);

	return strings.failed ? NULL : text;
}

/* Gives a string as the name, and a number as the folder. */
static struct line_path read_field(struct header_reader *reader, uint64_t form)
{
	struct cursor *bytes = &reader->bytes;
	struct line_path field = { 0 };

	switch (form) {
	case DW_FORM_string:
		field.name = cursor_string(bytes);
		break;
	case DW_FORM_line_strp:
		field.name = string_in(reader, ".debug_line_str");
		break;
	case DW_FORM_strp:
		field.name = string_in(reader, ".debug_str");
		break;
	case DW_FORM_udata:
		field.folder = cursor_varint(bytes);
		break;
	case DW_FORM_data1:
		field.folder = cursor_u8(bytes);
		break;
	case DW_FORM_data2:
		field.folder = cursor_u16(bytes);
		break;
	case DW_FORM_data4:
		field.folder = cursor_u32(bytes);
		break;
	case DW_FORM_data8:
		field.folder = cursor_u64(bytes);
		break;
	case DW_FORM_data16:
		cursor_skip(bytes, 16);
		break;
	case DW_FORM_block:
		cursor_skip(bytes, cursor_varint(bytes));
		break;
	default:
		cursor_fail(bytes);
	}
	return field;
}

static void read_described_paths(struct header_reader *reader, line_path_list *paths)
{
	struct cursor *bytes = &reader->bytes;
	const uint8_t field_count = cursor_u8(bytes);
	const struct cursor format = *bytes;

	for (unsigned i = 0; i < 2u * field_count; i++)
		cursor_varint(bytes);
	for (uint64_t count = cursor_varint(bytes); count && field_count && !bytes->failed;
	     count--) {
		struct cursor fields = format;
		struct line_path path = { 0 };

		for (unsigned i = 0; i < field_count; i++) {
			const uint64_t content = cursor_varint(&fields);
			const struct line_path field = read_field(reader, cursor_varint(&fields));

			if (content == DW_LNCT_path)
				path.name = field.name;
			else if (content == DW_LNCT_directory_index)
				path.folder = field.folder;
		}
		vector_push(paths, path);
	}
}

/* Before DWARF 5, both lists count from 1, and folder 0 is the unit's. */
static void read_plain_paths(struct line_table *table, struct cursor *bytes, const char *folder)
{
	const char *name;

	vector_push(&table->folders, (struct line_path){ .name = folder });
	while (*(name = cursor_string(bytes)))
		vector_push(&table->folders, (struct line_path){ .name = name });
	vector_push(&table->files, (struct line_path){ 0 });
	while (*(name = cursor_string(bytes))) {
		const struct line_path file = { .name = name, .folder = cursor_varint(bytes) };

		cursor_varint(bytes); /* its time */
		cursor_varint(bytes); /* its size */
		vector_push(&table->files, file);
	}
}

void line_table_init(struct line_table *table, const struct elf_file *dwarf, uint64_t offset,
		     const char *folder)
{
	struct cursor section =
		elf_file_section_bytes(dwarf, elf_file_section(dwarf, ".debug_line"));
	struct header_reader reader = { .dwarf = dwarf, .offset_size = 4 };
	struct cursor *header = &reader.bytes;

	cursor_skip(&section, offset);
	uint64_t size = cursor_u32(&section);

	if (size == DWARF3_LENGTH_64_BIT) {
		reader.offset_size = 8;
		size = cursor_u64(&section);
	}
	*table = (struct line_table){ .program = cursor_take(&section, size) };
	const uint16_t version = cursor_u16(&table->program);

	cursor_skip(&table->program, version >= 5 ? 2 : 0); /* sizes of addresses and segments */
	*header = cursor_take(&table->program, cursor_word(&table->program, reader.offset_size));
	table->instruction_size = cursor_u8(header);
	cursor_skip(header, version >= 4 ? 2 : 1); /* operations in a bundle, default_is_stmt */
	table->line_base = (int8_t)cursor_u8(header);
	table->line_range = cursor_u8(header);
	table->opcode_base = cursor_u8(header);
	table->operand_counts = cursor_bytes(header, table->opcode_base - 1u);
	if (version >= 5) {
		read_described_paths(&reader, &table->folders);
		read_described_paths(&reader, &table->files);
	} else {
		read_plain_paths(table, header, folder);
	}
	if (header->failed || version < 2 || version > 5 || !table->line_range) {
		line_table_fini(table);
		*table = (struct line_table){ 0 };
	}
}

void line_table_fini(struct line_table *table)
{
	vector_fini(&table->folders);
	vector_fini(&table->files);
}

struct line_row {
	uint64_t address;
	uint64_t file;
	uint32_t line;
};

struct line_machine {
	const struct elf_file *code;
	const line_query_list *queries;
	struct line_row row;
	struct line_row last; /* the row that holds until the next one's address */
	bool is_in_sequence;
	size_t next; /* the first query at or after `last` */
};

static const struct line_row first_row = { .file = 1, .line = 1 };

static void end_row(struct line_machine *machine)
{
	const line_query_list *queries = machine->queries;
	const uint64_t address = machine->row.address;

	/* Code that the linker dropped claims to be at about address 0. */
	if (!machine->is_in_sequence)
		machine->next = elf_file_code_section(machine->code, address)
					? sorted_count_below(queries, address)
					: queries->count;
	for (; machine->next < queries->count && queries->items[machine->next].address < address;
	     machine->next++) {
		struct line_query *query = &queries->items[machine->next];

		query->file = machine->last.file;
		query->line = machine->last.line;
		query->is_found = true;
	}
	machine->last = machine->row;
	machine->is_in_sequence = true;
}

static void run_extended(struct line_machine *machine, struct cursor bytes)
{
	const uint8_t opcode = cursor_u8(&bytes);

	if (opcode == DW_LNE_end_sequence) {
		end_row(machine);
		machine->row = first_row;
		machine->is_in_sequence = false;
	} else if (opcode == DW_LNE_set_address) {
		machine->row.address = cursor_word(&bytes, cursor_left(&bytes) == 4 ? 4 : 8);
	}
}

static void run_standard(const struct line_table *table, struct line_machine *machine,
			 uint8_t opcode, struct cursor *bytes)
{
	struct line_row *row = &machine->row;

	switch (opcode) {
	case DW_LNS_copy:
		end_row(machine);
		break;
	case DW_LNS_advance_pc:
		row->address += cursor_varint(bytes) * table->instruction_size;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_signed_varint(bytes);
		break;
	case DW_LNS_set_file:
		row->file = cursor_varint(bytes);
		break;
	case DW_LNS_const_add_pc:
		row->address += (uint64_t)((UINT8_MAX - table->opcode_base) / table->line_range) *
				table->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(bytes);
		break;
	default:
		for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
			cursor_varint(bytes);
	}
}

void line_table_find(const struct line_table *table, const struct elf_file *code,
		     const line_query_list *queries)
{
	struct line_machine machine = { .code = code, .queries = queries, .row = first_row };
	struct cursor bytes = table->program;

	while (cursor_left(&bytes)) {
		const uint8_t opcode = cursor_u8(&bytes);

		if (opcode >= table->opcode_base) {
			const int step = opcode - table->opcode_base;

			machine.row.address +=
				(uint64_t)(step / table->line_range) * table->instruction_size;
			machine.row.line += (uint32_t)(table->line_base + step % table->line_range);
			end_row(&machine);
		} else if (opcode) {
			run_standard(table, &machine, opcode, &bytes);
		} else {
			run_extended(&machine, cursor_take(&bytes, cursor_varint(&bytes)));
		}
	}
}

const char *line_table_path(const struct line_table *table, uint64_t file, struct buffer *room)
{
	const struct line_path *path = file < table->files.count ? &table->files.items[file] : NULL;

	if (!path || !path->name || path->folder >= table->folders.count)
		return NULL;
	const char *folder = table->folders.items[path->folder].name;

	buffer_clear(room);
	if (folder && path->name[0] != '/')
		buffer_printf(room, "%s/", folder);
	buffer_append_text(room, path->name);
	return buffer_text(room);
}
