/* cgrec --stat: runs the command or watches the target, and prints what was counted. */
#pragma once

/*
 * Takes cgrec's whole command line, and returns its exit status. On the board of --remote,
 * `result_path` takes the place of the file of -o; it is NULL anywhere else.
 */
int stat_run(int argc, char *const *argv, const char *result_path);
