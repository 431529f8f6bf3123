#include "record/perf/event_set.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "record/perf/cgroup.h"
#include "record/perf/kernel.h"
#include "record/perf/refusal.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"
#include "record/target/children.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Where the kernel has no finer clock, an event's times move by ticks. */
#define COARSE_CLOCK_NS (20 * NS_PER_MS)

enum {
	/* A thread is missed only if, in every pass, one that was not yet attached starts it. */
	ATTACH_PASS_LIMIT = 8
};

/* What an event watches: one thread, a cgroup, or with neither, all. */
struct place_to_watch {
	uint32_t tid;
	const int *cgroup_fd;
	const id_list *cpus; /* or NULL for all */
};

/* What read(2) gives for the plan's `read_format`. */
struct reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t id;
};

static struct reading read_event(int fd)
{
	struct reading reading = { 0 };

	return read(fd, &reading, sizeof reading) > 0 ? reading : (struct reading){ 0 };
}

static int open_on_cpu(const struct event_set *set, const struct perf_event_attr *attr,
		       struct place_to_watch place, uint32_t cpu, int leader)
{
	const pid_t pid = place.cgroup_fd ? *place.cgroup_fd : place.tid ? (pid_t)place.tid : -1;
	const unsigned long flags = place.cgroup_fd ? PERF_FLAG_PID_CGROUP : 0;
	struct perf_event_attr aimed = *attr;
	const int fd = core_kinds_aim(&set->core_kinds, cpu, &aimed)
			       ? perf_open_in_group(&aimed, pid, (int)cpu, leader, flags)
			       : -1;

	/* An ARM kernel before 6.6 knows no aimed event, but finds the PMU from the CPU. */
	return fd >= 0 ? fd : perf_open_in_group(attr, pid, (int)cpu, leader, flags);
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
	} else if (event->leader && code == EINVAL && event->attr.type != PERF_TYPE_SOFTWARE) {
		error_remedy(error, "its group may not fit the PMU; make that smaller");
	} else if (event->remedy && code != EMFILE) {
		error_remedy(error, "%s", event->remedy);
	}
	return false;
}

static bool is_online(uint32_t cpu)
{
	CLEANUP(vector_fini) id_list online = { 0 };

	machine_list_cpus(&online);
	return id_list_has(&online, cpu);
}

/* The newest is the one on the same thread. */
static int find_leader_fd(const struct event_set *set, const struct planned_event *member,
			  uint32_t cpu)
{
	for (size_t i = set->events.count; member->leader && i--;)
		if (set->events.items[i].planned == member->leader &&
		    set->events.items[i].cpu == cpu)
			return set->events.items[i].fd;
	return -1;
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
		if (place.cpus && !id_list_has(place.cpus, ring->cpu))
			continue;

		const int fd = open_on_cpu(set, &event->attr, place, ring->cpu,
					   find_leader_fd(set, event, ring->cpu));
		const int code = errno;

		if (fd < 0 && !is_online(ring->cpu))
			continue;
		if (fd < 0)
			return code == ESRCH || explain(set, event, place, code, error);
		vector_push(&set->events,
			    (struct open_event){ .fd = fd,
						 .planned = (uint32_t)(event - set->plan.items),
						 .cpu = ring->cpu,
						 .is_on_cpu = !place.tid,
						 .stopped_ns = clock_now_ns() });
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
		children_list_targets(set->target, &set->tasks);
		vector_for_each(task, &set->tasks)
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

static bool open_on_cpus(struct event_set *set, const id_list *cpus, struct error *error)
{
	const char *cgroup = set->target->cgroup;
	CLEANUP(file_closep) const int cgroup_fd = cgroup ? cgroup_open(cgroup, error) : -1;

	if (cgroup && cgroup_fd < 0)
		return false;
	vector_for_each(event, &set->plan) {
		const bool everywhere = event->scope != REQUEST_TARGET;
		/* A process may map its code before it joins the cgroup. */
		const struct place_to_watch place = {
			.cgroup_fd = cgroup && !everywhere && !event->is_side ? &cgroup_fd : NULL,
			.cpus = cpus,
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
	return open_on_cpus(set, NULL, error) && open_on_threads(set, error);
}

void event_set_fini(struct event_set *set)
{
	vector_for_each(event, &set->events)
		close(event->fd);
	vector_fini(&set->events);
	vector_fini(&set->plan);
	vector_fini(&set->tasks);
	core_kinds_fini(&set->core_kinds);
}

static const struct planned_event *plan_of(const struct event_set *set,
					   const struct open_event *event)
{
	return &set->plan.items[event->planned];
}

void event_set_apply(const struct event_set *set, enum sampling sampling)
{
	const unsigned modes = sampling == SAMPLING_OFF ? 0 : MODE_BIT(set->mode);

	/* First off, so that no time is sampled twice. Before the exec, all are off. */
	vector_for_each(event, &set->events)
		if (sampling != SAMPLING_FROM_EXEC && !plan_of(set, event)->is_side &&
		    !(plan_of(set, event)->modes & modes))
			ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
	vector_for_each(event, &set->events) {
		const struct planned_event *planned = plan_of(set, event);

		if (!planned->is_side && (planned->modes & modes) &&
		    !(sampling == SAMPLING_FROM_EXEC && planned->attr.enable_on_exec))
			ioctl(event->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

/* For an event that is always on. Its time stands still once its CPU has been offline. */
static bool is_running(struct open_event *event)
{
	const uint64_t enabled_ns = read_event(event->fd).enabled_ns;
	const uint64_t stopped_ns = clock_now_ns() - enabled_ns;

	if (stopped_ns < event->stopped_ns + COARSE_CLOCK_NS)
		return true;
	if (read_event(event->fd).enabled_ns == enabled_ns)
		return false;
	event->stopped_ns = stopped_ns;
	return true;
}

void event_set_list_unwatched(struct event_set *set, id_list *cpus)
{
	CLEANUP(vector_fini) id_list online = { 0 };
	CLEANUP(map_fini) struct map watched = { 0 };

	if (set->target->kind != TARGET_SYSTEM && set->plan.items[0].scope == REQUEST_TARGET)
		return;
	vector_for_each(event, &set->events)
		if (plan_of(set, event)->is_side && is_running(event))
			map_set(&watched, event->cpu, true);
	machine_list_cpus(&online);
	for (size_t i = 0; i < set->rings->cpu_count; i++) {
		const uint32_t cpu = ring_set_for_samples(set->rings, i)->cpu;

		if (!map_get(&watched, cpu) && id_list_has(&online, cpu))
			vector_push(cpus, cpu);
	}
}

void event_set_watch(struct event_set *set, const id_list *cpus)
{
	struct error ignored; /* the next check tries again */
	size_t kept = 0;

	vector_for_each(event, &set->events) {
		if (event->is_on_cpu && id_list_has(cpus, event->cpu))
			close(event->fd);
		else
			set->events.items[kept++] = *event;
	}
	set->events.count = kept;
	open_on_cpus(set, cpus, &ignored);
}

uint64_t event_set_total(const struct event_set *set, counter_id counter)
{
	double total = 0, count = 0, enabled = 0, running = 0;

	vector_for_each(event, &set->events) {
		if (plan_of(set, event)->counter != counter)
			continue;

		const struct reading reading = read_event(event->fd);

		if (event->is_on_cpu && reading.running_ns) {
			total += (double)reading.count * (double)reading.enabled_ns /
				 (double)reading.running_ns;
		} else if (!event->is_on_cpu) {
			/* A task's event for one CPU counts as enabled while it runs on any. */
			count += (double)reading.count;
			running += (double)reading.running_ns;
			if (event->cpu == ring_set_for_samples(set->rings, 0)->cpu)
				enabled += (double)reading.enabled_ns;
		}
	}
	return (uint64_t)(total + (running > 0 ? count * MAX(enabled / running, 1) : 0));
}

void event_set_disable_all(const struct event_set *set)
{
	vector_for_each(event, &set->events)
		ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
}
