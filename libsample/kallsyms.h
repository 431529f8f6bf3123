/* The text of /proc/kallsyms and System.map: "ADDRESS TYPE NAME", then "[MODULE]" if in one. */
#pragma once

#include "base/cursor.h"

enum {
	KERNEL_NAME_SIZE = 512, /* KSYM_NAME_LEN */
};

/* The texts point into the input and have no NUL. */
struct kallsyms_line {
	uint64_t address; /* 0 where the kernel hides it */
	char type;
	const char *name;
	size_t name_length;
	const char *module;   /* with its brackets */
	size_t module_length; /* 0 for the kernel itself */
};

bool kallsyms_parse(struct cursor text, struct kallsyms_line *line);

/* Gives the next line of the kernel's own text, or returns false at the end. */
bool kallsyms_next(struct cursor *text, struct kallsyms_line *line);

/* Whether the line names a function, rather than data or a mark of the assembler. */
bool kallsyms_is_function(const struct kallsyms_line *line);

bool kallsyms_is_named(const struct kallsyms_line *line, const char *name);
