/* The text of a probe point, taken apart. docs/reference/cgprobe.md describes the forms. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum spec_kind {
	SPEC_ENTRY,
	SPEC_RELATIVE_LINE,
	SPEC_OFFSET,
	SPEC_FILE_LINE,
	SPEC_CALLEE,
	SPEC_TEXT,
	SPEC_RETURN,
};

struct spec {
	enum spec_kind kind;
	char *file;	    /* NULL unless given */
	char *function;	    /* NULL for SPEC_FILE_LINE */
	char *text;	    /* the callee, or the text to find */
	bool may_be_callee; /* the text came bare after "@", as "operator new" does */
	uint64_t number;
};

/* Needs spec_fini() also after a failure. */
bool spec_parse(const char *text, struct spec *spec, struct error *error);
void spec_fini(struct spec *spec);
