#include "record/perf/refusal.h"

#include "record/perf/kernel.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#define NO_SETTING INT64_MIN

/* The highest kernel.perf_event_paranoid at which an ordinary user may do each thing. */
enum {
	PARANOID_FOR_TRACEPOINTS = -1,
	PARANOID_FOR_CPUS = 0,
	PARANOID_FOR_KERNEL = 1,
	PARANOID_FOR_USER = 2,
};

static bool explain_seccomp(struct error *error)
{
	error_set(error, "a seccomp filter, as in a container, blocks perf_event_open");
	return error_remedy(error, "start the container with: docker run --cap-add PERFMON (or "
				   "--security-opt seccomp=unconfined)");
}

static bool explain_paranoia(const char *what, int64_t level, int needed, struct error *error)
{
	error_set(error, "kernel.perf_event_paranoid is %" PRId64 ", which forbids %s", level,
		  what);
	return error_remedy(error, "run: sudo sysctl kernel.perf_event_paranoid=%d", needed);
}

static bool explain_permission(const struct refusal *refusal, struct error *error)
{
	const int64_t level = perf_setting("paranoid", PARANOID_FOR_USER);

	/* The kernel's own check gives EACCES; the usual filters give EPERM. */
	if (!refusal->event && procfs_has_seccomp_filter() &&
	    (refusal->code == EPERM || level <= PARANOID_FOR_USER))
		return explain_seccomp(error);
	if (refusal->attr->type == PERF_TYPE_TRACEPOINT && level > PARANOID_FOR_TRACEPOINTS)
		return explain_paranoia("tracepoints", level, PARANOID_FOR_TRACEPOINTS, error);
	if (refusal->every_task && level > PARANOID_FOR_CPUS)
		return explain_paranoia("watching whole CPUs", level, PARANOID_FOR_CPUS, error);
	if (!refusal->attr->exclude_kernel && level > PARANOID_FOR_KERNEL)
		return explain_paranoia("events in the kernel", level, PARANOID_FOR_KERNEL, error);
	if (refusal->tid) {
		error_set(error, "may not profile task %u: it is another user's, or set-user-ID",
			  refusal->tid);
		return error_remedy(error, "run cgrec with sudo");
	}
	if (level > PARANOID_FOR_USER)
		return explain_paranoia("all perf events", level, PARANOID_FOR_USER, error);
	error_set_system(error, refusal->code, "a security policy forbids %s",
			 refusal->event ? refusal->event : "perf events");
	return error_remedy(error, "run cgrec with sudo; if that fails, see SELinux, AppArmor or "
				   "lockdown in dmesg");
}

static bool explain_descriptors(const struct refusal *refusal, struct error *error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	error_set(error,
		  "the limit of %" PRIu64 " open files is too low: each event needs one for "
		  "each thread on each CPU",
		  (uint64_t)limit.rlim_cur);
	return error_remedy(error, "run: sudo prlimit --pid $$ --nofile=%" PRIu64,
			    2 * MAX(refusal->descriptors, MAX((uint64_t)limit.rlim_cur, 512)));
}

static bool explain_rate(uint64_t frequency, int64_t highest, struct error *error)
{
	error_set(error, "%" PRIu64 " Hz is above this kernel's limit of %" PRId64, frequency,
		  highest);
	return error_remedy(error,
			    "use -F %" PRId64 ", or run: sudo sysctl "
			    "kernel.perf_event_max_sample_rate=%" PRIu64,
			    highest, frequency);
}

static bool needs_pmu(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
	       attr->type == PERF_TYPE_RAW;
}

/* For a PMU that sysfs names. One that CPUs share takes no task, so a CPU is tried too. */
static bool only_counts(const struct perf_event_attr *attr)
{
	struct perf_event_attr trial = { .type = attr->type,
					 .config = attr->config,
					 .config1 = attr->config1,
					 .config2 = attr->config2,
					 .disabled = 1 };

	if (attr->type < PERF_TYPE_MAX)
		return false;

	const pid_t pid = perf_try(&trial, 0, -1) == 0 ? 0 : -1;

	if (pid && perf_try(&trial, pid, 0) != 0)
		return false;
	trial.sample_period = INT32_MAX;
	return perf_try(&trial, pid, pid ? 0 : -1) != 0;
}

bool refusal_explain(const struct refusal *refusal, struct error *error)
{
	const struct perf_event_attr *attr = refusal->attr;
	const int64_t highest_rate = perf_setting("max_sample_rate", INT64_MAX);
	const int code = refusal->code;

	if (code == EACCES || code == EPERM)
		return explain_permission(refusal, error);
	if (code == EMFILE)
		return explain_descriptors(refusal, error);
	if (code == ENOSYS && procfs_has_seccomp_filter() &&
	    perf_setting("paranoid", NO_SETTING) != NO_SETTING)
		return explain_seccomp(error);
	if (code == ENOSYS) {
		error_set(error, "this kernel has no perf events");
		return error_remedy(error, "build it with CONFIG_PERF_EVENTS=y");
	}
	if (code == EINVAL && attr->freq && attr->sample_freq > (uint64_t)highest_rate)
		return explain_rate(attr->sample_freq, highest_rate, error);
	if (!refusal->event)
		return error_set_system(error, code, "cannot open a perf event");
	if (attr->sample_period && (code == EINVAL || code == EOPNOTSUPP) && !needs_pmu(attr) &&
	    only_counts(attr)) {
		error_set(error, "%s can be counted, but not sampled", refusal->event);
		return error_remedy(error, "use cgprof stat, or cgrec --stat");
	}
	if (!needs_pmu(attr) && code == EINVAL && attr->type >= PERF_TYPE_MAX &&
	    attr->exclude_kernel) {
		error_set(error, "the PMU refuses %s, perhaps as it cannot leave out the kernel",
			  refusal->event);
		return error_remedy(error, "try it as root, and without :u");
	}
	if (!needs_pmu(attr))
		return error_set_system(error, code, "cannot open the event %s", refusal->event);
	if (code == ENOENT || code == ENODEV)
		error_set(error, "this machine has no PMU that counts %s", refusal->event);
	else if (code == EOPNOTSUPP)
		error_set(error, "this machine's PMU cannot sample %s", refusal->event);
	else
		error_set_system(error, code, "the PMU refuses %s", refusal->event);
	return error_remedy(error, "use -e cpu-clock, or see cgrec --list-events");
}
