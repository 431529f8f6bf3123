/*
 * Uprobes that are defined in tracefs, in a group of cgrec's own, and opened as tracepoints.
 *
 * perf's uprobe PMU needs no tracefs, but makes each CPU's event a probe of its own. The kernel
 * serves those in turn, so a thread that changes CPU meanwhile is counted twice or not at all.
 */
#pragma once

#include "record/probes/watchdog.h"

#include <stdint.h>

/* All zero is none. */
struct uprobes {
	char *group;
	int tracefs;
	uint32_t count;
	struct watchdog watchdog;
};

/* Call it before any thread or other child is started. */
bool uprobes_init(struct uprobes *uprobes, struct error *error);

/* Close their perf events first. */
void uprobes_fini(struct uprobes *uprobes);

/* Gives the number of the tracepoint. */
bool uprobes_add(struct uprobes *uprobes, const char *path, uint64_t file_offset, uint64_t *id,
		 struct error *error);
