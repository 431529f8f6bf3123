/* Which of scripts/cross-build's targets runs on a machine. */
#pragma once

/* For what `uname -m` prints: their names, the best first, ended by NULL. There may be none. */
const char *const *static_builds_for(const char *machine);
