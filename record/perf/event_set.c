#include "record/perf/event_set.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "record/perf/cgroup.h"
#include "record/perf/kernel.h"
#include "record/perf/refusal.h"
#include "record/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	/* A thread is missed only if, in every pass, one that was not yet attached starts it. */
	ATTACH_PASS_LIMIT = 8
};

/* What an event watches: one thread, a cgroup, or with neither, all. */
struct place_to_watch {
	uint32_t tid;
	const int *cgroup_fd;
};

/* What read(2) gives with PERF_FORMAT_ID, and with READ_FORMAT_LOST. */
struct reading {
	uint64_t count;
	uint64_t id;
	uint64_t lost;
};

static struct reading read_event(int fd)
{
	struct reading reading = { 0 };

	return read(fd, &reading, sizeof reading) > 0 ? reading : (struct reading){ 0 };
}

static int open_on_cpu(const struct event_set *set, const struct perf_event_attr *attr,
		       struct place_to_watch place, uint32_t cpu)
{
	const pid_t pid = place.cgroup_fd ? *place.cgroup_fd : place.tid ? (pid_t)place.tid : -1;
	const unsigned long flags = place.cgroup_fd ? PERF_FLAG_PID_CGROUP : 0;
	struct perf_event_attr aimed = *attr;
	const int fd = core_kinds_aim(&set->core_kinds, cpu, &aimed)
			       ? perf_open(&aimed, pid, (int)cpu, flags)
			       : -1;

	/* An ARM kernel before 6.6 knows no aimed event, but finds the PMU from the CPU. */
	return fd >= 0 ? fd : perf_open(attr, pid, (int)cpu, flags);
}

/* Recording system calls, allocations or probes must not feed on the recorder's own. */
static void filter_out_self(int fd, const struct planned_event *event)
{
	char filter[32];

	if (event->attr.type < PERF_TYPE_MAX && !text_starts_with(event->name, "raw_syscalls:") &&
	    !text_starts_with(event->name, "syscalls:") && !text_starts_with(event->name, "kmem:"))
		return;
	snprintf(filter, sizeof filter, "common_pid != %d", getpid());
	ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

static bool explain(const struct event_set *set, const struct planned_event *event,
		    struct place_to_watch place, int code, struct error *error)
{
	const bool attaching = set->target->kind != TARGET_COMMAND;

	refusal_explain(&(struct refusal){ code, &event->attr, event->name,
					   attaching ? place.tid : 0, !place.tid,
					   set->descriptors_needed },
			error);
	/* Version 2 gives groups their perf state only once some controller has been enabled. */
	if (place.cgroup_fd && code == ENOENT && event->attr.type == PERF_TYPE_SOFTWARE) {
		error_set(error, "perf events are not enabled in the cgroup %s",
			  set->target->cgroup);
		error_remedy(error,
			     "run: echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control");
	} else if (event->remedy && code != EMFILE) {
		error_remedy(error, "%s", event->remedy);
	}
	return false;
}

static bool open_event(struct event_set *set, const struct planned_event *event,
		       struct place_to_watch place, struct error *error)
{
	const id_list *chosen = &set->target->cpus;

	for (size_t i = 0; i < set->rings->cpu_count; i++) {
		const struct ring *ring = event->is_side ? ring_set_for_side_records(set->rings, i)
							 : ring_set_for_samples(set->rings, i);

		/* A process may map its code on one CPU and run it on another. */
		if (!event->is_side && chosen->count && !id_list_has(chosen, ring->cpu))
			continue;

		const int fd = open_on_cpu(set, &event->attr, place, ring->cpu);

		if (fd < 0)
			return errno == ESRCH || explain(set, event, place, errno, error);
		vector_push(&set->events,
			    (struct open_event){ fd, event->is_side, event->attr.enable_on_exec });
		perf_decoder_add_id(set->decoder, event->layout, read_event(fd).id);
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
			return error_set_system(error, errno, "cannot join %s to its ring",
						event->name);
		if (!place.tid)
			filter_out_self(fd, event);
		if (event->is_side && !event->attr.enable_on_exec)
			ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	return true;
}

static bool open_on_thread(struct event_set *set, uint32_t tid, struct error *error)
{
	/* With -t, the other threads still map code for the chosen ones. */
	const bool sampled =
		set->target->kind != TARGET_THREADS || id_list_has(&set->target->tasks, tid);

	vector_for_each(event, &set->plan)
		if (event->scope == REQUEST_TARGET && (sampled || event->is_side) &&
		    !open_event(set, event, (struct place_to_watch){ .tid = tid }, error))
			return false;
	return true;
}

/* A thread inherits events only from one that has them, so look again until none is new. */
static bool open_on_threads(struct event_set *set, struct error *error)
{
	CLEANUP(map_fini) struct map attached = { 0 };

	for (size_t pass = 0, before = 1; pass < ATTACH_PASS_LIMIT && attached.count != before;
	     pass++) {
		CLEANUP(vector_fini) id_list tids = { 0 };

		before = attached.count;
		vector_for_each(task, &set->target->tasks)
			procfs_list_threads(*task, &tids);
		set->descriptors_needed =
			(tids.count + 1) * set->plan.count * set->rings->cpu_count;
		vector_for_each(tid, &tids) {
			if (map_get(&attached, *tid))
				continue;
			map_set(&attached, *tid, true);
			set->may_overlap = pass > 0;
			if (!open_on_thread(set, *tid, error))
				return false;
		}
	}
	return true;
}

static bool open_on_cpus(struct event_set *set, struct error *error)
{
	const char *cgroup = set->target->cgroup;
	CLEANUP(file_closep) const int cgroup_fd = cgroup ? cgroup_open(cgroup, error) : -1;

	if (cgroup && cgroup_fd < 0)
		return false;
	vector_for_each(event, &set->plan) {
		const bool everywhere = event->scope != REQUEST_TARGET;
		/* A process may map its code before it joins the cgroup. */
		const struct place_to_watch place = {
			.cgroup_fd = cgroup && !everywhere && !event->is_side ? &cgroup_fd : NULL
		};

		if ((everywhere || set->target->kind == TARGET_SYSTEM) &&
		    !open_event(set, event, place, error))
			return false;
	}
	return true;
}

bool event_set_open(struct event_set *set, struct error *error)
{
	bool uses_pmu = false;

	vector_for_each(event, &set->plan)
		uses_pmu = uses_pmu || event->attr.type != PERF_TYPE_SOFTWARE;
	if (uses_pmu)
		core_kinds_find(PMU_DEVICES, &set->core_kinds);
	return open_on_cpus(set, error) && open_on_threads(set, error);
}

void event_set_fini(struct event_set *set)
{
	vector_for_each(event, &set->events)
		close(event->fd);
	vector_fini(&set->events);
	vector_fini(&set->plan);
	core_kinds_fini(&set->core_kinds);
}

void event_set_apply(const struct event_set *set, enum sampling sampling)
{
	const unsigned long request =
		sampling == SAMPLING_OFF ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE;

	vector_for_each(event, &set->events)
		if (!event->is_side && !(sampling == SAMPLING_FROM_EXEC && event->enables_itself))
			ioctl(event->fd, request, 0);
}

void event_set_disable_all(const struct event_set *set)
{
	vector_for_each(event, &set->events)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t event_set_count_lost(const struct event_set *set)
{
	uint64_t lost = 0;

	vector_for_each(event, &set->events)
		if (!event->is_side)
			lost += read_event(event->fd).lost;
	return lost;
}
