#include "record/perf/choice.h"

#include "base/text.h"
#include "libsample/trace_groups.h"
#include "record/perf/event_list.h"
#include "record/perf/event_names.h"
#include "record/perf/pmu.h"
#include "record/perf/tracefs.h"
#include "record/system/machine.h"
#include "record/waiting/counter.h"

#define TIMER_EVENT "cpu-clock"

enum {
	LEAST_TIMER_PERIOD_NS = 10000, /* the kernel silently takes this for anything shorter */
	OLDEST_RATE_LIMIT = 100000,
};

struct chooser {
	const struct record_options *options;
	struct event_queue *notes;
	request_list *requests;
	struct error *error;
};

static bool has_event(const request_list *requests, const struct perf_request *wanted)
{
	vector_for_each(request, requests)
		if (request->counter.name == wanted->counter.name)
			return true;
	return false;
}

static uint32_t choose_frequency(const struct chooser *chooser)
{
	const uint32_t highest = (uint32_t)perf_setting("max_sample_rate", OLDEST_RATE_LIMIT);
	const uint32_t given = chooser->options->frequency;

	if (given)
		return given == FREQUENCY_HIGHEST ? highest : given;
	if (highest < DEFAULT_FREQUENCY)
		event_queue_add_note(chooser->notes,
				     "the kernel allows only %u samples a second; for more, run: "
				     "sudo sysctl kernel.perf_event_max_sample_rate=%d",
				     highest, DEFAULT_FREQUENCY);
	return MIN(highest, DEFAULT_FREQUENCY);
}

/* As in perf, the timer stands in for cycles where there is no PMU. */
static char *choose_name(const struct chooser *chooser, const char *name)
{
	const size_t length = strcspn(name, ":");
	const char *modifiers = name + length;
	AUTO_FREE char *bare = xstrndup(name, length);
	enum pmu_state pmu;

	if (!chooser->options->cycles_or_timer ||
	    (!text_equal(bare, "cycles") && !text_equal(bare, "cpu-cycles")) ||
	    modifiers[strspn(modifiers, ":ukpP")] || (pmu = pmu_examine()) == PMU_WORKS ||
	    pmu == PMU_MIXED)
		return xstrdup(name);
	event_queue_add_urgent_note(chooser->notes,
				    "sampling with the timer (" TIMER_EVENT
				    ") in place of %s, since this machine %s",
				    name, pmu_state_text(pmu));
	if (!strchr(modifiers, 'u') == !strchr(modifiers, 'k'))
		return xstrdup(TIMER_EVENT);
	return xasprintf(TIMER_EVENT ":%c", strchr(modifiers, 'u') ? 'u' : 'k');
}

static bool add_event(const struct chooser *chooser, const char *typed, uint32_t group)
{
	AUTO_FREE char *name = choose_name(chooser, typed);
	const struct record_options *options = chooser->options;
	struct perf_request request;

	if (!event_name_parse(name, chooser->notes->catalog, &request, chooser->error))
		return false;
	event_restrict(&request, options->all_user, options->all_kernel);
	request.counter.call_graph = options->call_graph;
	request.group = group;
	if (options->verbose)
		event_print_encoding(name, &request.attr);
	if (!request.has_own_rate && options->period) {
		request.attr.sample_period = options->period;
	} else if (!request.has_own_rate && counter_traits(&request.counter)->is_periodic) {
		request.attr.freq = 1;
		request.attr.sample_freq = choose_frequency(chooser);
	}
	if (request.counter.flags & COUNTER_IN_NANOSECONDS && !request.attr.freq &&
	    request.attr.sample_period < LEAST_TIMER_PERIOD_NS) {
		error_set(chooser->error, "the period of %s is in nanoseconds, and at least %d",
			  name, LEAST_TIMER_PERIOD_NS);
		return error_remedy(chooser->error, "-c 1000000 gives a sample every millisecond");
	}
	if (!has_event(chooser->requests, &request))
		vector_push(chooser->requests, request);
	return true;
}

static bool add_named_events(const struct chooser *chooser)
{
	CLEANUP(event_list_fini) event_name_list events = { 0 };

	vector_for_each(list, &chooser->options->events)
		if (!event_list_parse(*list, &events, chooser->error))
			return false;
	vector_for_each(event, &events)
		if (!add_event(chooser, event->name, event->group))
			return false;
	return true;
}

static bool add_default_event(const struct chooser *chooser)
{
	const struct record_options *options = chooser->options;

	if (options->timer)
		event_queue_add_note(chooser->notes, "sampling with the timer (" TIMER_EVENT ")");
	/* Waiting is measured in time, so running must be too. */
	if (options->timer || options->off_cpu)
		return add_event(chooser, TIMER_EVENT, 0);

	const enum pmu_state pmu = pmu_examine();

	if (pmu == PMU_WORKS)
		return add_event(chooser, "cycles", 0);
	event_queue_add_note(chooser->notes,
			     "sampling with the timer (" TIMER_EVENT "), since this machine %s",
			     pmu_state_text(pmu));
	return add_event(chooser, TIMER_EVENT, 0);
}

/* Wake-ups, interrupts and disk completions happen in other tasks, so watch them all. */
static bool add_traced(const struct chooser *chooser, const char *name)
{
	struct perf_request request;

	if (!event_name_parse(name, chooser->notes->catalog, &request, chooser->error))
		return false;
	request.scope = REQUEST_EVERY_TASK;
	vector_for_each(earlier, chooser->requests)
		if (earlier->counter.name == request.counter.name)
			earlier->scope = REQUEST_EVERY_TASK;
	if (!has_event(chooser->requests, &request))
		vector_push(chooser->requests, request);
	return true;
}

static bool add_trace_group(const struct chooser *chooser, const char *name)
{
	const char *names[TRACE_GROUP_COUNT];
	size_t index;

	for (size_t i = 0; i < TRACE_GROUP_COUNT; i++)
		names[i] = trace_groups[i].name;
	if (!cli_choose(name, names, TRACE_GROUP_COUNT, &index, chooser->error))
		return error_context(chooser->error, "--trace");
	for (const char *const *event = trace_groups[index].required; *event; event++)
		if (!add_traced(chooser, *event))
			return false;
	for (const char *const *event = trace_groups[index].optional; *event; event++) {
		CLEANUP(name_list_fini) name_list present = { 0 };

		tracefs_list(*event, &present);
		if (present.count && !add_traced(chooser, *event))
			return false;
	}
	return true;
}

static bool add_trace_groups(const struct chooser *chooser)
{
	vector_for_each(list, &chooser->options->trace_groups) {
		AUTO_FREE char *copy = xstrdup(*list);

		for (char *rest = copy, *name; (name = strsep(&rest, ","));)
			if (!add_trace_group(chooser, name))
				return false;
	}
	return true;
}

/* Switch records time each wait. Its stack comes with it only to those who may see the kernel. */
static void add_off_cpu(const struct chooser *chooser, const struct perf_abilities *abilities)
{
	struct perf_request request = {
		.attr = perf_silent_attr(),
		.counter = waiting_counter(chooser->notes->catalog, chooser->options->call_graph),
	};

	perf_attr_add_features(&request.attr, FEATURE_SWITCHES);
	if (abilities->kernel) {
		request.attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		request.attr.sample_period = 1;
		request.attr.exclude_kernel = 0;
	}
	vector_push(chooser->requests, request);
}

bool choice_is_possible(const struct record_options *options,
			const struct perf_abilities *abilities, struct error *error)
{
	const struct arch *kernel = machine_kernel_arch();

	if (call_graph_uses_dumps(options->call_graph) && !kernel) {
		error_set(error, "cgprof cannot walk stack dumps of this architecture");
		return error_remedy(error, "use --call-graph fp, for the kernel's own call chains");
	}
	if (call_graph_uses_dumps(options->call_graph) && !(abilities->features & FEATURE_DUMPS)) {
		error_set(error, "this kernel's perf events give no stack dumps");
		return error_remedy(error, "use Linux %s or later, or --call-graph fp",
				    kernel->kernel.has_dumps_since ?: "3.7");
	}
	if (options->off_cpu && !(abilities->features & FEATURE_SWITCHES)) {
		error_set(error, "this kernel's perf events do not tell when a thread waits");
		return error_remedy(error, "use Linux 4.3 or later, or leave out --off-cpu");
	}
	return true;
}

bool choice_make(const struct record_options *options, const struct perf_abilities *abilities,
		 struct event_queue *notes, request_list *requests, struct error *error)
{
	const struct chooser chooser = { options, notes, requests, error };

	if (options->falls_back_to_chain)
		event_queue_add_note(notes,
				     "cgprof cannot walk stacks of this architecture, so they are "
				     "the kernel's own call chains, which most architectures give "
				     "only for code built with -fno-omit-frame-pointer");
	if (record_options_sample_time(options) && (!options->events.count || options->timer) &&
	    !add_default_event(&chooser))
		return false;
	if (options->off_cpu)
		add_off_cpu(&chooser, abilities);
	return add_named_events(&chooser) && add_trace_groups(&chooser);
}
