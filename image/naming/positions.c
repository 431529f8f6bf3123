#include "image/naming/positions.h"

#include <dwarf.h>

enum {
	TREE_DEPTH_LIMIT = 512,
	LINE_OFFSET_MASK = 0xffff,	  /* LLVM's own */
	ATTRIBUTE_DISCRIMINATOR = 0x2136, /* DW_AT_GNU_discriminator, which libdw 0.188 lacks */
};

static bool holds(Dwarf_Die *die, uint64_t address)
{
	return dwarf_haspc(die, address) > 0;
}

static bool find_unit(struct position_finder *finder, uint64_t address)
{
	Dwarf *dwarf = binary_dwarf(finder->binary);
	uint8_t type;

	if (finder->has_unit && holds(&finder->unit, address))
		return true;
	finder->has_unit = finder->has_function = false;
	for (Dwarf_CU *at = NULL;
	     dwarf && !finder->has_unit &&
	     dwarf_get_units(dwarf, at, &at, NULL, &type, &finder->unit, NULL) == 0;)
		finder->has_unit = (type == DW_UT_compile || type == DW_UT_skeleton) &&
				   holds(&finder->unit, address);
	return finder->has_unit;
}

static bool may_enclose(int tag, int wanted)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block ||
	       (wanted == DW_TAG_subprogram &&
		(tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
		 tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
		 tag == DW_TAG_subprogram));
}

/* The outermost entry with that tag below `parent` that holds the address. */
static bool find_inside(Dwarf_Die parent, int wanted, uint64_t address, unsigned depth,
			Dwarf_Die *found)
{
	Dwarf_Die die;

	if (depth > TREE_DEPTH_LIMIT || dwarf_child(&parent, &die) != 0)
		return false;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == wanted && holds(&die, address)) {
			*found = die;
			return true;
		}
		if (may_enclose(tag, wanted) && find_inside(die, wanted, address, depth + 1, found))
			return true;
	} while (dwarf_siblingof(&die, &die) == 0);
	return false;
}

static const char *read_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t read_number(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? (uint32_t)value
									       : 0;
}

static bool find_function(struct position_finder *finder, uint64_t address)
{
	if (finder->has_function && holds(&finder->function, address))
		return true;
	if (!find_unit(finder, address))
		return false;

	Dwarf_Die content = binary_unit_content(finder->binary, &finder->unit);
	const char *producer = read_text(&content, DW_AT_producer);

	finder->is_from_clang = producer && strstr(producer, "clang");
	finder->has_function =
		find_inside(content, DW_TAG_subprogram, address, 0, &finder->function);
	return finder->has_function;
}

/*
 * LLVM packs three numbers into DWARF's discriminator, and a profile has the first. It is absent if
 * bit 0 is set. Its low five bits follow, and then a bit that says whether seven more do.
 */
static uint32_t base_discriminator(uint32_t packed)
{
	const uint32_t low = packed >> 1 & 0x1f, high = packed >> 7 & 0x7f;

	if (packed & 1)
		return 0;
	return packed & 0x40 ? high << 5 | low : low;
}

static bool add_position(const struct position_finder *finder, Dwarf_Die *function, uint32_t line,
			 uint32_t discriminator, position_list *positions)
{
	const char *name = read_text(function, DW_AT_linkage_name)
				   ?: read_text(function, DW_AT_MIPS_linkage_name) ?: read_text(function, DW_AT_name);
	int first_line;

	if (!name || !line || dwarf_decl_line(function, &first_line) != 0)
		return false;
	vector_push(positions,
		    (struct position){
			    .function = name,
			    .line_offset = (line - (uint32_t)first_line) & LINE_OFFSET_MASK,
			    .discriminator =
				    finder->is_from_clang ? base_discriminator(discriminator) : 0,
		    });
	return true;
}

bool positions_find(struct position_finder *finder, uint64_t address, position_list *positions)
{
	positions->count = 0;
	if (!find_function(finder, address))
		return false;

	Dwarf_Line *row = dwarf_getsrc_die(&finder->unit, address);
	Dwarf_Die function = finder->function, call;
	unsigned discriminator;
	int line;

	for (; find_inside(function, DW_TAG_inlined_subroutine, address, 0, &call); function = call)
		if (positions->count == TREE_DEPTH_LIMIT ||
		    !add_position(finder, &function, read_number(&call, DW_AT_call_line),
				  read_number(&call, ATTRIBUTE_DISCRIMINATOR), positions))
			return false;
	return dwarf_lineno(row, &line) == 0 && dwarf_linediscriminator(row, &discriminator) == 0 &&
	       add_position(finder, &function, (uint32_t)line, discriminator, positions);
}
