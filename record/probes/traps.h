/*
 * Makes perf events that fire at given instructions: uprobes, kprobes or, without root, hardware
 * breakpoints. All belong to their descriptors, so they end with cgrec however it ends.
 *
 * The kernel cannot hand a uprobe on to a new task: it would read the file's name again, from that
 * task's memory. So probes are opened on CPUs, and the hits of other tasks are dropped.
 */
#pragma once

#include "base/map.h"
#include "record/event_queue.h"
#include "record/perf/request.h"
#include "record/probes/subject.h"

enum trap_kind {
	TRAP_NONE,
	TRAP_UPROBE,
	TRAP_BREAKPOINT,
};

struct traps {
	const struct record_options *options;
	struct event_queue *notes;
	request_list requests;

	enum trap_kind user_kind;
	uint32_t uprobe_type;
	struct cursor private_view; /* of the subject */
	uint64_t bias;
	struct map breakpoint_offsets; /* the file offset plus one, by run-time address */
};

void traps_fini(struct traps *traps);

/* Chooses how to trap these sites of a program or library. Call it once, before the fork. */
bool traps_prepare_user(struct traps *traps, const struct subject *subject, const site_list *sites,
			struct error *error);

/* `request` has the counter, and what each hit is to hold. */
void traps_add_user(struct traps *traps, const struct subject *subject,
		    const struct probe_site *site, struct perf_request request);

/* Fails unless the subject is the running kernel, or one of its loaded modules. */
bool traps_check_kernel(const struct subject *subject, struct error *error);

bool traps_add_kernel(struct traps *traps, const struct subject *subject,
		      const struct probe_site *site, struct perf_request request,
		      struct error *error);

/* With no vmlinux: FUNCTION or FUNCTION+OFFSET, which the kernel looks up itself. */
bool traps_add_kernel_by_name(struct traps *traps, const char *spec, struct perf_request request,
			      struct error *error);
