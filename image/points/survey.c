#include "image/points/survey.h"

#include "base/text.h"
#include "image/elf/dwarf_names.h"
#include "image/points/describe.h"

#include <dwarf.h>

/* One pass over compilation units. Of the three tests, those that are set must hold. */
struct sweep {
	struct survey *survey;
	const struct typed_name *name;
	const char *file;
	uint64_t address;
	bool only_that_function; /* rather than all in the unit of `address` */
	Dwarf_Die unit;
	routine_list *found;
};

void survey_fini(struct survey *survey)
{
	const struct map_entry *entry;

	for (size_t position = 0; (entry = map_next(&survey->routines, &position));)
		routine_free(map_entry_pointer(entry));
	map_fini(&survey->routines);
	map_fini(&survey->path_ids);
	string_set_fini(&survey->paths);
}

static bool holds_name(Dwarf_Die *die, const struct typed_name *name, unsigned depth)
{
	const char *own =
		dwarf_tag(die) == DW_TAG_lexical_block ? NULL : describe_string(die, DW_AT_name);
	Dwarf_Die child;

	if (own && typed_name_may_be(name, own))
		return true;
	if (depth > DIE_DEPTH_LIMIT || dwarf_child(die, &child))
		return false;
	do {
		const int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    holds_name(&child, name, depth + 1))
			return true;
	} while (dwarf_siblingof(&child, &child) == 0);
	return false;
}

static void consider_function(struct sweep *sweep, Dwarf_Die *function)
{
	if ((!dwarf_hasattr(function, DW_AT_low_pc) && !dwarf_hasattr(function, DW_AT_ranges)) ||
	    (sweep->only_that_function && dwarf_haspc(function, sweep->address) != 1) ||
	    (sweep->name && !holds_name(function, sweep->name, 0)))
		return;

	struct routine *routine = describe_routine(sweep->survey, &sweep->unit, function);

	if (routine)
		vector_push(sweep->found, routine);
}

/* Outside C, functions are also defined in namespaces, in classes and in other functions. */
static bool may_hold_functions(int tag, bool is_c)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module ||
	       (!is_c && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
			  tag == DW_TAG_structure_type || tag == DW_TAG_class_type));
}

static void search_below(struct sweep *sweep, Dwarf_Die *die, bool is_c, unsigned depth)
{
	Dwarf_Die child;

	if (depth > DIE_DEPTH_LIMIT || dwarf_child(die, &child))
		return;
	do {
		const int tag = dwarf_tag(&child);

		if (tag == DW_TAG_subprogram)
			consider_function(sweep, &child);
		if (may_hold_functions(tag, is_c))
			search_below(sweep, &child, is_c, depth + 1);
	} while (dwarf_siblingof(&child, &child) == 0);
}

static bool unit_uses_file(struct sweep *sweep)
{
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(&sweep->unit, &files, &count))
		return false;
	for (size_t i = 0; i < count; i++) {
		const string_id path = describe_path(sweep->survey, &sweep->unit,
						     dwarf_filesrc(files, i, NULL, NULL));

		if (path_matches(string_set_text(&sweep->survey->paths, path), sweep->file))
			return true;
	}
	return false;
}

static void sweep_units(struct sweep *sweep)
{
	Dwarf *dwarf = binary_dwarf(sweep->survey->binary);
	Dwarf_Die unit;
	uint8_t type;

	for (Dwarf_CU *at = NULL;
	     dwarf && dwarf_get_units(dwarf, at, &at, NULL, &type, &unit, NULL) == 0;) {
		if ((type != DW_UT_compile && type != DW_UT_skeleton) ||
		    (sweep->address && dwarf_haspc(&unit, sweep->address) != 1))
			continue;
		sweep->unit = binary_unit_content(sweep->survey->binary, &unit);

		const int language = dwarf_srclang(&sweep->unit);
		const bool is_c = language == DW_LANG_C89 || language == DW_LANG_C ||
				  language == DW_LANG_C99 || language == DW_LANG_C11;

		if (!sweep->file || unit_uses_file(sweep))
			search_below(sweep, &sweep->unit, is_c, 0);
		if (sweep->address)
			return;
	}
}

void survey_find_name(struct survey *survey, const struct typed_name *name, routine_list *found)
{
	survey_find_name_near(survey, name, 0, found);
}

void survey_find_name_near(struct survey *survey, const struct typed_name *name, uint64_t address,
			   routine_list *found)
{
	sweep_units(&(struct sweep){
		.survey = survey, .name = name, .address = address, .found = found });
}

void survey_find_file(struct survey *survey, const char *file, routine_list *found)
{
	sweep_units(&(struct sweep){ .survey = survey, .file = file, .found = found });
}

struct routine *survey_routine_of(struct survey *survey, const struct symbol *symbol)
{
	CLEANUP(vector_fini) routine_list found = { 0 };

	if (!map_get(&survey->routines, symbol->address))
		sweep_units(&(struct sweep){ .survey = survey,
					     .address = symbol->address,
					     .only_that_function = true,
					     .found = &found });
	if (found.count)
		return found.items[0];
	if (!map_get(&survey->routines, symbol->address))
		map_set_pointer(&survey->routines, symbol->address,
				routine_of_symbol(survey->binary, symbol));
	return map_get_pointer(&survey->routines, symbol->address);
}

void survey_append_name(const struct routine *routine, const struct scope *scope,
			struct buffer *out)
{
	CLEANUP(buffer_fini) struct buffer room = { 0 };
	Dwarf_Die die = scope->die;
	const char *symbol = scope == routine->scopes.items ? routine->symbol : NULL;
	const char *name = die.addr ? dwarf_function_name(&die, &room) : symbol;

	/* gcc gives no linkage name to a static C++ function, but its symbol has the parameters. */
	if (symbol && text_starts_with(symbol, "_Z") && !(name && text_starts_with(name, "_Z")))
		name = symbol;
	if (name)
		buffer_append(out, name, symbol_stem_length(name));
}
