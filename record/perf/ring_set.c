#include "record/perf/ring_set.h"

#include "base/file.h"
#include "base/number.h"
#include "record/perf/kernel.h"
#include "record/perf/refusal.h"
#include "record/system/priority.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	SIDE_RING_SIZE = 128 * 1024,
	/* An exec or a few threads, so that command lines, files and crowds are seen in time. */
	SIDE_WAKE_SIZE = 256,
	LEAST_SIZE = 64 * 1024,
	/* What the kernel grants each CPU in any case: below it, do without side rings. */
	LEAST_SIZE_WITH_SIDE_RING = 512 * 1024,
};

void ring_set_fini(struct ring_set *set)
{
	vector_for_each(ring, &set->rings)
		ring_fini(ring);
	vector_fini(&set->rings);
	*set = (struct ring_set){ 0 };
}

static bool explain_lock_limit(size_t size, size_t cpu_count, struct error *error)
{
	const size_t kilobytes = (size + SIDE_RING_SIZE + 2 * (size_t)sysconf(_SC_PAGESIZE)) / 1024;

	error_set(error, "the limit on locked memory does not allow %zu rings of %s", cpu_count,
		  number_format_size(size).text);
	error->system_code = EPERM;
	return error_remedy(error,
			    "use a smaller -m, or run: sudo sysctl kernel.perf_event_mlock_kb=%zu",
			    kilobytes + (size_t)perf_setting("mlock_kb", 0));
}

static bool add_rings(struct ring_set *set, const id_list *cpus, size_t size, size_t wake_at,
		      unsigned features, struct error *error)
{
	struct perf_event_attr attr = perf_silent_attr();
	struct ring ring;

	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)wake_at;
	/* Only events with the same clock may share a ring. */
	perf_attr_add_features(&attr, features & FEATURE_CLOCK);
	vector_for_each(cpu, cpus) {
		const int fd = perf_open(&attr, 0, (int)*cpu, 0);

		if (fd < 0)
			return refusal_explain(&(struct refusal){ errno, &attr }, error);

		const int code = ring_init(&ring, fd, *cpu, size);

		if (code == EPERM)
			return explain_lock_limit(size, cpus->count, error);
		if (code) {
			error_set_system(error, code, "cannot map a ring of %s",
					 number_format_size(size).text);
			return code == ENOMEM &&
			       error_remedy(error, "ask for less with -m, or free some memory");
		}
		vector_push(&set->rings, ring);
	}
	return true;
}

static bool is_short_of_memory(const struct error *error)
{
	return error->system_code == EPERM || error->system_code == ENOMEM;
}

static void raise_limit(uint8_t resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

bool ring_set_init(struct ring_set *set, const id_list *cpus, struct ring_wish wish,
		   struct error *error)
{
	raise_limit(RLIMIT_NOFILE);
	raise_limit(RLIMIT_MEMLOCK);
	for (size_t size = wish.size;; size /= 2) {
		*set = (struct ring_set){ .cpu_count = cpus->count, .features = wish.features };
		if (add_rings(set, cpus, size, size / 4 * 3, wish.features, error)) {
			if (add_rings(set, cpus, SIDE_RING_SIZE, SIDE_WAKE_SIZE, wish.features,
				      error))
				return true;
			while (set->rings.count > cpus->count)
				ring_fini(&set->rings.items[--set->rings.count]);
			if (wish.exact || size <= LEAST_SIZE_WITH_SIDE_RING)
				return true;
		}
		ring_set_fini(set);
		if (wish.exact || size <= LEAST_SIZE || !is_short_of_memory(error))
			return false;
	}
}

/* Writes one more record, by naming the calling thread on the ring's CPU. */
static uint64_t provoke_loss_record(struct ring ring, unsigned features)
{
	struct perf_event_attr attr = perf_silent_attr();
	uint64_t id_and_count[2] = { 0 };

	attr.disabled = 0;
	attr.comm = 1;
	perf_attr_add_features(&attr, features & FEATURE_CLOCK);

	CLEANUP(file_closep) const int fd = perf_open(&attr, 0, (int)ring.cpu, 0);

	ring.tail = ring_head(&ring);
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring.fd) == 0 && priority_bind_to_cpu(ring.cpu) &&
	    prctl(PR_SET_NAME, "cgrec-loss") == 0 && ring_head(&ring) != ring.tail &&
	    ring_header(&ring).type == PERF_RECORD_LOST)
		ring_read(&ring, sizeof(struct perf_event_header), id_and_count,
			  sizeof id_and_count);
	return id_and_count[1];
}

struct loss_count {
	const struct ring_set *set;
	uint64_t lost;
};

static void *count_loss(void *context)
{
	struct loss_count *count = context;

	for (size_t i = 0; i < count->set->cpu_count; i++)
		if (ring_ended_full(ring_set_for_samples(count->set, i)))
			count->lost += provoke_loss_record(*ring_set_for_samples(count->set, i),
							   count->set->features);
	return NULL;
}

/* On a thread of its own, so that the caller keeps its name and its CPUs. */
uint64_t ring_set_count_untold_loss(const struct ring_set *set)
{
	struct loss_count count = { .set = set };
	pthread_t thread;

	if (pthread_create(&thread, NULL, count_loss, &count) == 0)
		pthread_join(thread, NULL);
	return count.lost;
}
