#include "report/load/pack.h"

#include "base/phase.h"
#include "libsample/facts.h"
#include "libsample/reader.h"
#include "libsample/writer.h"
#include "report/load/event_plan.h"
#include "report/load/input_stage.h"
#include "report/load/jit_samples.h"
#include "report/load/path_builder.h"
#include "report/profile/filter.h"
#include "report/profile/not_sampled.h"
#include "report/profile/single_waits.h"

/*
 * Names are known only once all input is read, and a pipe cannot be read again. So the walked
 * events wait in a recording in memory, at a few bytes a sample.
 */
struct packer {
	struct profile *profile;
	const struct load_options *options;
	struct writer *writer;
	struct buffer bytes; /* what the writer has made */
	struct chunk chunk;
	struct jit_samples *held_jit;
	struct aggregator aggregator;
	struct event_plan plan;
	struct stack_symbolizer *symbolizer;
	struct path_builder *paths;
	struct filter *filter;
	VECTOR(stack_id) named_stacks; /* by stack */
	VECTOR(stack_id) pending;
	bool has_room_for_tail_callers;
};

static void packer_fini(struct packer *packer)
{
	writer_free(packer->writer);
	buffer_fini(&packer->bytes);
	chunk_fini(&packer->chunk);
	jit_samples_free(packer->held_jit);
	aggregator_fini(&packer->aggregator);
	event_plan_fini(&packer->plan);
	path_builder_free(packer->paths);
	stack_symbolizer_free(packer->symbolizer);
	filter_free(packer->filter);
	vector_fini(&packer->named_stacks);
	vector_fini(&packer->pending);
}

static void begin_recording(struct packer *packer)
{
	writer_free(packer->writer);
	packer->writer = writer_new(packer->profile->catalog);
	packer->bytes = (struct buffer){ 0 };
	chunk_append_file_header(&packer->bytes);
}

static void take_chunk(struct packer *packer, bool last)
{
	if (writer_take_chunk(packer->writer, last, &packer->chunk))
		chunk_pack(&packer->chunk, &packer->bytes);
}

static void add_event(struct packer *packer, const struct event *event)
{
	writer_add(packer->writer, event);
	if (writer_is_full(packer->writer))
		take_chunk(packer, false);
}

static void hold_event(struct packer *packer, struct event event)
{
	if (event.kind == EVENT_SAMPLE) {
		event.sample.user = NULL;
		aggregator_add(&packer->aggregator, &event, 0, 0, 0);
		if (event_is_not_sampled(&event))
			event.sample.stack = 0;
	}
	if (event.kind == EVENT_SAMPLE || event.kind == EVENT_FACT || event.kind == EVENT_LOSS ||
	    event.kind == EVENT_HEAP || event.kind == EVENT_PROCESS)
		add_event(packer, &event);
}

static bool hold_jit_samples(struct packer *packer, struct error *error)
{
	struct source *source = jit_samples_release(packer->held_jit);
	struct event event;
	enum pull pull;

	while ((pull = source_next(source, &event, error)) == PULL_EVENT)
		hold_event(packer, event);
	return pull == PULL_END;
}

static bool hold_input(struct packer *packer, const char *path, struct error *error)
{
	CLEANUP(source_freep)
	struct source *stage = input_stage_open(path, packer->profile, packer->options,
						DETAIL_MOMENTS | DETAIL_SINGLE_WAITS, error);
	bool has_trace = false, has_payloads = false;
	struct event event;
	enum pull pull;

	if (!stage)
		return false;
	while ((pull = source_next(stage, &event, error)) == PULL_EVENT) {
		has_trace |= event.kind == EVENT_TRACE;
		has_payloads |= event.kind == EVENT_SAMPLE && event.sample.payload_size;
		if (!jit_samples_hold(packer->held_jit, &event))
			hold_event(packer, event);
	}
	if (pull == PULL_END && has_trace && !has_payloads) {
		error_set(error, "%s is a kernel trace, whose events a recording cannot hold",
			  path);
		return error_remedy(error, "it needs no binaries, so send it as it is");
	}
	return pull == PULL_END;
}

static void add_closing_fact(struct packer *packer, struct fact fact)
{
	add_event(packer, &(struct event){ .kind = EVENT_FACT,
					   .time = packer->profile->facts.last_time,
					   .cpu = CPU_UNKNOWN,
					   .fact = fact });
}

static void add_closing_facts(struct packer *packer)
{
	const struct profile_facts *facts = &packer->profile->facts;

	/* In one file a later value would replace an earlier one. */
	if (facts->file_count > 1) {
		add_closing_fact(packer, (struct fact){ FACT_PARTS, "", facts->part_count });
		add_closing_fact(packer, (struct fact){ FACT_DURATION, "", facts->duration });
		add_closing_fact(packer, (struct fact){ FACT_USER_TIME, "", facts->user_time });
		add_closing_fact(packer, (struct fact){ FACT_KERNEL_TIME, "", facts->kernel_time });
	}
	if (facts->partly_read) {
		add_closing_fact(packer, (struct fact){ FACT_INCOMPLETE, "", true });
		add_closing_fact(
			packer,
			(struct fact){
				FACT_NOTE,
				"this was packed from a file that was cut short or damaged" });
	}
}

/* Tail callers can double the depth of a stack, and a recording has a limit on that. */
static bool can_double_depths(const struct catalog *catalog)
{
	const size_t count = catalog->stacks.count;
	AUTO_FREE uint32_t *depths = xcalloc(count, sizeof *depths);

	for (stack_id id = 1; id < count; id++) {
		depths[id] = depths[catalog_stack(catalog, id)->callers] + 1;
		if (depths[id] > STACK_DEPTH_LIMIT / 2)
			return false;
	}
	return true;
}

static frame_id tail_caller_of(const struct packer *packer, stack_id stack)
{
	return packer->has_room_for_tail_callers
		       ? stack_symbolizer_tail_caller(packer->symbolizer, stack)
		       : 0;
}

static stack_id name_stack(struct packer *packer, stack_id stack)
{
	struct catalog *catalog = packer->profile->catalog;
	stack_id *named = packer->named_stacks.items, result;

	for (; stack && !named[stack]; stack = catalog_stack(catalog, stack)->callers)
		vector_push(&packer->pending, stack);
	result = named[stack];
	while (packer->pending.count) {
		stack = packer->pending.items[--packer->pending.count];

		const frame_id id = stack_symbolizer_frame(packer->symbolizer, stack);
		const frame_id tail_caller = tail_caller_of(packer, stack);
		struct frame frame = *catalog_frame(catalog, id);

		if (tail_caller)
			result = catalog_push_frame(catalog, result, tail_caller);
		frame.place = stack_symbolizer_place(packer->symbolizer, id);
		result = catalog_push_frame(catalog, result, catalog_intern_frame(catalog, &frame));
		named[stack] = result;
	}
	return result;
}

/* A tail caller is known from the frame outside it, so it is stitched if that one is. */
static uint32_t count_stitched(struct packer *packer, const struct sample *sample)
{
	const struct catalog *catalog = packer->profile->catalog;
	uint32_t count = sample->stitched_frames, depth = 0;

	if (!count)
		return 0;
	for (stack_id at = sample->stack; at; at = catalog_stack(catalog, at)->callers)
		depth++;
	for (stack_id at = sample->stack; at; at = catalog_stack(catalog, at)->callers)
		count += --depth <= sample->stitched_frames && tail_caller_of(packer, at);
	return count;
}

static bool passes_filters(struct packer *packer, const struct event *event)
{
	const struct sample *sample = &event->sample;

	if (!packer->plan.routes.items[sample->counter].wanted)
		return false;

	const struct thread thread = profile_describe_task(packer->profile, &event->task, 0);
	const path_id path = path_builder_path(packer->paths,
					       event_is_not_sampled(event)
						       ? not_sampled_stack(packer->profile->catalog)
						       : sample->stack,
					       true);

	return filter_passes_thread(packer->filter, &thread) &&
	       filter_passes_path(packer->filter, path) && filter_passes_leaf(packer->filter, path);
}

/* With --min-duration, a wait's time and the record of its length are made anew. */
static void add_single_wait(struct packer *packer, struct event event)
{
	const struct single_wait wait = event.sample.wait;

	event.sample.wait = (struct single_wait){ .flags = wait.flags & WAIT_PREEMPTED };
	add_event(packer, &event);
	event.sample.wait = wait;
	event.sample.count = event.sample.period = 0;
	add_event(packer, &event);
}

/* The held recording is read into the same catalog, so its stacks have the ids that they had. */
static bool write_named(struct packer *packer, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer held = packer->bytes;
	CLEANUP(input_freep) struct input *input = input_over(held.bytes, held.size, "--pack");
	CLEANUP(source_freep)
	struct source *reader = reader_new(input, packer->profile->catalog, error);
	const uint64_t min_duration = packer->options->filter->min_duration;
	struct event event;
	enum pull pull;

	begin_recording(packer);
	if (!reader)
		return false;
	while ((pull = source_next(reader, &event, error)) == PULL_EVENT) {
		if (event.kind == EVENT_SAMPLE) {
			if (event.sample.stack >= packer->named_stacks.count)
				return error_set(
					error,
					"--pack: a name or stack is beyond what a recording holds");
			if (!passes_filters(packer, &event) ||
			    (min_duration && !single_waits_select(packer->profile->catalog,
								  &event.sample, min_duration)))
				continue;
			event.sample.stitched_frames = count_stitched(packer, &event.sample);
			event.sample.stack = name_stack(packer, event.sample.stack);
		}
		if (min_duration && event.kind == EVENT_SAMPLE && event.sample.wait.count)
			add_single_wait(packer, event);
		else
			add_event(packer, &event);
	}
	while (writer_owes_symbols(packer->writer))
		take_chunk(packer, false);
	take_chunk(packer, true);
	return pull == PULL_END;
}

bool pack_inputs(struct buffer *recording, struct profile *profile,
		 const struct load_options *options, struct error *error)
{
	CLEANUP(packer_fini)
	struct packer packer = {
		.profile = profile,
		.options = options,
		.held_jit = jit_samples_new(profile->images, true),
		.filter = filter_new(profile, options->filter, error),
	};

	if (!packer.filter)
		return false;
	begin_recording(&packer);
	vector_for_each(path, &options->inputs)
		if (!hold_input(&packer, *path, error))
			return false;
	if (!hold_jit_samples(&packer, error) ||
	    (options->single_waits && !single_waits_check(profile, error)))
		return false;
	aggregator_flush(&packer.aggregator);
	add_closing_facts(&packer);
	take_chunk(&packer, true);
	if (!event_plan_make(&packer.plan, profile, &packer.aggregator, options->filter->event,
			     error))
		return false;

	CLEANUP(phase_end) struct phase phase;

	phase_begin(&phase, &profile->progress, "naming functions and packing");
	vector_extend_to(&packer.named_stacks, profile->catalog->stacks.count);
	packer.has_room_for_tail_callers = can_double_depths(profile->catalog);
	packer.symbolizer =
		stack_symbolizer_new(profile, &options->naming, DETAIL_LINES | DETAIL_UNITS);
	packer.paths = path_builder_new(profile, packer.symbolizer, &options->naming,
					DETAIL_LINES | DETAIL_UNITS);
	vector_for_each(row, &packer.aggregator.rows)
		stack_symbolizer_want(packer.symbolizer, row->key.stack, row->weight.samples);
	stack_symbolizer_resolve(packer.symbolizer);
	if (!write_named(&packer, error))
		return false;
	*recording = packer.bytes;
	packer.bytes = (struct buffer){ 0 };
	return true;
}
