/*
 * The build-ID cache: copies of the binaries that recordings hit, so that they keep their names
 * after a rebuild or when their container has gone. It lives in $CGPROF_CACHE, else
 * $XDG_CACHE_HOME/cgprof, else ~/.cache/cgprof. Beyond $CGPROF_CACHE_SIZE (1G unless set), the
 * builds that were used longest ago are dropped.
 */
#pragma once

#include "image/files/cache_folder.h"

#include <stdio.h>

/* Prints a table of what is kept, and where. */
bool cache_list(FILE *out, struct error *error);

/* Drops what was not used for 30 days or is beyond the size limit, and says what it freed. */
bool cache_prune(FILE *out, struct error *error);

bool cache_clear(FILE *out, struct error *error);

/* Marks a build as used, if the open folder of builds holds that part with `size` bytes or more. */
bool cache_renew(int folder, const struct build *build, enum cache_part part, off_t size);

/* These two take the open folder of builds. */
void cache_note_use(int folder, const struct build *build);
bool cache_has_room_for_dwarf(int folder, uint64_t size);

/* Copies an open file into the cache unless it is there or too large. True if it was added. */
bool cache_add(const struct build *build, enum cache_part part, int fd);

/* Drops builds until the cache is within its size limit. */
void cache_enforce_limit(void);
