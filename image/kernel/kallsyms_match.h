/* Names addresses from the text of /proc/kallsyms or System.map. */
#pragma once

#include "base/buffer.h"
#include "image/symbols/symbols.h"
#include "libsample/kallsyms.h"

/* Whether a line names a function, or shows where a module's functions end. */
bool kallsyms_is_relevant(const struct kallsyms_line *line);

/* An address to name. `name` stays empty if there is no answer. */
struct kallsyms_query {
	uint64_t address;
	uint64_t start;
	uint64_t end;
	uint8_t binding;   /* enum symbol_binding */
	bool is_generated; /* a BPF program, or a trampoline of ftrace or kprobes */
	struct buffer name;
	struct buffer following; /* the name of a function that starts one byte later */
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
