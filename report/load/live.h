/*
 * Follows a recording while it grows, and keeps a profile of its last seconds. Reading and
 * refreshing are apart, so that a frozen view does not hold up the recorder.
 */
#pragma once

#include "report/load/load.h"

struct live_options {
	uint64_t fade_ns;     /* how long a sample counts */
	uint64_t refresh_ns;  /* how often the profile is made again */
	uint64_t duration_ns; /* after which the view ends, or 0 */
	bool may_slow;	      /* to half the rate of refreshes, while there are many stacks */
	bool quits_at_end;    /* of the recording */
};

struct live;

/* Borrows everything. Waits for the start of the recording, and makes a first profile. */
struct live *live_new(struct profile *profile, const struct load_options *load,
		      const struct live_options *options, unsigned details, struct error *error);
void live_free(struct live *live);
DEFINE_FREEP(live);

enum live_news {
	LIVE_DUE,      /* it is time to refresh */
	LIVE_WOKEN,    /* by a signal, or the other descriptor is readable */
	LIVE_HUNG_UP,  /* the other descriptor */
	LIVE_FINISHED, /* the view should end */
	LIVE_FAILED,
};

/* Reads on until there is news. `other_fd` may be -1. */
enum live_news live_wait(struct live *live, int other_fd, struct error *error);

/* Makes the profile again. Functions keep their ids, and all else in it is replaced. */
bool live_refresh(struct live *live, struct error *error);

/* Forgets the samples so far. */
void live_clear(struct live *live);

bool live_has_ended(const struct live *live);

/* Appends the time that the profile covers, as in "last 10 s". */
void live_describe(const struct live *live, struct buffer *text);

/* Writes the samples of the profile to a new file in this folder. Returns its name, or NULL. */
char *live_save(const struct live *live, struct error *error);
