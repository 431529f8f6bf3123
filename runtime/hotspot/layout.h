/*
 * Where HotSpot keeps things, as its own tables for debuggers say (gHotSpotVMStructs and
 * gHotSpotVMTypes). Some entries are filled as the library loads, so they are read from the
 * process.
 */
#pragma once

#include "image/elf/elf.h"
#include "runtime/jit.h"

enum {
	HOTSPOT_WORD = 8
};

enum hotspot_symbol {
	SYMBOL_FIELDS,
	SYMBOL_FIELD_STRIDE,
	SYMBOL_FIELD_TYPE,
	SYMBOL_FIELD_NAME,
	SYMBOL_FIELD_IS_STATIC,
	SYMBOL_FIELD_OFFSET,
	SYMBOL_FIELD_ADDRESS,
	SYMBOL_TYPES,
	SYMBOL_TYPE_STRIDE,
	SYMBOL_TYPE_NAME,
	SYMBOL_TYPE_SIZE,
	/* Only .symtab has the rest, and less is named without them. */
	SYMBOL_SWEEPS,
	SYMBOL_STUBS,
	SYMBOL_DEBUGS_EVERYWHERE,
	SYMBOL_COUNT,
};

/* ELF addresses, or 0. */
struct hotspot_symbols {
	uint64_t addresses[SYMBOL_COUNT];
};

/* A field's offset, a static field's run-time address, or a type's size. */
enum hotspot_field {
	VM_VERSION,
	VM_CALL_STUB_RETURN,
	VM_INTERPRETER,
	VM_CODE_HEAPS,
	VM_HEAP,
	VM_COUNTERS,
	HEAP_COLLECTIONS,
	COUNTERS_ARE_READY,
	COUNTERS_FIRST,
	COUNTERS_COUNT,
	COUNTER_LENGTH,
	COUNTER_NAME,
	COUNTER_DATA,
	ARRAY_LENGTH,
	ARRAY_DATA,
	QUEUE_BUFFER,
	QUEUE_END,
	QUEUE_LIMIT,
	CODELET_SIZE,
	CODELET_DESCRIPTION,
	CODE_HEAP_MEMORY,
	CODE_HEAP_SEGMENT_MAP,
	CODE_HEAP_SEGMENT_SHIFT,
	SPACE_START,
	SPACE_END,
	BLOCK_IS_USED,
	SIZE_OF_BLOCK,
	BLOB_NAME,
	BLOB_CODE,
	BLOB_CODE_OFFSET,
	BLOB_DATA_OFFSET,
	BLOB_FRAME_SIZE,
	BLOB_FRAME_COMPLETE,
	BLOB_OOP_MAPS,
	BLOB_MUTABLE_DATA,
	BLOB_MUTABLE_SIZE,
	BLOB_RELOCATION_SIZE,
	NMETHOD_METHOD,
	NMETHOD_ID,
	NMETHOD_ENTRY,
	NMETHOD_ENTRY_OFFSET,
	NMETHOD_STUB_OFFSET,
	NMETHOD_DEOPT,
	NMETHOD_DEOPT_OFFSET,
	NMETHOD_HANDLE_DEOPT,
	NMETHOD_HANDLE_DEOPT_OFFSET,
	NMETHOD_ORIGINAL_PC,
	NMETHOD_METADATA_OFFSET,
	NMETHOD_SCOPES,
	NMETHOD_SCOPES_OFFSET,
	NMETHOD_PCS_OFFSET,
	NMETHOD_DEPENDENCIES_OFFSET,
	NMETHOD_IMMUTABLE_DATA,
	NMETHOD_IMMUTABLE_SIZE,
	PC_DESC_OFFSET,
	PC_DESC_SCOPE,
	SIZE_OF_PC_DESC,
	METHOD_BODY,
	BODY_POOL,
	BODY_SIZE,
	BODY_FLAGS,
	BODY_CODE_SIZE,
	BODY_NAME,
	SIZE_OF_BODY,
	POOL_CLASS,
	POOL_LENGTH,
	POOL_SOURCE,
	SIZE_OF_POOL,
	CLASS_NAME,
	CLASS_SOURCE,
	STRING_LENGTH,
	STRING_BYTES,
	FIELD_COUNT,
};

struct hotspot_layout {
	unsigned version;
	uint64_t values[FIELD_COUNT];
	uint8_t widths[FIELD_COUNT];
};

/* False unless the file has the tables. */
bool hotspot_find_symbols(const struct elf_file *file, struct hotspot_symbols *symbols);

enum layout_result {
	LAYOUT_READ,
	LAYOUT_TOO_EARLY, /* the VM has not started, or is gone */
	LAYOUT_UNKNOWN,
};

enum layout_result hotspot_layout_read(struct hotspot_layout *layout, struct jit_sample *sample,
				       const struct hotspot_symbols *symbols, uint64_t bias);

/* Zero-extended, and 0 in a version that lacks it. `object` is 0 for a static field. */
uint64_t hotspot_field(const struct hotspot_layout *layout, struct snapshot *memory,
		       uint64_t object, enum hotspot_field field);

/* A C string of the process, cut to fit. */
void hotspot_read_text(struct snapshot *memory, uint64_t address, char *text, size_t size);
