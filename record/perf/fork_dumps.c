#include "record/perf/fork_dumps.h"

#include "record/machine.h"
#include "record/perf/kernel.h"
#include "record/perf/pmu.h"

#include <sys/ioctl.h>

enum {
	DUMP_SIZE = 32 * 1024,
	RING_SIZE = 1024 * 1024,
	/* Each CPU's probe takes a while to remove, and larger machines have newer cores. */
	CPU_LIMIT = 16,
};

/* The parent calls it just after the kernel has recorded the fork. */
static const char probed_function[] = "wake_up_new_task";

static struct perf_event_attr probe_attr(uint32_t type)
{
	struct perf_event_attr attr = {
		.type = type,
		.config1 = (uintptr_t)probed_function,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.disabled = 1,
		.sample_id_all = 1,
		.task = 1,
		.watermark = 1,
		.wakeup_watermark = RING_SIZE / 2,
	};

	perf_attr_add_features(&attr, FEATURE_DUMPS | FEATURE_CLOCK);
	attr.sample_stack_user = DUMP_SIZE;
	return attr;
}

static void open_probes(struct fork_dumps *dumps, const struct ring_set *cpus,
			struct catalog *catalog)
{
	const struct arch *kernel = machine_kernel_arch();
	uint32_t type;

	if ((kernel != &arch_arm64 && kernel != &arch_arm) || cpus->cpu_count > CPU_LIMIT ||
	    !pmu_find_type("kprobe", &type))
		return;

	const struct perf_event_attr attr = probe_attr(type);

	dumps->decoder = perf_decoder_new(catalog, kernel->id, HOST_IS_BIG_ENDIAN);
	perf_decoder_add_layout(dumps->decoder,
				&(struct record_layout){ .sample_type = attr.sample_type,
							 .sample_regs_user = attr.sample_regs_user,
							 .sample_id_all = true,
							 .counter = 1 /* any but none */ });
	for (size_t i = 0; i < cpus->cpu_count; i++) {
		const uint32_t cpu = ring_set_for_samples(cpus, i)->cpu;
		const int fd = perf_open(&attr, -1, (int)cpu, 0);
		struct ring ring;

		if (fd >= 0 && ring_init(&ring, fd, cpu, RING_SIZE) == 0)
			vector_push(&dumps->rings, ring);
	}
}

void fork_dumps_switch(struct fork_dumps *dumps, bool on, const struct ring_set *cpus,
		       struct catalog *catalog)
{
	if (on == dumps->is_on)
		return;
	if (!dumps->was_tried)
		open_probes(dumps, cpus, catalog);
	dumps->was_tried = true;
	dumps->is_on = on;
	vector_for_each(ring, &dumps->rings)
		ioctl(ring->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void fork_dumps_fini(struct fork_dumps *dumps)
{
	vector_for_each(ring, &dumps->rings)
		ring_fini(ring);
	vector_fini(&dumps->rings);
	perf_decoder_free(dumps->decoder);
	buffer_fini(&dumps->record);
}

/* Decodes the oldest record, and leaves it there. False if there is none. */
static bool peek(struct fork_dumps *dumps, const struct ring *ring, struct event *event)
{
	if (ring->tail == ring_head(ring))
		return false;

	const size_t size = ring_header(ring).size;
	uint8_t *bytes = buffer_reserve(&dumps->record, size);

	ring_read(ring, 0, bytes, size);
	if (!perf_decoder_feed(dumps->decoder, bytes, size) ||
	    !perf_decoder_next(dumps->decoder, event))
		*event = (struct event){ EVENT_LOSS };
	/* The decoder's own times never go back, but here they come from several rings. */
	event->time = perf_decoder_time(dumps->decoder, bytes, size);
	return size;
}

/* The ring has its own record of each fork, and the dump comes straight after that. */
static const struct user_state *take_from(struct fork_dumps *dumps, struct ring *ring,
					  const struct event *fork)
{
	struct event event;
	bool is_next = false;

	while (peek(dumps, ring, &event)) {
		const bool is_fork = event.kind == EVENT_FORK && event.task.tid == fork->task.tid;
		const bool is_dump =
			is_next && event.kind == EVENT_SAMPLE && event.task.tid == fork->parent.tid;

		if (!is_fork && !is_dump && event.time > fork->time)
			break;
		ring_consume(ring, ring_header(ring).size);
		if (is_dump)
			return event.sample.user;
		is_next = is_fork;
	}
	return NULL;
}

const struct user_state *fork_dumps_take(struct fork_dumps *dumps, const struct event *fork)
{
	vector_for_each(ring, &dumps->rings)
		if (ring->cpu == fork->cpu)
			return take_from(dumps, ring, fork);
	return NULL;
}
