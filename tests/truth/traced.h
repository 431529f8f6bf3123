/* A target on an x86 host, which ptrace steps. Only its first thread is followed. */
#pragma once

#include "base/error.h"
#include "tests/truth/target.h"

struct target *traced_start(char *const *command, struct error *error);

/* Lets it run freely for a while. False once it has ended. */
bool traced_run(struct target *target, unsigned microseconds);
