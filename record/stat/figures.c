#include "record/stat/figures.h"

#include <math.h>

struct event_id {
	uint32_t type;
	uint64_t config;
};

#define HARDWARE(what)                                                                             \
	{                                                                                          \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##what                                           \
	}
#define LOADS(cache, result)                                                                       \
	{                                                                                          \
		PERF_TYPE_HW_CACHE,                                                                \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16    \
	}

static const struct ratio {
	struct event_id part;
	struct event_id whole;
	const char *unit;
	bool is_plain; /* and not a percentage */
} ratios[] = {
	{ HARDWARE(INSTRUCTIONS), HARDWARE(CPU_CYCLES), "insn per cycle", true },
	{ HARDWARE(BRANCH_MISSES), HARDWARE(BRANCH_INSTRUCTIONS), "of all branches" },
	{ HARDWARE(CACHE_MISSES), HARDWARE(CACHE_REFERENCES), "of all cache refs" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), HARDWARE(CPU_CYCLES), "frontend cycles idle" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), HARDWARE(CPU_CYCLES), "backend cycles idle" },
	{ LOADS(L1D, MISS), LOADS(L1D, ACCESS), "of all L1-dcache accesses" },
	{ LOADS(L1I, MISS), LOADS(L1I, ACCESS), "of all L1-icache accesses" },
	{ LOADS(LL, MISS), LOADS(LL, ACCESS), "of all LL-cache accesses" },
	{ LOADS(DTLB, MISS), LOADS(DTLB, ACCESS), "of all dTLB cache accesses" },
	{ LOADS(ITLB, MISS), LOADS(ITLB, ACCESS), "of all iTLB cache accesses" },
};

void mean_add(struct mean *mean, double value)
{
	const double distance = value - mean->value;

	mean->value += distance / (double)++mean->count;
	mean->squares += distance * (value - mean->value);
}

double mean_error(const struct mean *mean)
{
	const double count = (double)mean->count;

	return count > 1 ? sqrt(mean->squares / (count - 1) / count) : 0;
}

double mean_error_percent(const struct mean *mean)
{
	return mean->value > 0 ? 100 * mean_error(mean) / mean->value : 0;
}

void tally_add(struct tally *tally, const struct count *count, bool scale)
{
	const double enabled = (double)count->enabled_ns, running = (double)count->running_ns;

	mean_add(&tally->enabled_ns, enabled);
	mean_add(&tally->running_ns, running);
	if (count->running_ns)
		mean_add(&tally->counted,
			 (double)count->value * (scale ? MAX(enabled / running, 1) : 1));
}

double tally_running_percent(const struct tally *tally)
{
	const double enabled = tally->enabled_ns.value;

	return enabled > 0 ? 100 * MIN(tally->running_ns.value / enabled, 1) : 100;
}

static bool is_event(const struct stat_event *event, struct event_id id)
{
	return event->attr.type == id.type && event->attr.config == id.config;
}

static bool is_clock(const struct stat_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* The mean of an event that watched the same code as `part`, best in its own group; or 0. */
static double find_whole(const struct counters *counters, const struct tally *tallies,
			 const struct stat_event *part, struct event_id id)
{
	double found = 0;

	for (size_t i = 0; i < counters->events.count; i++) {
		const struct stat_event *event = &counters->events.items[i];

		if (is_event(event, id) && event->attr.exclude_user == part->attr.exclude_user &&
		    event->attr.exclude_kernel == part->attr.exclude_kernel &&
		    event->attr.exclude_host == part->attr.exclude_host &&
		    (found <= 0 || event->group == part->group))
			found = tallies[i].counted.value;
	}
	return found;
}

static struct figure derive_rate(const struct stat_event *event, double value, double cpu_ns)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	double rate = value / cpu_ns * NS_PER_SECOND;
	size_t unit = 0;

	if (is_event(event, (struct event_id)HARDWARE(CPU_CYCLES)))
		return (struct figure){ .value = value / cpu_ns, .decimals = 3, .unit = "GHz" };
	for (; rate > 1000 && unit + 1 < ARRAY_COUNT(units); unit++)
		rate /= 1000;
	return (struct figure){ .value = rate, .decimals = 3, .unit = units[unit] };
}

struct figure figure_derive(const struct counters *counters, const struct tally *tallies,
			    size_t index, double elapsed_ns)
{
	const struct stat_event *event = &counters->events.items[index];
	const double value = tallies[index].counted.value;

	if (!tallies[index].counted.count || event->source != SOURCE_KERNEL)
		return (struct figure){ 0 };
	if (is_clock(event))
		return (struct figure){ .value = value / MAX(elapsed_ns, 1),
					.decimals = 3,
					.unit = "CPUs utilized" };
	for (const struct ratio *ratio = ratios; ratio < ratios + ARRAY_COUNT(ratios); ratio++) {
		const double whole = is_event(event, ratio->part)
					     ? find_whole(counters, tallies, event, ratio->whole)
					     : 0;

		if (whole > 0)
			return (struct figure){ .value =
							value / whole * (ratio->is_plain ? 1 : 100),
						.decimals = 2,
						.is_percent = !ratio->is_plain,
						.unit = ratio->unit };
	}
	for (size_t i = 0; i < counters->events.count; i++)
		if (is_clock(&counters->events.items[i]) && tallies[i].counted.value > 0)
			return derive_rate(event, value * event->scale, tallies[i].counted.value);
	return (struct figure){ 0 };
}
