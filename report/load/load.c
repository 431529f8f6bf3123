#include "report/load/load.h"

#include "base/text.h"
#include "libsample/facts.h"
#include "report/cli/phase.h"
#include "report/load/event_plan.h"
#include "report/load/facts.h"
#include "report/load/feed.h"
#include "report/load/filter.h"
#include "report/load/idle_threads.h"
#include "report/load/jit_samples.h"
#include "report/load/namer.h"
#include "report/load/not_sampled.h"
#include "report/profile/change.h"
#include "report/profile/source_files.h"
#include "report/trace/trace.h"

#include <unistd.h>

enum {
	FEW_HOSTS = 16
};

/* The inputs of the report, or those of the base that it is compared with. */
struct side {
	struct tally tally;
	struct event_plan plan;
	event_list *events;
	text_list runs;		   /* the first file of each */
	VECTOR(thread_id) threads; /* by owner; 0 for one that the filters leave out */
};

struct loader {
	struct profile *profile;
	const struct load_options *options;
	unsigned details;
	struct side sides[2];
	struct programs programs;
	size_t counter_count; /* that have been looked at */
	bool *idle_owners;    /* of the report's side; NULL unless idle threads are put apart */
	struct namer *namer;
	struct filter *filter;
};

/* Where a tally's row went. */
struct row_home {
	uint32_t event;
	uint32_t entry_plus_one;
};

static void loader_fini(struct loader *loader)
{
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++) {
		tally_fini(&loader->sides[i].tally);
		event_plan_fini(&loader->sides[i].plan);
		vector_fini(&loader->sides[i].threads);
		vector_fini(&loader->sides[i].runs);
	}
	programs_fini(&loader->programs);
	free(loader->idle_owners);
	namer_free(loader->namer);
	filter_free(loader->filter);
}

/* The value of --butterfly is optional, so after a space it is taken for a file. */
static bool may_be_pattern(const struct load_options *options, const char *path)
{
	return options->bare_option && !strpbrk(path, "./-") && access(path, F_OK) != 0;
}

static bool has_waiting_time(const struct catalog *catalog)
{
	for (counter_id id = 0; id < catalog->counters.count; id++)
		if (counter_traits(catalog_counter(catalog, id))->is_waiting)
			return true;
	return false;
}

/* Finding idle threads takes sums by thread, which other recordings are spared. */
static void note_counters(struct loader *loader)
{
	const struct catalog *catalog = loader->profile->catalog;

	loader->counter_count = catalog->counters.count;
	if (loader->details & DETAIL_IDLE_THREADS_APART && has_waiting_time(catalog))
		loader->details |= DETAIL_THREADS;
}

static bool add_samples(struct loader *loader, struct source *source, struct jit_samples *waiting,
			struct tally *tally, struct error *error)
{
	struct catalog *catalog = loader->profile->catalog;
	string_id host = 0;
	struct event event;
	enum pull pull;

	while ((pull = source_next(source, &event, error)) == PULL_EVENT) {
		const program_id program =
			loader->details & DETAIL_PROGRAMS
				? programs_note(&loader->programs, catalog, &event.task, host)
				: 0;

		if (UNLIKELY(catalog->counters.count != loader->counter_count))
			note_counters(loader);
		if (jit_samples_hold(waiting, &event))
			continue;
		if (LIKELY(event.kind == EVENT_SAMPLE))
			tally_add(tally, &event, host, program, loader->details);
		else if (event.kind == EVENT_FACT && text_equal(event.fact.key, FACT_HOST))
			host = catalog_intern_text(catalog, event.fact.text);
	}
	return pull == PULL_END;
}

static bool read_input(struct loader *loader, const char *path, struct jit_samples *waiting,
		       struct tally *tally, struct error *error)
{
	CLEANUP(source_freep)
	struct source *feed =
		feed_open(path, loader->profile, loader->options, loader->details, error);

	if (!feed && may_be_pattern(loader->options, path))
		return error_remedy(error, "to pick functions, write %s=%s",
				    loader->options->bare_option, path);
	return feed && add_samples(loader, feed, waiting, tally, error);
}

/* Those that the sort keys and filters cannot do without. */
static unsigned details_asked(const struct load_options *options)
{
	const struct filter_options *filter = options->filter;

	return options->required_details |
	       (filter->pids.count || filter->tids.count ? DETAIL_THREADS : 0);
}

/* Each host brings threads and a clock of its own, so memory would follow the samples. */
static void forgo_details(struct loader *loader, struct tally *tally)
{
	loader->details &= ~(unsigned)(DETAIL_FEW_HOSTS | DETAIL_THREADS | DETAIL_MOMENTS);
	loader->details |= details_asked(loader->options);
	tally_coarsen(tally, loader->details);
	if (!(loader->details & DETAIL_THREADS))
		vector_push(&loader->profile->facts.notes,
			    "with so many hosts, the threads of a command are shown as one; -s tid "
			    "keeps them apart");
}

static bool read_run(struct loader *loader, const char *const *paths, size_t count,
		     struct side *side, struct error *error)
{
	CLEANUP(jit_samples_freep)
	struct jit_samples *waiting =
		jit_samples_new(loader->profile->images, loader->details & DETAIL_MOMENTS);

	side->tally.run = (uint16_t)side->runs.count;
	vector_push(&side->runs, paths[0]);
	for (size_t i = 0; i < count; i++) {
		if (!read_input(loader, paths[i], waiting, &side->tally, error))
			return false;
		if (loader->details & DETAIL_FEW_HOSTS &&
		    loader->profile->facts.hosts.count > FEW_HOSTS)
			forgo_details(loader, &side->tally);
	}
	if (!add_samples(loader, jit_samples_release(waiting), waiting, &side->tally, error))
		return false;
	tally_flush(&side->tally);
	return true;
}

static bool read_inputs(struct loader *loader, const text_list *paths, struct side *side,
			struct error *error)
{
	if (!loader->options->bases.count || loader->options->sum_files)
		return read_run(loader, paths->items, paths->count, side, error);
	if (paths->count > UINT16_MAX) {
		error_set(error, "a side of a comparison can have at most %d runs", UINT16_MAX);
		return error_remedy(error, "if the files are parts of one run, add --sum");
	}
	vector_for_each(path, paths)
		if (!read_run(loader, path, 1, side, error))
			return false;
	return true;
}

static bool read_base(struct loader *loader, struct error *error)
{
	struct profile *profile = loader->profile;
	struct side *base = &loader->sides[1];
	const struct profile_facts facts = profile->facts;
	bool read;

	facts_init(&profile->facts);
	read = read_inputs(loader, &loader->options->bases, base, error);
	profile->base_facts = profile->facts;
	profile->facts = facts;
	return read && event_plan_make_base(&base->plan, profile, &base->tally,
					    loader->options->filter->event, error);
}

/* Where the text names threads alone, --pid would pick the main thread and pass it off as all. */
static bool check_pids(const struct loader *loader, struct error *error)
{
	for (size_t i = 0; loader->options->filter->pids.count && i < ARRAY_COUNT(loader->sides);
	     i++) {
		const struct tally *tally = &loader->sides[i].tally;

		for (uint32_t id = 0; id < key_set_count(&tally->owners); id++) {
			const struct task *task = &tally_owner(tally, id)->task;

			if (task->pid != TASK_NOT_GIVEN || task->tid == TASK_NOT_GIVEN)
				continue;
			error_set(error,
				  "--pid: the input does not say which process a thread is of");
			return error_remedy(
				error, "use --tid, or make the text with 'perf script -F +pid'");
		}
	}
	return true;
}

static void make_threads(struct loader *loader, struct side *side)
{
	struct profile *profile = loader->profile;
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (uint32_t id = 0; id < key_set_count(&side->tally.owners); id++) {
		const struct owner *owner = tally_owner(&side->tally, id);
		struct thread thread = profile_describe_task(profile, &owner->task, owner->host);

		buffer_clear(&name);
		thread.program = programs_append_name(&name, &loader->programs, profile->catalog,
						      owner->program)
					 ? profile_intern_printable(profile, buffer_text(&name))
					 : thread.comm;
		thread.marker = namer_marker(loader->namer, thread.program);
		vector_push(&side->threads, filter_passes_thread(loader->filter, &thread)
						    ? (thread_id)profile->threads.count
						    : 0);
		vector_push(&profile->threads, thread);
	}
}

static void want_stacks(struct loader *loader, const struct side *side)
{
	vector_for_each(row, &side->tally.rows)
		if (side->plan.routes.items[row->key.counter].wanted &&
		    side->threads.items[row->key.owner])
			namer_want(loader->namer, row->key.stack, row->weight.samples);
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
			       const struct tally_row *row)
{
	const struct tally_key *key = &row->key;
	const struct event_traits *traits =
		counter_traits(catalog_counter(loader->profile->catalog, key->counter));
	const struct tally_counter *seen = &side->tally.counters.items[key->counter];
	struct entry entry = {
		.weight = row->weight,
		.thread = side->threads.items[key->owner],
		.cpu = key->cpu,
		.flags = (stack_end_is_cut(key->end) ? ENTRY_CUT : 0) |
			 (key->is_stitched ? ENTRY_STITCHED : 0) |
			 (traits->is_waiting ? ENTRY_WAITING : 0) |
			 (key->end == STACK_NOT_SAMPLED ? ENTRY_NOT_SAMPLED : 0),
		.end = key->end,
	};

	entry.weight.value = routed_value(&side->plan.routes.items[key->counter],
					  row->weight.samples, row->weight.value);
	if (traits->unit == UNIT_CALLS)
		entry.weight.value = entry.weight.calls;
	else if (!seen->period && !seen->period_varies && !traits->has_calls &&
		 key->end != STACK_NOT_SAMPLED)
		entry.weight.value = entry.weight.samples;
	return entry;
}

/* Other tools' files are shown as those tools show them, and only cgrec names its sampler. */
static bool is_idle(struct loader *loader, const struct side *side, const struct tally_row *row,
		    path_id path)
{
	const struct profile_facts *facts = &loader->profile->facts;

	return loader->details & DETAIL_IDLE_APART && !loader->options->filter->keep_idle &&
	       facts->whole_system && *facts->sampler &&
	       tally_owner(&side->tally, row->key.owner)->is_idle_task &&
	       counter_traits(catalog_counter(loader->profile->catalog, row->key.counter))
		       ->is_periodic &&
	       !filter_is_interrupt(loader->filter, path);
}

static bool is_empty(const struct profile_event *event, const struct weight *weight)
{
	return !weight->value && !weight->calls && (event->unit == UNIT_CALLS || !weight->samples);
}

static bool add_entry(struct loader *loader, struct side *side, const struct tally_row *row,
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
		entry.path =
			namer_path(loader->namer, row->key.stack, !profile_counts_calls(event));
		if (entry.flags & ENTRY_NOT_SAMPLED)
			loader->profile->functions
				.items[profile_path_function(loader->profile, entry.path)]
				.flags |= FUNCTION_NOT_SAMPLED;
		if (is_idle(loader, side, row, entry.path) ||
		    (loader->idle_owners && loader->idle_owners[row->key.owner] &&
		     profile_traits(event)->is_waiting)) {
			weight_add(&event->idle, &entry.weight);
			vector_push(&event->idle_entries, entry);
			return false;
		}
		passes = filter_passes_path(loader->filter, entry.path) &&
			 (loader->details & DETAIL_ALL_LEAVES ||
			  filter_passes_leaf(loader->filter, entry.path));
	}
	if (passes || !loader->options->filter->relative)
		event->full_value += entry.weight.value;
	if (passes) {
		weight_add(&event->total, &entry.weight);
		vector_push(&event->entries, entry);
	}
	return passes;
}

static void keep_moments(struct profile *profile, struct side *side, const struct row_home *homes)
{
	struct moment *kept = side->tally.moments.items;
	size_t count = 0;

	vector_for_each(moment, &side->tally.moments) {
		const struct row_home home = homes[moment->entry];
		const counter_id counter = side->tally.rows.items[moment->entry].key.counter;

		if (!home.entry_plus_one)
			continue;
		moment->value = routed_value(&side->plan.routes.items[counter], moment->samples,
					     moment->value);
		moment->event = home.event;
		moment->entry = home.entry_plus_one - 1;
		kept[count++] = *moment;
	}
	profile->moments.items = kept;
	profile->moments.count = profile->moments.capacity = count;
	memset(&side->tally.moments, 0, sizeof side->tally.moments);
}

/* A run that did not measure an event must not lower its mean, but one without hits counts. */
static void drop_missing_runs(const struct side *side, struct profile_event *event,
			      const bool *measured)
{
	size_t kept = 0, first_entry = 0;

	for (size_t i = 0; i < side->runs.count; i++) {
		const size_t count = event->runs.items[i].entry_count;

		if (measured[i] || change_is_exact(event))
			event->runs.items[kept++] =
				(struct run){ .first_entry = first_entry, .entry_count = count };
		else
			event->missing_run = side->runs.items[i];
		first_entry += count;
	}
	event->runs.count = kept;
}

static void make_entries(struct loader *loader, struct side *side)
{
	const bool timed = side->tally.moments.count && side == &loader->sides[0];
	AUTO_FREE struct row_home *homes =
		xcalloc(timed ? side->tally.rows.count : 0, sizeof *homes);
	const size_t run_count = side->runs.count;
	AUTO_FREE bool *measured = xcalloc(side->events->count * run_count, sizeof *measured);

	vector_for_each(event, side->events)
		vector_extend_to(&event->runs, run_count);
	for (size_t i = 0; i < side->tally.rows.count; i++) {
		const struct tally_row *row = &side->tally.rows.items[i];
		const struct event_route *route = &side->plan.routes.items[row->key.counter];
		struct profile_event *event = &side->events->items[route->event];

		if (!route->wanted)
			continue;
		measured[route->event * run_count + row->key.run] = true;
		if (!add_entry(loader, side, row, event))
			continue;
		event->runs.items[row->key.run].entry_count++;
		if (timed)
			homes[i] =
				(struct row_home){ route->event, (uint32_t)event->entries.count };
	}
	vector_for_each(event, side->events)
		event->mean_period =
			(event->total.value - profile_value_with(event, ENTRY_NOT_SAMPLED)) /
			MAX(event->total.samples, 1);
	for (size_t i = 0; i < side->events->count; i++)
		drop_missing_runs(side, &side->events->items[i], &measured[i * run_count]);
	if (timed)
		keep_moments(loader->profile, side, homes);
}

/* An older recording or another tool's file may have missed CPU time without saying so. */
static bool misses_time_silently(const struct profile *profile, const struct side *side,
				 const struct profile_facts *facts,
				 const struct profile_event *event)
{
	vector_for_each(row, &side->tally.rows)
		if (not_sampled_is_stack(profile->catalog, row->key.stack))
			return false;
	return !*facts->sampler ||
	       (event->sampled_flags & COUNTER_NO_KERNEL &&
		percent_of(facts->kernel_time, facts->kernel_time + facts->user_time) >=
			NOT_SAMPLED_NOTABLE_PERCENT);
}

static void compare_like_with_like(struct loader *loader)
{
	struct profile *profile = loader->profile;

	vector_for_each(event, &profile->events)
		vector_for_each(base, &profile->base_events) {
			if (event->base != base)
				continue;
			event->hides_not_sampled = misses_time_silently(profile, &loader->sides[1],
									&profile->base_facts, base);
			base->hides_not_sampled = misses_time_silently(profile, &loader->sides[0],
								       &profile->facts, event);
		}
}

/* Beside an input with no periods only samples compare, so they must stand for the weights. */
static void count_at_nominal_rate(struct profile_event *event)
{
	uint64_t carry = 0;

	if (!event->nominal_period)
		return;
	event->total.samples = 0;
	vector_for_each(entry, &event->entries) {
		entry->weight.samples = profile_next_amount(event, &entry->weight, &carry);
		event->total.samples += entry->weight.samples;
	}
}

static void name_and_filter(struct loader *loader)
{
	struct profile *profile = loader->profile;
	struct phase phase;

	phase_begin(&phase, &profile->progress, "naming functions");
	loader->namer = namer_new(profile, &loader->options->naming, loader->details);
	vector_push(
		&profile->threads,
		(struct thread){ .comm = "", .program = "", .host = "", .cgroup = "", .user = "" });
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++) {
		make_threads(loader, &loader->sides[i]);
		want_stacks(loader, &loader->sides[i]);
	}
	namer_resolve(loader->namer);
	if (loader->details & DETAIL_IDLE_THREADS_APART && has_waiting_time(profile->catalog))
		loader->idle_owners = idle_threads_find(&loader->sides[0].tally, profile);
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++)
		make_entries(loader, &loader->sides[i]);
	if (loader->details & DETAIL_LINES)
		source_files_shorten(profile);
	phase_end(&phase);
	if (profile->facts.samples_read)
		profile->has_unmatched_filter = filter_warn_unmatched(loader->filter);
}

bool load_profile(struct profile *profile, const struct load_options *options, unsigned details,
		  struct error *error)
{
	const struct filter_options *filter = options->filter;
	CLEANUP(loader_fini)
	struct loader loader = {
		.profile = profile,
		.options = options,
		.details = details | details_asked(options),
		.sides = { { .events = &profile->events }, { .events = &profile->base_events } },
		.filter = filter_new(profile, filter, error),
	};
	struct side *report = &loader.sides[0];

	profile->trace = timeline_new(profile->catalog, options->trace);
	report->plan.joins_probes = details & DETAIL_JOINED_PROBES;
	if (!loader.filter || !read_inputs(&loader, &options->inputs, report, error) ||
	    !event_plan_make(&report->plan, profile, &report->tally, filter->event, error))
		return false;
	timeline_finish(profile->trace);
	if (options->bases.count && !read_base(&loader, error))
		return error_context(error, "--diff");
	if (!check_pids(&loader, error))
		return false;
	compare_like_with_like(&loader);
	name_and_filter(&loader);
	if (options->bases.count && !change_is_of_values(profile->events.items)) {
		count_at_nominal_rate(profile->events.items);
		vector_for_each(base, &profile->base_events)
			count_at_nominal_rate(base);
	}
	return true;
}
