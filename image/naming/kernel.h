/* Kernel and module names for another tool's recording, which stores none. */
#pragma once

#include "image/naming/naming.h"
#include "image/store/store.h"

/*
 * Names the lookups that have no name yet from --kallsyms, the running kernel if it is the same
 * build, or the copy in perf's cache.
 */
void naming_read_kallsyms(struct naming *naming, const struct image_store *store, image_id image);
