#include "image/binary.h"

#include "arch/arch.h"
#include "base/sorted.h"
#include "image/elf/debug_sections.h"
#include "image/elf/program.h"
#include "image/files/locate.h"
#include "image/symbols/elf_symbols.h"
#include "image/symbols/go_table.h"
#include "image/symbols/unsized.h"

struct binary {
	struct elf_file *file;
	char *origin;
	struct build build; /* its texts are `origin` and the file's build-ID */
	const struct search *search;

	struct elf_file *debug_file;
	struct elf_file *mini_debug_file;
	const struct elf_file *symbol_file;
	struct symbols symbols;
	struct extents extents;
	address_list guessed_starts;
	struct dwarf_file *dwarf;
	struct elf_file *frame_file;
	VECTOR(Elf *) frame_handles;

	bool has_sought_debug_file;
	bool has_symbols;
	bool has_guessed_starts;
	bool has_sought_dwarf;
};

struct binary *binary_new_recorded(struct elf_file *file, const struct build *build,
				   const struct search *search)
{
	struct binary *binary = xcalloc(1, sizeof *binary);

	binary->file = file;
	binary->origin = xstrdup(build->path);
	binary->build = *build;
	binary->build.path = binary->origin;
	binary->build.build_id = file->build_id;
	binary->search = search;
	return binary;
}

struct binary *binary_new(struct elf_file *file, const char *origin, const struct search *search)
{
	const struct build build = { .path = origin, .size = file->size, .stamp = file->stamp };

	return binary_new_recorded(file, &build, search);
}

struct binary *binary_open(const char *path, const struct search *search, struct error *error)
{
	/* A debug link is relative to the real file. */
	AUTO_FREE char *real_path = realpath(path, NULL);
	struct elf_file *file = elf_file_open(path, error);

	return file ? binary_new(file, real_path ? real_path : path, search) : NULL;
}

static void forget_symbols(struct binary *binary)
{
	symbols_fini(&binary->symbols);
	elf_file_free(binary->mini_debug_file);
	binary->mini_debug_file = NULL;
	binary->symbol_file = NULL;
	binary->has_symbols = false;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	vector_for_each(handle, &binary->frame_handles)
		elf_end(*handle);
	vector_fini(&binary->frame_handles);
	elf_file_free(binary->frame_file);
	dwarf_file_free(binary->dwarf);
	extents_fini(&binary->extents);
	vector_fini(&binary->guessed_starts);
	forget_symbols(binary);
	elf_file_free(binary->debug_file);
	elf_file_free(binary->file);
	free(binary->origin);
	free(binary);
}

const struct elf_file *binary_file(const struct binary *binary)
{
	return binary->file;
}

static const struct elf_file *binary_debug_file(struct binary *binary)
{
	if (!binary->has_sought_debug_file) {
		binary->has_sought_debug_file = true;
		binary->debug_file =
			locate_debug_file(binary->search, binary->file, &binary->build);
	}
	return binary->debug_file;
}

void binary_seek_debug_file_again(struct binary *binary)
{
	forget_symbols(binary);
	dwarf_file_free(binary->dwarf);
	binary->dwarf = NULL;
	binary->has_sought_dwarf = false;
	elf_file_free(binary->debug_file);
	binary->debug_file = NULL;
	binary->has_sought_debug_file = false;
}

static const struct elf_file *file_with_debug_section(struct binary *binary, const char *name)
{
	if (elf_file_debug_section(binary->file, name))
		return binary->file;
	const struct elf_file *debug_file = binary_debug_file(binary);

	return debug_file && elf_file_debug_section(debug_file, name) ? debug_file : NULL;
}

const struct elf_file *binary_dwarf_file(struct binary *binary)
{
	return file_with_debug_section(binary, "info");
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (!binary->has_sought_dwarf && binary_dwarf_file(binary))
		binary->dwarf = dwarf_file_new(binary_dwarf_file(binary), binary->search);
	binary->has_sought_dwarf = true;
	return binary->dwarf ? dwarf_file_handle(binary->dwarf) : NULL;
}

const struct elf_file *binary_dwarf_sections(const struct binary *binary)
{
	return dwarf_file_sections(binary->dwarf);
}

Dwarf_Die binary_unit_content(struct binary *binary, Dwarf_Die *unit)
{
	return dwarf_file_unit_content(binary->dwarf, unit);
}

const struct error *binary_dwarf_flaw(const struct binary *binary)
{
	return binary->dwarf ? dwarf_file_flaw(binary->dwarf) : NULL;
}

void binary_release_pages(const struct binary *binary)
{
	elf_file_release_pages(binary->file);
	if (binary->debug_file)
		elf_file_release_pages(binary->debug_file);
}

/* MiniDebugInfo is an ELF file, packed with xz, that holds the symbols which .dynsym lacks. */
static void add_mini_debug_symbols(struct binary *binary)
{
	const struct elf_section *section = elf_file_section(binary->file, ".gnu_debugdata");
	struct error ignored;

	if (section)
		binary->mini_debug_file = elf_file_unpack(
			elf_file_section_bytes(binary->file, section), section->name, &ignored);
	if (binary->mini_debug_file)
		symbols_add_table(&binary->symbols, binary->mini_debug_file, ".symtab");
}

static bool has_local_functions(const struct symbols *symbols)
{
	vector_for_each(symbol, &symbols->all)
		if (symbol->binding == SYMBOL_LOCAL)
			return true;
	return false;
}

static void read_symbols(struct binary *binary)
{
	struct symbols *symbols = &binary->symbols;
	struct go_table go;

	binary->symbol_file = binary->file;
	symbols_add_table(symbols, binary->file, ".symtab");
	if (!has_local_functions(symbols) && binary_debug_file(binary)) {
		binary->symbol_file = binary->debug_file;
		symbols_add_table(symbols, binary->debug_file, ".symtab");
	}
	const bool is_stripped = !has_local_functions(symbols);

	if (is_stripped) {
		if (!symbols->all.count && go_table_open(&go, binary->file))
			go_table_add_symbols(&go, symbols);
		symbols_add_table(symbols, binary->file, ".dynsym");
		add_mini_debug_symbols(binary);
	}
	symbols_sort(symbols);
	symbols_measure_unsized(symbols, binary->file, &binary->extents, is_stripped);
	symbols_add_plt(symbols, binary->file);
	symbols_sort(symbols);
}

const struct symbols *binary_symbols(struct binary *binary)
{
	if (!binary->has_symbols)
		read_symbols(binary);
	binary->has_symbols = true;
	return &binary->symbols;
}

const struct elf_file *binary_symbol_file(const struct binary *binary)
{
	return binary->symbol_file ? binary->symbol_file : binary->file;
}

bool binary_function_bounds(struct binary *binary, uint64_t address, struct function_bounds *bounds)
{
	const struct symbols *symbols = binary_symbols(binary);
	const struct symbol *symbol = symbols_find(symbols, address);

	if (symbol) {
		*bounds = (struct function_bounds){ symbol->address, symbol->address + symbol->size,
						    BOUNDS_FROM_SYMBOL };
		return true;
	}
	return extents_find(&binary->extents, binary->file, address, bounds);
}

/* Where the nearest named function before an address ends, or 0. */
static uint64_t end_of_named_code(const struct symbols *symbols, uint64_t address)
{
	const size_t count = sorted_count_through(&symbols->all, address);
	const struct symbol *symbol = count ? &symbols->all.items[count - 1] : NULL;

	return symbol ? MIN(symbol->address + symbol->size, address) : 0;
}

static void guess_starts(const struct elf_file *file, address_list *starts)
{
	struct program program = elf_file_program(file);

	arch_by_id(file->arch)->guess_starts(&program, starts);
	vector_fini(&program.segments);
}

bool binary_unnamed_start(struct binary *binary, uint64_t address, uint64_t *start)
{
	struct function_bounds extent = { 0 };
	const bool is_known = extents_find(&binary->extents, binary->file, address, &extent);

	*start = extent.start;
	if (!arch_traits(binary->file->arch)->guess_starts ||
	    (is_known && extent.source == BOUNDS_FROM_EH_FRAME))
		return is_known;
	if (!binary->has_guessed_starts)
		guess_starts(binary->file, &binary->guessed_starts);
	binary->has_guessed_starts = true;
	const size_t count = sorted_count_through(&binary->guessed_starts, address);

	if (count)
		*start = MAX(*start, binary->guessed_starts.items[count - 1]);
	*start = MAX(*start, end_of_named_code(binary_symbols(binary), address));
	return *start;
}

enum code_kind binary_code_kind(struct binary *binary, uint64_t address)
{
	const struct symbols *symbols = binary_symbols(binary);
	const struct code_mark *mark = symbols_find_mark(symbols, address);
	const struct symbol *symbol = symbols_find(symbols, address);

	if (mark && (!symbol || mark->address >= symbol->address))
		return mark->kind;
	if (!arch_traits(binary->file->arch)->has_thumb)
		return CODE_NATIVE;
	if (!symbol || symbol->binding == SYMBOL_LABEL)
		return mark ? mark->kind : CODE_UNKNOWN;
	return symbol->is_thumb ? CODE_THUMB : CODE_NATIVE;
}

Elf *binary_debug_frame_handle(struct binary *binary)
{
	static const char *const names[] = { "frame" };
	struct error ignored;

	if (!binary->frame_file) {
		const struct elf_file *file = file_with_debug_section(binary, names[0]);

		if (file)
			binary->frame_file = debug_sections_extract(
				file, (struct section_names){ names, 1 }, &ignored);
	}
	if (!binary->frame_file)
		return NULL;
	vector_push(&binary->frame_handles, elf_file_new_handle(binary->frame_file));
	return vector_last(&binary->frame_handles);
}
