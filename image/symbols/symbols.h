/*
 * Function names by address. Add them in any order, then sort once: of several names for one
 * address the public one comes first, and an address between functions gets no name at all.
 * All zero is an empty table.
 */
#pragma once

#include "base/string_set.h"

enum symbol_binding {
	SYMBOL_GLOBAL,
	SYMBOL_WEAK,
	SYMBOL_OBSOLETE, /* a version that new programs no longer link to */
	SYMBOL_LOCAL,
	SYMBOL_LABEL, /* has no type, as in hand-written assembly */
};

enum code_kind {
	CODE_UNKNOWN,
	CODE_NATIVE, /* ARM, rather than Thumb, on 32-bit ARM */
	CODE_THUMB,
	CODE_DATA, /* a literal pool or jump table */
};

struct symbol {
	uint64_t address;
	const char *name; /* as the table spells it, without a version */
	uint32_t size;
	uint8_t binding; /* enum symbol_binding */
	bool is_thumb : 1;
	bool is_plt : 1;
	bool is_indirect : 1; /* the resolver of an IFUNC */
	bool is_unsized : 1;  /* `size` is only a bound, which sorting cuts at the next symbol */
};

/* Where one of ARM's mapping symbols ($a, $t, $d, $x) changes the kind of content. */
struct code_mark {
	uint64_t address;
	enum code_kind kind;
};

struct symbols {
	VECTOR(struct symbol) all; /* by address once sorted, aliases included */
	VECTOR(struct code_mark) marks;
	struct string_set made_names; /* those that are in no file */
};

void symbols_fini(struct symbols *symbols);

/* A copy of `name` that lives as long as the table. */
const char *symbols_keep_name(struct symbols *symbols, const char *name, size_t length);

/* The length of a name without what compilers add to its clones and parts, such as ".isra.0". */
size_t symbol_stem_length(const char *symbol);
uint64_t symbol_hash_stem(const char *name);

/* By C++'s scheme or either of Rust's. */
static inline bool symbol_is_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Below 0 if `left` is the better of two names for one address. */
int symbol_compare_names(const struct symbol *left, const struct symbol *right);

/* May be repeated after adding more. */
void symbols_sort(struct symbols *symbols);

/* The best name of the innermost function that holds the address, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

/* The first symbol that starts at or after the address, or the end of `all`. */
size_t symbols_index_from(const struct symbols *symbols, uint64_t address);

/* The last mark at or before the address, or NULL. The next in `marks` ends its run. */
const struct code_mark *symbols_find_mark(const struct symbols *symbols, uint64_t address);
