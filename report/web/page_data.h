/* The parts of the JSON inside the page, whose shape page/data.js describes. */
#pragma once

#include "report/format/json.h"
#include "report/profile/profile.h"
#include "report/profile/tracks.h"
#include "report/trace/analyses/findings.h"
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
};

/* Writes "profile". */
void page_write_profile(struct json *json, const struct profile *profile,
			const struct web_options *options);

/* Writes the members of an event. `nodes` has a node for each entry, then each of the base's. */
void page_write_event(struct json *json, const struct profile *profile,
		      const struct web_options *options, const struct profile_event *event,
		      const uint32_t *nodes);

/* Writes "sites", and "files" with the source text around each site. */
void page_write_sites(struct json *json, const struct profile *profile,
		      const struct key_set *sites);

/* Writes "tracks", where there are any. */
void page_write_tracks(struct json *json, struct tracks *tracks);

/* Writes the tables as elements of an array. */
void page_write_tables(struct json *json, const struct findings *findings);
