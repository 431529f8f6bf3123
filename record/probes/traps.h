/*
 * Makes perf events that fire at given instructions: uprobes, kprobes or, without root, hardware
 * breakpoints. All end with cgrec, however it ends.
 *
 * Probes are opened on CPUs, and the hits of other tasks are dropped: the kernel cannot hand a
 * kprobe on to a new task, and plants a task's uprobe by address space rather than by task.
 */
#pragma once

#include "base/map.h"
#include "libsample/event_queue.h"
#include "record/perf/request.h"
#include "record/probes/subject.h"
#include "record/probes/uprobes.h"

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
	struct uprobes uprobes;
	struct cursor private_view; /* of the subject */
	uint64_t bias;
	size_t breakpoint_count;       /* that this user has */
	uint64_t preemption_address;   /* of the breakpoint that repeats.h needs, or 0 */
	struct map breakpoint_offsets; /* the file offset plus one, by run-time address */
};

void traps_fini(struct traps *traps);

/* Chooses how to trap these sites of a program or library. Call it once, before the fork. */
bool traps_prepare_user(struct traps *traps, const struct subject *subject, const site_list *sites,
			struct error *error);

/* `request` has the counter, and what each hit is to hold. */
bool traps_add_user(struct traps *traps, const struct subject *subject,
		    const struct probe_site *site, struct perf_request request,
		    struct error *error);

/* Call it after the last of those. False if hits can repeat, and no breakpoint is left to tell. */
bool traps_watch_for_repeats(struct traps *traps, const struct subject *subject);

/* Fails unless the subject is the running kernel, or one of its loaded modules. */
bool traps_check_kernel(const struct subject *subject, struct error *error);

bool traps_add_kernel(struct traps *traps, const struct subject *subject,
		      const struct probe_site *site, struct perf_request request,
		      struct error *error);

/* With no vmlinux: FUNCTION or FUNCTION+OFFSET, which the kernel looks up itself. */
bool traps_add_kernel_by_name(struct traps *traps, const char *spec, struct perf_request request,
			      struct error *error);
