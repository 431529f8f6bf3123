#include "record/perf/sizing.h"

#include "record/options.h"

#include <unistd.h>

#define KB UINT64_C(1024)
#define MB (1024 * KB)
#define LARGE_MACHINE_MEMORY (4096 * MB)
#define LEAST_RING (512 * KB)
#define LEAST_DUMP (2 * KB)
#define PROBE_RING (64 * MB)
#define LEAST_PROBE_DUMP (8 * KB)

enum {
	/* Rates up to this get the small rings that keep cgrec's memory low. */
	CALM_RATE = 2000,
	CALM_HOLD_MS = 16,
	BUSY_HOLD_MS = 48,
	/* Events that follow the program, not a clock, come in bursts. */
	BURST_RATE = 10000,
	PLAIN_SAMPLE_SIZE = 1024,
	/* A probe can be hit every few microseconds, and no hit should be lost. */
	PROBE_HITS_HELD = 4096,
};

/* Samples a second on one busy CPU. */
static uint64_t rate_of(const struct perf_request *request)
{
	if (request->attr.freq)
		return request->attr.sample_freq;
	if (request->counter.flags & COUNTER_IN_NANOSECONDS &&
	    counter_traits(&request->counter)->is_periodic)
		return MAX(1, NS_PER_SECOND / request->attr.sample_period);
	/* No counter in hardware runs much faster than three a nanosecond. */
	return MAX(1, MIN(BURST_RATE, 3 * NS_PER_SECOND / MAX(1, request->attr.sample_period)));
}

size_t sizing_ring(const request_list *requests, size_t cpu_count)
{
	const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t rate = 0, size = 4 * MB, total = memory > LARGE_MACHINE_MEMORY ? 8 * MB : 4 * MB;
	bool dumps = false, probes = false;

	vector_for_each(request, requests) {
		rate += rate_of(request);
		dumps = dumps || call_graph_uses_dumps(request->counter.call_graph);
		probes = probes || request->counter.kind == COUNTER_PROBE;
	}
	if (probes && dumps) {
		size = PROBE_RING;
		total = MAX(total, memory / 16);
	} else if (rate > CALM_RATE) {
		size = 8 * MB;
		total = MAX(total, memory / 64);
	} else if (!dumps) {
		size = LEAST_RING;
	}
	while (size > LEAST_RING && size * cpu_count > total)
		size /= 2;
	return (size_t)size;
}

uint32_t sizing_dump(const struct perf_request *request, size_t ring_size)
{
	if (request->counter.kind == COUNTER_PROBE)
		return (uint32_t)MIN(MAX(ring_size / PROBE_HITS_HELD, LEAST_PROBE_DUMP),
				     MIN(ring_size / 8, DUMP_SIZE_LIMIT));

	const uint64_t rate = rate_of(request);
	const uint64_t held = rate * (rate > CALM_RATE ? BUSY_HOLD_MS : CALM_HOLD_MS) / 1000;
	const uint64_t size = MAX(ring_size / MAX(held, 8), MIN(LEAST_DUMP, ring_size / 8));

	return (uint32_t)MIN(size, DUMP_SIZE_LIMIT) / 8 * 8;
}

uint64_t sizing_ring_life_ns(const request_list *requests, size_t ring_size, uint32_t dump_size)
{
	uint64_t bytes_a_second = 1;

	vector_for_each(request, requests) {
		uint64_t size = PLAIN_SAMPLE_SIZE;

		if (call_graph_uses_dumps(request->counter.call_graph))
			size += dump_size ? dump_size : sizing_dump(request, ring_size);
		bytes_a_second += size * rate_of(request);
	}
	return ring_size * NS_PER_SECOND / bytes_a_second;
}
