#include "record/perf/pmu.h"

#include "base/clock.h"
#include "base/file.h"
#include "record/perf/kernel.h"
#include "record/perf/ring.h"
#include "record/system/folder_list.h"

#include <errno.h>
#include <unistd.h>

/* Even a slow core has run through several periods by then. */
#define TRIAL_CPU_TIME_NS (5 * NS_PER_MS)

enum {
	TRIAL_PERIOD = 50000,
	TRIAL_SPINS = 20000,
	PMU_TYPE_SHIFT = 32,
};

bool pmu_read_type(const char *devices, const char *name, uint32_t *type)
{
	AUTO_FREE char *path = xasprintf("%s/%s/type", devices, name);
	int64_t number;

	if (!file_read_number(path, &number))
		return false;
	*type = (uint32_t)number;
	return true;
}

bool pmu_find_type(const char *name, uint32_t *type)
{
	return pmu_read_type(PMU_DEVICES, name, type);
}

void core_kinds_find(const char *devices, core_kind_list *kinds)
{
	CLEANUP(name_list_fini) name_list names = { 0 };

	folder_list(devices, "*", &names);
	vector_for_each(name, &names) {
		AUTO_FREE char *path = xasprintf("%s/%s/cpus", devices, *name);
		struct core_kind kind = { 0 };
		struct error ignored;
		char line[4096];

		if (file_read_line(path, line, sizeof line) &&
		    pmu_read_type(devices, *name, &kind.type) &&
		    id_list_parse_cpus(line, &kind.cpus, &ignored))
			vector_push(kinds, kind);
		else
			vector_fini(&kind.cpus);
	}
}

void core_kinds_fini(core_kind_list *kinds)
{
	vector_for_each(kind, kinds)
		vector_fini(&kind->cpus);
	vector_fini(kinds);
}

bool core_kinds_aim(const core_kind_list *kinds, uint32_t cpu, struct perf_event_attr *attr)
{
	vector_for_each(kind, kinds) {
		if (kinds->count < 2 || !id_list_has(&kind->cpus, cpu))
			continue;
		if (attr->type == PERF_TYPE_RAW)
			attr->type = kind->type;
		else if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
			attr->config |= (uint64_t)kind->type << PMU_TYPE_SHIFT;
		else
			return false;
		return true;
	}
	return false;
}

static bool gets_a_sample(const struct ring *ring)
{
	const uint64_t deadline = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + TRIAL_CPU_TIME_NS;

	while (!ring_head(ring) && clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < deadline)
		for (volatile int spin = 0; spin < TRIAL_SPINS; spin++)
			continue;
	return ring_head(ring);
}

enum pmu_state pmu_examine(void)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = TRIAL_PERIOD,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	struct perf_event_attr unfiltered = attr;
	CLEANUP(core_kinds_fini) core_kind_list kinds = { 0 };
	struct ring ring;

	core_kinds_find(PMU_DEVICES, &kinds);
	if (kinds.count > 1)
		return PMU_MIXED;

	int fd = perf_open(&attr, 0, -1, 0);
	const int code = errno;

	/* Older ARM cores cannot tell user from kernel, and say so in the same way. */
	unfiltered.exclude_kernel = unfiltered.exclude_hv = 0;
	if (fd < 0 && code == EOPNOTSUPP)
		fd = perf_open(&unfiltered, 0, -1, 0);
	if (fd < 0)
		return code == EOPNOTSUPP ? PMU_SILENT : PMU_ABSENT;
	/* With no ring to try it in, the recording fails for the same reason and says so. */
	if (ring_init(&ring, fd, 0, (size_t)sysconf(_SC_PAGESIZE)) != 0)
		return PMU_WORKS;

	const bool works = gets_a_sample(&ring);

	ring_fini(&ring);
	return works ? PMU_WORKS : PMU_SILENT;
}

unsigned pmu_highest_precision(const struct perf_event_attr *attr)
{
	struct perf_event_attr trial = *attr;
	unsigned precision = 3;

	trial.disabled = trial.exclude_kernel = 1;
	trial.freq = 0;
	trial.sample_period = TRIAL_PERIOD;
	for (; precision; precision--) {
		trial.precise_ip = precision & 3;
		if (perf_try(&trial, 0, -1) == 0)
			break;
	}
	return precision;
}

const char *pmu_state_text(enum pmu_state state)
{
	static const char *const texts[] = {
		[PMU_WORKS] = "has a PMU that samples",
		[PMU_ABSENT] = "has no PMU",
		[PMU_SILENT] = "has a PMU that counts but gives no samples",
		[PMU_MIXED] = "has several kinds of core, whose cycles do not compare",
	};

	return texts[state];
}
