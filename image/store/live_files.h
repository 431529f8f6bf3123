/*
 * The files that recorded processes map. Each is opened at once, since it may soon be gone, but
 * most are never hit: those cost a descriptor, and only the newest keep theirs.
 */
#pragma once

#include "image/store/private.h"

struct live_files;

struct live_files *live_files_new(struct image_store *store);
void live_files_skip_cache(struct live_files *live);

/* Waits for the copies to the cache. */
void live_files_free(struct live_files *live);

/* See image_store_preload(). */
void live_files_preload(struct live_files *live, const char *path);

/* The image of a mapping, or 0 if its file is not ELF. */
image_id live_files_identify(struct live_files *live, uint32_t pid, const struct mapping *mapping);

/* Asking for a file counts as a hit, so this also sends it to the cache. */
struct located live_files_locate(struct live_files *live, image_id image);

/* Goes on with the background work. With `wait`, the catalog then has every fingerprint. */
void live_files_save(struct live_files *live, bool wait);

/* The same for the fingerprints alone. Cheap while none is due. */
void live_files_save_fingerprints(struct live_files *live, bool wait);
