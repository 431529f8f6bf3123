/*
 * The names of one image's frames while they are being worked out. Each image has its own, and
 * touches nothing shared, so that images can be named on different threads.
 */
#pragma once

#include "base/string_set.h"
#include "image/binary.h"

/* One function at an address. The strings are borrowed, and may be NULL. */
struct level {
	const char *function;
	const char *file;
	uint32_t line;
	uint32_t start_line; /* of the function */
};

/* What tells a static function from others of its name. */
struct unit_name {
	const char *file; /* or NULL */
	bool has_namesakes;
};

struct lookup {
	uint64_t offset;  /* of the instruction: for a return address, one before it */
	uint64_t address; /* the same as an ELF address, if `has_address` */
	bool has_address;
	bool is_return;
	bool is_thumb;
	size_t query;

	const char *function; /* the outermost, from a symbol */
	uint64_t function_offset;
	size_t first_level; /* from debug data, the innermost first */
	size_t level_count;
	const char *called; /* the function that a return address's call instruction names */
	uint64_t called_offset;
	const char
		*callee; /* the function that its source calls, which shared code may stand for */
	struct unit_name unit;
	struct unit_name called_unit;
};

struct naming {
	VECTOR(struct lookup) lookups; /* by offset */
	VECTOR(struct level) levels;
	struct string_set made_strings;
	struct error *warning; /* about a file that is there but of no use, or NULL */
	const char *lost;      /* what that costs */
};

static inline void naming_fini(struct naming *naming)
{
	vector_fini(&naming->lookups);
	vector_fini(&naming->levels);
	string_set_fini(&naming->made_strings);
	free(naming->warning);
}

static inline const char *naming_keep(struct naming *naming, const char *text)
{
	return string_set_text(&naming->made_strings,
			       string_set_intern(&naming->made_strings, text));
}

#define LOST_LINES "lines or inlines"
#define LOST_NAMES "names"

/* Only an image's first warning is kept. */
static inline void naming_warn(struct naming *naming, const char *lost, const struct error *warning)
{
	if (naming->warning)
		return;
	naming->warning = xmemdup(warning, sizeof *warning);
	naming->lost = lost;
}

enum dwarf_detail {
	DWARF_LINES,
	DWARF_INLINES, /* and lines */
	DWARF_CALLEES, /* alone */
};

/* Gives levels or callees to the lookups that DWARF covers, reading only the units that they lie
 * in. */
void naming_read_dwarf(struct naming *naming, struct binary *binary, enum dwarf_detail detail);

/* Fills `called` for the return addresses of direct calls, or `callee` if it is to a PLT stub. */
void naming_read_calls(struct naming *naming, struct binary *binary);

/* Where `function` or `called` is the code of several functions, makes it a shared name. */
void naming_find_shared(struct naming *naming, struct binary *binary);

/* Fills `unit` and `called_unit`. */
void naming_read_units(struct naming *naming, struct binary *binary);
