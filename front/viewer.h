/* Runs a recorder into a viewer, and ends each with the other. */
#pragma once

#include "front/subcommand.h"

/*
 * Returns the exit status. If the viewer `takes_terminal`, the recorder and its command do not
 * read it, and the end of what they would write there is shown afterwards.
 */
int viewer_run(char *const *recorder_words, char *const *viewer_words, bool takes_terminal);
