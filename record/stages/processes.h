/*
 * Tells of each process's parent, programs, command lines and exit, as EVENT_PROCESS.
 *
 * The kernel's records lack the command line, so it is read from /proc after the exec. By then the
 * process may run another program. So a line is given only once the stream has shown that no exec
 * came before the reading. A process that was too quick has none.
 */
#pragma once

#include "libsample/source.h"
#include "record/options.h"
#include "record/sampler.h"

struct source *processes_stage_new(struct source *inner, const struct sampler *sampler,
				   const struct target *target, struct catalog *catalog);

/* A new file has begun, so each process is told of again when it next does something. */
void processes_stage_forget_announced(struct source *source);
