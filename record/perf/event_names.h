/* perf's names for events, and what they mean to the kernel. */
#pragma once

#include "base/error.h"
#include "record/perf/request.h"

/*
 * Fills in what "cycles:u", "r3c", "cpu/event=0x3c/", "inst_retired.any" or "sched:sched_switch"
 * counts, and how often only if its terms say.
 */
bool event_name_parse(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error);

/* Leaves only the chosen sides, as :u and :k do. With neither, nothing changes. */
void event_restrict(struct perf_request *request, bool user, bool kernel);

/* The name with further modifiers, to be freed. */
char *event_name_with_modifiers(const char *name, const char *modifiers);

/* For --verbose, with the names of the fields of struct perf_event_attr. */
void event_print_encoding(const char *name, const struct perf_event_attr *attr);

struct named_event {
	char name[40];
	const char *alias; /* or NULL */
	uint32_t type;
	uint64_t config;
};

/* Gives each event that has a fixed name, from `index` 0 until it returns false. */
bool event_name_at(size_t index, struct named_event *event);
