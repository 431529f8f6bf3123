/* How a name that someone typed matches symbols, source functions and files. */
#pragma once

#include "base/buffer.h"
#include "image/symbols/symbols.h"

#include <stdbool.h>

/* The better of two matches is the greater. */
enum match {
	MATCH_NONE,
	MATCH_END, /* without some outer namespaces or classes */
	MATCH_WHOLE,
};

/* What the compiler made of a source function. */
enum symbol_role {
	SYMBOL_ENTRY, /* the function, or a specialised clone of it */
	SYMBOL_PART,  /* .part.N: its later statements, called from its first */
	SYMBOL_COLD,  /* .cold: its unlikely blocks, reached by jumps */
};

struct typed_name {
	const char *text;
	struct buffer bare; /* the last component, without template arguments or parameters */
};

/* Borrows the text. */
void typed_name_init(struct typed_name *typed, const char *text);
void typed_name_fini(struct typed_name *typed);

/* A quick test that every match of a DW_AT_name passes. */
bool typed_name_may_be(const struct typed_name *typed, const char *plain_name);

/* Takes a symbol, mangled or not, or a qualified name. */
enum match typed_name_match(const struct typed_name *typed, const char *symbol);

enum symbol_role symbol_role_of(const char *symbol);

/* Whether `path` ends in `typed`, at a slash. */
bool path_matches(const char *path, const char *typed);
