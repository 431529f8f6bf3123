/* Which function writes each view in each format, and what it needs of the profile. */
#pragma once

#include "report/cli/options.h"
#include "report/profile/profile.h"

#include <stdio.h>

enum events_shown {
	FIRST_EVENT,
	ALL_EVENTS,
};

struct rendering {
	enum view view;
	unsigned formats; /* a bit for each */
	unsigned details; /* enum detail */
	enum events_shown events;
	/* One of these two: an export has no settings. */
	bool (*write)(FILE *out, const struct profile *profile, const struct options *options,
		      struct error *error);
	bool (*export)(FILE *out, const struct profile *profile, struct error *error);
};

/* Settles whether the terminal browser is used, where the options leave that open. */
void dispatch_choose_browser(struct options *options);

/* NULL if the view does not come in that format. */
const struct rendering *dispatch_find(const struct options *options, struct error *error);

bool dispatch_write(const struct rendering *rendering, FILE *out, const struct profile *profile,
		    const struct options *options, struct error *error);

/* Whether the input is a trace with no profile worth a table, and the format can show a trace. */
bool dispatch_shows_only_trace(const struct profile *profile, const struct options *options);

/* The rendering's details, as the options change them. */
unsigned dispatch_details(const struct rendering *rendering, const struct options *options);
