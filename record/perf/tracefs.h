/* The kernel's tracepoints, as tracefs describes them. cgrec never mounts it, but says how. */
#pragma once

#include "base/error.h"
#include "record/perf/request.h"
#include "record/system/folder_list.h"

/* The folder of events, or NULL. */
const char *tracefs_find_events(struct error *error);

/* A descriptor of the folder above that, or -1. */
int tracefs_open_root(struct error *error);

/* Adds the SUBSYSTEM:TRACEPOINT names that match a shell pattern, sorted. */
void tracefs_list(const char *pattern, name_list *names);

/* Makes `request` one for a sample, with its payload, at every hit. It keeps its name. */
bool tracefs_describe(const char *name, struct catalog *catalog, struct perf_request *request,
		      struct error *error);
