/* cgrec --remote: runs the same command line on a board, and keeps its result here. */
#pragma once

#include "record/output/output.h"

#include <stdio.h>

struct remote_job {
	const char *destination; /* as ssh takes it */
	char *const *argv;
	bool has_command; /* which gets our standard input */
	bool fetches_files;
	/* Where the result goes: one of these, or neither if it is only printed. */
	const struct output_options *recording;
	FILE *counts;
};

/* Checks the value of --remote. */
bool remote_set_destination(const char **destination, const char *value, struct error *error);

/* Prints any error, and returns the exit status. */
int remote_run(const struct remote_job *job);
