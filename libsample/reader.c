#include "libsample/reader.h"

#include "base/clock.h"
#include "libsample/chunk.h"
#include "libsample/stack_sweep.h"
#include "libsample/table_reader.h"

#include <inttypes.h>

struct reader {
	struct source source;
	struct input *input;
	struct table_reader tables;
	struct chunk chunk;
	struct cursor records; /* what is left of the chunk */
	uint64_t chunk_offset;
	uint32_t next_number;
	bool complete; /* the newest chunk was marked as the last */
	bool ended;
	bool is_starved;	      /* the next chunk of a growing input is not all there */
	struct unknown_kinds unknown; /* until they are reported */
	uint64_t skipped_samples;
	struct buffer key, text; /* what the current event points to */
};

static void read_event_start(struct table_reader *tables, struct cursor *in, enum event_kind kind,
			     struct event *event)
{
	*event = (struct event){ .kind = kind };
	event->time = tables->context.time = cursor_delta(in, tables->context.time);
	event->task = tables->tasks.items[read_below(in, tables->tasks.count)];
	event->cpu = read_u32(in) - 1;
}

static const char *read_text(struct cursor *in, struct buffer *into)
{
	const struct cursor text = cursor_take(in, read_below(in, STRING_SIZE_LIMIT + 1));

	buffer_clear(into);
	buffer_append(into, text.at, cursor_left(&text));
	return buffer_text(into);
}

static void read_mapping(struct table_reader *tables, struct cursor *in, struct mapping *mapping)
{
	*mapping = (struct mapping){ .image = read_id(in, &tables->images) };
	mapping->path =
		catalog_text(tables->catalog, catalog_image(tables->catalog, mapping->image)->path);
	mapping->start = cursor_varint(in);
	mapping->length = cursor_varint(in);
	mapping->offset = cursor_varint(in);
	mapping->in_kernel = cursor_varint(in) & 1;
	if (!mapping->image)
		cursor_fail(in);
}

static void read_sample_time(struct format_context *context, struct cursor *in, bool exact)
{
	const uint64_t step = cursor_delta(in, 0);

	if (exact)
		context->time += step;
	else if (step)
		context->time = (context->time / NS_PER_US + step) * NS_PER_US;
}

static void read_sample_extras(struct table_reader *tables, struct cursor *in, uint64_t fields,
			       uint32_t depth, struct sample *sample)
{
	if (fields & SAMPLE_COUNT)
		sample->count = cursor_varint(in);
	if (fields & SAMPLE_CALLS)
		sample->calls = cursor_varint(in);
	if (fields & SAMPLE_STITCHED)
		sample->stitched_frames = read_below(in, depth + 1);
	if (fields & SAMPLE_PAYLOAD) {
		sample->payload_size = read_below(in, PAYLOAD_SIZE_LIMIT + 1);
		sample->payload = cursor_bytes(in, sample->payload_size);
	}
	if (fields & SAMPLE_WHOLE_WAIT)
		sample->wait = (struct single_wait){ .length = sample->period, .count = 1 };
	if (fields & SAMPLE_PREEMPTED)
		sample->wait.flags = WAIT_PREEMPTED;
	if (fields & SAMPLE_USER) {
		const uint32_t arch = dump_coder_decode(&tables->context.dumps, in, sample);

		table_reader_knows(tables, UNKNOWN_ARCH, arch, ARCH_COUNT);
		if (sample->user && sample->user->inner_frames > depth)
			cursor_fail(in);
	}
	if (fields & SAMPLE_BLOCK)
		sample->block = tables->context.block = cursor_delta(in, tables->context.block);
}

/* False for a kind that a later version added. */
static bool read_heap_change(struct table_reader *tables, struct cursor *in, struct event *event)
{
	read_event_start(tables, in, EVENT_HEAP, event);

	const uint64_t kind = cursor_varint(in);

	if (kind >= HEAP_CHANGE_KIND_COUNT)
		return false;
	event->heap.kind = (enum heap_change_kind)kind;
	event->heap.bytes = cursor_varint(in);
	if (kind == HEAP_RELEASE)
		event->heap.block = cursor_delta(in, tables->context.block);
	return true;
}

static void read_sample(struct table_reader *tables, struct cursor *in, struct event *event)
{
	struct format_context *context = &tables->context;
	const uint64_t fields = cursor_varint(in);
	size_t stack = tables->stacks.count - 1;

	tables->use_count++;
	read_sample_time(context, in, fields & SAMPLE_EXACT_TIME);
	if (fields & SAMPLE_OLD_STACK)
		stack = read_below(in, tables->stacks.count);
	if (fields & SAMPLE_TASK)
		context->task = read_below(in, tables->tasks.count);
	if (fields & SAMPLE_COUNTER)
		context->counter = read_below(in, tables->counters.count);

	uint32_t *cpu = &context->task_cpus.items[context->task];
	uint64_t *period = &context->counter_periods.items[context->counter];

	if (fields & SAMPLE_CPU)
		*cpu = read_u32(in);
	if (fields & SAMPLE_PERIOD)
		*period = cursor_delta(in, *period);
	if (fields & SAMPLE_END)
		context->end = (enum stack_end)read_below(in, STACK_END_COUNT);
	if (!context->counter)
		cursor_fail(in);
	event->kind = EVENT_SAMPLE;
	event->time = context->time;
	event->cpu = *cpu - 1;
	event->task = tables->tasks.items[context->task];
	event->sample = (struct sample){ .counter = tables->counters.items[context->counter],
					 .count = 1,
					 .period = *period,
					 .stack = table_reader_stack(tables, stack),
					 .end = context->end };
	if (fields >= SAMPLE_USER)
		read_sample_extras(tables, in, fields, tables->stack_depths.items[stack],
				   &event->sample);
	if (UNLIKELY(context->end == STACK_NOT_SAMPLED) &&
	    (event->sample.count || event->sample.stack ||
	     fields & (SAMPLE_USER | SAMPLE_PAYLOAD | SAMPLE_CALLS | SAMPLE_BLOCK |
		       SAMPLE_WHOLE_WAIT)))
		cursor_fail(in);
}

static void read_bare_wait(struct table_reader *tables, struct cursor *in, struct event *event)
{
	struct sample *sample = &event->sample;

	tables->use_count++;
	read_event_start(tables, in, EVENT_SAMPLE, event);
	*sample = (struct sample){ .counter = read_id(in, &tables->counters) };
	sample->stack = table_reader_stack(tables, read_below(in, tables->stacks.count));
	sample->end = (enum stack_end)read_below(in, STACK_END_COUNT);
	sample->wait.length = cursor_varint(in);
	sample->wait.count = read_u32(in);
	sample->wait.flags = (uint32_t)cursor_varint(in) & WAIT_FLAGS;
	if (!sample->counter || !sample->wait.count || sample->end == STACK_NOT_SAMPLED)
		cursor_fail(in);
}

/* False for a change that this version does not know. */
static bool read_process(struct reader *reader, struct cursor *in, struct event *event)
{
	reader->tables.use_count++;
	read_event_start(&reader->tables, in, EVENT_PROCESS, event);

	const uint64_t change = cursor_varint(in);

	if (change >= PROCESS_CHANGE_COUNT)
		return false;
	event->process.change = (enum process_change)change;
	event->process.parent = read_u32(in);
	event->process.command = read_text(in, &reader->text);
	return true;
}

/* False for a record that is no event. */
static bool read_record(struct reader *reader, uint64_t kind, struct cursor *in,
			struct event *event)
{
	struct table_reader *tables = &reader->tables;

	switch (kind) {
	case RECORD_SAMPLE:
		read_sample(tables, in, event);
		if (LIKELY(event->sample.counter != COUNTER_SKIPPED))
			return true;
		reader->skipped_samples += in->failed ? 0 : event->sample.count;
		return false;
	case RECORD_WAIT:
		read_bare_wait(tables, in, event);
		return event->sample.counter != COUNTER_SKIPPED;
	case RECORD_PROCESS:
		return read_process(reader, in, event);
	case RECORD_FACT:
		read_event_start(tables, in, EVENT_FACT, event);
		event->fact.key = read_text(in, &reader->key);
		event->fact.text = read_text(in, &reader->text);
		event->fact.number = cursor_varint(in);
		return true;
	case RECORD_LOSS:
		read_event_start(tables, in, EVENT_LOSS, event);
		event->loss.cause = (enum loss_cause)read_below(in, LOSS_CAUSE_COUNT);
		event->loss.count = cursor_varint(in);
		return true;
	case RECORD_MAP:
		read_event_start(tables, in, EVENT_MAP, event);
		read_mapping(tables, in, &event->mapping);
		return true;
	case RECORD_HEAP:
		return read_heap_change(tables, in, event);
	case RECORD_EXEC:
		read_event_start(tables, in, EVENT_EXEC, event);
		return true;
	default:
		table_reader_define(tables, kind, in);
		return false;
	}
}

static enum pull give_warning(struct reader *reader, struct event *event)
{
	*event = (struct event){ .kind = EVENT_WARNING,
				 .time = reader->tables.context.time,
				 .cpu = CPU_UNKNOWN,
				 .warning = buffer_text(&reader->text) };
	return PULL_EVENT;
}

static enum pull end_with_warning(struct reader *reader, struct event *event, const char *problem,
				  const char *advice)
{
	const uint64_t size = input_size(reader->input);
	const struct error *failure = input_failure(reader->input);

	buffer_clear(&reader->text);
	buffer_printf(&reader->text, "%s %s at byte %" PRIu64, input_name(reader->input), problem,
		      reader->chunk_offset);
	if (size > reader->chunk_offset)
		buffer_printf(&reader->text, " of %" PRIu64, size);
	buffer_printf(&reader->text, " (%s); only what comes before is reported",
		      failure ? failure->cause : advice);
	reader->ended = true;
	return give_warning(reader, event);
}

/* After the last record, gives a warning for each sort of thing that was passed over. */
static enum pull warn_of_unknown(struct reader *reader, struct event *event)
{
	static const struct {
		const char *name, *result;
	} sorts[UNKNOWN_KIND_COUNT] = {
		[UNKNOWN_ARCH] = { "an architecture",
				   "stored stack dumps from there on are not walked" },
		[UNKNOWN_EVENT] = { "a kind of event", "its samples are left out" },
		[UNKNOWN_IMAGE] = { "a kind of image", "its frames may have no names" },
	};
	uint32_t *numbers = reader->unknown.numbers;
	size_t sort = 0;

	while (sort < UNKNOWN_KIND_COUNT && !numbers[sort])
		sort++;
	if (sort == UNKNOWN_KIND_COUNT)
		return PULL_END;
	buffer_clear(&reader->text);
	buffer_printf(&reader->text, "%s has %s that this version does not know (number %u), so %s",
		      input_name(reader->input), sorts[sort].name, numbers[sort],
		      sorts[sort].result);
	if (sort == UNKNOWN_EVENT)
		buffer_printf(&reader->text, " (%" PRIu64 " in all)", reader->skipped_samples);
	buffer_append_text(&reader->text, "; upgrade cgprof");
	numbers[sort] = 0;
	return give_warning(reader, event);
}

static enum pull end_at_damage(struct reader *reader, struct event *event)
{
	return end_with_warning(reader, event, "is damaged", "copy it again if you can");
}

static enum pull refuse(struct reader *reader, const char *limit, struct error *error)
{
	error_set(error, "%s passes the limit on %s at byte %" PRIu64, input_name(reader->input),
		  limit, reader->chunk_offset);
	error_remedy(error, "cgrec writes no such file, so record or copy it again");
	return PULL_FAILED;
}

/* Recordings may be joined end to end, as cat does to rotated files. */
static bool begin_next_recording(struct reader *reader, struct error *error)
{
	table_reader_fini(&reader->tables);
	table_reader_init(&reader->tables, reader->tables.catalog, &reader->unknown);
	reader->next_number = 0;
	reader->complete = false;
	return chunk_read_file_header(reader->input, error);
}

/* PULL_WAIT: the chunk is ready to be read, unless the reader is starved. */
static enum pull load_chunk(struct reader *reader, struct event *event, struct error *error)
{
	const struct cursor ahead = input_peek(reader->input, FILE_HEADER_SIZE);

	if (reader->complete && cursor_left(&ahead) >= FILE_HEADER_SIZE &&
	    chunk_is_file_header(ahead) && !begin_next_recording(reader, error))
		return PULL_FAILED;
	reader->chunk_offset = input_offset(reader->input);

	const enum chunk_result result = chunk_read(reader->input, &reader->chunk);

	if (reader->complete && result == CHUNK_NONE && !input_failure(reader->input))
		return PULL_END;
	reader->is_starved = !reader->complete && (result == CHUNK_NONE || result == CHUNK_CUT) &&
			     input_is_growing(reader->input);
	if (reader->is_starved)
		return PULL_WAIT;
	if (reader->complete)
		return end_with_warning(reader, event, "has other data",
					"the recording before it is complete");
	if (result == CHUNK_NONE || result == CHUNK_CUT)
		return end_with_warning(reader, event, "is cut short",
					"cgrec is still running, was killed or could not write");
	/* After sound chunks, an absurd size is far likelier damage than a claim. */
	if (result == CHUNK_TOO_LARGE && reader->chunk_offset == FILE_HEADER_SIZE)
		return refuse(reader, "the size of a chunk", error);
	if (result != CHUNK_READ || reader->chunk.number != reader->next_number)
		return end_at_damage(reader, event);
	reader->next_number = (reader->next_number + 1) & CHUNK_NUMBER_MASK;
	reader->complete = reader->chunk.type == CHUNK_LAST_RECORDS;
	if (reader->complete || reader->chunk.type == CHUNK_RECORDS)
		reader->records =
			cursor_over(reader->chunk.records.bytes, reader->chunk.records.size);
	return PULL_WAIT;
}

static enum pull reader_next(struct source *source, struct event *event, struct error *error)
{
	struct reader *reader = (struct reader *)source;

	while (!reader->ended) {
		if (!cursor_left(&reader->records)) {
			const enum pull pull = load_chunk(reader, event, error);

			reader->ended |= pull == PULL_END;
			if (reader->is_starved)
				event->due = NEVER;
			if (reader->is_starved || (pull != PULL_WAIT && pull != PULL_END))
				return pull;
			continue;
		}

		const uint64_t kind = cursor_varint(&reader->records);
		struct cursor body = cursor_take(&reader->records, cursor_varint(&reader->records));
		const bool is_event = !body.failed && read_record(reader, kind, &body, event);

		if (reader->tables.limit_passed)
			return refuse(reader, reader->tables.limit_passed, error);
		if (body.failed)
			return end_at_damage(reader, event);
		if (is_event)
			return PULL_EVENT;
	}
	return warn_of_unknown(reader, event);
}

static void reader_free(struct source *source)
{
	struct reader *reader = (struct reader *)source;

	table_reader_fini(&reader->tables);
	chunk_fini(&reader->chunk);
	buffer_fini(&reader->key);
	buffer_fini(&reader->text);
	free(reader);
}

struct source *reader_new(struct input *input, struct catalog *catalog, struct error *error)
{
	if (!chunk_read_file_header(input, error))
		return NULL;

	struct reader *reader = xcalloc(1, sizeof *reader);

	reader->source = (struct source){ reader_next, reader_free };
	reader->input = input;
	reader->records = cursor_over(NULL, 0);
	table_reader_init(&reader->tables, catalog, &reader->unknown);
	return &reader->source;
}

void reader_keep_stacks(struct source *source, struct stack_sweep *sweep)
{
	struct table_reader *tables = &((struct reader *)source)->tables;

	vector_for_each(stack, &tables->stacks)
		*stack = stack_sweep_keep(sweep, *stack);
	tables->same_stacks = 1;
}
