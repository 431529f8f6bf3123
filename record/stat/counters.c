#include "record/stat/counters.h"

#include "base/file.h"
#include "base/text.h"
#include "record/perf/cgroup.h"
#include "record/perf/event_list.h"
#include "record/perf/event_names.h"
#include "record/perf/kernel.h"
#include "record/perf/pmu.h"
#include "record/perf/pmu_events.h"
#include "record/perf/refusal.h"
#include "record/system/machine.h"
#include "record/system/procfs.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_EVENTS                                                                               \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* What each further -d adds. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-"
	 "misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static bool list_names(const struct stat_options *options, event_name_list *names,
		       struct error *error)
{
	const char *usual = options->target.kind == TARGET_SYSTEM ? "cpu-clock," USUAL_EVENTS
								  : "task-clock," USUAL_EVENTS;

	if (options->no_events)
		return true;
	vector_for_each(list, &options->events)
		if (!event_list_parse(*list, names, error))
			return false;
	if (!options->events.count && !event_list_parse(usual, names, error))
		return false;
	for (size_t i = 0; i < MIN(options->detail, ARRAY_COUNT(detailed_events)); i++)
		if (!event_list_parse(detailed_events[i], names, error))
			return false;
	return true;
}

static const char *keep_printable(struct counters *counters, const char *text)
{
	CLEANUP(buffer_fini) struct buffer shown = { 0 };

	text_append_printable(&shown, text);
	return string_set_text(&counters->texts,
			       string_set_intern(&counters->texts, buffer_text(&shown)));
}

static bool add_time(struct counters *counters, const char *name)
{
	static const char *const names[] = { [SOURCE_ELAPSED] = "duration_time",
					     [SOURCE_USER_TIME] = "user_time",
					     [SOURCE_SYSTEM_TIME] = "system_time" };

	for (enum count_source source = SOURCE_ELAPSED; source <= SOURCE_SYSTEM_TIME; source++)
		if (text_equal(name, names[source])) {
			vector_push(&counters->events,
				    (struct stat_event){ .name = names[source],
							 .unit = "ns",
							 .scale = 1,
							 .source = source,
							 .attr.type = UINT32_MAX });
			return true;
		}
	return false;
}

static bool add_event(struct counters *counters, const struct stat_options *options,
		      const struct listed_event *listed, bool may_see_kernel, struct error *error)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct perf_request request;

	catalog_init(&catalog);
	if (!event_name_parse(listed->name, &catalog, &request, error))
		return false;
	event_restrict(&request, options->all_user, options->all_kernel);

	const bool is_time = request.counter.flags & COUNTER_IN_NANOSECONDS;
	const bool loses_kernel =
		!may_see_kernel && !request.needs_kernel && !request.attr.exclude_kernel;
	const char *given = catalog_text(&catalog, request.counter.name);
	AUTO_FREE char *name =
		loses_kernel ? event_name_with_modifiers(given, "u") : xstrdup(given);

	event_restrict(&request, loses_kernel, false);
	request.attr.freq = 0;
	request.attr.sample_period = request.attr.sample_type = 0;
	request.attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	vector_push(
		&counters->events,
		(struct stat_event){
			.name = keep_printable(counters, name),
			.unit = is_time ? "msec"
					: keep_printable(counters,
							 catalog_text(&catalog, request.unit)),
			.scale = is_time	     ? 1.0 / NS_PER_MS
				 : request.scale > 0 ? request.scale
						     : 1,
			/* perf shows 0 for these. With :k, the kernel's refusal is the answer. */
			.state = !may_see_kernel && !options->all_kernel &&
						 !request.attr.exclude_hv &&
						 request.attr.type == PERF_TYPE_SOFTWARE
					 ? COUNT_FORBIDDEN
					 : COUNT_OPEN,
			.attr = request.attr,
			.group = listed->group });
	if (options->verbose)
		event_print_encoding(name, &request.attr);
	return true;
}

bool counters_choose(struct counters *counters, const struct stat_options *options,
		     struct error *error)
{
	CLEANUP(event_list_fini) event_name_list names = { 0 };
	struct perf_abilities abilities = { 0 };

	if (!list_names(options, &names, error) ||
	    (names.count && !perf_abilities_find(&abilities, error)))
		return false;
	vector_for_each(listed, &names)
		if (!add_time(counters, listed->name) &&
		    !add_event(counters, options, listed, abilities.kernel, error))
			return false;
	return true;
}

void counters_close(struct counters *counters)
{
	vector_for_each(counter, &counters->open)
		close(counter->fd);
	counters->open.count = 0;
}

void counters_fini(struct counters *counters)
{
	counters_close(counters);
	vector_fini(&counters->open);
	vector_fini(&counters->parts);
	vector_fini(&counters->events);
	string_set_fini(&counters->texts);
}

struct opener {
	struct counters *counters;
	const struct stat_options *options;
	bool from_exec;
	core_kind_list core_kinds;
	id_list *counting_cpus; /* by event; empty for all */
	uint64_t descriptors_needed;
	struct error *error;
};

static void opener_fini(struct opener *opener)
{
	core_kinds_fini(&opener->core_kinds);
	for (size_t i = 0; i < opener->counters->events.count; i++)
		vector_fini(&opener->counting_cpus[i]);
	free(opener->counting_cpus);
}

/* A thread on one kind of core, or a CPU. */
struct counted_place {
	pid_t pid; /* a thread, a cgroup's descriptor, or -1 */
	int cpu;   /* or -1 */
	uint32_t cpu_of_kind;
	bool is_further_kind;
	unsigned long flags;
};

static int open_counter(const struct opener *opener, const struct stat_event *event,
			struct counted_place place, int leader)
{
	struct perf_event_attr attr = event->attr, aimed;
	int fd = -1;

	attr.disabled = leader < 0;
	attr.pinned &= leader < 0;
	attr.enable_on_exec = leader < 0 && opener->from_exec;
	attr.inherit = place.cpu < 0 && !opener->options->no_inherit &&
		       opener->options->target.kind != TARGET_THREADS;
	aimed = attr;
	if (core_kinds_aim(&opener->core_kinds, place.cpu_of_kind, &aimed))
		fd = perf_open_in_group(&aimed, place.pid, place.cpu, leader, place.flags);
	if (fd < 0 && !place.is_further_kind)
		fd = perf_open_in_group(&attr, place.pid, place.cpu, leader, place.flags);
	return fd;
}

/* As in perf, an event that the machine lacks is shown as such, and the others are counted. */
static bool take_refusal(const struct opener *opener, struct stat_event *event,
			 struct counted_place place, int leader, int code)
{
	const struct refusal refusal = {
		.code = code,
		.attr = &event->attr,
		.event = event->name,
		.tid = place.cpu < 0 && opener->options->target.kind != TARGET_COMMAND
			       ? (uint32_t)place.pid
			       : 0,
		.every_task = place.cpu >= 0,
		.descriptors = opener->descriptors_needed,
	};
	CLEANUP(file_closep)
	const int alone = leader >= 0 ? open_counter(opener, event, place, -1) : -1;

	if (alone >= 0) {
		error_set(opener->error,
			  "the PMU cannot count %s together with the rest of its group",
			  event->name);
		return error_remedy(opener->error, "make the group smaller");
	}
	refusal_explain(&refusal, opener->error);
	if (code != ENOENT && code != EINVAL && code != EOPNOTSUPP && code != ENODEV &&
	    code != ENXIO)
		return false;
	if (opener->options->verbose)
		print_notice("%s", opener->error->cause);
	event->state = COUNT_UNSUPPORTED;
	return true;
}

static uint32_t find_part(const struct opener *opener, struct counted_place place)
{
	struct counters *counters = opener->counters;
	struct counted_part part = { .id = (uint32_t)(place.cpu < 0 ? place.pid : place.cpu) };
	struct task_status status;

	if (!opener->options->per_cpu && !opener->options->per_thread)
		return 0;
	vector_for_each(known, &counters->parts)
		if (known->id == part.id)
			return (uint32_t)(known - counters->parts.items);
	if (place.cpu < 0)
		part.comm = keep_printable(
			counters, procfs_read_status(part.id, part.id, &status) ? status.comm : "");
	vector_push(&counters->parts, part);
	return (uint32_t)counters->parts.count - 1;
}

static bool open_place(const struct opener *opener, struct counted_place place)
{
	struct counters *counters = opener->counters;
	const uint32_t part = find_part(opener, place);
	uint32_t group = 0;
	int leader = -1;

	for (uint32_t i = 0; i < counters->events.count; i++) {
		struct stat_event *event = &counters->events.items[i];
		const id_list *cpus = &opener->counting_cpus[i];

		if (event->source != SOURCE_KERNEL || event->state != COUNT_OPEN ||
		    (place.cpu >= 0 && cpus->count && !id_list_has(cpus, (uint32_t)place.cpu)))
			continue;
		if (!event->group || event->group != group)
			leader = -1;
		group = event->group;

		const int fd = open_counter(opener, event, place, leader), code = errno;

		if (fd >= 0)
			vector_push(
				&counters->open,
				(struct open_counter){ .fd = fd,
						       .event = i,
						       .part = part,
						       .is_leader = leader < 0,
						       .is_further_kind = place.is_further_kind });
		else if (code != ESRCH && !place.is_further_kind &&
			 !take_refusal(opener, event, place, leader, code))
			return false;
		if (leader < 0)
			leader = fd;
	}
	return true;
}

/* Each kind of core has a PMU of its own, which counts only while the thread runs there. */
static bool open_on_thread(const struct opener *opener, uint32_t tid)
{
	const core_kind_list *kinds = &opener->core_kinds;

	for (size_t i = 0; i < MAX(kinds->count, 1); i++)
		if (!open_place(
			    opener,
			    (struct counted_place){
				    .pid = (pid_t)tid,
				    .cpu = -1,
				    .cpu_of_kind = kinds->count ? kinds->items[i].cpus.items[0] : 0,
				    .is_further_kind = i > 0 }))
			return false;
	return true;
}

static bool open_on_tasks(struct opener *opener)
{
	const struct target *target = &opener->options->target;
	CLEANUP(vector_fini) id_list tids = { 0 };

	vector_for_each(task, &target->tasks)
		if (target->kind == TARGET_PROCESSES)
			procfs_list_threads(*task, &tids);
		else
			vector_push(&tids, *task);
	opener->descriptors_needed = tids.count * opener->counters->events.count;
	vector_for_each(tid, &tids)
		if (!open_on_thread(opener, *tid))
			return false;
	return true;
}

static bool open_on_cpus(struct opener *opener)
{
	const struct target *target = &opener->options->target;
	CLEANUP(file_closep)
	const int cgroup = target->cgroup ? cgroup_open(target->cgroup, opener->error) : -1;
	CLEANUP(vector_fini) id_list online = { 0 };
	const id_list *cpus = target->cpus.count ? &target->cpus : &online;

	if (target->cgroup && cgroup < 0)
		return false;
	machine_list_cpus(&online);
	opener->descriptors_needed = cpus->count * opener->counters->events.count;
	for (size_t i = 0; i < opener->counters->events.count; i++)
		pmu_list_counting_cpus(PMU_DEVICES, opener->counters->events.items[i].attr.type,
				       &opener->counting_cpus[i]);
	vector_for_each(cpu, cpus) {
		if (!id_list_has(&online, *cpu))
			return error_set(opener->error, "CPU %u is not online", *cpu);
		if (!open_place(opener,
				(struct counted_place){
					.pid = cgroup,
					.cpu = (int)*cpu,
					.cpu_of_kind = *cpu,
					.flags = target->cgroup ? PERF_FLAG_PID_CGROUP : 0 }))
			return false;
	}
	return true;
}

bool counters_open(struct counters *counters, const struct stat_options *options, bool from_exec,
		   struct error *error)
{
	CLEANUP(opener_fini)
	struct opener opener = {
		.counters = counters,
		.options = options,
		.from_exec = from_exec,
		.counting_cpus = xcalloc(counters->events.count, sizeof(id_list)),
		.error = error,
	};

	core_kinds_find(PMU_DEVICES, &opener.core_kinds);
	return options->target.kind == TARGET_SYSTEM ? open_on_cpus(&opener)
						     : open_on_tasks(&opener);
}

void counters_switch(const struct counters *counters, bool on)
{
	vector_for_each(counter, &counters->open)
		if (counter->is_leader)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_read(const struct counters *counters, struct count *counts)
{
	memset(counts, 0, counters_line_count(counters) * sizeof *counts);
	vector_for_each(counter, &counters->open) {
		struct count *sum =
			&counts[counter->part * counters->events.count + counter->event];
		struct count part;

		if (read(counter->fd, &part, sizeof part) != sizeof part)
			continue;
		sum->value += part.value;
		sum->enabled_ns += counter->is_further_kind ? 0 : part.enabled_ns;
		sum->running_ns += part.running_ns;
	}
}
