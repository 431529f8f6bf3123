/* A stage that fills `task.cgroup` of samples. It reads /proc, which works on every kernel. */
#pragma once

#include "libsample/source.h"
#include "unwind/tasks.h"

struct source *cgroup_stage_new(struct source *inner, struct tasks *tasks, struct catalog *catalog);
