/* A stage that fills a sample's `task.cgroup` and `task.user` from /proc, which every kernel has.
 */
#pragma once

#include "libsample/source.h"
#include "unwind/tasks/tasks.h"

struct source *cgroup_stage_new(struct source *inner, struct tasks *tasks, struct catalog *catalog);
