/*
 * Function names by address. Add them in any order, then sort once: of several names for one
 * address the public one comes first, and an address between functions gets no name at all.
 * All zero is an empty table.
 */
#pragma once

#include "base/string_set.h"

/* The better name for an address has the lower value. */
enum symbol_binding {
	SYMBOL_GLOBAL,
	SYMBOL_WEAK,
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
	uint32_t size;	  /* once sorted, 0 only for a mark that names no code */
	uint8_t binding;  /* enum symbol_binding */
	bool is_thumb;
	bool is_plt;
	bool is_indirect; /* the resolver of an IFUNC */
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

void symbols_sort(struct symbols *symbols);

/* The best name of the innermost function that holds the address, or NULL. */
const struct symbol *symbols_find(const struct symbols *symbols, uint64_t address);

/* The last mark at or before the address, or NULL. The next in `marks` ends its run. */
const struct code_mark *symbols_find_mark(const struct symbols *symbols, uint64_t address);
