/* cgrec's side of the preloaded library: it makes the shared table and reads its counts. */
#pragma once

#include "image/store/store.h"
#include "record/probes/edges.h"
#include "record/probes/patch.h"
#include "record/probes/subject.h"

struct preload;

/* Whether the library can be loaded into the subject. The error says why not. */
bool preload_is_possible(const struct subject *subject, struct error *error);

/*
 * Puts the library into the environment, so call it before the command is forked. Only callees that
 * match `glob`, which is borrowed and may be NULL, are reported.
 */
struct preload *preload_new(const struct subject *subject, const struct patch_plan *plan,
			    const char *glob, struct error *error);
void preload_free(struct preload *preload);

/* Opens the files that the table has named since last time, while they still exist. */
void preload_follow_files(struct preload *preload, struct image_store *images);

/* Adds the calls that were made since last time. */
void preload_collect(struct preload *preload, struct image_store *images, counter_id counter,
		     struct edges *edges);

/* Whether some process has the table mapped. */
bool preload_is_in_use(const struct preload *preload);

uint64_t preload_lost_calls(const struct preload *preload);

/* How many processes began to run the subject with the library at work. */
uint32_t preload_subject_starts(const struct preload *preload);
