/* The lines of a source file, for showing. All zero has none, as has a file that is not found. */
#pragma once

#include "base/buffer.h"
#include "report/annotate/source_access.h"

#include <stdint.h>

struct source_text {
	enum source_result result;
	struct buffer bytes;
	VECTOR(size_t) lines; /* where each starts */
};

void source_text_fini(struct source_text *source);

/* `path` is as the debug data spells it. */
void source_text_load(struct source_text *source, struct source_access *access, const char *path);

/* Appends a line, counted from 1, if there is one: printable, and with its tabs expanded. */
void source_text_append_line(const struct source_text *source, uint32_t line, struct buffer *out);
