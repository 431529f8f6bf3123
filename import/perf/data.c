#include "import/perf/data.h"

#include "base/number.h"
#include "import/perf/description.h"
#include "import/perf/order.h"
#include "libsample/facts.h"

#include <errno.h>

enum {
	/* Beyond this, the older half of the held records goes on without waiting for its round. */
	HELD_SIZE_LIMIT = 80 * 1024 * 1024,
	MAGIC_SIZE = 8,
};

/* perf record --off-cpu writes its sums last, at made-up times from this one on. */
#define OFF_CPU_SUMS_TIME (UINT64_MAX << 32)

/* The main file, or one of a folder's further files. */
struct part {
	struct stream stream;
	uint64_t time; /* of its last record */
};

struct perf_data {
	struct source source;
	const char *name;
	struct input *main_input;
	struct description description;
	VECTOR(struct part) parts; /* those that have not ended */
	bool is_folder;

	struct order order;
	bool releasing;	       /* held records up to `release_time` are being given */
	bool relieving;	       /* or any, while there are too many */
	uint64_t release_time; /* no later record can be older */
	uint64_t round_time;   /* the newest when the last round ended */
	uint64_t newest_time;

	uint64_t last_event_time;
	uint64_t malformed_count;
	uint64_t late_mapping_count; /* older than a record that had to go on early */
	uint64_t relieved_until;
	bool ended;
};

static bool has_magic(struct cursor start, const char *magic)
{
	return cursor_left(&start) >= MAGIC_SIZE && memcmp(start.at, magic, MAGIC_SIZE) == 0;
}

/* The first magic was text, so there the byte order shows in the header's size, which is small. */
static bool is_big_endian(struct cursor start)
{
	if (!has_magic(start, "PERFFILE"))
		return has_magic(start, "2ELIFREP");
	cursor_skip(&start, MAGIC_SIZE);
	return cursor_u64(&start) > UINT32_MAX;
}

bool perf_data_recognise(struct cursor start)
{
	return has_magic(start, "PERFILE2") || has_magic(start, "2ELIFREP") ||
	       has_magic(start, "PERFFILE");
}

static void close_part(struct perf_data *data, struct part *part)
{
	stream_fini(&part->stream);
	if (part->stream.input != data->main_input)
		input_free(part->stream.input);
	*part = data->parts.items[--data->parts.count];
}

static void feed(struct perf_data *data, struct cursor record)
{
	struct description *description = &data->description;
	const size_t size = cursor_left(&record);

	if (UNLIKELY(description->counter_count < description->events.count) &&
	    perf_record_over(record.at, size, description->big_endian).type == PERF_RECORD_SAMPLE)
		description_make_counters(description);
	if (!perf_decoder_feed(description->decoder, record.at, size))
		data->malformed_count++;
}

/* When a round ends every ring has been read again, so nothing is older than the round before. */
static void end_round(struct perf_data *data)
{
	if (data->is_folder)
		return;
	data->release_time = data->round_time;
	data->round_time = data->newest_time;
	data->releasing = true;
}

static void hold_or_feed(struct perf_data *data, struct part *part, struct cursor record,
			 uint32_t type)
{
	const struct description *description = &data->description;
	const size_t size = cursor_left(&record);
	uint64_t time = perf_decoder_time(description->decoder, record.at, size);

	/* These untimed totals must follow the losses that they repeat. */
	if (type == RECORD_LOST_SAMPLES && !time)
		time = data->newest_time;
	/* Where only samples have times, the order of the file is the best there is. */
	if (!time || time == UINT64_MAX || !description->events.items[0].layout.sample_id_all) {
		feed(data, record);
		return;
	}
	order_add(&data->order, time, record,
		  perf_decoder_find_gap(description->decoder, record.at, size));
	data->late_mapping_count +=
		time < data->relieved_until && (type == PERF_RECORD_MMAP || type == RECORD_MMAP2);
	part->time = time;
	data->newest_time = MAX(data->newest_time, time);
	data->relieving = order_size(&data->order) > HELD_SIZE_LIMIT;
}

static struct part *part_furthest_behind(struct perf_data *data)
{
	struct part *behind = data->parts.items;

	vector_for_each(part, &data->parts)
		if (part->time < behind->time)
			behind = part;
	return behind;
}

static bool read_record(struct perf_data *data, struct error *error)
{
	struct description *description = &data->description;
	struct part *part = part_furthest_behind(data);
	struct cursor bytes;
	const enum stream_result result = stream_next(&part->stream, &bytes, error);

	if (result == STREAM_REFUSED)
		return false;
	if (result == STREAM_DAMAGED)
		event_queue_add_warning(&description->notices,
					"%s; what comes before that is reported", error->cause);
	if (result != STREAM_RECORD) {
		if (part->stream.skipped_text_size)
			event_queue_add_warning(
				&description->notices,
				"%s holds %s of text among its records, which is left out; "
				"keep other output apart from that of perf record -o -",
				data->name,
				number_format_size(part->stream.skipped_text_size).text);
		close_part(data, part);
		return true;
	}

	struct perf_record record =
		perf_record_over(bytes.at, cursor_left(&bytes), description->big_endian);

	if (record.type == TOOL_FINISHED_ROUND)
		end_round(data);
	else if (record.type >= TOOL_FIRST)
		return description_read_record(description, &part->stream, &record, error);
	else
		hold_or_feed(data, part, bytes, record.type);
	return true;
}

static bool release_record(struct perf_data *data)
{
	const bool any = !data->parts.count || data->relieving;
	struct cursor record;

	if (!any && !data->releasing)
		return false;
	if (!order_take(&data->order, any ? UINT64_MAX : data->release_time, &record)) {
		data->releasing = data->relieving = false;
		return false;
	}
	if (data->relieving)
		data->relieved_until = perf_decoder_time(data->description.decoder, record.at,
							 cursor_left(&record));
	data->relieving &= order_size(&data->order) > HELD_SIZE_LIMIT / 2;
	feed(data, record);
	return true;
}

static bool finish(struct perf_data *data, struct error *error)
{
	struct description *description = &data->description;

	if (!description->events.count) {
		error_set(error, "cannot read %s as perf.data: it describes no event", data->name);
		return error_remedy(error, "record again, and look at perf's messages");
	}
	description_make_counters(description);
	perf_decoder_finish(description->decoder);
	if (data->malformed_count)
		event_queue_add_warning(&description->notices,
					"%s: damaged records that are left out: %s", data->name,
					number_format_count(data->malformed_count).text);
	if (data->late_mapping_count)
		event_queue_add_warning(
			&description->notices,
			"%s: too many records are out of order, so %s mappings come after "
			"samples that may need them; record with a smaller -m",
			data->name, number_format_count(data->late_mapping_count).text);
	data->ended = true;
	return true;
}

static void complete_event(struct perf_data *data, struct event *event)
{
	struct description *description = &data->description;

	if (UNLIKELY(event->time >= OFF_CPU_SUMS_TIME))
		event->time = data->last_event_time;
	data->last_event_time = event->time;
	if (event->kind == EVENT_MAP) {
		description_complete_mapping(description, &event->mapping);
		event->mapping.latest_wall_ns = input_modified_ns(data->main_input);
	}
	if (event->kind != EVENT_SAMPLE)
		return;

	const struct counter *counter =
		catalog_counter(description->catalog, event->sample.counter);

	/* Some tracepoints, and the members of a group, choose each sample's weight themselves. */
	if (UNLIKELY(counter->period && counter->period != event->sample.period))
		catalog_intern_counter(description->catalog,
				       &(struct counter){ counter->name, counter->kind });
	if (UNLIKELY(description->wall_clock_offset)) {
		event_queue_add_number(&description->notices, FACT_WALL_CLOCK,
				       description->wall_clock_offset + event->time);
		description->wall_clock_offset = 0;
	}
}

static enum pull perf_data_next(struct source *source, struct event *event, struct error *error)
{
	struct perf_data *data = (struct perf_data *)source;

	for (;;) {
		if (event_queue_take(&data->description.notices, data->last_event_time, event))
			return PULL_EVENT;
		if (perf_decoder_next(data->description.decoder, event)) {
			/* The sums of --off-cpu need the names and mappings of tasks that are gone.
			 */
			if (event->kind == EVENT_EXIT && data->description.has_bpf_output)
				continue;
			complete_event(data, event);
			return PULL_EVENT;
		}
		if (data->ended)
			return PULL_END;
		if (release_record(data))
			continue;
		if (!(data->parts.count ? read_record(data, error) : finish(data, error)))
			return PULL_FAILED;
	}
}

static void perf_data_free(struct source *source)
{
	struct perf_data *data = (struct perf_data *)source;

	while (data->parts.count)
		close_part(data, data->parts.items);
	vector_fini(&data->parts);
	description_fini(&data->description);
	order_fini(&data->order);
	free(data);
}

/* Each of perf's threads wrote a file of bare records: data.0, data.1 and so on. */
static bool open_further_parts(struct perf_data *data, struct error *error)
{
	for (size_t number = 0;; number++) {
		AUTO_FREE char *path = xasprintf("%s.%zu", data->name, number);
		struct input *input = input_open(path, error);

		if (!input && !number)
			return error_remedy(error, "give the whole folder that perf record wrote");
		if (!input)
			return error->system_code == ENOENT;
		vector_push(&data->parts, (struct part){ { input, data->description.big_endian,
							   STREAM_TO_THE_END } });
	}
}

struct source *perf_data_open(struct input *input, struct catalog *catalog, struct error *error)
{
	struct perf_data *data = xcalloc(1, sizeof *data);
	const bool big_endian = is_big_endian(input_peek(input, 2 * MAGIC_SIZE));

	data->source = (struct source){ perf_data_next, perf_data_free };
	data->name = input_name(input);
	data->main_input = input;
	description_init(&data->description, catalog, big_endian);
	vector_push(&data->parts, (struct part){ { input, big_endian } });
	if (description_read_header(&data->description, &data->parts.items[0].stream,
				    &data->is_folder, error) &&
	    (!data->is_folder || open_further_parts(data, error)))
		return &data->source;
	perf_data_free(&data->source);
	return NULL;
}
