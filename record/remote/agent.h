/*
 * The board's end of cgrec --remote. It runs the command line that it is sent in a child, relays
 * that one's input, output and signals, and sends the files that are asked for.
 */
#pragma once

/* cgrec's own work, with what -o would get going to `result_path`. Returns the exit status. */
typedef int agent_work(int argc, char *const *argv, const char *result_path);

/* Returns the exit status: its own, and in the child that of `work`. */
int agent_run(const char *own_path, agent_work *work);
