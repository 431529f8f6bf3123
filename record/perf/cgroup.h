/* The control group that -G names. */
#pragma once

#include "base/error.h"

/* Takes a folder, or a name as in /proc/PID/cgroup. Returns a descriptor, or -1. */
int cgroup_open(const char *name, struct error *error);
