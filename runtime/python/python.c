#include "runtime/python/python.h"

#include "arch/arch.h"
#include "base/text.h"
#include "image/elf/tables.h"
#include "runtime/python/frames.h"
#include "runtime/python/layout.h"

#include <stdio.h>

#define LOOP_NAME "_PyEval_EvalFrameDefault"

enum {
	RELEASE_CANDIDATE = 0xc /* structures are final from this level of release on */
};

enum landmark {
	LANDMARK_ANY_VERSION,
	LANDMARK_SINCE_3_9,
	LANDMARK_SINCE_3_10,
	LANDMARK_VERSION, /* since 3.11 */
	LANDMARK_DEBUG_BUILD,
	LANDMARK_RUNTIME,
	LANDMARK_LOOP,
	LANDMARK_COUNT,
};

static const char *const landmark_names[LANDMARK_COUNT] = {
	[LANDMARK_ANY_VERSION] = "Py_GetVersion",
	[LANDMARK_SINCE_3_9] = "PyCMethod_New",
	[LANDMARK_SINCE_3_10] = "PyIter_Send",
	[LANDMARK_VERSION] = "Py_Version",
	[LANDMARK_DEBUG_BUILD] = "_Py_NegativeRefcount",
	[LANDMARK_RUNTIME] = "_PyRuntime",
	[LANDMARK_LOOP] = LOOP_NAME,
};

static bool owns_file(const char *base_name)
{
	const char *rest = base_name + (text_starts_with(base_name, "lib") ? strlen("lib") : 0);

	return text_starts_with(rest, "python") && strchr("23.", rest[strlen("python")]);
}

static bool owns_function(const char *symbol)
{
	return text_starts_with(symbol + (*symbol == '_'), "Py");
}

/* Far quicker than a look at each symbol, for the many programs that are not Python. */
static bool may_export_python(const struct elf_file *file)
{
	const struct cursor names = elf_file_section_bytes(file, elf_file_section(file, ".dynstr"));
	const char *name = landmark_names[LANDMARK_ANY_VERSION];

	return memmem(names.at, cursor_left(&names), name, strlen(name));
}

static void add_loop_part(const struct elf_file *file, const struct elf_symbol *symbol,
			  struct code_span *span)
{
	const uint64_t thumb_bit = arch_traits(file->arch)->has_thumb;

	if (elf_file_address_to_offset(file, symbol->address & ~thumb_bit, &span->offset))
		span->size = symbol->size;
}

/* Compilers split the loop into parts, such as LOOP_NAME.cold, which only .symtab has. */
static void read_symbols(const struct elf_file *file, const char *section,
			 struct elf_symbol *landmarks, struct runtime_build *build)
{
	const struct elf_symbol_table table =
		elf_symbol_table_of(file, elf_file_section(file, section));
	size_t parts = 1;

	for (size_t i = 0; i < table.count; i++) {
		const struct elf_symbol symbol = elf_symbol_at(&table, i);

		if (!symbol.is_defined || !owns_function(symbol.name))
			continue;
		for (size_t landmark = 0; landmark < LANDMARK_COUNT; landmark++)
			if (text_equal(symbol.name, landmark_names[landmark]))
				landmarks[landmark] = symbol;
		if (text_starts_with(symbol.name, LOOP_NAME ".") && symbol.type == STT_FUNC &&
		    parts < RUNTIME_LOOP_LIMIT)
			add_loop_part(file, &symbol, &build->loops[parts++]);
	}
}

/* As PY_VERSION_HEX, or 0 if it is older than 3.9. */
static uint32_t find_version(const struct elf_file *file, const struct elf_symbol *landmarks)
{
	struct cursor stated = elf_file_at_address(file, landmarks[LANDMARK_VERSION].address);

	if (landmarks[LANDMARK_VERSION].is_defined)
		return (uint32_t)cursor_word(&stated, file->word_size);
	if (landmarks[LANDMARK_SINCE_3_10].is_defined)
		return 0x030a00f0;
	return landmarks[LANDMARK_SINCE_3_9].is_defined ? 0x030900f0 : 0;
}

static enum python_abi abi_of(const struct elf_file *file)
{
	if (file->word_size == 8)
		return PYTHON_ABI_64;
	return arch_traits(file->arch)->packs_wide_integers ? PYTHON_ABI_32_PACKED : PYTHON_ABI_32;
}

/* Returns the obstacle, or NULL. */
static const char *find_layout(const struct elf_file *file, const struct elf_symbol *landmarks,
			       uint32_t version, struct python_layout *layout)
{
	const unsigned minor = version >> 16 & 0xff;

	if (version >> 24 != 3 || minor < PYTHON_OLDEST || minor > PYTHON_NEWEST)
		return "its version is not known";
	if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return "it is an alpha or beta release";
	if (landmarks[LANDMARK_DEBUG_BUILD].is_defined)
		return "it is a debug build";
	if (file->big_endian || file->arch == ARCH_UNKNOWN)
		return "its architecture is not known";
	if (!landmarks[LANDMARK_RUNTIME].is_defined || !landmarks[LANDMARK_LOOP].size)
		return "it hides its symbols";
	if (minor >= PYTHON_FIRST_DESCRIBED)
		return python_layout_from_description(
			layout, minor, file->word_size,
			elf_file_at_address(file, landmarks[LANDMARK_RUNTIME].address));
	python_layout_from_table(layout, minor, abi_of(file));
	return NULL;
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	struct elf_symbol landmarks[LANDMARK_COUNT] = { 0 };

	if (build->is_linked_in && !may_export_python(file))
		return false;
	read_symbols(file, ".dynsym", landmarks, build);
	read_symbols(file, ".symtab", landmarks, build);
	if (!landmarks[LANDMARK_ANY_VERSION].is_defined)
		return false;

	const uint32_t version = find_version(file, landmarks);
	struct python_layout *layout = build->layout = xcalloc(1, sizeof *layout);

	if (version)
		snprintf(build->title, sizeof build->title, "Python %u.%u", version >> 24,
			 version >> 16 & 0xff);
	else
		snprintf(build->title, sizeof build->title, "Python before 3.9");
	build->obstacle = find_layout(file, landmarks, version, layout);
	build->root_address = landmarks[LANDMARK_RUNTIME].address;
	build->root_size = landmarks[LANDMARK_RUNTIME].size;
	build->placement = layout->minor >= 11 ? PLACEMENT_BY_ACTIVATION : PLACEMENT_BY_POINTER;
	add_loop_part(file, &landmarks[LANDMARK_LOOP], &build->loops[0]);
	return true;
}

const struct runtime runtime_python = {
	.supported = "an ordinary build of CPython 3.9 to 3.14",
	.lock_wait = "[waiting for the GIL]",
	.ignores_sp = true,
	.owns_file = owns_file,
	.owns_function = owns_function,
	.recognise = recognise,
	.read = python_read_frames,
};
