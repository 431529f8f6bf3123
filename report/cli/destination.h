/*
 * Where a report goes: standard output, a pager, or a file. A file is written beside its place and
 * takes that place only when it is whole, so a failure leaves the old one as it was.
 */
#pragma once

#include "report/cli/options.h"

#include <stdio.h>
#include <sys/types.h>

/* All zero is an output that is not open. */
struct destination {
	FILE *stream;
	const char *name;
	char *final_path;
	char *draft_path;
	pid_t pager;
};

/* Finds what would go wrong, before the slow work: above all, writing over a recording. */
bool destination_check(const struct options *options, struct error *error);

bool destination_open(struct destination *destination, const struct options *options,
		      struct error *error);

/* Keeps what was written. A reader that has gone away is no failure. */
bool destination_commit(struct destination *destination, struct error *error);

/* Drops a file that was not committed, and waits for the pager. */
void destination_fini(struct destination *destination);
