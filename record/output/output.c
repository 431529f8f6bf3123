#include "record/output/output.h"

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "libsample/facts.h"
#include "libsample/writer.h"
#include "record/output/old_symbols.h"
#include "record/output/request.h"
#include "record/output/write_queue.h"

/* Keeps the file less than a second behind. */
#define FLUSH_AGE_NS (900 * NS_PER_MS)
#define POLL_INTERVAL_NS (50 * NS_PER_MS)
/* Before Linux 4.1 a sample's time is on another clock, and tells nothing of its age. */
#define PLAUSIBLE_AGE_NS (2 * NS_PER_SECOND)
#define USUAL_AGE_NS (600 * NS_PER_MS)
#define FIRST_STREAM_FLUSH_NS (100 * NS_PER_MS)
#define LEAST_ROTATE_NS (100 * NS_PER_MS)

enum {
	QUEUE_LIMIT = 4 * 1024 * 1024,
	LEAST_MAX_SIZE = 4 * 1024,
	LAST_CHUNK_ROOM = 64, /* always left for an empty last chunk */
	LEAST_MARGIN = 512,   /* below the size limit, for the closing facts and one sample */
	MOST_MARGIN = 256 * 1024,
	OVERWRITE_PARTS = 8, /* so an eighth more than was asked for may be kept */
};

struct kept_fact {
	uint64_t time;
	string_id key;
	string_id text;
	uint64_t number;
};

/* With --overwrite, what would be a finished file. */
struct kept_part {
	uint64_t begun_ns;
	uint64_t ended_ns;
	uint64_t samples_after; /* the output's, at its end */
};

/* What belongs to the file that is open. */
struct open_file {
	struct writer *writer;
	struct old_symbols old_symbols;
	uint64_t begun_ns;
	uint64_t size; /* kept only under a size limit */
	uint32_t chunk_count;
	uint64_t pending_samples; /* in the writer's open chunk */
	uint64_t pending_drops;
	bool overflowed; /* a chunk did not fit, so no later one could be read */
	bool is_first;
	bool has_identity;
};

struct output {
	struct output_options options;
	struct catalog *catalog;
	struct sink *sink;
	struct write_queue *queue;
	struct open_file file;
	uint32_t file_number; /* how many came before it */
	VECTOR(struct kept_fact) facts;
	struct buffer report_argument;
	enum output_state state;
	bool begun;
	bool behind;		/* the queue is full */
	bool mapping_announced; /* and the sample that needs it has not come yet */
	uint64_t event_time;
	uint64_t flush_due_ns;
	uint64_t names_due_ns; /* for when chunks fill before they are due */
	uint64_t samples, dropped, unstored_drops;
	struct request request;
	struct request save; /* that a signal asked for */
	VECTOR(struct kept_part) parts;
	uint64_t forgotten_samples;
};

static bool check_options(const struct output_options *options, struct error *error)
{
	if ((options->keep || options->on_rotate) && !options->rotate_ns) {
		error_set(error, "%s has no meaning alone",
			  options->keep ? "--keep" : "--on-rotate");
		return error_remedy(error, "add --rotate SECONDS");
	}
	if (options->overwrite_ns && (options->rotate_ns || options->max_size)) {
		error_set(error, "--overwrite keeps the recording in memory, so %s has no meaning",
			  options->rotate_ns ? "--rotate" : "--max-size");
		return error_remedy(error,
				    "leave it out; --overwrite=SECONDS sets how much is kept");
	}
	if (options->rotate_ns && options->rotate_ns < LEAST_ROTATE_NS) {
		error_set(error, "the interval of --rotate is too short");
		return error_remedy(error, "give 0.1 seconds or more");
	}
	if (options->max_size && options->max_size < LEAST_MAX_SIZE) {
		error_set(error, "--max-size leaves no room for samples");
		return error_remedy(error, "give 4K or more");
	}
	return true;
}

static void open_file_init(struct output *output, bool is_first)
{
	output->file = (struct open_file){ .writer = writer_new(output->catalog),
					   .begun_ns = clock_now_ns(),
					   .size = FILE_HEADER_SIZE,
					   .is_first = is_first };
	old_symbols_init(&output->file.old_symbols, output->catalog, output->file.writer);
}

static void open_file_fini(struct open_file *file)
{
	old_symbols_fini(&file->old_symbols);
	writer_free(file->writer);
}

struct output *output_new(const struct output_options *options, struct catalog *catalog,
			  struct error *error)
{
	struct output *output = xcalloc(1, sizeof *output);

	output->options = *options;
	output->catalog = catalog;
	if (check_options(options, error))
		output->sink = sink_new(&output->options, error);
	if (!output->sink) {
		free(output);
		return NULL;
	}
	output->queue = write_queue_new(output->sink);
	open_file_init(output, true);
	text_append_shell_word(&output->report_argument, options->reported_path ?: options->path);
	buffer_append_text(&output->report_argument, options->rotate_ns ? ".[0-9]*" : "");
	buffer_text(&output->report_argument);
	return output;
}

void output_free(struct output *output)
{
	if (!output)
		return;
	write_queue_free(output->queue);
	sink_free(output->sink);
	open_file_fini(&output->file);
	vector_fini(&output->facts);
	vector_fini(&output->parts);
	buffer_fini(&output->report_argument);
	free(output);
}

static void add_fact(struct output *output, uint64_t time, struct fact fact)
{
	writer_add(output->file.writer,
		   &(struct event){
			   .kind = EVENT_FACT, .time = time, .cpu = CPU_UNKNOWN, .fact = fact });
}

/*
 * Lets a report tell this file from a copy or a forgery, which must not reveal private sources.
 * The queue's thread creates the file, so this does nothing until it has.
 */
static void add_file_identity(struct output *output)
{
	if (LIKELY(output->file.has_identity))
		return;

	const struct write_queue_status status = write_queue_status(output->queue);

	output->file.has_identity = status.file_number == output->file_number;
	if (output->file.has_identity && status.file_identity)
		add_fact(output, output->event_time,
			 (struct fact){ .key = FACT_FILE_IDENTITY,
					.text = "",
					.number = status.file_identity });
}

/* Someone may be watching a stream, so its first chunks come sooner. */
static uint64_t next_flush(const struct output *output)
{
	const uint64_t now = clock_now_ns();
	const uint64_t age = MAX(now - output->file.begun_ns, FIRST_STREAM_FLUSH_NS);

	return now + (sink_is_stream(output->sink) ? MIN(age, FLUSH_AGE_NS) : FLUSH_AGE_NS);
}

bool output_begin(struct output *output, struct error *error)
{
	if (!sink_publish(output->sink, error) || !write_queue_start(output->queue, error))
		return false;
	add_file_identity(output);
	output->begun = true;
	output->file.begun_ns = clock_now_ns();
	output->flush_due_ns = output->names_due_ns = next_flush(output);
	if (output->options.background)
		background_announce(output->options.background);
	return true;
}

/* Only packing tells whether a chunk fits, so under a size limit that is done here. */
static bool queue_if_it_fits(struct output *output, const struct chunk *chunk)
{
	const uint64_t reserved = chunk->type == CHUNK_LAST_RECORDS ? 0 : LAST_CHUNK_ROOM;
	CLEANUP(chunk_fini) struct chunk packed = { 0 };

	chunk_pack(chunk, &packed.records);
	if (output->file.size + packed.records.size + reserved > output->options.max_size)
		return false;
	output->file.size += packed.records.size;
	output->file.chunk_count++;
	write_queue_add(output->queue, JOB_WRITE, &packed);
	return true;
}

static void leave_chunk_out(struct output *output, bool last)
{
	struct open_file *file = &output->file;

	file->overflowed = true;
	output->samples -= file->pending_samples;
	if (output->options.rotate_ns || last) {
		output->dropped += file->pending_samples;
		output->unstored_drops += file->pending_samples + file->pending_drops;
	} else if (output->state == OUTPUT_OPEN) {
		output->state = OUTPUT_FULL;
	}
	if (last)
		queue_if_it_fits(output, &(struct chunk){ .type = CHUNK_LAST_RECORDS,
							  .number = file->chunk_count });
}

static void flush(struct output *output, bool last)
{
	struct open_file *file = &output->file;
	CLEANUP(chunk_fini) struct chunk chunk = { 0 };

	output->flush_due_ns = next_flush(output);
	old_symbols_catch_up(&file->old_symbols);
	if (!writer_take_chunk(file->writer, last, &chunk))
		return;
	if (!output->options.max_size) {
		write_queue_add(output->queue, JOB_PACK_AND_WRITE, &chunk);
	} else if (file->overflowed || !queue_if_it_fits(output, &chunk)) {
		leave_chunk_out(output, last);
	}
	file->pending_samples = file->pending_drops = 0;
	output->behind = write_queue_status(output->queue).queued_bytes > QUEUE_LIMIT;
}

static void store_drops(struct output *output)
{
	if (!output->unstored_drops)
		return;
	writer_add(output->file.writer,
		   &(struct event){ .kind = EVENT_LOSS,
				    .time = output->event_time,
				    .cpu = CPU_UNKNOWN,
				    .loss = { LOSS_RECORDER_BEHIND, output->unstored_drops } });
	output->file.pending_drops += output->unstored_drops;
	output->unstored_drops = 0;
}

static void end_file(struct output *output, bool more_follow)
{
	/* In a file of several parts, the last one's duration holds. */
	const uint64_t begun_ns =
		output->parts.count ? output->parts.items[0].begun_ns : output->file.begun_ns;

	if (more_follow || !output->file.is_first)
		add_fact(output, output->event_time,
			 (struct fact){ FACT_DURATION, "", clock_now_ns() - begun_ns });
	if (!output->options.max_size)
		add_file_identity(output);
	if (!output->file.overflowed)
		store_drops(output);
	while (writer_owes_symbols(output->file.writer))
		flush(output, false);
	flush(output, true);
}

static void begin_file(struct output *output, enum job_kind job)
{
	write_queue_add(output->queue, job, NULL);
	output->file_number++;
	open_file_fini(&output->file);
	open_file_init(output, false);
	vector_for_each(fact, &output->facts)
		add_fact(output, fact->time,
			 (struct fact){ catalog_text(output->catalog, fact->key),
					catalog_text(output->catalog, fact->text), fact->number });
	/* In a chunk of their own, so that a sample which is too large does not take them along. */
	if (output->unstored_drops) {
		store_drops(output);
		flush(output, false);
	}
	if (output->options.file_begun)
		output->options.file_begun(output->options.context);
}

static void ask_for_names(struct output *output, bool wait)
{
	output->names_due_ns = clock_now_ns() + FLUSH_AGE_NS;
	if (output->options.names_wanted)
		output->options.names_wanted(output->options.context, wait);
}

static void forget_old_parts(struct output *output)
{
	const uint64_t now = clock_now_ns();
	struct kept_part *parts = output->parts.items;

	while (output->parts.count && now - parts->ended_ns > output->options.overwrite_ns) {
		output->forgotten_samples = parts->samples_after;
		memmove(parts, parts + 1, --output->parts.count * sizeof *parts);
		write_queue_add(output->queue, JOB_FORGET, NULL);
	}
}

static void rotate(struct output *output, bool saves)
{
	ask_for_names(output, true);
	forget_old_parts(output);
	end_file(output, true);
	if (output->options.overwrite_ns)
		vector_push(&output->parts, (struct kept_part){ output->file.begun_ns,
								clock_now_ns(), output->samples });
	if (saves)
		write_queue_add(output->queue, JOB_SAVE, NULL);
	begin_file(output, JOB_ROTATE);
}

static void respect_max_size(struct output *output)
{
	const struct open_file *file = &output->file;
	const uint64_t limit = output->options.max_size;
	/* A rotated file ends early enough that the sample which ends it still fits. */
	const uint64_t margin =
		output->options.rotate_ns ? MIN(limit / 4, MOST_MARGIN) : LEAST_MARGIN;

	if (file->size + chunk_packed_bound(writer_pending_size(file->writer)) + margin < limit &&
	    !file->overflowed)
		return;
	ask_for_names(output, true);
	flush(output, false);
	if (!file->overflowed && file->size + margin + LEAST_MARGIN < limit)
		return;
	if (output->options.rotate_ns)
		rotate(output, false);
	else
		output->state = OUTPUT_FULL;
}

/* The unwinder may have held a sample back, and exact counts gather before they become one. */
static void hasten_flush(struct output *output, const struct event *event)
{
	const uint32_t kind = catalog_counter(output->catalog, event->sample.counter)->kind;
	const bool is_sum = event_kinds[kind].has_calls;

	if (output->file.pending_samples && !is_sum)
		return;

	const uint64_t now = clock_now_ns();
	const uint64_t age =
		is_sum || now - event->time > PLAUSIBLE_AGE_NS ? USUAL_AGE_NS : now - event->time;

	output->flush_due_ns = MIN(output->flush_due_ns, now - age + FLUSH_AGE_NS);
}

static void add_sample(struct output *output, const struct event *event)
{
	output->mapping_announced = false;
	if (output->state == OUTPUT_FULL || output->state == OUTPUT_FAILED)
		return;
	if (output->behind && !event_is_not_sampled(event)) {
		output->dropped += event->sample.count;
		output->unstored_drops += event->sample.count;
		return;
	}
	store_drops(output);
	add_file_identity(output);
	hasten_flush(output, event);
	writer_add(output->file.writer, event);
	output->samples += event->sample.count;
	output->file.pending_samples += event->sample.count;
	if (output->options.max_size)
		respect_max_size(output);
}

static void take_fact(struct output *output, const struct event *event)
{
	const struct fact *fact = &event->fact;

	/* These sum up the whole run, so they would be wrong for a part of it. */
	if (!text_equal(fact->key, FACT_DURATION) && !text_equal(fact->key, FACT_USER_TIME) &&
	    !text_equal(fact->key, FACT_KERNEL_TIME))
		vector_push(&output->facts,
			    (struct kept_fact){ event->time,
						catalog_intern_text(output->catalog, fact->key),
						catalog_intern_text(output->catalog, fact->text),
						fact->number });
	else if (!output->file.is_first)
		return;
	writer_add(output->file.writer, event);
}

void output_add(struct output *output, const struct event *event)
{
	output->event_time = MAX(output->event_time, event->time);
	old_symbols_provide(&output->file.old_symbols, event);
	if (event->kind == EVENT_SAMPLE)
		add_sample(output, event);
	else if (event->kind == EVENT_FACT)
		take_fact(output, event);
	else if (output->state != OUTPUT_FULL)
		writer_add(output->file.writer, event);
	if (event->kind == EVENT_MAP && event->mapping.image)
		output->mapping_announced = true;
	if (writer_is_full(output->file.writer))
		flush(output, false);
}

static void answer(struct output *output, const char *what, uint64_t samples)
{
	AUTO_FREE char *text = xasprintf("%s: %s samples, %s; view with: cgreport %s", what,
					 number_format_count(samples).text,
					 number_format_size(output_totals(output).bytes).text,
					 output_report_argument(output));

	background_answer(output->options.background, text);
	output->request.kind = BACKGROUND_NONE;
}

static void serve_dump_or_reset(struct output *output, uint64_t now)
{
	struct request *request = &output->request;

	if (request->is_queued) {
		if (!write_queue_status(output->queue).queued_jobs)
			answer(output, request->kind == BACKGROUND_DUMP ? "dumped" : "reset",
			       output_totals(output).samples - output->file.pending_samples);
		return;
	}
	if (!request_has_caught_up(request, output->event_time, now))
		return;
	if (request->kind == BACKGROUND_RESET) {
		output->samples = output->dropped = output->unstored_drops = 0;
		output->forgotten_samples = output->parts.count = 0;
		begin_file(output, JOB_RESTART);
	} else if (output->options.overwrite_ns) {
		rotate(output, true);
	}
	ask_for_names(output, true);
	flush(output, false);
	request->is_queued = true;
}

static void serve_requests(struct output *output, uint64_t now)
{
	struct request *request = &output->request;

	request_take(request, output->options.background, now);
	if (request->kind == BACKGROUND_STATUS)
		answer(output, "running", output_totals(output).samples);
	else if (request->kind == BACKGROUND_SHUTDOWN)
		output->state = OUTPUT_SHUT_DOWN;
	else if (request->kind)
		serve_dump_or_reset(output, now);
}

void output_ask_to_save(struct output *output)
{
	const uint64_t now = clock_now_ns();

	if (!output->save.kind)
		output->save = (struct request){ BACKGROUND_DUMP, .asked_ns = now, .seen_ns = now };
}

static uint64_t rotation_interval(const struct output_options *options)
{
	return options->overwrite_ns ? MAX(options->overwrite_ns / OVERWRITE_PARTS, LEAST_ROTATE_NS)
				     : options->rotate_ns;
}

enum output_state output_poll(struct output *output)
{
	const struct write_queue_status status = write_queue_status(output->queue);
	const uint64_t now = clock_now_ns(), interval = rotation_interval(&output->options);

	output->behind = status.queued_bytes > QUEUE_LIMIT;
	if (status.failed)
		output->state = OUTPUT_FAILED;
	if (output->state != OUTPUT_OPEN || !output->begun)
		return output->state;
	if (now >= MIN(output->flush_due_ns, output->names_due_ns))
		ask_for_names(output, false);
	if (output->save.kind && !output->mapping_announced &&
	    request_has_caught_up(&output->save, output->event_time, now)) {
		output->save.kind = BACKGROUND_NONE;
		rotate(output, true);
	} else if (interval && now - output->file.begun_ns >= interval &&
		   !output->mapping_announced) {
		rotate(output, false);
	} else if (now >= output->flush_due_ns) {
		flush(output, false);
	}
	if (output->options.background && !output->mapping_announced)
		serve_requests(output, now);
	return output->state;
}

uint64_t output_due(const struct output *output)
{
	const uint64_t interval = rotation_interval(&output->options);

	if (output->state != OUTPUT_OPEN || !output->begun)
		return NEVER;
	if (output->request.kind || output->save.kind)
		return clock_now_ns() + POLL_INTERVAL_NS;
	return MIN(writer_pending_size(output->file.writer) ? output->flush_due_ns : NEVER,
		   interval && !output->mapping_announced ? output->file.begun_ns + interval
							  : NEVER);
}

bool output_finish(struct output *output, struct error *error)
{
	forget_old_parts(output);
	end_file(output, false);
	if (output->options.overwrite_ns)
		write_queue_add(output->queue, JOB_SAVE, NULL);
	write_queue_add(output->queue, JOB_CLOSE, NULL);
	return write_queue_finish(output->queue, error);
}

void output_await_hooks(struct output *output)
{
	sink_await_hooks(output->sink);
}

bool output_is_stream(const struct output *output)
{
	return sink_is_stream(output->sink);
}

struct output_totals output_totals(const struct output *output)
{
	const struct write_queue_status status = write_queue_status(output->queue);

	return (struct output_totals){ .bytes = output->options.overwrite_ns ? status.saved_bytes
									     : status.written_bytes,
				       .samples = output->samples - output->forgotten_samples,
				       .dropped = output->dropped };
}

const char *output_report_argument(const struct output *output)
{
	return (const char *)output->report_argument.bytes;
}
