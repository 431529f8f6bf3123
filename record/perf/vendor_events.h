/*
 * The CPU vendors' names for events, from libpfm4. The library is loaded only for a name that
 * nothing else knows, since its tables are larger than cgrec.
 */
#pragma once

#include "record/system/folder_list.h"

/* libpfm's header defines it too, so neither is included here. */
struct perf_event_attr;

/* Sets the type, the configs and the sides that are left out. False if the name is unknown. */
bool vendor_event_find(const char *name, struct perf_event_attr *attr);

/* Adds the names that this machine's CPU has. */
void vendor_events_list(name_list *names);

bool vendor_events_are_available(void);
