/*
 * Goes over any input, before the unwinding stage, and passes all its events on. After each
 * tracepoint sample it adds the decoded EVENT_TRACE. After each traced call has ended it adds a
 * sample, with the call's whole stack and its self time, and a TRACE_SPAN if those are wanted.
 */
#pragma once

#include "base/ranges.h"
#include "libsample/source.h"

enum trace_detail {
	TRACE_WITH_SPANS,
	TRACE_EACH_CALL,
	TRACE_SUMS, /* samples are added up, and most events of calls become one TRACE_TALLY */
};

/*
 * Takes the input over. `kallsyms` is a file that names the functions which a
 * trace gives by address, or NULL.
 *
 * Borrows `window`, which is joined, and may be filled until the first event has been pulled. A
 * call's sample then has only its self time inside the window, and a time that the window passes.
 */
struct source *trace_stage_new(struct source *input, struct catalog *catalog, const char *kallsyms,
			       enum trace_detail detail, const range_list *window);
