#include "record/perf/plan.h"

#include "base/number.h"
#include "record/perf/sizing.h"

enum {
	/* Enough to find the caller that a frame-pointer chain skips in a leaf or a prologue. */
	LEAF_DUMP_SIZE = 512
};

struct planner {
	struct event_set *set;
	const struct record_options *options;
	const struct perf_abilities *abilities;
	struct catalog *catalog;
};

static void add_to_plan(const struct planner *planner, struct planned_event event,
			counter_id counter)
{
	struct perf_event_attr *attr = &event.attr;
	const enum target_kind target = planner->options->target.kind;
	const bool on_tasks = event.scope == REQUEST_TARGET && target != TARGET_SYSTEM;

	attr->sample_type |= COMMON_SAMPLE_TYPE;
	attr->sample_id_all = 1;
	attr->read_format = PERF_FORMAT_ID;
	attr->disabled = 1;
	attr->inherit = on_tasks && (event.is_side || target != TARGET_THREADS);
	attr->enable_on_exec = on_tasks && target == TARGET_COMMAND &&
			       (event.is_side || record_options_sample_at_once(planner->options));
	perf_attr_add_features(attr, planner->abilities->features &
					     (FEATURE_CLOCK | FEATURE_LOSS_TOTALS));
	event.layout = perf_decoder_add_layout(
		planner->set->decoder,
		&(struct record_layout){
			.counter = counter,
			.sample_type = attr->sample_type,
			.read_format = attr->read_format,
			.sample_regs_user = attr->sample_regs_user,
			.sample_period = MAX(1, catalog_counter(planner->catalog, counter)->period),
			.sample_id_all = true,
			.inherit = attr->inherit,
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
	};

	event.attr.mmap = event.attr.comm = event.attr.task = 1;
	perf_attr_add_features(&event.attr,
			       planner->abilities->features & (FEATURE_MMAP2 | FEATURE_BUILD_IDS |
							       FEATURE_KERNEL_SYMBOLS));
	add_to_plan(planner, event, 0);
}

/* Says how the weight of a sample is known: it is fixed, or each one carries it. */
static void settle_period(struct perf_event_attr *attr, struct counter *counter)
{
	if (counter->kind == COUNTER_OFF_CPU)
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
	perf_attr_add_features(attr, FEATURE_DUMPS);
	attr->sample_stack_user = given ? given : sizing_dump(request, ring_size);
	return true;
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
	};

	if (!planner->abilities->kernel && !request->needs_kernel)
		event.attr.exclude_kernel = event.attr.exclude_hv = 1;
	if (counter.kind != COUNTER_OFF_CPU)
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
	add_to_plan(planner, event, catalog_intern_counter(planner->catalog, &counter));
	return true;
}

bool plan_make(struct event_set *set, const request_list *requests,
	       const struct record_options *options, const struct perf_abilities *abilities,
	       struct catalog *catalog, struct error *error)
{
	const struct planner planner = { set, options, abilities, catalog };

	plan_side_records(&planner, requests_watch_every_task(requests));
	vector_for_each(request, requests)
		if (!plan_request(&planner, request, error))
			return false;
	return true;
}
