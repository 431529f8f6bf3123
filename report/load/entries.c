#include "base/phase.h"
#include "report/load/idle_threads.h"
#include "report/load/loader.h"
#include "report/profile/change.h"
#include "report/profile/not_sampled.h"
#include "report/profile/single_waits.h"
#include "report/profile/source_files.h"

/* Where an aggregator's row went. */
struct row_target {
	uint32_t event;
	uint32_t entry_plus_one;
};

static thread_id find_first_listing(struct loader *loader, const struct thread *thread,
				    thread_id id)
{
	const uint64_t key[] = { (uintptr_t)thread->comm, (uintptr_t)thread->host, thread->pid,
				 thread->tid };
	const uint32_t identity = key_set_intern(&loader->thread_identities, key, sizeof key);

	if (identity == loader->first_listings.count)
		vector_push(&loader->first_listings, id);
	return loader->first_listings.items[identity];
}

/* Ids differ from run to run, so a comparison knows threads by name unless it asks for more. */
static thread_id add_thread(struct loader *loader, struct thread thread)
{
	struct profile *profile = loader->profile;
	const thread_id id = (thread_id)profile->threads.count;

	if (loader->joins_threads && loader->details & DETAIL_THREADS) {
		const uint64_t key = (uintptr_t)thread.comm;

		if (map_get(&loader->joined_threads, key))
			return (thread_id)map_get(&loader->joined_threads, key);
		map_set(&loader->joined_threads, key, id);
		thread.pid = thread.tid = 0;
		thread.host = thread.cgroup = profile_intern_printable(profile, "");
	}
	thread.first = find_first_listing(loader, &thread, id);
	vector_push(&profile->threads, thread);
	return id;
}

static void make_threads(struct loader *loader, struct side *side)
{
	struct profile *profile = loader->profile;
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (uint32_t id = 0; id < key_set_count(&side->aggregator.owners); id++) {
		const struct owner *owner = aggregator_owner(&side->aggregator, id);
		struct thread thread = profile_describe_task(profile, &owner->task, owner->host);

		buffer_clear(&name);
		thread.program = programs_append_name(&name, &loader->programs, profile->catalog,
						      owner->program)
					 ? profile_intern_printable(profile, buffer_text(&name))
					 : thread.comm;
		thread.marker = path_builder_marker(loader->paths, thread.program);
		thread.slice = owner->slice;

		const thread_id added = add_thread(loader, thread);

		vector_push(&side->threads,
			    filter_passes_thread(loader->filter, &thread) ? added : 0);
	}
}

static void want_stacks(struct loader *loader, const struct side *side)
{
	vector_for_each(row, &side->aggregator.rows)
		if (side->plan.routes.items[row->key.counter].wanted &&
		    side->threads.items[row->key.owner])
			stack_symbolizer_want(loader->symbolizer, row->key.stack,
					      row->weight.samples);
}

static uint64_t routed_value(const struct event_route *route, uint64_t samples, uint64_t period)
{
	if (route->time_ns && !samples)
		return (uint64_t)MIN((double)period * route->time_per_period, (double)INT64_MAX);
	if (route->time_ns)
		return samples * route->time_ns;
	return period;
}

static struct entry make_entry(const struct loader *loader, const struct side *side,
			       const struct aggregator_row *row)
{
	const struct aggregator_key *key = &row->key;
	const struct event_traits *traits =
		counter_traits(catalog_counter(loader->profile->catalog, key->counter));
	const struct aggregator_counter *seen = &side->aggregator.counters.items[key->counter];
	struct entry entry = {
		.weight = row->weight,
		.thread = side->threads.items[key->owner],
		.cpu = key->cpu,
		.flags = (stack_end_is_cut(key->end) ? ENTRY_CUT : 0) |
			 (key->is_stitched ? ENTRY_STITCHED : 0) |
			 (traits->is_waiting ? ENTRY_WAITING : 0) |
			 (uint16_t)(key->wait_flags << ENTRY_WAIT_SHIFT) |
			 (key->end == STACK_NOT_SAMPLED ? ENTRY_NOT_SAMPLED : 0),
		.end = key->end,
	};

	entry.weight.value = routed_value(&side->plan.routes.items[key->counter],
					  row->weight.samples, row->weight.value);
	if (traits->unit == UNIT_CALLS)
		entry.weight.value = entry.weight.calls;
	else if (!seen->period && !seen->period_varies && !traits->has_calls && !traits->is_heap &&
		 key->end != STACK_NOT_SAMPLED)
		entry.weight.value = entry.weight.samples;
	return entry;
}

/* Other tools' files are shown as those tools show them, and only cgrec names its sampler. */
static bool is_idle(struct loader *loader, const struct side *side,
		    const struct aggregator_row *row, path_id path)
{
	const struct profile_facts *facts = &loader->profile->facts;

	return loader->details & DETAIL_IDLE_APART && !loader->options->filter->keep_idle &&
	       facts->whole_system && *facts->sampler &&
	       aggregator_owner(&side->aggregator, row->key.owner)->is_idle_task &&
	       counter_traits(catalog_counter(loader->profile->catalog, row->key.counter))
		       ->is_periodic &&
	       !filter_is_interrupt(loader->filter, path);
}

/* Inlined functions count with the frame that holds them. */
static path_id keep_innermost(struct profile *profile, path_id path, uint64_t frames)
{
	CLEANUP(vector_fini) location_list kept = { 0 };
	path_id rest = path, copy = 0;

	for (; rest && frames; frames--) {
		const path_id callers =
			profile_path(profile, profile_physical_path(profile, rest))->callers;

		for (; rest != callers; rest = profile_path(profile, rest)->callers)
			vector_push(&kept, profile_path(profile, rest)->location);
	}
	if (!rest)
		return path;
	while (kept.count) {
		vector_push(&profile->paths, (struct path){ copy, kept.items[--kept.count] });
		copy = (path_id)profile->paths.count - 1;
	}
	return copy;
}

static bool is_empty(const struct profile_event *event, const struct weight *weight)
{
	return !weight->value && !weight->calls && (event->unit == UNIT_CALLS || !weight->samples);
}

static bool add_entry(struct loader *loader, struct side *side, const struct aggregator_row *row,
		      struct profile_event *event)
{
	struct entry entry = make_entry(loader, side, row);
	bool passes = entry.thread;

	if (is_empty(event, &entry.weight) && !(loader->details & DETAIL_UNCALLED))
		return false;
	if (event->hides_not_sampled &&
	    not_sampled_is_stack(loader->profile->catalog, row->key.stack))
		return false;
	if (passes) {
		entry.path = path_builder_path(loader->paths, row->key.stack,
					       !profile_counts_calls(event));
		if (entry.flags & ENTRY_NOT_SAMPLED)
			loader->profile->functions
				.items[profile_path_function(loader->profile, entry.path)]
				.flags |= FUNCTION_NOT_SAMPLED;
		if (is_idle(loader, side, row, entry.path) ||
		    (side->idle_rows && side->idle_rows[row - side->aggregator.rows.items] &&
		     profile_traits(event)->is_waiting)) {
			weight_add(&event->idle, &entry.weight);
			vector_push(&event->idle_entries, entry);
			return false;
		}
		passes = filter_passes_path(loader->filter, entry.path) &&
			 (loader->details & DETAIL_ALL_LEAVES ||
			  filter_passes_leaf(loader->filter, entry.path));
	}
	if (passes && loader->options->max_stack)
		entry.path =
			keep_innermost(loader->profile, entry.path, loader->options->max_stack);
	if (passes || !loader->options->filter->relative)
		event->full_value += entry.weight.value;
	if (passes) {
		weight_add(&event->total, &entry.weight);
		vector_push(&event->entries, entry);
	}
	return passes;
}

static void keep_moments(struct profile *profile, struct side *side,
			 const struct row_target *targets)
{
	struct moment *kept = side->aggregator.moments.items;
	size_t count = 0;

	vector_for_each(moment, &side->aggregator.moments) {
		const struct row_target target = targets[moment->entry];
		const counter_id counter = side->aggregator.rows.items[moment->entry].key.counter;

		if (!target.entry_plus_one)
			continue;
		moment->value = routed_value(&side->plan.routes.items[counter], moment->samples,
					     moment->value);
		moment->event = target.event;
		moment->entry = target.entry_plus_one - 1;
		kept[count++] = *moment;
	}
	profile->moments.items = kept;
	profile->moments.count = profile->moments.capacity = count;
	memset(&side->aggregator.moments, 0, sizeof side->aggregator.moments);
}

/* A run that did not measure an event must not lower its mean, but one without hits counts. */
static void drop_missing_runs(const struct side *side, struct profile_event *event,
			      const bool *measured)
{
	size_t kept = 0, first_entry = 0;

	for (size_t i = 0; i < side->runs.count; i++) {
		const size_t count = event->runs.items[i].entry_count;

		if (measured[i] || change_is_exact(event) || profile_traits(event)->is_heap)
			event->runs.items[kept++] =
				(struct run){ .first_entry = first_entry, .entry_count = count };
		else
			event->missing_run = side->runs.items[i].path;
		first_entry += count;
	}
	event->runs.count = kept;
}

static void make_entries(struct loader *loader, struct side *side)
{
	const bool timed = side->aggregator.moments.count && side == &loader->sides[0];
	AUTO_FREE struct row_target *targets =
		xcalloc(timed ? side->aggregator.rows.count : 0, sizeof *targets);
	const size_t run_count = side->runs.count;
	AUTO_FREE bool *measured = xcalloc(side->events->count * run_count, sizeof *measured);

	vector_for_each(event, side->events)
		vector_extend_to(&event->runs, run_count);
	for (size_t i = 0; i < side->aggregator.rows.count; i++) {
		const struct aggregator_row *row = &side->aggregator.rows.items[i];
		const struct event_route *route = &side->plan.routes.items[row->key.counter];
		struct profile_event *event = &side->events->items[route->event];

		if (!route->wanted)
			continue;
		measured[route->event * run_count + row->key.run] = true;
		if (!add_entry(loader, side, row, event))
			continue;
		event->runs.items[row->key.run].entry_count++;
		if (timed)
			targets[i] =
				(struct row_target){ route->event, (uint32_t)event->entries.count };
	}
	vector_for_each(event, side->events)
		event->mean_period =
			(event->total.value - profile_value_with(event, ENTRY_NOT_SAMPLED)) /
			MAX(event->total.samples, 1);
	for (size_t i = 0; i < side->events->count; i++)
		drop_missing_runs(side, &side->events->items[i], &measured[i * run_count]);
	if (timed)
		keep_moments(loader->profile, side, targets);
}

static void begin_naming(struct loader *loader)
{
	const struct naming_options *naming = &loader->options->naming;

	if (loader->symbolizer) {
		stack_symbolizer_restart(loader->symbolizer);
		path_builder_restart(loader->paths);
		return;
	}
	loader->symbolizer = stack_symbolizer_new(loader->profile, naming, loader->details);
	loader->paths =
		path_builder_new(loader->profile, loader->symbolizer, naming, loader->details);
}

void loader_make_entries(struct loader *loader)
{
	struct profile *profile = loader->profile;
	struct phase phase;

	phase_begin(&phase, &profile->progress, "naming functions");
	begin_naming(loader);
	vector_push(
		&profile->threads,
		(struct thread){ .comm = "", .program = "", .host = "", .cgroup = "", .user = "" });
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++) {
		make_threads(loader, &loader->sides[i]);
		want_stacks(loader, &loader->sides[i]);
	}
	stack_symbolizer_resolve(loader->symbolizer);
	if (loader->details & DETAIL_IDLE_THREADS_APART && waits_are_recorded(profile->catalog))
		idle_threads_find(loader);
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++)
		make_entries(loader, &loader->sides[i]);
	if (loader->details & DETAIL_LINES)
		source_files_shorten(profile);
	phase_end(&phase);
	if (profile->facts.samples_read && !loader->is_repeated)
		profile->has_unmatched_filter = filter_warn_unmatched(loader->filter);
}
