#include "report/trace/analyses/longest.h"

#include "report/profile/rows.h"
#include "report/profile/single_waits.h"
#include "report/profile/waiter.h"
#include "report/trace/analyses/analysis.h"

enum {
	BRIEF_HISTOGRAMS = 5,
};

struct wait {
	uint64_t start;
	uint64_t length;
	uint32_t pid; /* or 0 */
	uint32_t tid;
	const char *comm;
	path_id path;	/* 0 for one from a trace */
	uint32_t flags; /* enum wait_flag */
};

/* The function that waits, or in a trace the thread's name. */
struct site {
	const char *name;
	struct histogram lengths;
};

struct survey {
	const struct profile *profile;
	struct results *results;
	size_t wanted;
	VECTOR(struct wait) longest; /* and up to as many more */
	uint64_t least;		     /* that can still be among them */
	VECTOR(struct site) sites;
	struct map site_numbers; /* by the address of the name: its index plus 1 */
	struct map site_names;	 /* by path */
	uint32_t flags;		 /* of any wait */
};

static const struct column wait_columns[] = {
	{ "length_is", "", COLUMN_TEXT },
	{ "length_ns", "Waited", COLUMN_DURATION },
	{ "start_ns", "From", COLUMN_TIME },
	THREAD_COLUMNS,
	{ "pid", NULL, COLUMN_ID },
	{ "state", "State", COLUMN_TEXT },
	{ "waker", "Woken by", COLUMN_TEXT },
	{ "waker_tid", "TID", COLUMN_ID },
	{ "runnable_ns", "Then runnable", COLUMN_DURATION },
	{ "site", "In", COLUMN_TEXT },
	{ "stack", NULL, COLUMN_TEXT },
};

static const struct column site_columns[] = {
	{ "waits", "Waits", COLUMN_COUNT },
	{ "total_ns", "Total", COLUMN_DURATION },
	LATENCY_COLUMNS,
	{ "site", "In", COLUMN_TEXT },
};

static void survey_fini(struct survey *survey)
{
	vector_for_each(site, &survey->sites)
		histogram_fini(&site->lengths);
	vector_fini(&survey->sites);
	vector_fini(&survey->longest);
	map_fini(&survey->site_numbers);
	map_fini(&survey->site_names);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->start, b->start);
}

static void keep_longest(struct survey *survey)
{
	vector_sort(&survey->longest, compare_waits);
	if (survey->longest.count < survey->wanted)
		return;
	survey->longest.count = survey->wanted;
	survey->least = vector_last(&survey->longest).length;
}

static const char *site_of(struct survey *survey, const struct wait *wait)
{
	const struct profile *profile = survey->profile;

	if (!wait->path)
		return wait->comm;
	if (!map_get(&survey->site_names, wait->path))
		map_set_pointer(&survey->site_names, wait->path,
				profile_function(profile,
						 profile_path_function(
							 profile, waiter_path(profile, wait->path)))
					->name);
	return map_get_pointer(&survey->site_names, wait->path);
}

static void add_wait(struct survey *survey, const struct wait *wait, uint64_t count)
{
	const char *name = site_of(survey, wait);

	if (!map_get(&survey->site_numbers, (uintptr_t)name)) {
		vector_push(&survey->sites, (struct site){ .name = name });
		map_set(&survey->site_numbers, (uintptr_t)name, survey->sites.count);
	}
	histogram_add_many(
		&survey->sites.items[map_get(&survey->site_numbers, (uintptr_t)name) - 1].lengths,
		wait->length, count);
	survey->flags |= wait->flags;
	if (wait->length < survey->least)
		return;
	vector_push(&survey->longest, *wait);
	if (survey->longest.count / 2 > survey->wanted)
		keep_longest(survey);
}

static void add_recorded_waits(struct survey *survey)
{
	const struct profile *profile = survey->profile;

	vector_for_each(moment, &profile->moments) {
		const struct entry *entry =
			&profile->events.items[moment->event].entries.items[moment->entry];
		const struct thread *thread = profile_thread(profile, entry->thread);
		const uint64_t length = moment->value / MAX(moment->samples, 1);

		if (entry->flags & ENTRY_WAITING && moment->samples)
			add_wait(survey,
				 &(struct wait){ .start = moment->time - MIN(moment->time, length),
						 .length = length,
						 .pid = thread->pid,
						 .tid = thread->tid,
						 .comm = thread->comm,
						 .path = entry->path,
						 .flags = entry->flags >> ENTRY_WAIT_SHIFT },
				 moment->samples);
	}
}

static bool is_blocked(const struct stretch *stretch)
{
	return stretch->state == THREAD_SLEEPING || stretch->state == THREAD_UNINTERRUPTIBLE;
}

/* As in a recording, a wait lasts until the thread runs again. */
static void add_traced_waits(struct survey *survey, const struct trace_thread *thread)
{
	const struct timeline *timeline = survey->profile->trace;

	vector_for_each(stretch, &thread->stretches) {
		const struct stretch *last = stretch,
				     *end = thread->stretches.items + thread->stretches.count;

		if (!is_blocked(stretch) && stretch->state != THREAD_PREEMPTED)
			continue;
		last += last + 1 < end && last[1].state == THREAD_WOKEN;

		const bool has_run = last + 1 < end ? last[1].state == THREAD_RUNNING
						    : last->end < timeline->now;
		const struct wait wait = {
			.start = stretch->start,
			.length = last->end - stretch->start,
			.pid = thread->pid,
			.tid = thread->tid,
			.comm = timeline_thread_name(timeline, thread),
			.flags = (is_blocked(stretch) ? 0 : WAIT_PREEMPTED) |
				 (has_run ? 0 : WAIT_PARTIAL),
		};

		if (wait.length >= timeline->options->filter->min_duration &&
		    timeline_selects_part(timeline, stretch->start, last->end) &&
		    timeline_selects_cpu(timeline, stretch->cpu))
			add_wait(survey, &wait, 1);
	}
}

/* The stretch that ended with the wait's wake-up, or NULL. */
static const struct stretch *find_wakeup(const struct timeline *timeline, const struct wait *wait)
{
	const struct trace_thread *thread = map_get_pointer(&timeline->thread_index, wait->tid);
	size_t low = 0, high = thread && !timeline->shift ? thread->stretches.count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (thread->stretches.items[middle].end <=
		    timeline_round(wait->start + wait->length))
			low = middle + 1;
		else
			high = middle;
	}
	for (; low && thread->stretches.items[low - 1].end > wait->start; low--) {
		const struct stretch *stretch = &thread->stretches.items[low - 1];

		if (stretch->state != THREAD_WOKEN && stretch->state != THREAD_RUNNING &&
		    stretch->wake.cause)
			return stretch;
	}
	return NULL;
}

static uint64_t waker_cell(const struct survey *survey, struct wake wake)
{
	const struct timeline *timeline = survey->profile->trace;
	AUTO_FREE char *interrupt =
		wake.cause == WAKE_INTERRUPT && wake.source
			? interrupt_describe(timeline, &timeline->interrupts.items[wake.source - 1])
			: NULL;

	if (!wake.cause)
		return NO_VALUE;
	return results_text(survey->results,
			    wake.cause == WAKE_THREAD ? timeline_thread_name(timeline, timeline->threads.items[wake.source])
						      : interrupt ?: wake_cause_names[wake.cause]);
}

/* Outermost first, as folded stacks are. */
static uint64_t stack_cell(const struct survey *survey, path_id path)
{
	const struct profile *profile = survey->profile;
	CLEANUP(vector_fini) location_list locations = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	profile_unpack_path(profile, path, &locations);
	for (size_t i = locations.count; i--;)
		buffer_printf(
			&text, "%s%s",
			profile_function(profile,
					 profile_location(profile, locations.items[i])->function)
				->name,
			i ? ";" : "");
	return path ? results_text(survey->results, buffer_text(&text)) : NO_VALUE;
}

static void add_wait_row(struct survey *survey, struct table *table, const struct wait *wait)
{
	const struct timeline *timeline = survey->profile->trace;
	const struct stretch *wakeup =
		wait->flags & WAIT_PREEMPTED ? NULL : find_wakeup(timeline, wait);
	const struct wake wake = wakeup ? wakeup->wake : (struct wake){ 0 };
	const uint64_t end = wait->start + wait->length;
	struct results *results = survey->results;

	table_add_row(table, wait->flags & WAIT_PARTIAL ? results_text(results, ">") : NO_VALUE,
		      wait->length, wait->start, wait->tid, results_text(results, wait->comm),
		      if_known(wait->pid, wait->pid),
		      results_text(results, wait->flags & WAIT_PREEMPTED ? "runnable" : "blocked"),
		      waker_cell(survey, wake),
		      wake.cause == WAKE_THREAD ? analysis_tid(timeline->threads.items[wake.source])
						: NO_VALUE,
		      wakeup ? end - MIN(end, wakeup->end) : NO_VALUE,
		      wait->path ? results_text(results, site_of(survey, wait)) : NO_VALUE,
		      stack_cell(survey, wait->path));
}

static void add_frame_row(struct survey *survey, struct table *table, uint64_t rank,
			  uint64_t length, location_id id)
{
	const struct profile *profile = survey->profile;
	const struct location *location = profile_location(profile, id);
	const struct function *function = profile_function(profile, location->function);
	AUTO_FREE char *name = xasprintf("%s%s", function->name, function_suffix(function));
	CLEANUP(buffer_fini) struct buffer source = { 0 };

	if (location->line)
		rows_append_source_line(&source, profile, id);
	else
		buffer_append_text(&source, function->library);
	table_add_row(table, rank, length, results_text(survey->results, buffer_text(&source)),
		      results_text(survey->results, name));
}

/* A stack that several of the waits have is shown once, with the longest. */
static void add_stacks(struct survey *survey)
{
	static const struct column columns[] = {
		{ "rank", NULL, COLUMN_COUNT },
		{ "length_ns", "Waited", COLUMN_DURATION },
		{ "source", "Source", COLUMN_TEXT },
		{ "function", "Function", COLUMN_TEXT },
	};
	struct table *table =
		results_add_table(survey->results, TABLE_SHAPE("stacks", columns, SIZE_MAX),
				  "Their stacks, each once, with the innermost function first");
	CLEANUP(vector_fini) location_list locations = { 0 };
	CLEANUP(map_fini) struct map shown = { 0 };

	vector_for_each(wait, &survey->longest) {
		if (!wait->path || map_add(&shown, wait->path, 1) > 1)
			continue;
		profile_unpack_path(survey->profile, wait->path, &locations);
		for (size_t i = 0; i < locations.count; i++)
			add_frame_row(survey, table, (uint64_t)(wait - survey->longest.items) + 1,
				      if_known(!i, wait->length), locations.items[i]);
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->lengths.most != b->lengths.most ? COMPARE(b->lengths.most, a->lengths.most)
						  : strcmp(a->name, b->name);
}

static void add_sites(struct survey *survey)
{
	const struct analysis analysis = { .results = survey->results };
	struct table *sites = results_add_table(
		survey->results, TABLE_SHAPE("sites", site_columns, BRIEF_DETAIL_ROWS),
		"The places that wait, by their longest wait");
	struct table *histograms =
		analysis_add_distributions(&analysis, "How long the waits are at each", 1);

	vector_sort(&survey->sites, compare_sites);
	vector_for_each(site, &survey->sites) {
		table_add_row(sites, site->lengths.count, site->lengths.total,
			      LATENCY_CELLS(&site->lengths),
			      results_text(survey->results, site->name));
		analysis_add_distribution(&analysis, histograms, site->name, &site->lengths);
		if (site < survey->sites.items + BRIEF_HISTOGRAMS)
			histograms->brief_rows = table_row_count(histograms);
	}
}

static void add_notes(const struct survey *survey)
{
	const struct profile *profile = survey->profile;
	const struct weight *idle = &profile->events.items[0].idle;
	bool has_partial = false;

	vector_for_each(wait, &survey->longest)
		has_partial |= (wait->flags & WAIT_PARTIAL) != 0;
	if (survey->results->has_losses)
		results_note(survey->results, "Some records were lost, and waits with them; "
					      "cgreport --summary says more.");
	if (idle->samples)
		results_note(survey->results,
			     "Idle: %s wait%s lasted throughout, left out below; --idle adds that.",
			     number_format_count(idle->samples).text,
			     idle->samples == 1 ? "" : "s");
	if (has_partial)
		results_note(survey->results, "'>' marks a wait whose start or end was not seen.");
	if (survey->flags & WAIT_SAMPLED)
		results_note(survey->results, "Waits below 1 ms were sampled, so their numbers are "
					      "estimates; to count each, record as root, with "
					      "--no-runtimes for an interpreter.");
	if (!profile->trace->kind_counts[TRACE_WAKING] &&
	    !profile->trace->kind_counts[TRACE_WAKEUP])
		results_note(survey->results, "To see who woke each thread, record as root with "
					      "--off-cpu --trace sched.");
	else if (!profile->facts.waits_read)
		results_note(survey->results,
			     "A trace has no stacks; for those, record with --off-cpu as well.");
}

bool longest_analyse(const struct profile *profile, const struct trace_options *options,
		     struct results *results, struct error *error)
{
	const struct timeline *timeline = profile->trace;
	const bool is_traced =
		!profile->facts.waits_read && timeline->kind_counts[TRACE_SWITCH] && timeline->now;
	CLEANUP(survey_fini)
	struct survey survey = { .profile = profile,
				 .results = results,
				 .wanted = (size_t)options->longest };

	if (!is_traced && !single_waits_check(profile, error))
		return false;
	*results =
		(struct results){ .name = "longest",
				  .start = is_traced ? timeline->first : profile->facts.first_time,
				  .end = is_traced ? timeline->now : profile->facts.last_time,
				  .lost = timeline->lost,
				  .has_losses = timeline->losses };
	if (!is_traced)
		add_recorded_waits(&survey);
	vector_for_each(thread, &timeline->threads)
		if (is_traced && thread_is_real(*thread) &&
		    timeline_selects_thread(timeline, *thread))
			add_traced_waits(&survey, *thread);
	keep_longest(&survey);
	add_notes(&survey);

	struct table *table = results_add_table(
		results, TABLE_SHAPE("waits", wait_columns, SIZE_MAX), "The longest waits");

	vector_for_each(wait, &survey.longest) {
		results->start = MIN(results->start, wait->start);
		add_wait_row(&survey, table, wait);
	}
	add_stacks(&survey);
	add_sites(&survey);
	return true;
}
