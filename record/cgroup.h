/* Control groups: the one that -G names, and the one that each sampled process is in. */
#pragma once

#include "libsample/source.h"

/* Takes a folder, or a name as in /proc/PID/cgroup. Returns a descriptor, or -1. */
int cgroup_open(const char *name, struct error *error);

/* A stage that fills `task.cgroup` of samples. It reads /proc, which works on every kernel. */
struct source *cgroup_stage_new(struct source *inner, struct catalog *catalog);
