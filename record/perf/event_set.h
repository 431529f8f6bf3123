/*
 * The open perf events of a recording. An inherited event needs a ring that belongs to one CPU, so
 * there is a descriptor for each event, on each CPU, for each thread that existed at the start.
 * One more event, always on, carries the side records: mappings, names, forks and exits.
 */
#pragma once

#include "libsample/perf/decoder.h"
#include "record/options.h"
#include "record/perf/pmu.h"
#include "record/perf/request.h"
#include "record/perf/ring_set.h"
#include "record/sampler.h"

struct planned_event {
	struct perf_event_attr attr;
	const char *name;
	const char *remedy;
	enum request_scope scope;
	bool is_side; /* it carries the side records */
	uint32_t layout;
};

struct open_event {
	int fd;
	bool is_side;
	bool enables_itself; /* at the command's exec */
};

struct event_set {
	/* The caller fills these. */
	const struct target *target;
	const struct ring_set *rings;
	struct perf_decoder *decoder;
	VECTOR(struct planned_event) plan;

	core_kind_list core_kinds;
	VECTOR(struct open_event) events;
	uint64_t descriptors_needed;
	/* Threads began while attaching, so some may have an event of their own and an heir. */
	bool may_overlap;
};

/* Opens the plan, with only the side records enabled. */
bool event_set_open(struct event_set *set, struct error *error);
void event_set_fini(struct event_set *set);

/* Turns sampling on or off; the side records go on. */
void event_set_apply(const struct event_set *set, enum sampling sampling);
void event_set_disable_all(const struct event_set *set);

/* Records that found their ring full, where the kernel keeps totals; else 0. */
uint64_t event_set_count_lost(const struct event_set *set);
