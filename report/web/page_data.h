/* The parts of the JSON inside the page, whose shape page/data.js describes. */
#pragma once

#include "report/format/json.h"
#include "report/profile/profile.h"
#include "report/profile/tracks.h"
#include "report/trace/analyses/results.h"
#include "report/web/web.h"

/* One member of each item of a vector, as an array of whole numbers. */
#define page_write_column(json, key, vector, member)                                               \
	do {                                                                                       \
		json_begin_array(json, key);                                                       \
		vector_for_each(item_, vector)                                                     \
			json_unsigned(json, NULL, item_->member);                                  \
		json_end_array(json);                                                              \
	} while (0)

/* A line of a function: what a node of the page's tree stands for. */
struct page_site {
	function_id function;
	string_id file;
	uint32_t line;
	uint32_t passes_self; /* as in struct location, and as wide as leaves no padding */
};

/* Every time in the page is in ns after `origin`. */
struct page_clock {
	uint64_t origin;
	uint64_t length;
	enum track_axis axis;
	bool is_absolute; /* times are shown as a trace has them, or else from the origin */
	uint32_t slots;	  /* of the threads' strips; 0 where no event has times */
	uint64_t slot_length;
	/* By event: how many bars it has samples enough for, or 0 if it has no times. */
	VECTOR(uint32_t) event_bars;
};

struct page {
	const struct profile *profile;
	const struct web_options *options;
	struct page_clock clock;
};

void page_clock_init(struct page_clock *clock, const struct profile *profile,
		     const struct tracks *tracks);
void page_clock_fini(struct page_clock *clock);

/* A time of the input as one of the page, or the nearest that the page has. */
uint64_t page_clock_time(const struct page_clock *clock, uint64_t time);

/* Writes "clock". */
void page_write_clock(struct json *json, const struct page_clock *clock);

/* Writes "profile". */
void page_write_profile(struct json *json, const struct page *page);

/* Writes the members of an event. `nodes` has a node for each entry, then each of the base's. */
void page_write_event(struct json *json, const struct page *page, const struct profile_event *event,
		      const uint32_t *nodes);

/* Writes the members of an event's base that say what changed. */
void page_write_comparison(struct json *json, const struct page *page,
			   const struct profile_event *event);

/* Writes "sites", and "files" with the source text around each site. */
void page_write_sites(struct json *json, const struct profile *profile,
		      const struct key_set *sites);

/* Writes "tracks", where there are any. */
void page_write_tracks(struct json *json, const struct page_clock *clock, struct tracks *tracks);

/* Writes the tables as elements of an array. */
void page_write_tables(struct json *json, const struct page_clock *clock,
		       const struct results *results);
