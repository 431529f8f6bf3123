/* The text of /proc/kallsyms and System.map: "ADDRESS TYPE NAME", then "[MODULE]" if in one. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "image/symbols.h"

/* The texts point into the input and have no NUL. */
struct kallsyms_line {
	uint64_t address; /* 0 where the kernel hides it */
	char type;
	const char *name;
	size_t name_length;
	const char *module;   /* with its brackets */
	size_t module_length; /* 0 for the kernel itself */
};

/* Gives the next line that has this form, or returns false at the end. */
bool kallsyms_next(struct cursor *text, struct kallsyms_line *line);

/* Whether the line names a function, rather than data or a mark of the assembler. */
bool kallsyms_is_function(const struct kallsyms_line *line);

/* Fills an empty table with the functions at their run-time addresses, and sorts it. */
void kallsyms_parse(struct cursor text, struct symbols *symbols);

/* An address to name. `name` stays empty if there is no answer. */
struct kallsyms_query {
	uint64_t address;
	uint64_t start;
	uint64_t end;
	uint8_t binding;   /* enum symbol_binding */
	bool is_generated; /* a BPF program, or a trampoline of ftrace or kprobes */
	struct buffer name;
};

typedef VECTOR(struct kallsyms_query) kallsyms_queries;

void kallsyms_queries_fini(kallsyms_queries *queries);

/*
 * Answers queries, sorted by address, without building a table: give kallsyms_match() whole lines
 * in any order and any number of pieces, then call kallsyms_conclude().
 */
void kallsyms_match(struct cursor text, kallsyms_queries *queries);
void kallsyms_conclude(kallsyms_queries *queries);

/* The address of one symbol of the kernel itself. */
bool kallsyms_find(struct cursor text, const char *name, uint64_t *address);
