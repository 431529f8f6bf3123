#include "runtime/hotspot/layout.h"

#include "base/text.h"
#include "image/elf/tables.h"

enum {
	ENTRY_LIMIT = 4096,
	NAME_SIZE = 48,
};

static const char *const symbol_names[SYMBOL_COUNT] = {
	[SYMBOL_FIELDS] = "gHotSpotVMStructs",
	[SYMBOL_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[SYMBOL_FIELD_TYPE] = "gHotSpotVMStructEntryTypeNameOffset",
	[SYMBOL_FIELD_NAME] = "gHotSpotVMStructEntryFieldNameOffset",
	[SYMBOL_FIELD_IS_STATIC] = "gHotSpotVMStructEntryIsStaticOffset",
	[SYMBOL_FIELD_OFFSET] = "gHotSpotVMStructEntryOffsetOffset",
	[SYMBOL_FIELD_ADDRESS] = "gHotSpotVMStructEntryAddressOffset",
	[SYMBOL_TYPES] = "gHotSpotVMTypes",
	[SYMBOL_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[SYMBOL_TYPE_NAME] = "gHotSpotVMTypeEntryTypeNameOffset",
	[SYMBOL_TYPE_SIZE] = "gHotSpotVMTypeEntrySizeOffset",
	[SYMBOL_SWEEPS] = "_ZN14NMethodSweeper11_traversalsE",
	[SYMBOL_STUBS] = "_ZN12StubCodeDesc5_listE",
	[SYMBOL_DEBUGS_EVERYWHERE] = "DebugNonSafepoints",
};

/* Where a field was renamed or moved to another class, it has a row for each. */
static const struct row {
	enum hotspot_field field;
	const char *type;
	const char *name; /* "" for the type's size */
	uint8_t width;	  /* that is read; where it varies, the bytes that matter */
	uint8_t since, until;
} rows[] = {
	{ VM_VERSION, "Abstract_VM_Version", "_vm_major_version", 4 },
	{ VM_CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address", 8 },
	{ VM_INTERPRETER, "AbstractInterpreter", "_code", 8 },
	{ VM_CODE_HEAPS, "CodeCache", "_heaps", 8 },
	{ VM_HEAP, "Universe", "_collectedHeap", 8 },
	{ VM_COUNTERS, "PerfMemory", "_prologue", 8 },
	{ HEAP_COLLECTIONS, "CollectedHeap", "_total_collections", 4 },
	{ COUNTERS_ARE_READY, "PerfDataPrologue", "accessible", 1 },
	{ COUNTERS_FIRST, "PerfDataPrologue", "entry_offset", 4 },
	{ COUNTERS_COUNT, "PerfDataPrologue", "num_entries", 4 },
	{ COUNTER_LENGTH, "PerfDataEntry", "entry_length", 4 },
	{ COUNTER_NAME, "PerfDataEntry", "name_offset", 4 },
	{ COUNTER_DATA, "PerfDataEntry", "data_offset", 4 },
	{ ARRAY_LENGTH, "GenericGrowableArray", "_len", 4, .until = 11 },
	{ ARRAY_LENGTH, "GrowableArrayBase", "_len", 4, .since = 17 },
	{ ARRAY_DATA, "GrowableArray<int>", "_data", 8 },
	{ QUEUE_BUFFER, "StubQueue", "_stub_buffer", 8 },
	{ QUEUE_END, "StubQueue", "_queue_end", 4 },
	{ QUEUE_LIMIT, "StubQueue", "_buffer_limit", 4 },
	{ CODELET_SIZE, "InterpreterCodelet", "_size", 4 },
	{ CODELET_DESCRIPTION, "InterpreterCodelet", "_description", 8 },
	{ CODE_HEAP_MEMORY, "CodeHeap", "_memory" },
	{ CODE_HEAP_SEGMENT_MAP, "CodeHeap", "_segmap" },
	{ CODE_HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size", 4 },
	{ SPACE_START, "VirtualSpace", "_low_boundary", 8 },
	{ SPACE_END, "VirtualSpace", "_high_boundary", 8 },
	{ BLOCK_IS_USED, "HeapBlock::Header", "_used", 1 },
	{ SIZE_OF_BLOCK, "HeapBlock", "" },
	{ BLOB_NAME, "CodeBlob", "_name", 8 },
	{ BLOB_CODE, "CodeBlob", "_code_begin", 8, .until = 21 },
	{ BLOB_CODE_OFFSET, "CodeBlob", "_code_offset", 4, .since = 25 },
	{ BLOB_DATA_OFFSET, "CodeBlob", "_data_offset", 4 },
	{ BLOB_FRAME_SIZE, "CodeBlob", "_frame_size", 4 },
	{ BLOB_FRAME_COMPLETE, "CodeBlob", "_frame_complete_offset", 2 },
	{ BLOB_OOP_MAPS, "CodeBlob", "_oop_maps", 8 },
	{ BLOB_MUTABLE_DATA, "CodeBlob", "_mutable_data", 8, .since = 25 },
	{ BLOB_MUTABLE_SIZE, "CodeBlob", "_mutable_data_size", 4, .since = 25 },
	{ BLOB_RELOCATION_SIZE, "CodeBlob", "_relocation_size", 4, .since = 25 },
	{ NMETHOD_METHOD, "CompiledMethod", "_method", 8, .until = 21 },
	{ NMETHOD_METHOD, "nmethod", "_method", 8, .since = 25 },
	{ NMETHOD_ID, "nmethod", "_compile_id", 4 },
	{ NMETHOD_ENTRY, "nmethod", "_verified_entry_point", 8, .until = 21 },
	{ NMETHOD_ENTRY_OFFSET, "nmethod", "_verified_entry_offset", 2, .since = 25 },
	{ NMETHOD_STUB_OFFSET, "nmethod", "_stub_offset", 4 },
	{ NMETHOD_DEOPT, "CompiledMethod", "_deopt_handler_begin", 8, .until = 21 },
	{ NMETHOD_DEOPT_OFFSET, "nmethod", "_deopt_handler_offset", 4, .since = 25 },
	{ NMETHOD_HANDLE_DEOPT, "CompiledMethod", "_deopt_mh_handler_begin", 8, .until = 21 },
	{ NMETHOD_HANDLE_DEOPT_OFFSET, "nmethod", "_deopt_mh_handler_offset", 4, .since = 25 },
	{ NMETHOD_ORIGINAL_PC, "nmethod", "_orig_pc_offset", 4 },
	{ NMETHOD_METADATA_OFFSET, "nmethod", "_metadata_offset", 4, .until = 21 },
	{ NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin", 8, .until = 21 },
	{ NMETHOD_SCOPES_OFFSET, "nmethod", "_scopes_data_offset", 4, .since = 25 },
	{ NMETHOD_PCS_OFFSET, "nmethod", "_scopes_pcs_offset", 4 },
	{ NMETHOD_DEPENDENCIES_OFFSET, "nmethod", "_dependencies_offset", 4, .until = 21 },
	{ NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data", 8, .since = 25 },
	{ NMETHOD_IMMUTABLE_SIZE, "nmethod", "_immutable_data_size", 4, .since = 25 },
	{ PC_DESC_OFFSET, "PcDesc", "_pc_offset", 4 },
	{ PC_DESC_SCOPE, "PcDesc", "_scope_decode_offset", 4 },
	{ SIZE_OF_PC_DESC, "PcDesc", "" },
	{ METHOD_BODY, "Method", "_constMethod", 8 },
	{ BODY_POOL, "ConstMethod", "_constants", 8 },
	{ BODY_SIZE, "ConstMethod", "_constMethod_size", 4 },
	{ BODY_FLAGS, "ConstMethod", "_flags", 1, .until = 17 },
	{ BODY_FLAGS, "ConstMethod", "_flags._flags", 1, .since = 21 },
	{ BODY_CODE_SIZE, "ConstMethod", "_code_size", 2 },
	{ BODY_NAME, "ConstMethod", "_name_index", 2 },
	{ SIZE_OF_BODY, "ConstMethod", "" },
	{ POOL_CLASS, "ConstantPool", "_pool_holder", 8 },
	{ POOL_LENGTH, "ConstantPool", "_length", 4 },
	{ POOL_SOURCE, "ConstantPool", "_source_file_name_index", 2, .since = 17 },
	{ SIZE_OF_POOL, "ConstantPool", "" },
	{ CLASS_NAME, "Klass", "_name", 8 },
	{ CLASS_SOURCE, "InstanceKlass", "_source_file_name_index", 2, .until = 11 },
	{ STRING_LENGTH, "Symbol", "_length", 2 },
	{ STRING_BYTES, "Symbol", "_body" },
};

struct reading {
	struct hotspot_layout *layout;
	struct snapshot *memory;
	uint64_t tables[SYMBOL_SWEEPS]; /* the values of those symbols */
	bool is_found[ARRAY_COUNT(rows)];
};

static void scan_symbols(const struct elf_file *file, const char *section,
			 struct hotspot_symbols *symbols)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, section));

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);

		for (size_t wanted = 0; symbol.type == STT_OBJECT && wanted < SYMBOL_COUNT;
		     wanted++)
			if (symbol.is_defined && text_equal(symbol.name, symbol_names[wanted]))
				symbols->addresses[wanted] = symbol.address;
	}
}

bool hotspot_find_symbols(const struct elf_file *file, struct hotspot_symbols *symbols)
{
	*symbols = (struct hotspot_symbols){ 0 };
	scan_symbols(file, ".dynsym", symbols);
	for (size_t i = 0; i < SYMBOL_SWEEPS; i++)
		if (!symbols->addresses[i])
			return false;
	scan_symbols(file, ".symtab", symbols);
	return true;
}

void hotspot_read_text(struct snapshot *memory, uint64_t address, char *text, size_t size)
{
	size_t length = 0;

	while (length + 1 < size &&
	       (text[length] = (char)snapshot_number(memory, address + length, 1)))
		length++;
	text[length] = 0;
}

uint64_t hotspot_field(const struct hotspot_layout *layout, struct snapshot *memory,
		       uint64_t object, enum hotspot_field field)
{
	if (!layout->widths[field])
		return 0;
	return snapshot_number(memory, object + layout->values[field], layout->widths[field]);
}

static uint64_t entry_word(const struct reading *reading, uint64_t entry,
			   enum hotspot_symbol column)
{
	return snapshot_word(reading->memory, entry + reading->tables[column]);
}

static void take_entry(struct reading *reading, const char *type, const char *name, uint64_t value)
{
	for (size_t i = 0; i < ARRAY_COUNT(rows); i++) {
		if (text_equal(rows[i].type, type) && text_equal(rows[i].name, name)) {
			reading->layout->values[rows[i].field] = value;
			reading->layout->widths[rows[i].field] = rows[i].width;
			reading->is_found[i] = true;
		}
	}
}

/* False at the end of the table. */
static bool read_name(const struct reading *reading, uint64_t entry, enum hotspot_symbol column,
		      char name[NAME_SIZE])
{
	const uint64_t text = entry_word(reading, entry, column);

	if (text)
		hotspot_read_text(reading->memory, text, name, NAME_SIZE);
	return text;
}

static void read_tables(struct reading *reading)
{
	const uint64_t *tables = reading->tables;
	char type[NAME_SIZE], name[NAME_SIZE];

	for (uint64_t i = 0, entry = tables[SYMBOL_FIELDS];
	     i < ENTRY_LIMIT && read_name(reading, entry, SYMBOL_FIELD_TYPE, type) &&
	     read_name(reading, entry, SYMBOL_FIELD_NAME, name);
	     i++, entry += tables[SYMBOL_FIELD_STRIDE]) {
		const bool is_static = (uint32_t)entry_word(reading, entry, SYMBOL_FIELD_IS_STATIC);

		take_entry(reading, type, name,
			   entry_word(reading, entry,
				      is_static ? SYMBOL_FIELD_ADDRESS : SYMBOL_FIELD_OFFSET));
	}
	for (uint64_t i = 0, entry = tables[SYMBOL_TYPES];
	     i < ENTRY_LIMIT && read_name(reading, entry, SYMBOL_TYPE_NAME, type);
	     i++, entry += tables[SYMBOL_TYPE_STRIDE])
		take_entry(reading, type, "", entry_word(reading, entry, SYMBOL_TYPE_SIZE));
}

/* What the tables do not say, such as the slots of a frame, was checked for these alone. */
static bool is_known(const struct reading *reading)
{
	const unsigned version = reading->layout->version;

	for (size_t i = 0; i < ARRAY_COUNT(rows); i++)
		if (!reading->is_found[i] && version >= rows[i].since &&
		    version <= (rows[i].until ?: version))
			return false;
	return version == 11 || version == 17 || version == 21 || version == 25;
}

static enum layout_result read_once(struct hotspot_layout *layout, struct jit_sample *sample,
				    const struct hotspot_symbols *symbols, uint64_t bias)
{
	struct reading reading = { .layout = layout, .memory = sample->memory };

	*layout = (struct hotspot_layout){ 0 };
	jit_reread(sample);
	for (size_t i = 0; i < ARRAY_COUNT(reading.tables); i++)
		reading.tables[i] = snapshot_word(sample->memory, bias + symbols->addresses[i]);
	read_tables(&reading);
	layout->version = (unsigned)hotspot_field(layout, sample->memory, 0, VM_VERSION);
	if (!hotspot_field(layout, sample->memory, 0, VM_INTERPRETER) || sample->memory->failed)
		return LAYOUT_TOO_EARLY;
	return is_known(&reading) ? LAYOUT_READ : LAYOUT_UNKNOWN;
}

enum layout_result hotspot_layout_read(struct hotspot_layout *layout, struct jit_sample *sample,
				       const struct hotspot_symbols *symbols, uint64_t bias)
{
	/* The tables are sure to be whole only in a reading that began after the VM had started. */
	if (read_once(layout, sample, symbols, bias) == LAYOUT_TOO_EARLY)
		return LAYOUT_TOO_EARLY;
	return read_once(layout, sample, symbols, bias);
}
