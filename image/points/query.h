/* One SPEC on its way to sites. */
#pragma once

#include "image/points/function.h"
#include "image/points/once.h"
#include "image/points/points.h"
#include "image/points/spec.h"

enum {
	NAMES_SHOWN = 12
};

struct points {
	struct survey survey;
	const struct search *search;
};

struct query {
	struct points *points;
	struct spec spec;
	struct function function;
	struct excerpt excerpt;
	address_list found; /* in the routine at hand */
	site_list sites;
};

void query_fini(struct query *query);

/* Without file and line. */
struct probe_site probe_site_at(struct binary *binary, uint64_t address);

void query_keep_site(struct query *query, uint64_t address, struct position position);

/* Turns what was found into sites at `position`, or if that is NULL at their own rows. */
void query_keep_found(struct query *query, const struct routine *routine,
		      const struct position *position);

/* These three need the query's function. */
void query_find_entries(struct query *query);
bool query_find_numbered_line(struct query *query, struct error *error);
bool query_find_text(struct query *query, struct error *error);

bool query_find_file_line(struct query *query, struct error *error);
