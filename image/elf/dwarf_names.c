#include "image/elf/dwarf_names.h"

#include <dwarf.h>
#include <stdbool.h>

enum {
	REFERENCE_LIMIT = 8,
	SCOPE_DEPTH_LIMIT = 64,
};

bool dwarf_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
	Dwarf_Attribute attribute;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	/* libdw 0.188 knows only GNU's form as a reference into the file that dwz made. */
	if (attribute.form == DW_FORM_ref_sup4)
		attribute.form = DW_FORM_GNU_ref_alt;
	return dwarf_formref_die(&attribute, target);
}

static bool step_to_origin(Dwarf_Die *die)
{
	Dwarf_Die origin;

	if (!dwarf_follow(die, DW_AT_abstract_origin, &origin) &&
	    !dwarf_follow(die, DW_AT_specification, &origin))
		return false;
	*die = origin;
	return true;
}

static const char *inherited_string(Dwarf_Die die, unsigned name)
{
	Dwarf_Attribute attribute;

	for (int i = 0; !dwarf_attr(&die, name, &attribute); i++)
		if (i == REFERENCE_LIMIT || !step_to_origin(&die))
			return NULL;
	return dwarf_formstring(&attribute);
}

/* The first declaration is the one that stands inside its namespace or class. */
static Dwarf_Die first_declaration(Dwarf_Die die)
{
	for (int i = 0; i < REFERENCE_LIMIT; i++)
		if (!step_to_origin(&die))
			break;
	return die;
}

/* Entries have no link to their parents, but a parent is the last child that starts before. */
static bool descend_towards(Dwarf_Die *scope, Dwarf_Off target)
{
	Dwarf_Die next;

	if (dwarf_child(scope, scope) != 0)
		return false;
	while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= target)
		*scope = next;
	return dwarf_dieoffset(scope) < target;
}

static const char *scope_name(Dwarf_Die *scope)
{
	const char *name = dwarf_diename(scope);

	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		return name ? name : "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return name ? name : "{unnamed type}";
	case DW_TAG_subprogram:
		return name;
	default:
		return NULL;
	}
}

static bool has_scoped_names(Dwarf_Die *unit)
{
	enum {
		CXX_17 = 0x2a,
		CXX_20 = 0x2b
	};
	const int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == CXX_17 || language == CXX_20 || language == DW_LANG_Rust;
}

const char *dwarf_function_name(Dwarf_Die *function, struct buffer *room)
{
	const char *linkage_name = inherited_string(*function, DW_AT_linkage_name);
	const char *name = inherited_string(*function, DW_AT_name);

	if (!linkage_name)
		linkage_name = inherited_string(*function, DW_AT_MIPS_linkage_name);
	/* In C, a linkage name is an assembler label such as glibc's __GI_strlen. */
	if (linkage_name && (!name || (linkage_name[0] == '_' && linkage_name[1] != '_')))
		return linkage_name;
	Dwarf_Die declaration = first_declaration(*function), scope;

	if (!name || !dwarf_diecu(&declaration, &scope, NULL, NULL) || !has_scoped_names(&scope))
		return name;
	buffer_clear(room);
	for (int depth = 0;
	     depth < SCOPE_DEPTH_LIMIT && descend_towards(&scope, dwarf_dieoffset(&declaration));
	     depth++)
		if (scope_name(&scope))
			buffer_printf(room, "%s::", scope_name(&scope));
	buffer_append_text(room, name);
	return buffer_text(room);
}
