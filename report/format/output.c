#include "report/format/output.h"

const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "text",		  [FORMAT_CSV] = "csv",
	[FORMAT_JSON] = "json",		  [FORMAT_FOLDED] = "folded",
	[FORMAT_SCRIPT] = "script",	  [FORMAT_PPROF] = "pprof",
	[FORMAT_CALLGRIND] = "callgrind", [FORMAT_FIREFOX] = "firefox",
	[FORMAT_CHROME] = "chrome",	  [FORMAT_SVG] = "svg",
	[FORMAT_HTML] = "html",		  [FORMAT_LLVM_SAMPLE] = "llvm-sample",
};
