#include "runtime/v8/layout.h"

#include "base/text.h"
#include "image/elf/tables.h"

#define CONSTANT_PREFIX "v8dbg_"
#define INTERNAL_PREFIX "_ZN2v88internal"

enum {
	ABSENT = -1
};

/* As TranslationOpcodeOperandCount() has them. */
static const uint8_t operand_counts_12_4[] = { 5, 3, 3, 3, 2, 1, 3, 4, 3, 2, 1, 0, 3, 3,
					       1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
					       1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1 };
static const uint8_t operand_counts_13_6[] = { 6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3,
					       3, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
					       1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1 };

static const struct v8_translation_format translation_12_4 = {
	.operand_counts = operand_counts_12_4,
	.opcode_count = ARRAY_COUNT(operand_counts_12_4),
	.first_begin = 12,
};

static const struct v8_translation_format translation_13_6 = {
	.operand_counts = operand_counts_13_6,
	.opcode_count = ARRAY_COUNT(operand_counts_13_6),
	.first_begin = 14,
};

static const struct v8_version versions[] = {
	{ .major = 10,
	  .minor = 2,
	  .node = 18,
	  .page_heap = 16,
	  .state_before_count = 40,
	  .bytecode_positions = 32,
	  .code_data = 16,
	  .code_positions = 24,
	  .code_flags = 48,
	  .code_size = 40,
	  .extent_size = 28,
	  .frame_vector = 40 },
	{ .major = 11,
	  .minor = 3,
	  .node = 20,
	  .page_heap = 16,
	  .state_before_count = 24,
	  .bytecode_positions = 32,
	  .code_data = 16,
	  .code_positions = 24,
	  .code_flags = 48,
	  .code_size = 56,
	  .extent_size = 32,
	  .frame_vector = 40 },
	{ .major = 12,
	  .minor = 4,
	  .node = 22,
	  .page_heap = 24,
	  .has_page_metadata = true,
	  .state_before_count = 24,
	  .bytecode_positions = 24,
	  .code_data = 8,
	  .code_positions = 16,
	  .code_flags = 48,
	  .code_size = 52,
	  .extent_size = 12,
	  .frame_vector = 48,
	  .maglev = &translation_12_4 },
	{ .major = 13,
	  .minor = 6,
	  .node = 24,
	  .page_heap = 64,
	  .has_page_metadata = true,
	  .state_before_count = 24,
	  .bytecode_positions = 24,
	  .code_data = 8,
	  .code_positions = 16,
	  .code_flags = 52,
	  .code_size = 56,
	  .deopt_shift = 1,
	  .extent_size = 12,
	  .frame_vector = 48,
	  .safepoint_count = 4,
	  .maglev = &translation_13_6 },
};

/* By the start of their names, since the rest spells a C++ type, which changes. */
static const struct {
	const char *names[2];
	bool is_optional;
} constants[V8_CONSTANT_COUNT] = {
	[V8_TYPE_BYTECODE] = { { "type_BytecodeArray__" } },
	[V8_TYPE_BYTES] = { { "type_ByteArray__" } },
	[V8_TYPE_TRUSTED_BYTES] = { { "type_TrustedByteArray__" }, .is_optional = true },
	[V8_TYPE_CODE] = { { "type_Code__" } },
	[V8_TYPE_INSTRUCTIONS] = { { "type_InstructionStream__" }, .is_optional = true },
	[V8_TYPE_DEBUG_INFO] = { { "type_DebugInfo__" } },
	[V8_TYPE_INTERPRETER_DATA] = { { "type_InterpreterData__" } },
	[V8_TYPE_ODDBALL] = { { "type_Oddball__" } },
	[V8_TYPE_SCOPE_INFO] = { { "type_ScopeInfo__" } },
	[V8_TYPE_SCRIPT] = { { "type_Script__" } },
	[V8_TYPE_SHARED] = { { "type_SharedFunctionInfo__" } },
	[V8_TYPE_SHARED_WRAPPER] = { { "type_SharedFunctionInfoWrapper__" }, .is_optional = true },
	[V8_FIRST_NONSTRING_TYPE] = { { "FirstNonstringType" } },
	[V8_BYTECODE_DATA] = { { "class_BytecodeArray__data__" } },
	[V8_FUNCTION_SHARED] = { { "class_JSFunction__shared__" } },
	[V8_SHARED_NAME] = { { "class_SharedFunctionInfo__name_or_scope_info__" } },
	[V8_SHARED_SCRIPT] = { { "class_SharedFunctionInfo__script_" } },
	[V8_SCRIPT_NAME] = { { "class_Script__name__" } },
	[V8_SCRIPT_SOURCE] = { { "class_Script__source__" } },
	[V8_INSTRUCTIONS_START] = { { "class_InstructionStream__instruction_start__",
				      "class_Code__instruction_start__uintptr_t" } },
	[V8_BASELINE_KIND] = { { "CodeKindBaseline" } },
	[V8_SCOPE_FIRST_LOCAL] = { { "scopeinfo_idx_first_vars" } },
	[V8_TAGGED_SIZE_LOG] = { { "TaggedSizeLog2" } },
	[V8_BYTECODE_REGISTER] = { { "InterpreterBytecodeArrayRegister" }, .is_optional = true },
	[V8_OFFSET_REGISTER] = { { "InterpreterBytecodeOffsetRegister" }, .is_optional = true },
};

struct survey {
	const struct elf_file *file;
	struct v8_layout *layout;
	uint32_t major, minor;
	struct v8_builtins builtins;
};

const struct v8_version *v8_version_find(uint32_t major, uint32_t minor)
{
	for (size_t i = 0; i < ARRAY_COUNT(versions); i++)
		if (versions[i].major == major && versions[i].minor == minor)
			return &versions[i];
	return NULL;
}

/* One that is zero is in .bss, where the cursor gives zero too. */
static uint32_t read_integer(const struct survey *survey, const struct elf_symbol *symbol)
{
	struct cursor bytes = elf_file_at_address(survey->file, symbol->address);

	return cursor_u32(&bytes);
}

static void note_constant(struct survey *survey, const struct elf_symbol *symbol)
{
	const char *name = symbol->name + strlen(CONSTANT_PREFIX);

	for (size_t i = 0; i < V8_CONSTANT_COUNT; i++)
		for (size_t j = 0; j < ARRAY_COUNT(constants[i].names); j++)
			if (constants[i].names[j] && text_starts_with(name, constants[i].names[j]))
				survey->layout->constants[i] =
					(int32_t)read_integer(survey, symbol);
}

static void note_internal(struct survey *survey, const struct elf_symbol *symbol)
{
	const char *name = symbol->name + strlen(INTERNAL_PREFIX);

	if (text_equal(name, "7Version6major_E"))
		survey->major = read_integer(survey, symbol);
	if (text_equal(name, "7Version6minor_E"))
		survey->minor = read_integer(survey, symbol);
	if (text_equal(name, "11interpreter9Bytecodes14kBytecodeSizesE") &&
	    symbol->size <= sizeof survey->layout->bytecode_sizes) {
		struct cursor sizes = elf_file_at_address(survey->file, symbol->address);

		for (size_t i = 0; i < V8_OPERAND_SCALES; i++)
			cursor_copy(&sizes, survey->layout->bytecode_sizes[i],
				    (size_t)symbol->size / V8_OPERAND_SCALES);
	}
}

static void note_builtin(struct survey *survey, const struct elf_symbol *symbol)
{
	uint64_t offset;

	if (elf_file_address_to_offset(survey->file, symbol->address, &offset))
		v8_builtins_add(&survey->builtins, symbol->name + strlen(V8_BUILTIN_PREFIX), offset,
				symbol->size);
}

static void read_symbols(struct survey *survey, const char *section)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(survey->file, elf_file_section(survey->file, section));

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);

		if (!symbol.is_defined)
			continue;
		if (text_starts_with(symbol.name, CONSTANT_PREFIX))
			note_constant(survey, &symbol);
		else if (text_starts_with(symbol.name, V8_BUILTIN_PREFIX))
			note_builtin(survey, &symbol);
		else if (symbol.type == STT_OBJECT &&
			 text_starts_with(symbol.name, INTERNAL_PREFIX))
			note_internal(survey, &symbol);
	}
}

static int compare_builtins(const void *left, const void *right)
{
	return COMPARE(((const struct v8_builtin *)left)->offset,
		       ((const struct v8_builtin *)right)->offset);
}

static struct v8_layout *append_builtins(struct survey *survey)
{
	struct v8_builtins *builtins = &survey->builtins;
	struct v8_layout *layout =
		xmalloc(sizeof *layout + builtins->list.count * sizeof *layout->builtins);

	*layout = *survey->layout;
	layout->builtins_end = builtins->end;
	vector_sort(&builtins->list, compare_builtins);
	vector_for_each(builtin, &builtins->list)
		layout->builtins[layout->builtin_count++] = *builtin;
	vector_fini(&builtins->list);
	return layout;
}

/* Far quicker than a look at each symbol, for the many programs that are not Node. */
static bool may_describe_v8(const struct elf_file *file)
{
	const struct cursor names = elf_file_section_bytes(file, elf_file_section(file, ".dynstr"));

	return memmem(names.at, cursor_left(&names), CONSTANT_PREFIX, strlen(CONSTANT_PREFIX));
}

struct v8_layout *v8_layout_new(const struct elf_file *file, uint32_t *major, uint32_t *minor)
{
	struct v8_layout layout = { 0 };
	struct survey survey = { .file = file, .layout = &layout };

	if (!may_describe_v8(file))
		return NULL;
	for (size_t i = 0; i < V8_CONSTANT_COUNT; i++)
		layout.constants[i] = ABSENT;
	read_symbols(&survey, elf_file_section(file, ".symtab") ? ".symtab" : ".dynsym");
	if (layout.constants[V8_TYPE_SHARED] == ABSENT) {
		vector_fini(&survey.builtins.list);
		return NULL;
	}
	*major = survey.major;
	*minor = survey.minor;
	layout.version = v8_version_find(survey.major, survey.minor);
	layout.is_stripped = !survey.builtins.list.count;
	if (layout.version && layout.is_stripped)
		v8_builtins_search(&survey.builtins, file, layout.version->extent_size);
	return append_builtins(&survey);
}

const char *v8_layout_obstacle(const struct v8_layout *layout)
{
	if (!layout->version)
		return "its version is not known";
	for (size_t i = 0; i < V8_CONSTANT_COUNT; i++)
		if (layout->constants[i] < 0 && !constants[i].is_optional)
			return "it does not describe its objects";
	if (!layout->builtin_count)
		return "it is stripped, and its builtins cannot be found";
	return layout->constants[V8_TAGGED_SIZE_LOG] != 3 ? "its pointers are not of 64 bits"
							  : NULL;
}

const struct v8_builtin *v8_builtin_at(const struct v8_layout *layout, uint64_t offset)
{
	size_t low = 0, high = offset < layout->builtins_end ? layout->builtin_count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (layout->builtins[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &layout->builtins[low - 1] : NULL;
}
