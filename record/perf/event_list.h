/* The lists that -e takes: events between commas, and groups of them in braces. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#include <stdint.h>

enum {
	EVENT_LIST_LENGTH_LIMIT = 16384
};

struct listed_event {
	char *name;	/* with its group's modifiers */
	uint32_t group; /* the same above 0 for the members of one */
};

typedef VECTOR(struct listed_event) event_name_list;

/* Adds the events of a list such as "cycles,{a,pmu/b=1,c=2/}:u". A pattern gives its tracepoints.
 */
bool event_list_parse(const char *text, event_name_list *events, struct error *error);
void event_list_fini(event_name_list *events);
