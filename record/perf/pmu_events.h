/*
 * The events that a PMU describes in sysfs. Its format/ folder says which bits of the configs each
 * term fills, and its events/ folder gives names to lists of terms. See the kernel's
 * Documentation/ABI/testing/sysfs-bus-event_source-devices-format and -events.
 * `devices` is PMU_DEVICES or its like.
 */
#pragma once

#include "base/error.h"
#include "record/perf/request.h"
#include "record/system/folder_list.h"
#include "record/system/id_list.h"

/*
 * Applies terms such as "event=0x3c,inv,period=1000". With no `pmu`, only those that every event
 * takes are known: name, period, freq and the configs.
 */
bool pmu_terms_apply(const char *devices, const char *pmu, const char *terms,
		     struct catalog *catalog, struct perf_request *request, struct error *error);

/* Adds "PMU/EVENT/" for each named event that matches a shell pattern. */
void pmu_events_list(const char *devices, const char *pattern, name_list *names);

/* A PMU that CPUs share counts only on some, which stand for the rest. Adds those, if any. */
void pmu_list_counting_cpus(const char *devices, uint32_t type, id_list *cpus);
