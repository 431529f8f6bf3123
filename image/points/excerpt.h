/* A function's source lines, and which of them can take a probe. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "image/files/source_file.h"

struct function;
struct survey;

struct excerpt_line {
	const char *text; /* NULL with no source */
	bool has_code;
};

struct excerpt {
	const char *path; /* as the debug data has it; lives as long as the survey */
	uint32_t first_line;
	VECTOR(struct excerpt_line) lines; /* from the first */
	bool has_source;
	enum source_result result;
	struct buffer source;
};

/* Fails with no debug data. Needs excerpt_fini() in any case. */
bool excerpt_init(struct excerpt *excerpt, const struct function *function,
		  const struct survey *survey, const struct search *search, struct error *error);
void excerpt_fini(struct excerpt *excerpt);

/* With no source: what follows "the source PATH". */
const char *excerpt_explain_absence(const struct excerpt *excerpt);

/* Finds the one line, counted from 0, that holds the text, whatever its spacing. */
bool excerpt_find_text(const struct excerpt *excerpt, const char *text, uint32_t *relative_line,
		       struct error *error);
