/*
 * The cache on disk. In its folder "builds", a build can have the files KEY.binary and KEY.debug,
 * the two of dwarf_cache.h, and KEY.path, which says where it came from and, by its time, when it
 * was last used.
 *
 * Root may be working in a folder that another user can change, so everything is written through
 * descriptors of folders, new files are never opened by their final names, and root follows no
 * link that is not its own or that stands for the cache itself.
 */
#pragma once

#include "image/files/locate.h"

enum cache_part {
	CACHE_BINARY,
	CACHE_DEBUG_FILE,
	CACHE_DWARF,
	CACHE_STAMPS,
	CACHE_ORIGIN,
	CACHE_PART_COUNT,
};

extern const char *const cache_suffixes[CACHE_PART_COUNT];

/* NULL if there is no home. Under sudo it is the cache of the user who ran sudo. */
char *cache_path(void);
bool cache_suits_recorder(void);  /* not on a board, unless $CGPROF_CACHE asks for it */
void cache_forbid_recorder(void); /* it then never does; call it before any thread starts */

enum cache_access {
	CACHE_EXISTING,
	CACHE_CREATE,
};

/* Each gives a descriptor, or -1. */
int cache_open(enum cache_access access, struct error *error);
int cache_open_builds(enum cache_access access, struct error *error);

/* A new file under a temporary name. */
struct cache_draft {
	int folder; /* borrowed */
	int fd;
	char name[48];
};

bool cache_draft_start(struct cache_draft *draft, int folder);
bool cache_draft_publish(struct cache_draft *draft, const char *name);
void cache_draft_fini(struct cache_draft *draft);

/* Gives a new file or folder to the user who ran sudo, if it lies in a folder of theirs. */
void cache_hand_over(int folder, int fd);

/* NULL for a build with no identity. */
char *cache_file_name(const struct build *build, enum cache_part part);

/* The path of a part, if it is there; the build then counts as used. */
char *cache_find(const struct build *build, enum cache_part part);

/* Where perf's own cache would keep a build, or NULL. */
char *cache_perf_folder(const char *build_id);
