/*
 * layout FILE: prints the layout that cgrec would use for the Python in that file, or its obstacle.
 * layout MINOR ABI: prints that of its table. Fields are named as in programs/python_layout.c.
 */
#include "runtime/python/layout.h"
#include "runtime/runtime.h"

#include <stdio.h>

static const char *const names[PY_FIELD_COUNT] = {
	[PY_RUNTIME_INTERPRETERS] = "runtime_interpreters",
	[PY_INTERPRETER_NEXT] = "interpreter_next",
	[PY_INTERPRETER_THREADS] = "interpreter_threads",
	[PY_THREAD_NEXT] = "thread_next",
	[PY_THREAD_HANDLE] = "thread_handle",
	[PY_THREAD_TID] = "thread_tid",
	[PY_THREAD_FRAME] = "thread_frame",
	[PY_THREAD_CFRAME] = "thread_cframe",
	[PY_THREAD_ROOT_CFRAME] = "thread_root_cframe",
	[PY_THREAD_TOP] = "thread_top",
	[PY_THREAD_LIMIT] = "thread_limit",
	[PY_CFRAME_FRAME] = "cframe_frame",
	[PY_CFRAME_PREVIOUS] = "cframe_previous",
	[PY_FRAME_PREVIOUS] = "frame_previous",
	[PY_FRAME_CODE] = "frame_code",
	[PY_FRAME_INSTRUCTION] = "frame_instruction",
	[PY_FRAME_OWNER] = "frame_owner",
	[PY_CODE_FIRST_LINE] = "code_first_line",
	[PY_CODE_FILE] = "code_file",
	[PY_CODE_NAME] = "code_name",
	[PY_CODE_LINES] = "code_lines",
	[PY_CODE_INSTRUCTIONS] = "code_instructions",
	[PY_OBJECT_TYPE] = "object_type",
	[PY_OBJECT_SIZE] = "object_size",
	[PY_TYPE_NAME] = "type_name",
	[PY_BYTES_DATA] = "bytes_data",
	[PY_STRING_LENGTH] = "string_length",
	[PY_STRING_STATE] = "string_state",
	[PY_STRING_ASCII_DATA] = "string_ascii_data",
	[PY_STRING_WIDE_DATA] = "string_wide_data",
	[PY_FRAME_LOCALS] = "frame_locals",
	[PY_CODE_ARGUMENT_COUNT] = "code_argument_count",
	[PY_CODE_LOCAL_COUNT] = "code_local_count",
	[PY_CODE_FLAGS] = "code_flags",
	[PY_CODE_CELLS] = "code_cells",
	[PY_CODE_CELL_ARGUMENTS] = "code_cell_arguments",
	[PY_FUNCTION_CODE] = "function_code",
	[PY_FUNCTION_NAME] = "function_name",
	[PY_FUNCTION_DICT] = "function_dict",
	[PY_FUNCTION_CLOSURE] = "function_closure",
	[PY_TYPE_FLAGS] = "type_flags",
	[PY_TYPE_DICT] = "type_dict",
	[PY_TYPE_BASES] = "type_bases",
	[PY_FRAME_VALUES] = "frame_values",
	[PY_FRAME_GENERATOR] = "frame_generator",
	[PY_GENERATOR_NAME] = "generator_name",
	[PY_CODE_STACK_SIZE] = "code_stack_size",
	[PY_DICT_KEYS] = "dict_keys",
};

static void print_layout(const struct python_layout *layout)
{
	for (size_t i = 0; i < PY_FIELD_COUNT; i++)
		printf("%s %u\n", names[i], layout->offsets[i]);
}

int main(int argc, char **argv)
{
	struct python_layout layout;
	struct error error;

	if (argc == 3) {
		python_layout_from_table(&layout, (unsigned)strtoul(argv[1], NULL, 10),
					 (enum python_abi)strtoul(argv[2], NULL, 10));
		print_layout(&layout);
		return 0;
	}

	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_open(argv[argc - 1], &error);
	CLEANUP(runtime_build_freep)
	struct runtime_build *build = file ? runtime_build_new(file, file->path) : NULL;

	if (build && build->obstacle)
		puts(build->obstacle);
	else if (build)
		print_layout(build->layout);
	return !build;
}
