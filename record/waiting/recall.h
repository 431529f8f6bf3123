/*
 * A wait's stack is known when it begins, and its length when it ends. This stage, after the
 * unwinding, remembers each thread's last stack. It gives it to off-CPU samples that have none,
 * and swallows those that have no length.
 */
#pragma once

#include "libsample/source.h"

struct source *recall_stage_new(struct source *inner, const struct catalog *catalog);
