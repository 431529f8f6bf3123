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

/* Each has events of its own; see modes.h. */
enum mode {
	MODE_USUAL,
	MODE_HOLDING, /* each sample wakes whoever polls its ring */
	MODE_FAST,    /* so too, at several times the rate, and with switch records */
	MODE_COUNT,
};

#define MODE_BIT(mode) (1u << (mode))
#define ALL_MODES (MODE_BIT(MODE_COUNT) - 1)

struct planned_event {
	struct perf_event_attr attr;
	const char *name;
	const char *remedy;
	enum request_scope scope;
	bool is_side;	/* it carries the side records */
	unsigned modes; /* the MODE_BIT()s of those in which it is on */
	counter_id counter;
	uint32_t layout;
	uint32_t group;	 /* as in its request */
	uint32_t leader; /* the index in the plan of the event whose group it joins, or 0 */
};

struct open_event {
	int fd;
	uint32_t planned; /* its index in the plan */
	uint32_t cpu;
	bool is_on_cpu;	     /* it watches a CPU, not a task */
	uint64_t stopped_ns; /* the clock less its time enabled, when it was last found running */
};

struct event_set {
	/* The caller fills these. */
	const struct target *target;
	id_list tasks; /* that were attached to: the target's, and perhaps their children */
	const struct ring_set *rings;
	struct perf_decoder *decoder;
	VECTOR(struct planned_event) plan; /* the side records first */
	bool can_hold;
	unsigned speed_up;	 /* of MODE_FAST, or 0 if there is none */
	counter_id fast_counter; /* the one that it speeds up */
	uint64_t period_ns;	 /* its usual one, or 0 */

	enum mode mode;
	core_kind_list core_kinds;
	VECTOR(struct open_event) events;
	uint64_t descriptors_needed;
	/* Threads began while attaching, so some may have both their own events and inherited ones.
	 */
	bool may_overlap;
};

/* How many times the usual rate its mode has. */
static inline unsigned event_set_speed(const struct event_set *set)
{
	return set->mode == MODE_FAST ? set->speed_up : 1;
}

/* Opens the plan, with only the side records enabled. */
bool event_set_open(struct event_set *set, struct error *error);
void event_set_fini(struct event_set *set);

/* Turns the events of the set's mode on or off, and all others off. The side records go on. */
void event_set_apply(const struct event_set *set, enum sampling sampling);
void event_set_disable_all(const struct event_set *set);

/*
 * An event that watches a CPU ends for good when that goes offline. Lists the CPUs that are online
 * and have no working ones; then opens theirs, which is a change to the decoder.
 */
void event_set_list_unwatched(struct event_set *set, id_list *cpus);
void event_set_watch(struct event_set *set, const id_list *cpus);

/* All that a counter has counted, scaled up where it had to share the hardware. */
uint64_t event_set_total(const struct event_set *set, counter_id counter);
