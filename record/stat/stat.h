/* cgrec --stat: runs the command or watches the target, and prints what was counted. */
#pragma once

/* Takes cgrec's whole command line, and returns its exit status. */
int stat_run(int argc, char *const *argv);
