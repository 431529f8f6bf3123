/* How a report is written, whichever view it shows. */
#pragma once

#include <stdbool.h>

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_FOLDED,
	FORMAT_SCRIPT,
	FORMAT_PPROF,
	FORMAT_CALLGRIND,
	FORMAT_FIREFOX,
	FORMAT_CHROME,
	FORMAT_LLVM_SAMPLE,
	FORMAT_SVG,
	FORMAT_HTML,
	FORMAT_COUNT,
};

extern const char *const format_names[FORMAT_COUNT];

struct output_options {
	enum format format;
	bool quiet;
	bool color;
	const char *separator; /* between columns of text, in place of padding; or NULL */
};
