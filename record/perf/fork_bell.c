#include "record/perf/fork_bell.h"

#include "record/perf/kernel.h"

#include <unistd.h>

void fork_bell_open(struct fork_bell *bell, const struct ring_set *cpus)
{
	struct perf_event_attr attr = perf_silent_attr();

	if (bell->was_tried)
		return;
	bell->was_tried = true;
	attr.disabled = 0;
	attr.task = attr.watermark = 1;
	attr.wakeup_watermark = 1;
	for (size_t i = 0; i < cpus->cpu_count; i++) {
		const uint32_t cpu = ring_set_for_samples(cpus, i)->cpu;
		const int fd = perf_open(&attr, -1, (int)cpu, 0);
		struct ring ring;

		if (fd >= 0 && ring_init(&ring, fd, cpu, (size_t)getpagesize()) == 0)
			vector_push(&bell->rings, ring);
	}
}

void fork_bell_fini(struct fork_bell *bell)
{
	vector_for_each(ring, &bell->rings)
		ring_fini(ring);
	vector_fini(&bell->rings);
}

void fork_bell_silence(struct fork_bell *bell)
{
	vector_for_each(ring, &bell->rings)
		ring_consume(ring, (size_t)(ring_head(ring) - ring->tail));
}
