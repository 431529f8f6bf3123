#include "report/load/event_plan.h"

#include "base/suggest.h"
#include "base/text.h"

#define OFF_CPU_NAME "off-cpu"
#define WALL_NAME "wall"

enum {
	JOINED_NAME_LENGTH = 200
};

struct planner {
	struct event_plan *plan;
	struct profile *profile;
	const struct aggregator *aggregator;
	event_list *events;
	const struct profile_facts *facts;
	VECTOR(counter_id) counters; /* of this input, the most telling first */
};

void event_plan_fini(struct event_plan *plan)
{
	vector_fini(&plan->routes);
}

static void planner_fini(struct planner *planner)
{
	vector_fini(&planner->counters);
}

static const struct counter *counter_of(const struct planner *planner, counter_id id)
{
	return catalog_counter(planner->profile->catalog, id);
}

static const struct event_traits *traits_of(const struct planner *planner, counter_id id)
{
	return counter_traits(counter_of(planner, id));
}

static const char *name_of(const struct planner *planner, counter_id id)
{
	const char *name = catalog_text(planner->profile->catalog, counter_of(planner, id)->name);

	return *name ? name : "samples";
}

static const struct aggregator_counter *seen_of(const struct planner *planner, counter_id id)
{
	static const struct aggregator_counter nothing;

	return id < planner->aggregator->counters.count ? &planner->aggregator->counters.items[id]
							: &nothing;
}

static bool has_samples(const struct planner *planner, counter_id id)
{
	return seen_of(planner, id)->has_samples || seen_of(planner, id)->has_not_sampled;
}

static void list_counters(struct planner *planner)
{
	const size_t count = planner->profile->catalog->counters.count;

	vector_extend_to(&planner->plan->routes, count);
	for (int sampled = true; sampled >= false; sampled--)
		for (unsigned rank = 0; rank < COUNTER_KIND_COUNT; rank++)
			for (counter_id id = 0; id < count; id++)
				if (counter_rank(counter_of(planner, id)) == rank &&
				    has_samples(planner, id) == sampled && (id || sampled))
					vector_push(&planner->counters, id);
}

/* Other tools' files are counted as those tools count them, and only cgrec names its sampler. */
static uint64_t nominal_period(const struct planner *planner, const struct counter *counter)
{
	if (!counter_traits(counter)->is_periodic || !*planner->facts->sampler)
		return 0;
	if (counter->period)
		return counter->period <= INT64_MAX ? counter->period : 0;
	if (counter->frequency && counter->flags & COUNTER_IN_NANOSECONDS)
		return NS_PER_SECOND / counter->frequency;
	return 0;
}

static void choose_unit(const struct planner *planner, counter_id id, struct profile_event *event)
{
	const struct counter *counter = counter_of(planner, id);
	const struct aggregator_counter *seen = seen_of(planner, id);
	const uint64_t nominal = nominal_period(planner, counter);

	if (counter_traits(counter)->unit != UNIT_SAMPLES) {
		event->unit = counter_traits(counter)->unit;
	} else if (nominal) {
		event->unit = UNIT_SAMPLES;
		event->is_uneven = seen->period_varies || (seen->period && seen->period != nominal);
		event->nominal_period = event->is_uneven || seen->has_not_sampled ? nominal : 0;
	} else {
		event->unit =
			seen->period_varies || seen->has_not_sampled ? UNIT_PERIODS : UNIT_SAMPLES;
	}
}

static void route(struct planner *planner, counter_id id, uint64_t time_ns)
{
	const struct aggregator_counter *seen = seen_of(planner, id);
	struct profile_event *event = &vector_last(planner->events);

	planner->plan->routes.items[id] = (struct event_route){
		.wanted = true,
		.event = (uint32_t)planner->events->count - 1,
		.time_ns = time_ns,
		.time_per_period =
			(double)time_ns * (double)seen->samples / (double)MAX(seen->period_sum, 1),
	};
	event->has_not_sampled |= seen->has_not_sampled;
	if (traits_of(planner, id)->is_periodic)
		event->sampled_flags = counter_of(planner, id)->flags;
}

static void add_event(struct planner *planner, counter_id id)
{
	if (planner->plan->routes.items[id].wanted)
		return;

	struct profile_event event = {
		.name = profile_intern_printable(planner->profile, name_of(planner, id)),
		.counter = *counter_of(planner, id),
	};

	if (traits_of(planner, id)->is_heap)
		event.counter.period = planner->facts->heap.interval;
	choose_unit(planner, id, &event);
	vector_push(planner->events, event);
	route(planner, id, 0);
}

static bool add_waiting(struct planner *planner, struct error *error)
{
	vector_for_each(id, &planner->counters)
		if (traits_of(planner, *id)->is_waiting) {
			add_event(planner, *id);
			return true;
		}
	error_set(error, "--event: no waiting time was recorded");
	return error_remedy(error, "record with 'cgrec --off-cpu'");
}

static bool add_wall(struct planner *planner, struct error *error)
{
	if (!add_waiting(planner, error))
		return false;
	vector_last(planner->events).name = profile_intern_printable(planner->profile, WALL_NAME);
	vector_last(planner->events).counter.name =
		catalog_intern_text(planner->profile->catalog, WALL_NAME);
	vector_for_each(id, &planner->counters) {
		const struct counter *counter = counter_of(planner, *id);
		const bool is_time = counter->flags & COUNTER_IN_NANOSECONDS;

		if (counter_traits(counter)->is_periodic && (is_time || counter->frequency)) {
			route(planner, *id, is_time ? 0 : NS_PER_SECOND / counter->frequency);
			return true;
		}
	}
	error_set(error,
		  "--event wall: the samples do not say how much running time they stand for");
	return error_remedy(error, "record with -F in place of -c, or with --timer");
}

/* "cycles" also means "cycles:u", and "sched_switch" means "sched:sched_switch". */
static bool is_short_for(const char *typed, const char *name)
{
	const char *colon = strchr(name, ':');

	return colon && ((text_starts_with(name, typed) && name + strlen(typed) == colon) ||
			 text_equal(colon + 1, typed));
}

static bool explain_unknown(const struct planner *planner, const char *typed, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer names = { 0 };
	struct suggestion nearest = suggestion_for(typed);

	vector_for_each(id, &planner->counters) {
		suggestion_offer(&nearest, name_of(planner, *id));
		buffer_printf(&names, "%s%s", names.size ? ", " : "", name_of(planner, *id));
		if (traits_of(planner, *id)->is_waiting) {
			suggestion_offer(&nearest, WALL_NAME);
			buffer_append_text(&names, ", " WALL_NAME);
		}
	}
	error_set(error, "--event: no event is named '%s'", typed);
	if (text_starts_with(typed, "heap") && !planner->facts->heap.interval)
		return error_remedy(error, "record with 'cgrec --heap'");
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'?", nearest.best);
	return error_remedy(error, "the input has %s", names.size ? buffer_text(&names) : "none");
}

static bool add_named(struct planner *planner, const char *typed, struct error *error)
{
	const size_t count_before = planner->events->count;

	vector_for_each(id, &planner->counters)
		if (text_equal(name_of(planner, *id), typed)) {
			add_event(planner, *id);
			return true;
		}
	if (text_equal(typed, OFF_CPU_NAME))
		return add_waiting(planner, error);
	if (text_equal(typed, WALL_NAME))
		return add_wall(planner, error);
	vector_for_each(id, &planner->counters)
		if (is_short_for(typed, name_of(planner, *id)))
			add_event(planner, *id);
	return planner->events->count > count_before || explain_unknown(planner, typed, error);
}

/* False if it is not a probe that follows another. */
static bool join_probe(struct planner *planner, counter_id id)
{
	if (!planner->plan->joins_probes || !traits_of(planner, id)->is_requested)
		return false;
	vector_for_each(event, planner->events)
		if (profile_traits(event)->is_requested) {
			AUTO_FREE char *names =
				xasprintf("%s + %s", event->name, name_of(planner, id));

			if (strlen(event->name) < JOINED_NAME_LENGTH)
				event->name = profile_intern_printable(planner->profile, names);
			planner->plan->routes.items[id] =
				(struct event_route){ true,
						      (uint32_t)(event - planner->events->items) };
			return true;
		}
	return false;
}

/* A probe that was never hit is an answer, but an idle helper event of perf's is not. */
static void add_all(struct planner *planner)
{
	vector_for_each(id, &planner->counters)
		if (!join_probe(planner, *id) &&
		    (has_samples(planner, *id) || traits_of(planner, *id)->is_requested ||
		     !planner->events->count))
			add_event(planner, *id);
	if (!planner->events->count)
		add_event(planner, 0);
}

static bool plan_events(struct planner *planner, const char *choice, struct error *error)
{
	list_counters(planner);
	if (!choice)
		add_all(planner);
	else if (!add_named(planner, choice, error))
		return false;
	if (planner->plan->has_whole_heap && planner->events->items[0].unit == UNIT_BYTES)
		vector_for_each(id, &planner->counters)
			if (traits_of(planner, *id)->unit == UNIT_BYTES)
				add_event(planner, *id);
	return true;
}

bool event_plan_make(struct event_plan *plan, struct profile *profile,
		     const struct aggregator *aggregator, const char *choice, struct error *error)
{
	CLEANUP(planner_fini)
	struct planner planner = { .plan = plan,
				   .profile = profile,
				   .aggregator = aggregator,
				   .events = &profile->events,
				   .facts = &profile->facts };

	return plan_events(&planner, choice, error);
}

/* "cycles:u" is like "cycles:ppp", and a stack text, which names no event, is like any. */
static bool are_alike(const struct profile_event *a, const struct profile_event *b)
{
	const size_t length = strcspn(a->name, ":");

	if (!profile_traits(a)->is_periodic || !profile_traits(b)->is_periodic)
		return false;
	return a->counter.call_graph == CALL_GRAPH_GIVEN ||
	       b->counter.call_graph == CALL_GRAPH_GIVEN ||
	       (strcspn(b->name, ":") == length && strncmp(a->name, b->name, length) == 0);
}

static const struct profile_event *find_base(const struct profile *profile,
					     const struct profile_event *event)
{
	vector_for_each(base, &profile->base_events)
		if (base->name == event->name)
			return base;
	vector_for_each(base, &profile->base_events)
		if (are_alike(event, base))
			return base;
	return NULL;
}

bool event_plan_make_base(struct event_plan *plan, struct profile *profile,
			  const struct aggregator *aggregator, const char *choice,
			  struct error *error)
{
	CLEANUP(planner_fini)
	struct planner planner = { .plan = plan,
				   .profile = profile,
				   .aggregator = aggregator,
				   .events = &profile->base_events,
				   .facts = &profile->base_facts };

	if (!plan_events(&planner, choice, error))
		return false;
	vector_for_each(event, &profile->events)
		event->base = find_base(profile, event);
	if (profile->events.items[0].base)
		return true;
	error_set(error, "the base measured %s, which cannot be compared with %s",
		  profile->base_events.items[0].name, profile->events.items[0].name);
	return error_remedy(error, "record both with the same -e, or pick an event with --event");
}
