#include "report/load/feed.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "image/store/store.h"
#include "import/open.h"
#include "import/trace/stage.h"
#include "libsample/facts.h"
#include "report/cli/phase.h"
#include "report/load/arguments.h"
#include "report/load/facts.h"
#include "report/load/not_sampled.h"
#include "report/trace/trace.h"
#include "unwind/stage.h"
#include "unwind/walk/libunwind.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	EVENTS_PER_PROGRESS = 1024
};

struct feed {
	struct source source;
	struct source *inner;
	const char *path;
	struct profile *profile;
	const struct load_options *options;
	unsigned details;
	struct file_facts facts;
	uint64_t event_count;
	uint64_t identity;   /* file_identity() of the input, or 0 */
	size_t author_index; /* of its entry in the profile's `input_authors` */
	uint32_t owner;
	bool is_from_cgrec;
	bool started;
	uint64_t start; /* of the first sample */
	struct map not_sampled_ends;
	range_list times; /* all forms of --time, on this input's clock */
	frame_list frames;
};

static void feed_free(struct source *source)
{
	struct feed *feed = (struct feed *)source;

	source_free(feed->inner);
	vector_fini(&feed->times);
	map_fini(&feed->not_sampled_ends);
	vector_fini(&feed->frames);
	free(feed);
}

static uint64_t add_saturating(uint64_t left, uint64_t right)
{
	return left + right < left ? UINT64_MAX : left + right;
}

static void start_clock(struct feed *feed, uint64_t time)
{
	feed->started = true;
	feed->start = time;
	vector_for_each(range, &feed->options->filter->time_offsets)
		vector_push(&feed->times,
			    (struct number_range){ add_saturating(time, range->first),
						   add_saturating(time, range->last) });
	range_list_join(&feed->times);
	if (feed->profile->trace)
		timeline_set_window(feed->profile->trace, &feed->times);
}

static void strip_stitched(struct feed *feed, struct sample *sample)
{
	struct catalog *catalog = feed->profile->catalog;

	catalog_unpack_stack(catalog, sample->stack, &feed->frames);
	if (sample->stitched_frames < feed->frames.count)
		sample->stack = catalog_push_frames(catalog, 0, feed->frames.items,
						    feed->frames.count - sample->stitched_frames);
	sample->stitched_frames = 0;
	sample->end = STACK_DUMP_EXHAUSTED;
}

/* The share of a stretch of time that --time passes. Its ranges may overlap. */
static double share_in_times(const range_list *times, uint64_t start, uint64_t end)
{
	enum {
		STEPS = 1000
	};
	unsigned inside = 0;

	if (!times->count)
		return 1;
	for (unsigned step = 0; step < STEPS; step++)
		inside += range_list_passes(times, start + (end - start) * (2 * step + 1) /
								   (2 * (uint64_t)STEPS));
	return (double)inside / STEPS;
}

static bool accept_not_sampled(struct feed *feed, struct event *event)
{
	const uint64_t start = not_sampled_start(&feed->not_sampled_ends, event->task.tid,
						 feed->start, event->time);
	const double share = share_in_times(&feed->times, start, event->time);

	if (share < 1)
		event->sample.period = (uint64_t)((double)event->sample.period * share);
	event->sample.stack = not_sampled_stack(feed->profile->catalog);
	return event->sample.period;
}

static bool accept_sample(struct feed *feed, struct event *event)
{
	struct sample *sample = &event->sample;

	if (!range_list_passes(&feed->options->filter->cpus, event->cpu))
		return false;
	if (UNLIKELY(sample->end == STACK_NOT_SAMPLED))
		return accept_not_sampled(feed, event);
	if (!range_list_passes(&feed->times, event->time))
		return false;
	if (sample->stitched_frames && !feed->options->stitch)
		strip_stitched(feed, sample);
	if (UNLIKELY(!sample->stack))
		sample->stack = catalog_push_frame(feed->profile->catalog, 0, 0);
	return true;
}

static void drop_arguments(struct feed *feed, struct fact *fact)
{
	if (!fact->text || feed->options->keep_arguments)
		return;
	if (text_equal(fact->key, FACT_RECORDER))
		feed->is_from_cgrec = text_starts_with(fact->text, "cgrec ");
	if (!text_equal(fact->key, FACT_COMMAND))
		return;

	/* perf stores its own command line, which does not show which word is the program. */
	AUTO_FREE char *program =
		xstrndup(fact->text, feed->is_from_cgrec ? arguments_start(fact->text) : 0);

	fact->text = catalog_text(feed->profile->catalog,
				  catalog_intern_text(feed->profile->catalog, program));
}

/*
 * Anyone may have written an input, whoever owns it now, unless it is the very file that cgrec
 * created. True for the fact that says so, which goes no further.
 */
static bool take_identity(struct feed *feed, const struct fact *fact)
{
	if (!text_equal(fact->key, FACT_FILE_IDENTITY))
		return false;
	feed->profile->input_authors.items[feed->author_index] =
		feed->identity && fact->number == feed->identity ? feed->owner : ANY_USER;
	return true;
}

static enum pull feed_next(struct source *source, struct event *event, struct error *error)
{
	struct feed *feed = (struct feed *)source;
	enum pull pull;

	while ((pull = source_next(feed->inner, event, error)) == PULL_EVENT) {
		if (UNLIKELY(event->kind == EVENT_FACT) && take_identity(feed, &event->fact))
			continue;
		if (feed->event_count++ % EVENTS_PER_PROGRESS == 0)
			progress_show(&feed->profile->progress, "reading %s: %s samples",
				      text_base_name(feed->path),
				      number_format_count(feed->profile->facts.samples_read).text);
		if (UNLIKELY(!feed->started) &&
		    (event->kind == EVENT_SAMPLE || event->kind == EVENT_TRACE))
			start_clock(feed, event->time);
		if (event->kind != EVENT_SAMPLE && feed->profile->trace)
			timeline_add(feed->profile->trace, event);
		if (UNLIKELY(event->kind == EVENT_FACT))
			drop_arguments(feed, &event->fact);
		facts_note(&feed->facts, feed->profile, event);
		if (event->kind == EVENT_WARNING) {
			progress_clear(&feed->profile->progress);
			print_notice("%s", event->warning);
		} else if (event->kind != EVENT_SAMPLE || accept_sample(feed, event)) {
			return PULL_EVENT;
		}
	}
	if (pull == PULL_END)
		facts_end_file(&feed->facts, feed->profile);
	return pull;
}

/* Reads the input once beforehand. */
static bool measure_span(const char *path, struct number_range *span, struct error *error)
{
	CLEANUP(catalog_fini) struct catalog catalog;
	struct event event;
	struct stat status;
	enum pull pull;

	catalog_init(&catalog);
	if (text_equal(path, "-") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
		error_set(error,
			  "--time with percentages reads the input twice, so it needs a file");
		return error_remedy(error, "save the input first, or give seconds, as in +0.5,+2");
	}

	CLEANUP(source_freep) struct source *source = import_open(path, &catalog, error);

	if (!source)
		return false;
	*span = (struct number_range){ UINT64_MAX, 0 };
	while ((pull = source_next(source, &event, error)) == PULL_EVENT)
		if (event.kind == EVENT_SAMPLE || event.kind == EVENT_TRACE) {
			span->first = MIN(span->first, event.time);
			span->last = MAX(span->last, event.time);
		}
	span->first = MIN(span->first, span->last);
	return pull == PULL_END;
}

static uint64_t time_at_share(struct number_range span, uint64_t share)
{
	const uint64_t length = span.last - span.first;

	return span.first + length / TIME_SHARE_WHOLE * share +
	       length % TIME_SHARE_WHOLE * share / TIME_SHARE_WHOLE;
}

static bool choose_times(struct feed *feed, struct error *error)
{
	const struct filter_options *filter = feed->options->filter;
	struct number_range span;

	vector_for_each(range, &filter->times)
		vector_push(&feed->times, *range);
	if (!filter->time_shares.count)
		return true;

	CLEANUP(phase_end) struct phase phase;

	phase_begin(&phase, &feed->profile->progress, "measuring the time for --time");
	if (!measure_span(feed->path, &span, error))
		return false;
	/* Neighbouring slices share no sample. */
	vector_for_each(range, &filter->time_shares)
		vector_push(
			&feed->times,
			(struct number_range){ time_at_share(span, range->first) + !!range->first,
					       time_at_share(span, range->last) });
	return true;
}

static enum trace_detail choose_trace_detail(const struct feed *feed)
{
	if (timeline_is_drawn(feed->profile->trace))
		return TRACE_WITH_SPANS;
	if (feed->details & DETAIL_MOMENTS || feed->times.count ||
	    feed->options->filter->time_offsets.count ||
	    timeline_needs_each_call(feed->profile->trace))
		return TRACE_EACH_CALL;
	return TRACE_SUMS;
}

static bool open_stages(struct feed *feed, int fd, struct error *error)
{
	struct unwind_options unwinding = { .images = feed->profile->images };
	struct source *input;
	struct stat status;

	if (feed->options->use_libunwind && !(unwinding.engine = libunwind_engine(error)))
		return false;
	image_store_note_input(
		feed->profile->images, file_birth_ns(fd),
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? modified_ns(&status) : 0);
	input = import_open(feed->path, feed->profile->catalog, error);
	if (!input)
		return false;
	range_list_join(&feed->times);
	input = trace_stage_new(input, feed->profile->catalog, feed->profile->search->kallsyms,
				choose_trace_detail(feed), &feed->times);
	feed->inner = unwind_stage_new(input, feed->profile->catalog, &unwinding);
	return true;
}

static int open_again(const struct feed *feed)
{
	struct error ignored;

	return text_equal(feed->path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					   : file_open_regular(feed->path, NULL, &ignored);
}

/* `fd` was opened before the input, and another file may have been put in its place since. */
static void note_identity(struct feed *feed, int fd)
{
	CLEANUP(file_closep) const int later_fd = open_again(feed);
	struct stat status;

	feed->author_index = feed->profile->input_authors.count;
	vector_push(&feed->profile->input_authors, ANY_USER);
	if (fstat(fd, &status) != 0 || file_identity(fd) != file_identity(later_fd))
		return;
	feed->identity = file_identity(fd);
	feed->owner = file_author(&status);
}

struct source *feed_open(const char *path, struct profile *profile,
			 const struct load_options *options, unsigned details, struct error *error)
{
	struct feed *feed = xmalloc(sizeof *feed);

	*feed = (struct feed){
		.source = { feed_next, feed_free },
		.path = path,
		.profile = profile,
		.options = options,
		.details = details,
	};

	CLEANUP(file_closep) const int fd = open_again(feed);

	if (choose_times(feed, error) && open_stages(feed, fd, error)) {
		note_identity(feed, fd);
		return &feed->source;
	}
	feed_free(&feed->source);
	return NULL;
}
