/*
 * Whether the CPU's counters can drive a profile. Some boards have none, some have counters whose
 * interrupt is not wired, and some have two kinds of core, on which a cycle is not the same time.
 */
#pragma once

#include "record/system/id_list.h"

#include <linux/perf_event.h>

enum pmu_state {
	PMU_WORKS,
	PMU_ABSENT,
	PMU_SILENT, /* it counts, but never interrupts */
	PMU_MIXED,  /* it works, but there are several kinds of core */
};

/* Tries it, by sampling cgrec for a moment. */
enum pmu_state pmu_examine(void);

/* The highest `precise_ip` with which the event can be sampled. */
unsigned pmu_highest_precision(const struct perf_event_attr *attr);

/* To follow "this machine", as in "has no PMU". */
const char *pmu_state_text(enum pmu_state state);

/* Of the PMU of this name, such as "kprobe". False if the kernel has none. */
bool pmu_find_type(const char *name, uint32_t *type);
bool pmu_read_type(const char *devices, const char *name, uint32_t *type);

struct core_kind {
	uint32_t type; /* of its PMU */
	id_list cpus;
};

typedef VECTOR(struct core_kind) core_kind_list;

/* Finds the PMUs that serve only some CPUs, under /sys/bus/event_source/devices or its like. */
void core_kinds_find(const char *devices, core_kind_list *kinds);
void core_kinds_fini(core_kind_list *kinds);

/* Aims a hardware event at the PMU of this CPU. False if there is no need. */
bool core_kinds_aim(const core_kind_list *kinds, uint32_t cpu, struct perf_event_attr *attr);

#define PMU_DEVICES "/sys/bus/event_source/devices"
