/* --diff takes one word, and a base is often many files. */
#pragma once

#include "report/cli/options.h"

/*
 * Replaces each pattern among the bases with the files that match it. Fails if the shell seems to
 * have done that already, which puts all but the first of them on the wrong side.
 */
bool base_files_expand(struct options *options, struct error *error);
