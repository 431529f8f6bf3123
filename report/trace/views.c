/* The overview and the analyses as cgreport's views. */
#include "base/suggest.h"
#include "base/text.h"
#include "report/profile/profile.h"
#include "report/trace/analyses/analyses.h"
#include "report/trace/analyses/longest.h"
#include "report/trace/timeline/syscall_names.h"

bool trace_misses_switches(const struct timeline *timeline)
{
	return timeline_has_events(timeline) && timeline->kind_counts[TRACE_SWITCH] &&
	       timeline->misses_switches;
}

static void warn_of_command(const struct timeline *timeline, const char *comm)
{
	struct suggestion nearest = suggestion_for(comm);

	vector_for_each(thread, &timeline->threads) {
		if (text_equal(comm, timeline_thread_name(timeline, *thread)))
			return;
		suggestion_offer(&nearest, timeline_thread_name(timeline, *thread));
	}
	if (nearest.best)
		print_notice("--comms: no thread is named '%s'; did you mean '%s'?", comm,
			     nearest.best);
	else
		print_notice("--comms: no thread is named '%s'; a thread goes by its last name",
			     comm);
}

/* A filter that cannot do what it was asked would otherwise look like an answer. */
static void warn_of_filters(const struct timeline *timeline, const struct filter_options *filter)
{
	bool knows_processes = false;

	vector_for_each(comm, &filter->comms)
		warn_of_command(timeline, *comm);
	vector_for_each(thread, &timeline->threads)
		knows_processes |= (*thread)->pid != 0;
	if (filter->pids.count && !knows_processes)
		print_notice("--pid: the trace has no TGID column, so only a main thread is "
			     "matched; give the others with --tid, or turn on ftrace's option "
			     "record-tgid");
	if (filter->dsos.count || filter->symbols.count || filter->focus || filter->ignore ||
	    filter->event)
		print_notice("a trace's events have no stacks, so only the filters of threads, "
			     "CPUs and time apply");
}

/* CSV has no room for the notes, nor for more than one table. */
static void say_what_csv_omits(const struct results *results)
{
	CLEANUP(buffer_fini) struct buffer others = { 0 };

	vector_for_each(note, &results->notes)
		print_notice("%s", string_set_text(&results->strings, *note));
	for (size_t i = 1; i < results->tables.count; i++)
		buffer_printf(&others, "%s%s", i > 1 ? ", " : "", results->tables.items[i]->key);
	if (others.size)
		print_notice("this is the table '%s'; --table picks another: %s",
			     results->tables.items[0]->key, buffer_text(&others));
}

static bool write_results(struct results *results, const struct trace_options *options, FILE *out,
			  struct error *error)
{
	if (options->table && !results_select_table(results, options->table, error))
		return false;
	if (options->output->format == FORMAT_JSON)
		results_write_json(results, out);
	else if (options->output->format == FORMAT_CSV)
		results_write_csv(results, out);
	else
		results_write_text(results, options->output->color, out);
	if (options->output->format == FORMAT_CSV && !options->output->quiet)
		say_what_csv_omits(results);
	return true;
}

bool trace_write_overview(FILE *out, const struct profile *profile,
			  const struct trace_options *options, struct error *error)
{
	CLEANUP(results_fini) struct results results = { 0 };

	if (!options->output->quiet)
		warn_of_filters(profile->trace, options->filter);
	analyses_overview(profile->trace, &results);
	return write_results(&results, options, out, error);
}

bool trace_write_analysis(FILE *out, const struct profile *profile,
			  const struct trace_options *options, struct error *error)
{
	CLEANUP(results_fini) struct results results = { 0 };
	const bool is_complete = options->table || options->output->format != FORMAT_TEXT;

	if (!options->output->quiet && timeline_has_events(profile->trace))
		warn_of_filters(profile->trace, options->filter);
	if (!analyses_run(profile->trace, options->analysis, is_complete, &results, error))
		return false;
	if (!options->output->quiet && results.names_syscalls)
		syscall_names_warn(profile->trace);
	return write_results(&results, options, out, error);
}

bool trace_write_longest(FILE *out, const struct profile *profile,
			 const struct trace_options *options, struct error *error)
{
	CLEANUP(results_fini) struct results results = { 0 };

	return longest_analyse(profile, options, &results, error) &&
	       write_results(&results, options, out, error);
}
