#include "record/perf/plan.h"

#include "base/number.h"
#include "record/perf/sizing.h"
#include "record/system/procfs.h"
#include "record/target/children.h"

#include <sys/resource.h>

enum {
	/* Enough to find the caller that a frame-pointer chain skips in a leaf or a prologue. */
	LEAF_DUMP_SIZE = 512,
	LARGEST_SPEED_UP = 8,
	FASTEST_RATE = 10000,
};

struct planner {
	struct event_set *set;
	const struct record_options *options;
	const struct perf_abilities *abilities;
	struct catalog *catalog;
	bool has_modes;
};

/* A member counts only while its leader does, so each mode has a group of its own. */
static uint32_t find_leader(const struct event_set *set, const struct planned_event *member)
{
	vector_for_each(event, &set->plan)
		if (member->group && event->group == member->group &&
		    event->modes == member->modes && event->scope == member->scope)
			return (uint32_t)(event - set->plan.items);
	return 0;
}

static void add_to_plan(const struct planner *planner, struct planned_event event, uint64_t period)
{
	struct perf_event_attr *attr = &event.attr;
	const enum target_kind target = planner->options->target.kind;
	const bool on_tasks = event.scope == REQUEST_TARGET && target != TARGET_SYSTEM;

	attr->sample_type |= COMMON_SAMPLE_TYPE;
	attr->sample_id_all = 1;
	attr->read_format =
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	event.leader = find_leader(planner->set, &event);
	/* The kernel checks that a group fits the PMU only with the members that are on. */
	attr->disabled = !event.leader;
	attr->pinned &= !event.leader;
	attr->inherit = on_tasks && (event.is_side || target != TARGET_THREADS);
	attr->enable_on_exec = on_tasks && target == TARGET_COMMAND &&
			       (event.modes & MODE_BIT(MODE_USUAL)) &&
			       (event.is_side || record_options_sample_at_once(planner->options));
	perf_attr_add_features(attr, planner->abilities->features & FEATURE_CLOCK);
	event.layout = perf_decoder_add_layout(planner->set->decoder,
					       &(struct record_layout){
						       .counter = event.counter,
						       .sample_type = attr->sample_type,
						       .read_format = attr->read_format,
						       .sample_regs_user = attr->sample_regs_user,
						       .sample_period = MAX(1, period),
						       .sample_id_all = true,
						       .inherit = attr->inherit,
						       .wakes = attr->wakeup_events == 1,
					       });
	vector_push(&planner->set->plan, event);
}

static void plan_side_records(const struct planner *planner, bool every_task)
{
	struct planned_event event = {
		.attr = perf_silent_attr(),
		.name = "the side records",
		.scope = every_task ? REQUEST_EVERY_TASK : REQUEST_TARGET,
		.is_side = true,
		.modes = ALL_MODES,
	};

	event.attr.mmap = event.attr.comm = event.attr.task = 1;
	/* No `build_id`: many kernels then mark other recorders' mappings too, and perf aborts. */
	perf_attr_add_features(&event.attr, planner->abilities->features &
						    (FEATURE_MMAP2 | FEATURE_KERNEL_SYMBOLS));
	add_to_plan(planner, event, 0);
}

/* Says how the weight of a sample is known: it is fixed, or each one carries it. */
static void settle_period(struct perf_event_attr *attr, struct counter *counter)
{
	if (counter_traits(counter)->is_waiting)
		return;
	counter->frequency = attr->freq ? (uint32_t)attr->sample_freq : 0;
	if (!attr->freq)
		counter->period = attr->sample_period;
	else if (counter->flags & COUNTER_IN_NANOSECONDS)
		counter->period = NS_PER_SECOND / attr->sample_freq;
	else
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	/* Some tracepoints count by more than one, and would otherwise give that many samples. */
	if (counter->kind == COUNTER_TRACEPOINT && counter->period == 1)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static bool ask_for_stacks(const struct planner *planner, const struct perf_request *request,
			   struct perf_event_attr *attr, struct error *error)
{
	const size_t ring_size = ring_set_for_samples(planner->set->rings, 0)->size;
	const uint32_t given = planner->options->dump_size;
	const bool has_dumps = planner->abilities->features & FEATURE_DUMPS;

	if (request->counter.call_graph != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Recent kernels refuse an ordinary user's chain without this, which came with dumps. */
	attr->exclude_callchain_kernel = attr->exclude_kernel && has_dumps;
	if (request->counter.call_graph == CALL_GRAPH_FP && has_dumps) {
		perf_attr_add_features(attr, FEATURE_DUMPS);
		attr->sample_stack_user = LEAF_DUMP_SIZE;
	}
	if (!call_graph_uses_dumps(request->counter.call_graph))
		return true;
	if (given > ring_size / 2) {
		error_set(error, "a ring of %s is too small for dumps of %u bytes",
			  number_format_size(ring_size).text, given);
		return error_remedy(error, "use a larger -m, or a smaller dump");
	}
	perf_attr_add_features(
		attr, FEATURE_DUMPS | (planner->abilities->features & FEATURE_VECTOR_LENGTH));
	attr->sample_stack_user = given ? given : sizing_dump(request, ring_size);
	return true;
}

/* Only for the first event that follows the clock, and that tasks inherit. */
static unsigned choose_speed_up(const struct planner *planner, const struct planned_event *event,
				const struct counter *counter)
{
	const enum target_kind target = planner->options->target.kind;

	if (planner->set->speed_up || event->group || !event->attr.freq ||
	    (target != TARGET_COMMAND && target != TARGET_PROCESSES) ||
	    !((counter->flags & COUNTER_IN_NANOSECONDS) ||
	      (event->attr.type == PERF_TYPE_HARDWARE &&
	       event->attr.config == PERF_COUNT_HW_CPU_CYCLES)))
		return 0;

	const int64_t allowed = perf_setting("max_sample_rate", INT64_MAX) / 2;
	const uint64_t speed_up = (uint64_t)MIN(allowed, FASTEST_RATE) / event->attr.sample_freq;

	return speed_up < 2 ? 0 : (unsigned)MIN(speed_up, LARGEST_SPEED_UP);
}

static void add_for_each_mode(const struct planner *planner, struct planned_event usual,
			      const struct counter *counter)
{
	const bool has_modes = planner->has_modes && counter_traits(counter)->is_periodic;
	const unsigned speed_up = has_modes ? choose_speed_up(planner, &usual, counter) : 0;
	const unsigned features = planner->abilities->features;
	struct planned_event waking = usual;

	usual.modes = ALL_MODES & ~(speed_up ? MODE_BIT(MODE_FAST) : 0);
	waking.attr.wakeup_events = 1;
	/* A holder compares the sample's time with its own clock. */
	if (has_modes && counter->call_graph == CALL_GRAPH_AUTO && (features & FEATURE_CLOCK) &&
	    (!usual.attr.freq || usual.attr.sample_freq <= FASTEST_RATE)) {
		waking.modes = usual.modes & ~MODE_BIT(MODE_USUAL);
		usual.modes = MODE_BIT(MODE_USUAL);
		planner->set->can_hold = true;
		add_to_plan(planner, waking, counter->period);
	}
	add_to_plan(planner, usual, counter->period);
	if (!speed_up)
		return;
	planner->set->speed_up = speed_up;
	planner->set->fast_counter = usual.counter;
	planner->set->period_ns = NS_PER_SECOND / usual.attr.sample_freq;
	waking.modes = MODE_BIT(MODE_FAST);
	waking.attr.sample_freq *= speed_up;
	perf_attr_add_features(&waking.attr, features & FEATURE_SWITCHES);
	add_to_plan(planner, waking, counter->period ? NS_PER_SECOND / waking.attr.sample_freq : 0);
}

/* Attaching takes descriptors for each thread, and the modes are not worth a refusal. */
static bool has_room_for_modes(const struct event_set *set, const request_list *requests)
{
	CLEANUP(vector_fini) id_list tids = { 0 };
	CLEANUP(vector_fini) id_list tasks = { 0 };
	struct rlimit limit = { 0 };

	if (set->target->kind != TARGET_COMMAND)
		children_list_targets(set->target, &tasks);
	vector_for_each(task, &tasks)
		procfs_list_threads(*task, &tids);
	getrlimit(RLIMIT_NOFILE, &limit);
	return (tids.count + 2) * set->rings->cpu_count * (1 + MODE_COUNT * requests->count) <
	       limit.rlim_cur / 4 * 3;
}

static bool plan_request(const struct planner *planner, const struct perf_request *request,
			 struct error *error)
{
	struct counter counter = request->counter;
	struct planned_event event = {
		.attr = request->attr,
		.name = catalog_text(planner->catalog, counter.name),
		.remedy = request->remedy,
		.scope = request->scope,
		.group = request->group,
	};

	if (!planner->abilities->kernel && !request->needs_kernel)
		event.attr.exclude_kernel = event.attr.exclude_hv = 1;
	if (!counter_traits(&counter)->is_waiting)
		counter.flags |= (event.attr.exclude_kernel ? COUNTER_NO_KERNEL : 0u) |
				 (event.attr.exclude_user ? COUNTER_NO_USER : 0u);
	settle_period(&event.attr, &counter);
	if (!ask_for_stacks(planner, request, &event.attr, error))
		return false;
	if (planner->options->verbose && event.attr.sample_period)
		print_notice("%s: %s %s, with dumps of %u bytes", event.name,
			     event.attr.freq ? "a frequency of" : "a period of",
			     number_format_count(event.attr.sample_period).text,
			     event.attr.sample_stack_user);
	event.counter = catalog_intern_counter(planner->catalog, &counter);
	add_for_each_mode(planner, event, &counter);
	return true;
}

bool plan_make(struct event_set *set, const request_list *requests,
	       const struct record_options *options, const struct perf_abilities *abilities,
	       struct catalog *catalog, struct error *error)
{
	const struct planner planner = { .set = set,
					 .options = options,
					 .abilities = abilities,
					 .catalog = catalog,
					 .has_modes = has_room_for_modes(set, requests) };

	plan_side_records(&planner, requests_watch_every_task(requests));
	vector_for_each(request, requests)
		if (!plan_request(&planner, request, error))
			return false;
	return true;
}
