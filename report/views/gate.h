/*
 * --fail-above. It fails closed: a profile passes only if growth beyond the limit is ruled out, for
 * each row and for the total. It fails if such growth is beyond noise, and else it is undecided.
 */
#pragma once

#include "report/views/diff.h"

enum gate_outcome {
	GATE_PASSED,
	GATE_FAILED,
	GATE_UNDECIDED,
};

/* On each side. tests/report/gate_test.c shows what that is enough for. */
enum {
	GATE_ADVISED_RUNS = 20
};

/* Unless it passed, the error says what grew, or what would let it judge. */
enum gate_outcome gate_judge(const struct profile *profile, const struct diff_options *options,
			     struct error *error);
