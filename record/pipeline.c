#include "record/pipeline.h"

#include "base/clock.h"
#include "base/text.h"
#include "image/files/cache_folder.h"
#include "libsample/facts.h"
#include "record/heap/refusal.h"
#include "record/heap/stage.h"
#include "record/perf/choice.h"
#include "record/perf/sampler.h"
#include "record/preload/sampler.h"
#include "record/stages/cgroup.h"
#include "record/stages/cpu_time.h"
#include "record/stages/processes.h"
#include "record/stages/runtimes.h"
#include "record/stages/tasks.h"
#include "record/system/machine.h"
#include "record/target/target.h"
#include "record/waiting/stage.h"
#include "unwind/stage.h"

#include <config.h>

#define TURN_NS (5 * NS_PER_MS)
#define ALERT_SLEEP_NS (50 * NS_PER_MS)
#define BUSY_SLEEP_NS (500 * NS_PER_MS)
#define IDLE_SLEEP_NS NS_PER_SECOND

enum {
	EVENTS_BETWEEN_CLOCKS = 16
};

static void note_deep_stack(void *context, const struct deep_stack *stack)
{
	const struct pipeline *pipeline = context;

	pipeline->sampler->note_deep_stack(pipeline->sampler, stack);
}

static void add_frames(void *context, uint32_t pid, const struct sample *sample, struct walk *walk)
{
	const struct pipeline *pipeline = context;

	if (pipeline->heap && heap_finish_walk(pipeline->heap, pipeline->runtimes, sample, walk))
		return;
	if (WITH_LANGUAGES && pipeline->runtimes)
		runtimes_stage_add_frames(pipeline->runtimes, pid, sample, walk);
}

static struct stack_view find_other_stack(void *context, uint32_t pid, const struct sample *sample,
					  const struct walk *walk)
{
	const struct pipeline *pipeline = context;

	return runtimes_stage_find_other_stack(pipeline->runtimes, pid, sample, walk);
}

static void begin_file(void *context)
{
	const struct pipeline *pipeline = context;

	unwind_stage_forget_announced(pipeline->unwinding);
	processes_stage_forget_announced(pipeline->processes);
}

static void save_names(void *context, bool all)
{
	const struct pipeline *pipeline = context;

	image_store_save_names(pipeline->images, all);
}

bool pipeline_init(struct pipeline *pipeline, const struct record_options *options,
		   struct background *background, struct error *error)
{
	struct output_options output = options->output;

	*pipeline =
		(struct pipeline){ .options = options, .own_events.catalog = &pipeline->catalog };
	catalog_init(&pipeline->catalog);
	pipeline->statistics.catalog = &pipeline->catalog;
	if (options->heap_interval && !heap_check_target(options, error))
		return false;
	output.background = background;
	output.file_begun = begin_file;
	output.names_wanted = save_names;
	output.context = pipeline;
	pipeline->output = output_new(&output, &pipeline->catalog, error);
	if (!pipeline->output || !record_options_have_probes(options))
		return pipeline->output;
	pipeline->probes = WITH_PROBES ? probes_new(options, &pipeline->catalog, error) : NULL;
	return pipeline->probes;
}

static void detach(struct pipeline *pipeline)
{
	source_free(pipeline->stream);
	pipeline->stream = NULL;
	pipeline->sampler = NULL;
	pipeline->heap = NULL;
}

void pipeline_fini(struct pipeline *pipeline)
{
	detach(pipeline);
	if (WITH_PROBES)
		probes_free(pipeline->probes);
	output_free(pipeline->output);
	tasks_fini(&pipeline->tasks);
	image_store_free(pipeline->images);
	event_queue_fini(&pipeline->own_events);
	vector_fini(&pipeline->notes);
	statistics_fini(&pipeline->statistics);
	catalog_fini(&pipeline->catalog);
}

static struct sampler *fall_back_to_preload(struct pipeline *pipeline, struct command *command,
					    struct error *refusal)
{
	struct error second;
	struct sampler *sampler =
		preload_sampler_new(pipeline->options, command, &pipeline->catalog, &second);
	const struct error first = *refusal;

	if (sampler)
		event_queue_add_note(&pipeline->own_events, "%s; %s", first.cause, first.remedy);
	else
		error_fill(refusal, 0, "%s, and %s", first.cause, second.cause);
	error_fill_remedy(refusal, "%s", first.remedy);
	return sampler;
}

static bool records_only_heap(const struct record_options *options)
{
	return options->heap_interval && !record_options_sample_time(options) &&
	       !record_options_have_probes(options) && !options->events.count &&
	       !options->trace_groups.count;
}

static struct sampler *open_sampler(struct pipeline *pipeline, struct command *command,
				    struct error *error)
{
	const struct record_options *options = pipeline->options;
	CLEANUP(vector_fini) request_list requests = { 0 };
	struct perf_abilities abilities;

	if (records_only_heap(options))
		return probes_idle_sampler_new();
	if (WITH_PROBES && pipeline->probes)
		probes_add_requests(pipeline->probes, &requests);
	if (options->sampler == SAMPLER_PRELOAD)
		return preload_sampler_new(options, command, &pipeline->catalog, error);
	if (!perf_abilities_find(&abilities, error) ||
	    !choice_is_possible(options, &abilities, error)) {
		if (options->sampler != SAMPLER_ANY || requests.count)
			return NULL;
		if (WITH_PROBES && pipeline->probes)
			probes_note_lack_of_perf(pipeline->probes);
		return record_options_sample_time(options) || options->events.count ||
				       options->trace_groups.count
			       ? fall_back_to_preload(pipeline, command, error)
			       : probes_idle_sampler_new();
	}
	if (!choice_make(options, &abilities, &pipeline->own_events, &requests, error))
		return NULL;
	return perf_sampler_new(options, &requests, &abilities, &pipeline->catalog, error);
}

bool pipeline_attach(struct pipeline *pipeline, struct command *command, struct error *error)
{
	const struct record_options *options = pipeline->options;
	struct catalog *catalog = &pipeline->catalog;
	struct tasks *tasks = &pipeline->tasks;
	CLEANUP(buffer_fini) struct buffer description = { 0 };

	machine_queue_facts(&pipeline->own_events);
	target_describe(options, &description);
	event_queue_add_text(&pipeline->own_events, FACT_COMMAND, buffer_text(&description));
	pipeline->sampler = open_sampler(pipeline, command, error);
	if (!pipeline->sampler)
		return false;
	pipeline->images = image_store_new_live(catalog);
	if (options->no_cache || !cache_suits_recorder())
		image_store_skip_cache(pipeline->images);
	if (output_is_stream(pipeline->output))
		image_store_note_watcher(pipeline->images);
	tasks_init(tasks, pipeline->images, true);

	struct source *stream = tasks_stage_new(pipeline->sampler, tasks);

	stream = cpu_time_stage_new(stream, tasks, &options->target, catalog);
	if (WITH_PROBES && pipeline->probes)
		stream = probes_stage_new(pipeline->probes, stream, tasks, error);
	if (!stream)
		return false;
	stream = pipeline->processes =
		processes_stage_new(stream, pipeline->sampler, &options->target, catalog);
	if (options->heap_interval) {
		pipeline->heap = heap_new(stream, tasks, command, options->heap_interval,
					  records_only_heap(options), error);
		if (!pipeline->heap)
			return false;
		stream = heap_stage(pipeline->heap);
	}
	if (WITH_LANGUAGES && !options->no_runtimes)
		stream = pipeline->runtimes =
			runtimes_stage_new(stream, pipeline->sampler, tasks, options);

	const struct unwind_options unwinding = {
		.images = pipeline->images,
		.tasks = tasks,
		.recording = true,
		.keep_dumps = !options->no_dumps,
		.raw_dumps = options->raw_dumps,
		.live_kernel = machine_kernel_arch(),
		.note_deep_stack = pipeline->sampler->note_deep_stack ? note_deep_stack : NULL,
		.add_frames = add_frames,
		.find_other_stack = WITH_LANGUAGES && pipeline->runtimes ? find_other_stack : NULL,
		.context = pipeline,
		.guides = runtimes_stage_guides(pipeline->runtimes),
	};

	stream = pipeline->unwinding = unwind_stage_new(stream, catalog, &unwinding);
	if (pipeline->heap)
		stream = heap_retry_stage_new(stream, pipeline->heap);
	if (options->off_cpu)
		stream = waiting_stage_new(stream, pipeline->sampler, pipeline->runtimes, tasks,
					   options);
	pipeline->stream = cgroup_stage_new(stream, tasks, catalog);
	pipeline->attached_at = clock_now_ns();
	return true;
}

void pipeline_set_sampling(struct pipeline *pipeline, enum sampling sampling)
{
	sampler_set(pipeline->sampler, sampling);
	if (pipeline->heap)
		heap_set_sampling(pipeline->heap, sampling != SAMPLING_OFF);
}

static void deliver(struct pipeline *pipeline, const struct event *event)
{
	/* Each warning comes as a note too. */
	if (UNLIKELY(event->kind == EVENT_WARNING) && pipeline->options->quiet)
		vector_push(&pipeline->notes, event->warning);
	if (UNLIKELY(event->kind == EVENT_FACT) && text_equal(event->fact.key, FACT_NOTE) &&
	    !pipeline->options->quiet)
		vector_push(&pipeline->notes,
			    event_queue_keep_text(&pipeline->own_events, event->fact.text));
	pipeline->time = event->time;
	statistics_count_event(&pipeline->statistics, event);
	output_add(pipeline->output, event);
}

static void deliver_own_events(struct pipeline *pipeline)
{
	struct event event;

	while (event_queue_take(&pipeline->own_events, pipeline->time, &event))
		deliver(pipeline, &event);
}

enum pull pipeline_pump(struct pipeline *pipeline, size_t limit, struct error *error)
{
	struct event event;

	for (; limit; limit--) {
		const enum pull pull = source_next(pipeline->stream, &event, error);

		if (pull == PULL_WAIT)
			pipeline->due = event.due;
		if (pull != PULL_EVENT)
			return pull;
		/* Facts take their time from the stream, whose clock is the sampler's. */
		pipeline->time = event.time;
		if (UNLIKELY(!event_queue_is_empty(&pipeline->own_events)))
			deliver_own_events(pipeline);
		deliver(pipeline, &event);
	}
	return PULL_EVENT;
}

bool pipeline_work(struct pipeline *pipeline, struct error *error)
{
	const uint64_t end = clock_now_ns() + TURN_NS;
	enum pull pull;

	pipeline->due = 0;
	do
		pull = pipeline_pump(pipeline, EVENTS_BETWEEN_CLOCKS, error);
	while (pull == PULL_EVENT && clock_now_ns() < end);
	return pull != PULL_FAILED;
}

/*
 * Tasks and mappings come in bursts, and what is read about them may soon be gone. So cgrec sleeps
 * only as long as nothing of the kind has happened. A ring that fills wakes it in any case.
 */
static uint64_t choose_sleep(const struct pipeline *pipeline, uint64_t now)
{
	const bool is_busy = pipeline->time != pipeline->time_at_rest;
	/* A program's first samples show whether its stack is deep, and its tasks short. */
	const uint64_t shortest = MIN(MAX(NS_PER_MS, now - pipeline->attached_at),
				      is_busy ? ALERT_SLEEP_NS : 2 * ALERT_SLEEP_NS);

	/* JIT code may be replaced at any time. */
	if (image_store_follows_jit(pipeline->images))
		return shortest;
	return MAX(shortest,
		   MIN(now - pipeline->changed_at, is_busy ? BUSY_SLEEP_NS : IDLE_SLEEP_NS));
}

bool pipeline_rest(struct pipeline *pipeline, uint64_t due, int wake_fd)
{
	const uint64_t now = clock_now_ns();

	if (pipeline->was_woken || pipeline->changes_at_rest != pipeline->tasks.change_count)
		pipeline->changed_at = now;
	pipeline->changes_at_rest = pipeline->tasks.change_count;

	const uint64_t sleep = choose_sleep(pipeline, now);

	due = MIN(MIN(due, pipeline->due), output_due(pipeline->output));
	pipeline->time_at_rest = pipeline->time;
	if (pipeline->heap)
		wake_fd = heap_wake_fd(pipeline->heap, wake_fd);
	pipeline->was_woken = pipeline->sampler->wait(pipeline->sampler, wake_fd,
						      MIN(sleep, due - MIN(due, now)));
	return pipeline->was_woken;
}

bool pipeline_finish(struct pipeline *pipeline, struct error *error)
{
	struct error later;
	enum pull pull;

	sampler_finish(pipeline->sampler);
	do
		pull = pipeline_pump(pipeline, SIZE_MAX, error);
	while (pull == PULL_WAIT);
	image_store_save_names(pipeline->images, true);
	if (image_store_kernel_is_hidden(pipeline->images))
		event_queue_add_note(&pipeline->own_events,
				     "the kernel hides its addresses, so its frames have no names; "
				     "run: sudo sysctl kernel.kptr_restrict=0");
	deliver_own_events(pipeline);

	const bool written = output_finish(pipeline->output, pull == PULL_END ? error : &later);

	detach(pipeline);
	return written && pull == PULL_END;
}
