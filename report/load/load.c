#include "report/load/load.h"

#include "base/text.h"
#include "libsample/facts.h"
#include "report/load/heap_tracker.h"
#include "report/load/idle_threads.h"
#include "report/load/input_stage.h"
#include "report/load/jit_samples.h"
#include "report/load/loader.h"
#include "report/profile/change.h"
#include "report/profile/facts.h"
#include "report/profile/heap_history.h"
#include "report/profile/not_sampled.h"
#include "report/profile/single_waits.h"
#include "report/trace/trace.h"

#include <unistd.h>

enum {
	FEW_HOSTS = 16,
	SLICES_PER_WAIT = 1000, /* the rest of a longer one goes to the last of these */
};

static void loader_fini(struct loader *loader)
{
	for (size_t i = 0; i < ARRAY_COUNT(loader->sides); i++) {
		aggregator_fini(&loader->sides[i].aggregator);
		event_plan_fini(&loader->sides[i].plan);
		vector_fini(&loader->sides[i].threads);
		vector_fini(&loader->sides[i].runs);
		free(loader->sides[i].idle_rows);
	}
	programs_fini(&loader->programs);
	map_fini(&loader->joined_threads);
	key_set_fini(&loader->thread_identities);
	vector_fini(&loader->first_listings);
	path_builder_free(loader->paths);
	stack_symbolizer_free(loader->symbolizer);
	filter_free(loader->filter);
}

/* An optional value that comes after a space is taken for a file. */
static bool may_be_pattern(const struct load_options *options, const char *path)
{
	return options->bare_option && !strpbrk(path, "./-") && access(path, F_OK) != 0;
}

/* Finding idle threads takes sums by thread, which other recordings are spared. */
static void note_counters(struct loader *loader)
{
	const struct catalog *catalog = loader->profile->catalog;

	loader->counter_count = catalog->counters.count;
	if (loader->details & DETAIL_IDLE_THREADS_APART && waits_are_recorded(catalog))
		loader->details |= DETAIL_THREADS;
}

/* A wait is shared out among the slices of time that it touches. */
static void add_in_slices(const struct loader *loader, struct aggregator *aggregator,
			  struct event event, string_id host, program_id program)
{
	const uint64_t quantum = loader->options->time_quantum;
	const struct counter *counter =
		catalog_counter(loader->profile->catalog, event.sample.counter);
	const bool is_stretch = counter_traits(counter)->is_waiting && event.sample.count == 1;
	uint64_t left = event.sample.period;

	aggregator->slice = event.time - event.time % quantum;
	for (unsigned i = 1; is_stretch && i < SLICES_PER_WAIT && aggregator->slice &&
			     left > event.time - aggregator->slice;
	     i++) {
		event.sample.period = event.time - aggregator->slice;
		if (event.sample.period) {
			aggregator_add(aggregator, &event, host, program, loader->details);
			event.sample.count = 0;
		}
		left -= event.sample.period;
		event.time = aggregator->slice;
		aggregator->slice -= quantum;
	}
	event.sample.period = left;
	aggregator_add(aggregator, &event, host, program, loader->details);
}

/* For the options that change what a sample is. */
static void add_altered(const struct loader *loader, struct aggregator *aggregator,
			struct event *event, string_id host, program_id program)
{
	const struct load_options *options = loader->options;

	if (options->single_waits && !single_waits_select(loader->profile->catalog, &event->sample,
							  options->filter->min_duration))
		return;
	if (options->time_quantum)
		add_in_slices(loader, aggregator, *event, host, program);
	else
		aggregator_add(aggregator, event, host, program, loader->details);
}

static bool add_samples(struct loader *loader, struct source *source, struct jit_samples *held_jit,
			struct aggregator *aggregator, struct error *error)
{
	struct catalog *catalog = loader->profile->catalog;
	const bool notes_threads = loader->details & (DETAIL_PROGRAMS | DETAIL_IDLE_THREADS_APART);
	const bool alters = loader->options->single_waits || loader->options->time_quantum;
	string_id host = 0;
	struct event event;
	enum pull pull;

	while ((pull = source_next(source, &event, error)) == PULL_EVENT) {
		program_id program = 0;

		if (notes_threads) {
			if (UNLIKELY(catalog->counters.count != loader->counter_count))
				note_counters(loader);
			if (loader->details & DETAIL_PROGRAMS)
				program = programs_note(&loader->programs, catalog, &event.task,
							host);
		}
		if (jit_samples_hold(held_jit, &event))
			continue;
		if (UNLIKELY(alters) && event.kind == EVENT_SAMPLE)
			add_altered(loader, aggregator, &event, host, program);
		else if (LIKELY(event.kind == EVENT_SAMPLE))
			aggregator_add(aggregator, &event, host, program, loader->details);
		else if (event.kind == EVENT_FACT && text_equal(event.fact.key, FACT_HOST))
			host = catalog_intern_text(catalog, event.fact.text);
	}
	return pull == PULL_END;
}

static bool read_input(struct loader *loader, const char *path, struct jit_samples *held_jit,
		       struct aggregator *aggregator, struct error *error)
{
	CLEANUP(source_freep)
	struct source *stage =
		input_stage_open(path, loader->profile, loader->options, loader->details, error);

	if (!stage && may_be_pattern(loader->options, path))
		return error_remedy(error, "to give it as a value, write %s=%s",
				    loader->options->bare_option, path);
	return stage && add_samples(loader, stage, held_jit, aggregator, error);
}

/* Those that the sort keys and filters cannot do without. */
static unsigned details_asked(const struct load_options *options)
{
	const struct filter_options *filter = options->filter;

	return options->required_details | (options->single_waits ? DETAIL_SINGLE_WAITS : 0) |
	       (filter->pids.count || filter->tids.count ? DETAIL_THREADS : 0);
}

/* Each host brings threads and a clock of its own, so memory would follow the samples. */
static void forgo_details(struct loader *loader, struct aggregator *aggregator)
{
	loader->details &= ~(unsigned)(DETAIL_FEW_HOSTS | DETAIL_THREADS | DETAIL_MOMENTS);
	loader->details |= details_asked(loader->options);
	aggregator_coarsen(aggregator, loader->details);
	if (!(loader->details & DETAIL_THREADS))
		vector_push(&loader->profile->facts.notes,
			    "with so many hosts, the threads of a command are shown as one; -s tid "
			    "keeps them apart");
}

static bool read_run(struct loader *loader, const char *const *paths, size_t count,
		     struct side *side, struct error *error)
{
	CLEANUP(jit_samples_freep)
	struct jit_samples *held_jit =
		jit_samples_new(loader->profile->images, loader->details & DETAIL_MOMENTS);
	CLEANUP(heap_tracker_freep)
	struct heap_tracker *heap = loader->profile->heap_tracker =
		heap_tracker_new(loader->profile, loader->options->filter->event);
	const struct profile_facts *facts = &loader->profile->facts;
	const uint64_t earlier_duration = facts->duration;

	side->aggregator.run = (uint16_t)side->runs.count;
	for (size_t i = 0; i < count; i++) {
		if (!read_input(loader, paths[i], held_jit, &side->aggregator, error))
			return false;
		if (loader->details & DETAIL_FEW_HOSTS && facts->hosts.count > FEW_HOSTS)
			forgo_details(loader, &side->aggregator);
	}
	loader->profile->heap_tracker = NULL;
	if (!add_samples(loader, heap_tracker_finish(heap), held_jit, &side->aggregator, error) ||
	    !add_samples(loader, jit_samples_release(held_jit), held_jit, &side->aggregator, error))
		return false;
	aggregator_flush(&side->aggregator);
	vector_push(&side->runs,
		    (struct side_run){
			    .path = paths[0],
			    .duration = facts->duration - earlier_duration
						?: facts->last_time - facts->first_time,
		    });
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

/* Waits are what --longest and --min-duration are about. A trace has its own. */
static const char *chosen_event(const struct loader *loader)
{
	const struct filter_options *filter = loader->options->filter;

	if (filter->event || !loader->options->single_waits)
		return filter->event;
	return waits_are_recorded(loader->profile->catalog) || !loader->options->trace->longest
		       ? "off-cpu"
		       : NULL;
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
	return read && event_plan_make_base(&base->plan, profile, &base->aggregator,
					    chosen_event(loader), error);
}

/* Where the text names threads alone, --pid would pick the main thread and pass it off as all. */
static bool check_pids(const struct loader *loader, struct error *error)
{
	for (size_t i = 0; loader->options->filter->pids.count && i < ARRAY_COUNT(loader->sides);
	     i++) {
		const struct aggregator *aggregator = &loader->sides[i].aggregator;

		for (uint32_t id = 0; id < key_set_count(&aggregator->owners); id++) {
			const struct task *task = &aggregator_owner(aggregator, id)->task;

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

/* A file that was packed from several holds their sum, which is not one run's work. */
static void check_packed_runs(struct profile *profile)
{
	const struct profile_facts *now = &profile->facts, *base = &profile->base_facts;
	const double now_parts = (double)now->part_count / MAX(now->file_count, 1);
	const double base_parts = (double)base->part_count / MAX(base->file_count, 1);

	profile->has_unequal_runs = now_parts != base_parts;
	if (profile->has_unequal_runs)
		print_notice("--pack added up %g recordings in a file of the %s, against %g on the "
			     "other side",
			     MAX(now_parts, base_parts),
			     base_parts > now_parts ? "base" : "profile",
			     MIN(now_parts, base_parts));
}

/* An older recording or another tool's file may have missed CPU time without saying so. */
static bool misses_time_silently(const struct profile *profile, const struct side *side,
				 const struct profile_facts *facts,
				 const struct profile_event *event)
{
	vector_for_each(row, &side->aggregator.rows)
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

	loader.joins_threads = options->bases.count && !(loader.details & DETAIL_THREADS);
	profile->is_filtered = filter_options_select(filter);
	profile->trace = timeline_new(profile->catalog, options->trace);
	if (details & DETAIL_HEAP_HISTORY && !options->bases.count)
		profile->heap_history = xcalloc(1, sizeof *profile->heap_history);
	report->plan.has_whole_heap = details & DETAIL_WHOLE_HEAP;
	report->plan.joins_probes = details & DETAIL_JOINED_PROBES;
	if (!loader.filter || !read_inputs(&loader, &options->inputs, report, error) ||
	    (!options->trace->longest && options->single_waits &&
	     !single_waits_check(profile, error)) ||
	    !event_plan_make(&report->plan, profile, &report->aggregator, chosen_event(&loader),
			     error))
		return false;
	if (options->latency)
		vector_push(&profile->facts.notes,
			    "with --latency, each sample is divided by the number of threads that "
			    "were running, so the total is the time in which any ran");
	timeline_finish(profile->trace);
	profile->has_trace_events = timeline_has_events(profile->trace);
	if (options->bases.count && !read_base(&loader, error))
		return error_context(error, "--diff");
	if (!check_pids(&loader, error))
		return false;
	if (options->bases.count && !options->sum_files)
		check_packed_runs(profile);
	compare_like_with_like(&loader);
	loader_make_entries(&loader);
	if (options->bases.count && !change_is_of_values(profile->events.items)) {
		count_at_nominal_rate(profile->events.items);
		vector_for_each(base, &profile->base_events)
			count_at_nominal_rate(base);
	}
	return true;
}

bool load_again(struct profile *profile, struct source *source, const struct load_options *options,
		unsigned details, struct loaded_names *names, struct error *error)
{
	CLEANUP(loader_fini)
	struct loader loader = {
		.profile = profile,
		.options = options,
		.details = details | details_asked(options),
		.is_repeated = true,
		.sides = { { .events = &profile->events }, { .events = &profile->base_events } },
		.filter = filter_new(profile, options->filter, error),
	};
	CLEANUP(jit_samples_freep)
	struct jit_samples *held_jit = jit_samples_new(profile->images, false);
	struct side *side = &loader.sides[0];

	profile_drop_events(profile);
	profile->is_filtered = filter_options_select(options->filter);
	if (!loader.filter || !add_samples(&loader, source, held_jit, &side->aggregator, error) ||
	    !add_samples(&loader, jit_samples_release(held_jit), held_jit, &side->aggregator,
			 error))
		return false;
	aggregator_flush(&side->aggregator);
	vector_push(&side->runs, (struct side_run){ .path = options->inputs.items[0] });
	if (!event_plan_make(&side->plan, profile, &side->aggregator,
			     side->aggregator.rows.count ? chosen_event(&loader) : NULL, error))
		return false;
	loader.symbolizer = names->symbolizer;
	loader.paths = names->paths;
	loader_make_entries(&loader);
	*names = (struct loaded_names){ loader.symbolizer, loader.paths };
	loader.symbolizer = NULL;
	loader.paths = NULL;
	return true;
}

void loaded_profile_free(struct profile *profile)
{
	if (profile) {
		timeline_free(profile->trace);
		heap_history_drop(&profile->heap_history);
	}
	profile_free(profile);
}
