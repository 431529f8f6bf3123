/* Finds the cgrec to send to a board. */
#pragma once

#include "base/error.h"

struct board_build {
	char *path;
	const char *name; /* as scripts/cross-build takes it, or NULL */
	bool is_own;	  /* this very program, which may need libraries that the board lacks */
};

/* `machine` is what `uname -m` prints there. */
bool board_build_find(struct board_build *build, const char *machine, struct error *error);
void board_build_fini(struct board_build *build);

/* Gives the remedy for a build that is missing or does not run. Returns false. */
bool board_build_advise(const struct board_build *build, struct error *error);
