#include "libsample/writer.h"

#include "libsample/table_writer.h"

enum {
	FULL_CHUNK_SIZE = 256 * 1024
};

struct writer {
	const struct catalog *catalog;
	uint32_t generation; /* of the catalog, when the tables were last empty */
	struct table_writer tables;
	struct buffer records;
	struct buffer body;
	uint32_t chunk_count;
	uint32_t counter_count; /* of the catalog's, how many are written */
	uint32_t symbol_count;
	size_t fingerprint_count; /* earlier ones are written with their images */
	number_list repeats;	  /* skipped symbols that are wanted after all */
	size_t repeat_count;
};

struct writer *writer_new(const struct catalog *catalog)
{
	struct writer *writer = xcalloc(1, sizeof *writer);

	writer->catalog = catalog;
	writer->generation = catalog->generation;
	writer->fingerprint_count = catalog->fingerprints.count;
	table_writer_init(&writer->tables, catalog, &writer->records);
	return writer;
}

void writer_free(struct writer *writer)
{
	if (!writer)
		return;
	table_writer_fini(&writer->tables);
	buffer_fini(&writer->records);
	buffer_fini(&writer->body);
	vector_fini(&writer->repeats);
	free(writer);
}

static void reset_if_needed(struct writer *writer)
{
	if (writer->generation == writer->catalog->generation &&
	    !table_writer_needs_reset(&writer->tables))
		return;
	record_append(&writer->records, RECORD_RESET, NULL, 0);
	table_writer_fini(&writer->tables);
	table_writer_init(&writer->tables, writer->catalog, &writer->records);
	writer->generation = writer->catalog->generation;
}

static void append_bytes(struct buffer *body, const void *bytes, size_t size)
{
	buffer_append_varint(body, size);
	buffer_append(body, bytes, size);
}

/* The time, task and CPU with which every event but a sample begins. */
static struct buffer *begin_event(struct writer *writer, const struct event *event)
{
	struct format_context *context = &writer->tables.context;

	buffer_clear(&writer->body);
	buffer_append_delta(&writer->body, event->time, context->time);
	context->time = event->time;
	buffer_append_varint(&writer->body, table_writer_task(&writer->tables, &event->task));
	buffer_append_varint(&writer->body, event->cpu + 1u);
	return &writer->body;
}

static void end_event(struct writer *writer, enum record_kind kind)
{
	record_append(&writer->records, kind, writer->body.bytes, writer->body.size);
}

static void add_fact(struct writer *writer, const struct event *event)
{
	const char *text = event->fact.text ? event->fact.text : "";
	struct buffer *body = begin_event(writer, event);

	append_bytes(body, event->fact.key, strnlen(event->fact.key, STRING_SIZE_LIMIT));
	append_bytes(body, text, strnlen(text, STRING_SIZE_LIMIT));
	buffer_append_varint(body, event->fact.number);
	end_event(writer, RECORD_FACT);
}

static void add_loss(struct writer *writer, const struct event *event)
{
	struct buffer *body = begin_event(writer, event);

	buffer_append_varint(body, event->loss.cause);
	buffer_append_varint(body, event->loss.count);
	end_event(writer, RECORD_LOSS);
}

static void add_map(struct writer *writer, const struct event *event)
{
	const struct mapping *mapping = &event->mapping;
	struct buffer *body = begin_event(writer, event);

	buffer_append_varint(body, table_writer_image(&writer->tables, mapping->image));
	buffer_append_varint(body, mapping->start);
	buffer_append_varint(body, mapping->length);
	buffer_append_varint(body, mapping->offset);
	buffer_append_varint(body, mapping->in_kernel);
	end_event(writer, RECORD_MAP);
}

static void add_heap_change(struct writer *writer, const struct event *event)
{
	const struct heap_change *change = &event->heap;
	struct buffer *body = begin_event(writer, event);

	buffer_append_varint(body, change->kind);
	buffer_append_varint(body, change->bytes);
	if (change->kind == HEAP_RELEASE)
		buffer_append_delta(body, change->block, writer->tables.context.block);
	end_event(writer, RECORD_HEAP);
}

static void add_process(struct writer *writer, const struct event *event)
{
	const char *command = event->process.command;
	struct buffer *body = begin_event(writer, event);

	buffer_append_varint(body, event->process.change);
	buffer_append_varint(body, event->process.parent);
	append_bytes(body, command, strnlen(command, STRING_SIZE_LIMIT));
	end_event(writer, RECORD_PROCESS);
}

static void add_bare_wait(struct writer *writer, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct buffer *body = begin_event(writer, event);

	buffer_append_varint(body, table_writer_counter(&writer->tables, sample->counter));
	buffer_append_varint(body, table_writer_stack(&writer->tables, sample->stack));
	buffer_append_varint(body, sample->end);
	buffer_append_varint(body, sample->wait.length);
	buffer_append_varint(body, sample->wait.count);
	buffer_append_varint(body, sample->wait.flags);
	end_event(writer, RECORD_WAIT);
}

/* The file's numbers for what a sample refers to. */
struct sample_numbers {
	uint32_t task;
	uint32_t counter;
	uint32_t stack;
};

static unsigned sample_fields(const struct writer *writer, const struct event *event,
			      struct sample_numbers numbers)
{
	const struct format_context *context = &writer->tables.context;
	const struct sample *sample = &event->sample;
	/* Below a microsecond, a timer's sample has only noise, which would not compress. */
	const bool exact_time =
		!counter_traits(catalog_counter(writer->catalog, sample->counter))->is_periodic;

	return (numbers.stack != writer->tables.stacks.newest ? SAMPLE_OLD_STACK : 0) |
	       (numbers.task != context->task ? SAMPLE_TASK : 0) |
	       (event->cpu + 1u != context->task_cpus.items[numbers.task] ? SAMPLE_CPU : 0) |
	       (sample->period != context->counter_periods.items[numbers.counter] ? SAMPLE_PERIOD
										  : 0) |
	       (sample->end != context->end ? SAMPLE_END : 0) |
	       (numbers.counter != context->counter ? SAMPLE_COUNTER : 0) |
	       (exact_time ? SAMPLE_EXACT_TIME : 0) | (sample->user ? SAMPLE_USER : 0) |
	       (sample->payload_size ? SAMPLE_PAYLOAD : 0) |
	       (sample->count != 1 ? SAMPLE_COUNT : 0) | (sample->calls ? SAMPLE_CALLS : 0) |
	       (sample->stitched_frames ? SAMPLE_STITCHED : 0) |
	       (sample->block ? SAMPLE_BLOCK : 0) | (sample->wait.count ? SAMPLE_WHOLE_WAIT : 0) |
	       (sample->wait.flags & WAIT_PREEMPTED ? SAMPLE_PREEMPTED : 0);
}

static void append_sample_time(struct format_context *context, uint64_t time, bool exact,
			       struct buffer *body)
{
	if (exact) {
		buffer_append_delta(body, time, context->time);
		context->time = time;
		return;
	}

	const uint64_t step = time / NS_PER_US - context->time / NS_PER_US;

	buffer_append_delta(body, step, 0);
	if (step)
		context->time = time - time % NS_PER_US;
}

static void add_sample(struct writer *writer, const struct event *event)
{
	const struct sample *sample = &event->sample;
	struct format_context *context = &writer->tables.context;
	struct buffer *body = &writer->body;
	struct sample_numbers numbers;

	numbers.task = table_writer_task(&writer->tables, &event->task);
	numbers.counter = table_writer_counter(&writer->tables, sample->counter);
	numbers.stack = table_writer_stack(&writer->tables, sample->stack);
	vector_extend_to(&context->task_cpus, (size_t)numbers.task + 1);
	vector_extend_to(&context->counter_periods, (size_t)numbers.counter + 1);

	const unsigned fields = sample_fields(writer, event, numbers);
	uint64_t *period = &context->counter_periods.items[numbers.counter];

	buffer_clear(body);
	buffer_append_varint(body, fields);
	append_sample_time(context, event->time, fields & SAMPLE_EXACT_TIME, body);
	if (fields & SAMPLE_OLD_STACK)
		buffer_append_varint(body, numbers.stack);
	if (fields & SAMPLE_TASK)
		buffer_append_varint(body, context->task = numbers.task);
	if (fields & SAMPLE_COUNTER)
		buffer_append_varint(body, context->counter = numbers.counter);
	if (fields & SAMPLE_CPU)
		buffer_append_varint(body,
				     context->task_cpus.items[numbers.task] = event->cpu + 1u);
	if (fields & SAMPLE_PERIOD)
		buffer_append_delta(body, sample->period, *period);
	*period = sample->period;
	if (fields & SAMPLE_END)
		buffer_append_varint(body, context->end = sample->end);
	if (fields & SAMPLE_COUNT)
		buffer_append_varint(body, sample->count);
	if (fields & SAMPLE_CALLS)
		buffer_append_varint(body, sample->calls);
	if (fields & SAMPLE_STITCHED)
		buffer_append_varint(body, sample->stitched_frames);
	if (fields & SAMPLE_PAYLOAD)
		append_bytes(body, sample->payload, MIN(sample->payload_size, PAYLOAD_SIZE_LIMIT));
	if (fields & SAMPLE_USER)
		dump_coder_encode(&context->dumps, event->task.tid, sample, body);
	if (fields & SAMPLE_BLOCK) {
		buffer_append_delta(body, sample->block, context->block);
		context->block = sample->block;
	}
	end_event(writer, RECORD_SAMPLE);
}

/* A counter matters even with no sample: a probe that was never hit is an answer. */
static void add_new_counters(struct writer *writer)
{
	while (writer->counter_count < writer->catalog->counters.count)
		table_writer_counter(&writer->tables, writer->counter_count++);
}

void writer_skip_symbols(struct writer *writer)
{
	writer->symbol_count = key_set_count(&writer->catalog->symbols);
}

void writer_repeat_symbol(struct writer *writer, uint32_t index)
{
	vector_push(&writer->repeats, index);
}

static const struct stored_symbol *take_symbol(struct writer *writer)
{
	if (writer->repeat_count < writer->repeats.count)
		return catalog_symbol(writer->catalog,
				      writer->repeats.items[writer->repeat_count++]);
	if (writer->symbol_count < key_set_count(&writer->catalog->symbols))
		return catalog_symbol(writer->catalog, writer->symbol_count++);
	return NULL;
}

static void add_new_fingerprints(struct writer *writer)
{
	const struct catalog *catalog = writer->catalog;

	while (writer->fingerprint_count < catalog->fingerprints.count)
		table_writer_fingerprint(
			&writer->tables,
			catalog->fingerprints.items[writer->fingerprint_count++].image);
}

static void add_new_symbols(struct writer *writer)
{
	const struct stored_symbol *symbol;

	add_new_fingerprints(writer);
	while (writer->records.size < CHUNK_SIZE_LIMIT / 2 && (symbol = take_symbol(writer))) {
		reset_if_needed(writer);
		RECORD_APPEND_NUMBERS(
			&writer->records, RECORD_SYMBOL,
			table_writer_image(&writer->tables, symbol->image),
			table_writer_string(&writer->tables, symbol->name), symbol->offset,
			symbol->size, symbol->earliest, symbol->latest - symbol->earliest,
			table_writer_string(&writer->tables, symbol->file), symbol->line);
	}
}

void writer_add(struct writer *writer, const struct event *event)
{
	reset_if_needed(writer);
	if (event->kind == EVENT_SAMPLE) {
		add_new_counters(writer);
		add_new_symbols(writer);
		(event_is_bare_wait(event) ? add_bare_wait : add_sample)(writer, event);
	} else if (event->kind == EVENT_PROCESS) {
		add_process(writer, event);
	} else if (event->kind == EVENT_FACT) {
		add_fact(writer, event);
	} else if (event->kind == EVENT_HEAP) {
		add_heap_change(writer, event);
	} else if (event->kind == EVENT_LOSS) {
		add_loss(writer, event);
	} else if (event->kind == EVENT_MAP && event->mapping.image) {
		add_map(writer, event);
	} else if (event->kind == EVENT_EXEC) {
		begin_event(writer, event);
		end_event(writer, RECORD_EXEC);
	}
}

size_t writer_pending_size(const struct writer *writer)
{
	return writer->records.size;
}

bool writer_is_full(const struct writer *writer)
{
	return writer->records.size >= FULL_CHUNK_SIZE;
}

bool writer_owes_symbols(struct writer *writer)
{
	add_new_counters(writer);
	add_new_symbols(writer);
	return writer->symbol_count < key_set_count(&writer->catalog->symbols);
}

bool writer_take_chunk(struct writer *writer, bool last, struct chunk *chunk)
{
	add_new_counters(writer);
	add_new_symbols(writer);
	if (!writer->records.size && !last)
		return false;

	const struct buffer spare = chunk->records;

	chunk->type = last ? CHUNK_LAST_RECORDS : CHUNK_RECORDS;
	chunk->number = writer->chunk_count++ & CHUNK_NUMBER_MASK;
	chunk->records = writer->records;
	writer->records = spare;
	buffer_clear(&writer->records);
	return true;
}
