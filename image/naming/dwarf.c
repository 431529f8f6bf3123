/*
 * libdw's own address lookups search from the top each time, and fail where .debug_aranges is
 * missing. Here all addresses of an image go down the tree together: each unit is asked which of
 * them it holds, and so is each function and inlined call of a unit that holds any.
 */
#include "image/naming/naming.h"

#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"
#include "image/elf/dwarf_names.h"
#include "image/elf/line_table.h"
#include "image/files/source_file.h"
#include "image/symbols/shared_name.h"

#include <dwarf.h>

enum {
	TREE_DEPTH_LIMIT = 512,
	/* From this size, the pages of each unit are given back once it is read. */
	LARGE_DWARF_SIZE = 32 * 1024 * 1024,
};

/* A function or an inlined call that holds some of the addresses. */
struct holder {
	const void *origin; /* the entry of the function's definition */
	const char *function;
	const char *call_file;
	uint32_t call_line;
	uint32_t start_line;
	uint32_t outer; /* index + 1, or 0 */
	bool is_own_tail;
};

struct target {
	uint64_t address;
	struct lookup *lookup;
	uint32_t unit;	/* the number of the unit that holds it, from 1 */
	uint32_t scope; /* the innermost so far: index + 1 */
};

struct reading {
	struct naming *naming;
	struct binary *binary;
	enum dwarf_detail detail;
	VECTOR(struct target) targets;
	VECTOR(struct target *) held; /* by the entry that was last asked */
	VECTOR(struct holder) scopes;
	struct map names; /* the address of an origin's entry -> its name */
	struct map paths; /* the numbers of a unit and of its file -> the path */
	struct buffer room;

	size_t unclaimed; /* targets that no unit has held so far */

	uint32_t unit;
	const char *folder;
	struct line_table lines;
	size_t unplaced; /* of the unit's targets, those whose function is not yet found */
	bool is_thorough;
};

/* Fills `held`. False if the entry has no code at all. */
static bool find_held(struct reading *reading, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;
	bool has_code = false;

	reading->held.count = 0;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		size_t i = sorted_count_below(&reading->targets, start);

		has_code = true;
		/* Code that the linker dropped claims to be at about address 0. */
		if (i == reading->targets.count || reading->targets.items[i].address >= end ||
		    !elf_file_code_section(binary_file(reading->binary), start))
			continue;
		for (; i < reading->targets.count && reading->targets.items[i].address < end; i++)
			vector_push(&reading->held, &reading->targets.items[i]);
	}
	return has_code;
}

static const char *read_path(struct reading *reading, uint64_t file)
{
	const char *path = line_table_path(&reading->lines, file, &reading->room);

	if (!path)
		return NULL;
	const bool is_whole =
		path[0] == '/' || !reading->folder || text_starts_with(path, reading->folder);
	AUTO_FREE char *joined =
		is_whole ? xstrdup(path) : xasprintf("%s/%s", reading->folder, path);

	source_path_normalise(joined, &reading->room);
	return naming_keep(reading->naming, buffer_text(&reading->room));
}

static const char *full_path(struct reading *reading, uint64_t file)
{
	const uint64_t key = (uint64_t)reading->unit << 32 | file;
	const char *path = file <= UINT32_MAX ? map_get_pointer(&reading->paths, key) : NULL;

	if (!path && (path = read_path(reading, file)))
		map_set_pointer(&reading->paths, key, path);
	return path;
}

static Dwarf_Die origin_of(Dwarf_Die *die)
{
	Dwarf_Die origin;

	return dwarf_follow(die, DW_AT_abstract_origin, &origin) ? origin : *die;
}

static const char *function_name(struct reading *reading, Dwarf_Die origin)
{
	const char *name = map_get_pointer(&reading->names, (uintptr_t)origin.addr);

	if (!name && (name = dwarf_function_name(&origin, &reading->room))) {
		name = naming_keep(reading->naming, name);
		map_set_pointer(&reading->names, (uintptr_t)origin.addr, name);
	}
	return name;
}

static bool read_number(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), value) == 0;
}

/*
 * gcc splits a function in two and may inline the tail back, as if it were called from the
 * function's own name. That is no call in the source.
 */
static bool is_own_tail(Dwarf_Die *call, Dwarf_Die *origin, const struct holder *outer)
{
	Dwarf_Word call_line, call_column;
	int line, column;

	return outer->origin == origin->addr && read_number(call, DW_AT_call_line, &call_line) &&
	       read_number(call, DW_AT_call_column, &call_column) &&
	       dwarf_decl_line(origin, &line) == 0 && dwarf_decl_column(origin, &column) == 0 &&
	       call_line == (Dwarf_Word)line && call_column == (Dwarf_Word)column;
}

static uint32_t enter_scope(struct reading *reading, Dwarf_Die *die, uint32_t outer)
{
	struct holder scope = { .outer = outer };
	const uint32_t id = (uint32_t)reading->scopes.count + 1;
	bool is_entered = false, lacks_symbol = false;
	Dwarf_Word number;
	int line;

	vector_for_each(held, &reading->held) {
		if ((*held)->unit != reading->unit || (*held)->scope != outer)
			continue;
		(*held)->scope = id;
		reading->unplaced -= !outer;
		is_entered = true;
		lacks_symbol |= !(*held)->lookup->function;
	}
	if (!is_entered)
		return 0;
	Dwarf_Die origin = origin_of(die);

	scope.origin = origin.addr;
	scope.is_own_tail = outer && is_own_tail(die, &origin, &reading->scopes.items[outer - 1]);
	if (outer || lacks_symbol)
		scope.function = function_name(reading, origin);
	if (read_number(die, DW_AT_call_file, &number))
		scope.call_file = full_path(reading, number);
	if (read_number(die, DW_AT_call_line, &number))
		scope.call_line = (uint32_t)number;
	if (dwarf_decl_line(&origin, &line) == 0)
		scope.start_line = (uint32_t)line;
	vector_push(&reading->scopes, scope);
	return id;
}

/* DWARF 5 names the attributes otherwise than GNU's extension of DWARF 4 did. */
static void read_call_site(struct reading *reading, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr end;
	Dwarf_Die callee;

	if ((dwarf_formaddr(dwarf_attr(die, DW_AT_call_return_pc, &attribute), &end) != 0 &&
	     dwarf_lowpc(die, &end) != 0) ||
	    (!dwarf_follow(die, DW_AT_call_origin, &callee) &&
	     !dwarf_follow(die, DW_AT_abstract_origin, &callee)))
		return;
	for (size_t i = sorted_count_below(&reading->targets, end - 1);
	     i < reading->targets.count && reading->targets.items[i].address == end - 1; i++)
		if (reading->targets.items[i].lookup->is_return)
			reading->targets.items[i].lookup->callee = function_name(reading, callee);
}

/*
 * A function may be defined inside one that is elsewhere: a lambda, or a local class's method. Most
 * of a C++ unit is classes, so only a thorough walk looks there.
 */
static void walk_children(struct reading *reading, Dwarf_Die *parent, uint32_t scope,
			  unsigned depth)
{
	Dwarf_Die die;

	if (depth > TREE_DEPTH_LIMIT || dwarf_child(parent, &die) != 0)
		return;
	do {
		uint32_t inner;

		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			if (dwarf_hasattr(&die, DW_AT_declaration))
				break;
			find_held(reading, &die);
			if ((inner = enter_scope(reading, &die, 0)) || reading->is_thorough)
				walk_children(reading, &die, inner, depth + 1);
			break;
		case DW_TAG_inlined_subroutine:
			if (scope && find_held(reading, &die) &&
			    (inner = enter_scope(reading, &die, scope)))
				walk_children(reading, &die, inner, depth + 1);
			break;
		case DW_TAG_call_site:
		case DW_TAG_GNU_call_site:
			if (scope && reading->detail == DWARF_CALLEES)
				read_call_site(reading, &die);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
			walk_children(reading, &die, scope, depth + 1);
			break;
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			if (reading->is_thorough)
				walk_children(reading, &die, scope, depth + 1);
			break;
		default:
			break;
		}
	} while ((scope || reading->unplaced) && dwarf_siblingof(&die, &die) == 0);
}

static void add_levels(struct reading *reading, const struct target *target,
		       const struct line_query *row)
{
	struct naming *naming = reading->naming;
	struct level level = { .file = row->is_found ? full_path(reading, row->file) : NULL,
			       .line = row->line };

	target->lookup->first_level = naming->levels.count;
	for (uint32_t id = target->scope; id;) {
		const struct holder *scope = &reading->scopes.items[id - 1];

		level.function = scope->function;
		level.start_line = scope->start_line;
		id = scope->outer;
		if (!id)
			break;
		if (scope->is_own_tail)
			continue;
		/* An inlined function with no name is left as part of its caller. */
		if (level.function)
			vector_push(&naming->levels, level);
		level = (struct level){ .file = scope->call_file, .line = scope->call_line };
	}
	vector_push(&naming->levels, level);
	target->lookup->level_count = naming->levels.count - target->lookup->first_level;
}

typedef VECTOR(struct target *) target_list;

static void find_scopes(struct reading *reading, Dwarf_Die *unit, size_t target_count)
{
	Dwarf_Die content = binary_unit_content(reading->binary, unit);

	reading->unplaced = target_count;
	reading->is_thorough = false;
	walk_children(reading, &content, 0, 0);
	reading->is_thorough = true;
	if (reading->unplaced)
		walk_children(reading, &content, 0, 0);
}

static void find_lines(struct reading *reading, const target_list *targets)
{
	CLEANUP(vector_fini) line_query_list rows = { 0 };

	vector_for_each(target, targets)
		vector_push(&rows, (struct line_query){ .address = (*target)->address });
	line_table_find(&reading->lines, binary_file(reading->binary), &rows);
	for (size_t i = 0; i < rows.count; i++)
		add_levels(reading, targets->items[i], &rows.items[i]);
}

static int compare_targets(const void *left, const void *right)
{
	const struct target *const *a = left, *const *b = right;

	return COMPARE(*a, *b);
}

static void read_unit(struct reading *reading, Dwarf_Die *unit)
{
	CLEANUP(vector_fini) target_list own = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word lines;

	reading->unit++;
	find_held(reading, unit);
	vector_for_each(held, &reading->held) {
		if ((*held)->unit)
			continue;
		(*held)->unit = reading->unit;
		vector_push(&own, *held);
	}
	if (!own.count)
		return;
	reading->unclaimed -= own.count;
	vector_sort(&own, compare_targets);
	reading->folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	if (!read_number(unit, DW_AT_stmt_list, &lines))
		lines = UINT64_MAX;
	line_table_init(&reading->lines, binary_dwarf_sections(reading->binary), lines,
			reading->folder);
	if (reading->detail != DWARF_LINES)
		find_scopes(reading, unit, own.count);
	if (reading->detail != DWARF_CALLEES)
		find_lines(reading, &own);
	line_table_fini(&reading->lines);
	if (binary_dwarf_sections(reading->binary)->size > LARGE_DWARF_SIZE)
		elf_file_release_pages(binary_dwarf_sections(reading->binary));
}

static bool ranges_hold_target(const struct reading *reading, struct cursor ranges,
			       unsigned address_size)
{
	while (cursor_left(&ranges)) {
		const uint64_t start = cursor_word(&ranges, address_size);
		const uint64_t size = cursor_word(&ranges, address_size);
		const size_t i = sorted_count_below(&reading->targets, start);

		if (i < reading->targets.count && reading->targets.items[i].address - start < size)
			return true;
	}
	return false;
}

/*
 * Asking a unit for its ranges makes libdw parse its abbreviations. This lists the offsets of the
 * units for which .debug_aranges says that it would be in vain.
 */
static void list_unneeded_units(const struct reading *reading, struct map *units)
{
	const struct elf_file *file = binary_dwarf_sections(reading->binary);
	struct cursor sets = elf_file_section_bytes(file, elf_file_section(file, ".debug_aranges"));
	CLEANUP(vector_fini) address_list needed = { 0 };

	while (cursor_left(&sets)) {
		struct cursor set = cursor_take(&sets, cursor_u32(&sets));
		const uint16_t version = cursor_u16(&set);
		const uint64_t unit = cursor_u32(&set);
		const uint8_t address_size = cursor_u8(&set);
		const uint8_t segment_size = cursor_u8(&set);

		cursor_skip(&set, 4); /* ranges are aligned to their size */
		if (set.failed || version != 2 || segment_size ||
		    (address_size != 4 && address_size != 8))
			break;
		if (ranges_hold_target(reading, set, address_size))
			vector_push(&needed, unit);
		else
			map_set(units, unit, true);
	}
	vector_for_each(unit, &needed)
		map_set(units, *unit, false);
}

static void read_units(struct reading *reading, Dwarf *dwarf)
{
	CLEANUP(map_fini) struct map unneeded = { 0 };
	Dwarf_Die unit;
	uint8_t type;

	list_unneeded_units(reading, &unneeded);
	reading->unclaimed = reading->targets.count;
	for (Dwarf_CU *at = NULL;
	     reading->unclaimed && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;)
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    !map_get(&unneeded, dwarf_dieoffset(&unit) - dwarf_cuoffset(&unit)))
			read_unit(reading, &unit);
}

/* What DWARF says of shared code is true of only one of its functions, and it knows no stub. */
static bool may_be_described(const char *function)
{
	return !function || (!name_is_shared(function) && !text_ends_with(function, "@plt"));
}

void naming_read_dwarf(struct naming *naming, struct binary *binary, enum dwarf_detail detail)
{
	struct reading reading = { .naming = naming, .binary = binary, .detail = detail };
	Dwarf *dwarf = binary_dwarf(binary);

	vector_for_each(lookup, &naming->lookups)
		if (lookup->has_address && may_be_described(lookup->function))
			vector_push(&reading.targets, (struct target){ lookup->address, lookup });
	sorted_sort(&reading.targets);
	if (dwarf)
		read_units(&reading, dwarf);
	if (binary_dwarf_flaw(binary) && detail != DWARF_CALLEES)
		naming_warn(naming, LOST_LINES, binary_dwarf_flaw(binary));
	vector_fini(&reading.targets);
	vector_fini(&reading.held);
	vector_fini(&reading.scopes);
	map_fini(&reading.names);
	map_fini(&reading.paths);
	buffer_fini(&reading.room);
}
