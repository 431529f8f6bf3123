#include "image/points/describe.h"

#include "arch/arch.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/files/source_file.h"

#include <dwarf.h>

const char *describe_string(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;

	return dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
}

static const char *read_linkage_name(Dwarf_Die *die)
{
	const char *name = describe_string(die, DW_AT_linkage_name);

	return name ? name : describe_string(die, DW_AT_MIPS_linkage_name);
}

static uint32_t read_number(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value)
		       ? 0
		       : (uint32_t)value;
}

static uint64_t read_address(Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Addr address;

	return dwarf_formaddr(dwarf_attr(die, attribute, &found), &address) ? 0 : address;
}

string_id describe_path(struct survey *survey, Dwarf_Die *unit, const char *path)
{
	if (path && !map_get(&survey->path_ids, (uintptr_t)path)) {
		const char *folder = describe_string(unit, DW_AT_comp_dir);
		/* libdw has already put the unit's folder before some relative names. */
		const bool whole = *path == '/' || !folder || text_starts_with(path, folder);
		AUTO_FREE char *joined = whole ? xstrdup(path) : xasprintf("%s/%s", folder, path);
		CLEANUP(buffer_fini) struct buffer normal = { 0 };

		source_path_normalise(joined, &normal);
		map_set(&survey->path_ids, (uintptr_t)path,
			string_set_intern(&survey->paths, buffer_text(&normal)));
	}
	return (string_id)map_get(&survey->path_ids, (uintptr_t)path);
}

/* Not dwarf_decl_file(), which refuses the file number 0 that clang uses in DWARF 5. */
static string_id read_file(struct survey *survey, Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &index) ||
	    !dwarf_cu_die(found.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return 0;
	return describe_path(survey, &unit, dwarf_filesrc(files, (size_t)index, NULL, NULL));
}

static uint64_t without_thumb_bit(const struct survey *survey, uint64_t address)
{
	return arch_code_address(arch_traits(binary_file(survey->binary)->arch), address);
}

static struct scope read_scope(struct survey *survey, Dwarf_Die *die, uint32_t parent)
{
	struct scope scope = {
		.die = *die,
		.parent = parent,
		.entry = without_thumb_bit(survey, read_address(die, DW_AT_entry_pc)),
		.declared = { read_file(survey, die, DW_AT_decl_file),
			      read_number(die, DW_AT_decl_line),
			      read_number(die, DW_AT_decl_column) },
		.called = { read_file(survey, die, DW_AT_call_file),
			    read_number(die, DW_AT_call_line),
			    read_number(die, DW_AT_call_column) },
	};
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start < end && start)
			vector_push(&scope.ranges, (struct address_range){
							   without_thumb_bit(survey, start), end });
	/* gcc says that a part is called from the function's own name. */
	scope.is_part = scope.called.line && same_position(scope.called, scope.declared);
	return scope;
}

static struct call_site read_call_site(Dwarf_Die *die)
{
	struct call_site call = { .address = read_address(die, DW_AT_call_return_pc),
				  .is_tail = dwarf_hasattr(die, DW_AT_call_tail_call) ||
					     dwarf_hasattr(die, DW_AT_GNU_tail_call) };
	Dwarf_Attribute origin;
	Dwarf_Die callee;

	call.address = call.address ? call.address : read_address(die, DW_AT_low_pc);
	call.address_is_return = call.address != 0;
	call.address = call.address ? call.address : read_address(die, DW_AT_call_pc);
	if ((dwarf_attr(die, DW_AT_call_origin, &origin) ||
	     dwarf_attr(die, DW_AT_abstract_origin, &origin)) &&
	    dwarf_formref_die(&origin, &callee)) {
		call.callee = read_linkage_name(&callee);
		call.callee = call.callee ? call.callee : describe_string(&callee, DW_AT_name);
	}
	return call;
}

static void read_children(struct survey *survey, struct routine *routine, Dwarf_Die *die,
			  uint32_t scope, unsigned depth)
{
	Dwarf_Die child;

	if (depth > DIE_DEPTH_LIMIT || dwarf_child(die, &child))
		return;
	do {
		const int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine) {
			vector_push(&routine->scopes, read_scope(survey, &child, scope));
			read_children(survey, routine, &child, (uint32_t)routine->scopes.count - 1,
				      depth + 1);
		} else if (tag == DW_TAG_lexical_block) {
			read_children(survey, routine, &child, scope, depth + 1);
		} else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) {
			vector_push(&routine->calls, read_call_site(&child));
		}
	} while (dwarf_siblingof(&child, &child) == 0);
}

static uint64_t address_of_line(Dwarf_Lines *lines, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
	return address;
}

static size_t count_lines_below(Dwarf_Lines *lines, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (address_of_line(lines, middle) < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static void read_rows(struct survey *survey, struct routine *routine, Dwarf_Die *unit,
		      struct address_range range)
{
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(unit, &lines, &count))
		return;
	for (size_t i = count_lines_below(lines, count, range.address);
	     i < count && address_of_line(lines, i) < range.end; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		struct row row = { .address =
					   without_thumb_bit(survey, address_of_line(lines, i)) };
		int number = 0, column = 0;
		bool is_end = false;

		dwarf_lineendsequence(line, &is_end);
		dwarf_linebeginstatement(line, &row.is_statement);
		dwarf_lineno(line, &number);
		dwarf_linecol(line, &column);
		row.position = (struct position){ describe_path(survey, unit,
								dwarf_linesrc(line, NULL, NULL)),
						  (uint32_t)number, (uint32_t)column };
		if (!is_end)
			vector_push(&routine->rows, row);
	}
}

static void judge_compiler(struct routine *routine, Dwarf_Die *unit, Dwarf_Die *function)
{
	const char *producer = describe_string(unit, DW_AT_producer);

	if (!producer || !text_starts_with(producer, "GNU ")) {
		routine->is_optimised = dwarf_hasattr(function, DW_AT_call_all_calls) ||
					dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
		return;
	}
	/* A marker covers no instruction: the row that does follows at the same address. */
	for (size_t i = 1; i < routine->rows.count; i++) {
		const struct row *row = &routine->rows.items[i];

		routine->has_markers |= row[-1].is_statement && !row->is_statement &&
					row[-1].address == row->address;
	}
	routine->is_optimised = routine->has_markers;
}

struct routine *describe_routine(struct survey *survey, Dwarf_Die *unit, Dwarf_Die *function)
{
	struct scope whole = read_scope(survey, function, 0);
	const uint64_t entry = whole.ranges.count ? whole.ranges.items[0].address : 0;
	struct routine *routine = map_get_pointer(&survey->routines, entry);

	if (routine || !entry || !elf_file_code_section(binary_file(survey->binary), entry)) {
		vector_fini(&whole.ranges);
		return routine;
	}

	const struct symbol *symbol = symbols_find(binary_symbols(survey->binary), entry);

	routine = xcalloc(1, sizeof *routine);
	map_set_pointer(&survey->routines, entry, routine);
	routine->symbol = symbol ? symbol->name : NULL;
	whole.entry = entry;
	whole.is_part = symbol && symbol_role_of(symbol->name) != SYMBOL_ENTRY;
	vector_push(&routine->scopes, whole);
	read_children(survey, routine, function, 0, 0);
	vector_for_each(range, &whole.ranges)
		read_rows(survey, routine, unit, *range);
	sorted_sort(&routine->rows);
	/* gcc says nothing of where a lambda is declared. */
	if (!whole.declared.line)
		routine->scopes.items[0].declared = routine_position_at(routine, entry);
	judge_compiler(routine, unit, function);
	return routine;
}
