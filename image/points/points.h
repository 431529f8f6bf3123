/*
 * Probe points: from the way people name a place in their source to instructions in a binary.
 * docs/reference/cgprobe.md describes the forms. Nothing here touches the kernel.
 */
#pragma once

#include "image/binary.h"
#include "image/points/excerpt.h"

/* The strings live as long as the `struct points`. */
struct probe_site {
	uint64_t address;     /* ELF address, without the Thumb bit */
	uint64_t file_offset; /* for a uprobe */
	const char *symbol;   /* the function that holds it, as the symbol table spells it */
	uint64_t symbol_offset;
	bool is_thumb;
	bool is_shared;		/* other paths may reach it too, so its hits are an upper bound */
	bool is_optimised_line; /* the compiler may have moved, merged or dropped runs of it */
	const char *file;	/* NULL with no debug data */
	uint32_t line;
};

/* Follows the SPEC. */
#define SHARED_SITE_WARNING                                                                        \
	"has no instruction of its own where paths join or a loop begins, so its hits are an "     \
	"upper "                                                                                   \
	"bound; probe the line before it, or its call, for an exact count"

typedef VECTOR(struct probe_site) site_list;

struct points;

/* Borrows both. */
struct points *points_new(struct binary *binary, const struct search *search);
void points_free(struct points *points);
DEFINE_FREEP(points);

/*
 * Appends the sites of a SPEC, at least one, by address. Each is the start of an instruction:
 * `func@return` gives the return instructions and tail calls, so it needs no return probe.
 */
bool points_resolve(struct points *points, const char *spec, site_list *sites, struct error *error);

/*
 * Appends the entry of every function whose symbol or demangled name matches the glob (NULL for
 * all), once an address, without file and line. PLT stubs and cold parts are no entries.
 */
void points_list_functions(struct points *points, const char *glob, site_list *sites);

/* Takes FUNCTION or FILE:FUNCTION. The excerpt needs excerpt_fini() also after a failure. */
bool points_list_lines(struct points *points, const char *name, struct excerpt *excerpt,
		       struct error *error);
