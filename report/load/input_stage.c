#include "report/load/input_stage.h"

#include "base/file.h"
#include "base/number.h"
#include "base/phase.h"
#include "base/text.h"
#include "image/store/store.h"
#include "import/open.h"
#include "import/trace/stage.h"
#include "libsample/facts.h"
#include "report/load/arguments.h"
#include "report/load/heap_tracker.h"
#include "report/load/latency.h"
#include "report/profile/facts.h"
#include "report/profile/not_sampled.h"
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

struct input_stage {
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
	bool shows_samples; /* to the timeline */
	bool started;
	uint64_t start; /* of the first sample */
	struct map not_sampled_ends;
	range_list times; /* all forms of --time, on this input's clock */
	frame_list frames;
};

static void input_stage_free(struct source *source)
{
	struct input_stage *stage = (struct input_stage *)source;

	source_free(stage->inner);
	vector_fini(&stage->times);
	map_fini(&stage->not_sampled_ends);
	vector_fini(&stage->frames);
	free(stage);
}

static uint64_t add_saturating(uint64_t left, uint64_t right)
{
	return left + right < left ? UINT64_MAX : left + right;
}

static void start_clock(struct input_stage *stage, uint64_t time)
{
	stage->started = true;
	stage->start = time;
	vector_for_each(range, &stage->options->filter->time_offsets)
		vector_push(&stage->times,
			    (struct number_range){ add_saturating(time, range->first),
						   add_saturating(time, range->last) });
	range_list_join(&stage->times);
	if (stage->profile->trace)
		timeline_set_window(stage->profile->trace, &stage->times);
}

static void strip_stitched(struct input_stage *stage, struct sample *sample)
{
	struct catalog *catalog = stage->profile->catalog;

	catalog_unpack_stack(catalog, sample->stack, &stage->frames);
	if (sample->stitched_frames < stage->frames.count)
		sample->stack = catalog_push_frames(catalog, 0, stage->frames.items,
						    stage->frames.count - sample->stitched_frames);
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

static bool accept_not_sampled(struct input_stage *stage, struct event *event)
{
	const uint64_t start = not_sampled_start(&stage->not_sampled_ends, event->task.tid,
						 stage->start, event->time);
	const double share = share_in_times(&stage->times, start, event->time);

	if (share < 1)
		event->sample.period = (uint64_t)((double)event->sample.period * share);
	event->sample.stack = not_sampled_stack(stage->profile->catalog);
	return event->sample.period;
}

/* A single wait counts, whole, if --time passes any of it. */
static bool is_wait_in_times(const struct input_stage *stage, const struct event *event)
{
	const uint64_t length = MIN(event->sample.wait.length, event->time);

	return stage->options->single_waits &&
	       range_list_overlap(&stage->times, event->time - length, event->time);
}

static bool accept_sample(struct input_stage *stage, struct event *event)
{
	struct sample *sample = &event->sample;

	if (!range_list_passes(&stage->options->filter->cpus, event->cpu))
		return false;
	if (UNLIKELY(stage->options->latency))
		sample->period = (uint64_t)MIN(
			(double)sample->period * latency_stage_share(stage->inner) + 0.5, 0x1p62);
	if (event_is_bare_wait(event) && !(stage->details & DETAIL_SINGLE_WAITS))
		return false;
	if (UNLIKELY(sample->end == STACK_NOT_SAMPLED))
		return accept_not_sampled(stage, event);
	if (!range_list_passes(&stage->times, event->time) && !is_wait_in_times(stage, event))
		return false;
	if (sample->stitched_frames && !stage->options->stitch)
		strip_stitched(stage, sample);
	if (UNLIKELY(!sample->stack))
		sample->stack = catalog_push_frame(stage->profile->catalog, 0, 0);
	return true;
}

static void drop_arguments(struct input_stage *stage, struct fact *fact)
{
	if (!fact->text || stage->options->keep_arguments)
		return;
	if (text_equal(fact->key, FACT_RECORDER))
		stage->is_from_cgrec = text_starts_with(fact->text, "cgrec ");
	if (!text_equal(fact->key, FACT_COMMAND))
		return;

	/* perf stores its own command line, which does not show which word is the program. */
	AUTO_FREE char *program =
		xstrndup(fact->text, stage->is_from_cgrec ? arguments_start(fact->text) : 0);

	fact->text = catalog_text(stage->profile->catalog,
				  catalog_intern_text(stage->profile->catalog, program));
}

/*
 * Anyone may have written an input, whoever owns it now, unless it is the very file that cgrec
 * created. True for the fact that says so, which goes no further.
 */
static bool take_identity(struct input_stage *stage, const struct fact *fact)
{
	if (!text_equal(fact->key, FACT_FILE_IDENTITY))
		return false;
	stage->profile->input_authors.items[stage->author_index] =
		stage->identity && fact->number == stage->identity ? stage->owner : ANY_USER;
	return true;
}

static enum pull input_stage_next(struct source *source, struct event *event, struct error *error)
{
	struct input_stage *stage = (struct input_stage *)source;
	enum pull pull;

	while ((pull = source_next(stage->inner, event, error)) == PULL_EVENT) {
		if (UNLIKELY(event->kind == EVENT_FACT) && take_identity(stage, &event->fact))
			continue;
		if (stage->event_count++ % EVENTS_PER_PROGRESS == 0)
			progress_show(&stage->profile->progress, "reading %s: %s samples",
				      text_base_name(stage->path),
				      number_format_count(stage->profile->facts.samples_read).text);
		if (UNLIKELY(!stage->started) &&
		    (event->kind == EVENT_SAMPLE || event->kind == EVENT_TRACE))
			start_clock(stage, event->time);
		if (UNLIKELY(event->kind == EVENT_PROCESS) && !stage->options->keep_arguments)
			event->process.command = "";
		if (event->kind != EVENT_SAMPLE ? stage->profile->trace != NULL
						: stage->shows_samples)
			timeline_add(stage->profile->trace, event);
		if (UNLIKELY(event->kind == EVENT_FACT))
			drop_arguments(stage, &event->fact);
		facts_note(&stage->facts, stage->profile, event);
		if (UNLIKELY(event->kind != EVENT_SAMPLE || event->sample.block) &&
		    stage->profile->heap_tracker)
			heap_tracker_add(stage->profile->heap_tracker, event, &stage->times);
		if (event->kind == EVENT_WARNING) {
			progress_clear(&stage->profile->progress);
			print_notice("%s", event->warning);
		} else if (event->kind != EVENT_SAMPLE || accept_sample(stage, event)) {
			return PULL_EVENT;
		}
	}
	if (pull == PULL_END)
		facts_end_file(&stage->facts, stage->profile);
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
		if (event.kind == EVENT_SAMPLE || event.kind == EVENT_TRACE ||
		    event.kind == EVENT_HEAP) {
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

static bool choose_times(struct input_stage *stage, struct error *error)
{
	const struct filter_options *filter = stage->options->filter;
	struct number_range span;

	vector_for_each(range, &filter->times)
		vector_push(&stage->times, *range);
	if (!filter->time_shares.count)
		return true;

	CLEANUP(phase_end) struct phase phase;

	phase_begin(&phase, &stage->profile->progress, "measuring the time for --time");
	if (!measure_span(stage->path, &span, error))
		return false;
	/* Neighbouring slices share no sample. */
	vector_for_each(range, &filter->time_shares)
		vector_push(
			&stage->times,
			(struct number_range){ time_at_share(span, range->first) + !!range->first,
					       time_at_share(span, range->last) });
	return true;
}

static enum trace_detail choose_trace_detail(const struct input_stage *stage)
{
	if (timeline_is_drawn(stage->profile->trace))
		return TRACE_WITH_SPANS;
	if (stage->details & DETAIL_MOMENTS || stage->times.count ||
	    stage->options->filter->time_offsets.count ||
	    timeline_needs_each_call(stage->profile->trace))
		return TRACE_EACH_CALL;
	return TRACE_SUMS;
}

static bool open_stages(struct input_stage *stage, int fd, struct error *error)
{
	struct unwind_options unwinding = { .images = stage->profile->images };
	struct source *input = stage->inner;
	struct stat status;

	if (stage->options->use_libunwind && !(unwinding.engine = libunwind_engine(error)))
		return false;
	image_store_note_input(
		stage->profile->images, file_birth_ns(fd),
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? modified_ns(&status) : 0);
	input = input ?: import_open(stage->path, stage->profile->catalog, error);
	if (!input)
		return false;
	range_list_join(&stage->times);
	input = trace_stage_new(input, stage->profile->catalog, stage->profile->search->kallsyms,
				choose_trace_detail(stage), &stage->times);
	stage->inner = unwind_stage_new(input, stage->profile->catalog, &unwinding);
	if (stage->options->latency)
		stage->inner = latency_stage_new(stage->inner, stage->profile->catalog);
	return true;
}

static int open_again(const struct input_stage *stage)
{
	struct error ignored;

	return text_equal(stage->path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					    : file_open_regular(stage->path, NULL, &ignored);
}

/* `fd` was opened before the input, and another file may have been put in its place since. */
static void note_identity(struct input_stage *stage, int fd)
{
	CLEANUP(file_closep) const int later_fd = open_again(stage);
	struct stat status;

	stage->author_index = stage->profile->input_authors.count;
	vector_push(&stage->profile->input_authors, ANY_USER);
	if (fstat(fd, &status) != 0 || file_identity(fd) != file_identity(later_fd))
		return;
	stage->identity = file_identity(fd);
	stage->owner = file_author(&status);
	vector_push(&stage->profile->input_authors, stage->owner);
}

struct source *input_stage_over(struct source *recording, const char *path, struct profile *profile,
				const struct load_options *options, unsigned details,
				struct error *error)
{
	struct input_stage *stage = xmalloc(sizeof *stage);

	*stage = (struct input_stage){
		.source = { input_stage_next, input_stage_free },
		.inner = recording,
		.path = path,
		.profile = profile,
		.options = options,
		.details = details | (options->single_waits ? DETAIL_SINGLE_WAITS : 0),
		.shows_samples = profile->trace && timeline_wants_samples(profile->trace),
	};

	CLEANUP(file_closep) const int fd = open_again(stage);

	if (choose_times(stage, error) && open_stages(stage, fd, error)) {
		note_identity(stage, fd);
		return &stage->source;
	}
	input_stage_free(&stage->source);
	return NULL;
}

struct source *input_stage_open(const char *path, struct profile *profile,
				const struct load_options *options, unsigned details,
				struct error *error)
{
	return input_stage_over(NULL, path, profile, options, details, error);
}
