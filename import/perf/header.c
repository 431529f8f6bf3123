/* Finds the parts of the description: in a plain file's sections, or in a pipe's records. */
#include "import/perf/description.h"
#include "libsample/facts.h"

enum {
	PIPE_HEADER_SIZE = 16,
	HEADER_SIZE_WITHOUT_FEATURES = 72,
	HEADER_SIZE = 104,
	SECTION_SIZE = 16,
	FEATURE_COUNT = 64, /* of the 256 that there is room for; later ones lie after these */
	FEATURE_HOST = 3,
	FEATURE_FOLDER = 24,
	FEATURE_SIMPLEPERF_META_INFO = 129,
	ATTRIBUTES_SIZE_LIMIT = 4096,
	EVENT_UPDATE_NAME = 2,
};

struct section {
	uint64_t offset;
	uint64_t size;
};

static struct section read_section(struct cursor *bytes)
{
	struct section section;

	section.offset = cursor_u64(bytes);
	section.size = cursor_u64(bytes);
	return section;
}

/* The section's bytes, until the input is used again; failed if they are not all there. */
static struct cursor load(struct stream *stream, struct section section)
{
	struct cursor bytes = cursor_over(NULL, 0);

	if (section.size && section.size <= PERF_SECTION_SIZE_LIMIT &&
	    input_seek(stream->input, section.offset))
		bytes = input_take(stream->input, (size_t)section.size);
	else if (section.size)
		cursor_fail(&bytes);
	bytes.big_endian = stream->big_endian;
	return bytes;
}

/* Keeps bytes while other sections are loaded. */
static struct cursor keep(struct cursor bytes, struct buffer *copy)
{
	buffer_append(copy, bytes.at, cursor_left(&bytes));

	struct cursor kept = cursor_over(copy->bytes, copy->size);

	kept.big_endian = bytes.big_endian;
	kept.failed = bytes.failed;
	return kept;
}

static bool read_events(struct description *description, struct stream *stream,
			struct section section, uint64_t entry_size, struct error *error)
{
	CLEANUP(buffer_fini) struct buffer copy = { 0 };
	struct cursor entries = keep(load(stream, section), &copy);
	uint64_t ids_size = 0;

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > ATTRIBUTES_SIZE_LIMIT ||
	    cursor_left(&entries) < entry_size)
		return error_set(error, "its list of events is cut short or damaged");
	while (cursor_left(&entries) >= entry_size) {
		const struct cursor attributes = cursor_take(&entries, entry_size - SECTION_SIZE);
		const struct cursor ids = load(stream, read_section(&entries));

		ids_size += cursor_left(&ids);
		if (ids.failed || ids_size > input_size(stream->input))
			return error_set(error, "the ids of its events are cut short or damaged");
		if (!description_add_event(description, attributes, ids, error))
			return false;
	}
	return true;
}

/* Before 3.11 perf kept the names of tracepoints in a table of their own. */
static void read_event_type(struct description *description, struct cursor entry)
{
	const uint64_t config = cursor_u64(&entry);

	map_set(&description->names_by_config, config,
		catalog_intern_text(description->catalog, cursor_string(&entry)));
}

static void read_event_types(struct description *description, struct cursor entries)
{
	enum {
		ENTRY_SIZE = 72
	};

	while (cursor_left(&entries) >= ENTRY_SIZE)
		read_event_type(description, cursor_take(&entries, ENTRY_SIZE));
}

/* The bitmap is of the writer's `long`, whose size shows only in where the host's bit fell. */
static uint64_t read_feature_bits(struct cursor *header)
{
	const uint64_t bits = cursor_u64(header);
	const uint64_t swapped = bits << 32 | bits >> 32;

	if (header->big_endian && !(bits >> FEATURE_HOST & 1) && (swapped >> FEATURE_HOST & 1))
		return swapped;
	return bits;
}

/* False if some are missing. */
static bool read_features(struct description *description, struct stream *stream, uint64_t bits)
{
	CLEANUP(buffer_fini) struct buffer copy = { 0 };
	const struct section place = { stream->end,
				       SECTION_SIZE * (uint64_t)__builtin_popcountll(bits) };
	struct cursor table = keep(load(stream, place), &copy);
	bool whole = !table.failed;

	for (unsigned feature = 0; feature < FEATURE_COUNT && !table.failed; feature++) {
		if (!(bits >> feature & 1))
			continue;

		const struct section section = read_section(&table);

		if (!description_wants_feature(feature))
			continue;

		const struct cursor bytes = load(stream, section);

		whole &= !bytes.failed;
		description_read_feature(description, feature, bytes);
	}
	return whole;
}

static bool read_sections(struct description *description, struct stream *stream,
			  struct cursor header, bool *is_folder, struct error *error)
{
	const char *name = input_name(stream->input);
	const uint64_t entry_size = cursor_u64(&header);
	const struct section events = read_section(&header);
	const struct section records = read_section(&header);
	const struct section event_types = read_section(&header);
	const uint64_t features = read_feature_bits(&header);

	cursor_u64(&header);
	if (cursor_u64(&header) >> (FEATURE_SIMPLEPERF_META_INFO - 2 * FEATURE_COUNT) & 1)
		description_note_simpleperf(description);
	if (!read_events(description, stream, events, entry_size, error))
		return false;
	read_event_types(description, load(stream, event_types));
	*is_folder = features >> FEATURE_FOLDER & 1;
	if (records.size >= STREAM_TO_THE_END - records.offset)
		return error_set(error, "its header is damaged");

	/* perf writes the size, and the features after the records, only when it ends. */
	stream->end = records.size ? records.offset + records.size : STREAM_TO_THE_END;
	if (!records.size)
		event_queue_add_warning(
			&description->notices,
			"%s was never finished, as when perf is killed; its samples are "
			"reported, but no build-ID can be checked",
			name);
	else if (!read_features(description, stream, features))
		event_queue_add_warning(
			&description->notices,
			"%s lacks its end, where perf names the machine and the build-IDs; "
			"copy the file again",
			name);
	return input_seek(stream->input, records.offset) ||
	       error_set(error, "it ends before its first record");
}

bool description_read_header(struct description *description, struct stream *stream,
			     bool *is_folder, struct error *error)
{
	struct cursor start = input_peek(stream->input, PIPE_HEADER_SIZE);

	start.big_endian = stream->big_endian;
	cursor_u64(&start); /* the magic */

	const uint64_t size = cursor_u64(&start);

	if (size == PIPE_HEADER_SIZE) {
		input_consume(stream->input, PIPE_HEADER_SIZE);
		stream->end = STREAM_TO_THE_END;
		return true;
	}
	if (!input_make_seekable(stream->input, error))
		return false;

	struct cursor header = load(stream, (struct section){ 0, MIN(size, HEADER_SIZE) });

	cursor_skip(&header, PIPE_HEADER_SIZE);
	if (header.failed || size < HEADER_SIZE_WITHOUT_FEATURES)
		error_set(error, "its header is cut short or damaged");
	else if (read_sections(description, stream, header, is_folder, error))
		return true;
	error_context(error, "cannot read %s as perf.data", input_name(stream->input));
	return error_remedy(error, "copy the file again, or record again");
}

static bool read_attributes_record(struct description *description, struct stream *stream,
				   struct cursor body, struct error *error)
{
	struct cursor fields = body;

	cursor_u32(&fields); /* the type */

	const uint32_t size = cursor_u32(&fields);
	const struct cursor attributes = cursor_take(&body, size ? size : PERF_ATTR_SIZE_VER0);

	if (attributes.failed || cursor_left(&attributes) < PERF_ATTR_SIZE_VER0)
		error_set(error, "its list of events is damaged");
	else if (description_add_event(description, attributes, body, error))
		return true;
	return error_context(error, "cannot read %s as perf.data", input_name(stream->input));
}

static void read_event_update(struct description *description, struct cursor body)
{
	const uint64_t type = cursor_u64(&body);
	const uint64_t id = cursor_u64(&body);

	if (type == EVENT_UPDATE_NAME)
		description_name_event(description, id, cursor_string(&body));
}

static void read_following_tracing_data(struct description *description, struct stream *stream,
					uint32_t size)
{
	const struct cursor bytes = input_take(stream->input, MIN(size, PERF_SECTION_SIZE_LIMIT));

	description_read_tracing_data(description, bytes);
}

static void skip_hardware_trace(struct description *description, struct stream *stream,
				uint64_t size)
{
	if (!description->has_hardware_trace)
		event_queue_add_text(&description->notices, FACT_NOTE,
				     "The file holds a hardware trace, which is not decoded; "
				     "perf inject --itrace turns it into samples.");
	description->has_hardware_trace = true;
	input_skip(stream->input, size);
}

bool description_read_record(struct description *description, struct stream *stream,
			     struct perf_record *record, struct error *error)
{
	struct cursor *body = &record->body;
	uint64_t feature;

	switch (record->type) {
	case TOOL_ATTRIBUTES:
		return read_attributes_record(description, stream, *body, error);
	case TOOL_EVENT_TYPE:
		read_event_type(description, *body);
		break;
	case TOOL_TRACING_DATA:
		read_following_tracing_data(description, stream, cursor_u32(body));
		break;
	case TOOL_BUILD_ID:
		description_read_build_id(description, record);
		break;
	case TOOL_HARDWARE_TRACE:
		skip_hardware_trace(description, stream, cursor_u64(body));
		break;
	case TOOL_THREAD_MAP:
		if (cursor_u64(body) == 1 && (uint32_t)cursor_u64(body) == UINT32_MAX)
			event_queue_add_number(&description->notices, FACT_WHOLE_SYSTEM, 1);
		break;
	case TOOL_STAT_CONFIG:
		event_queue_add_text(&description->notices, FACT_NOTE,
				     "The file is from perf stat, which takes no samples.");
		break;
	case TOOL_EVENT_UPDATE:
		read_event_update(description, *body);
		break;
	case TOOL_FEATURE:
		feature = cursor_u64(body);
		description_read_feature(description, feature, *body);
		break;
	default:
		if (record->type >= SIMPLEPERF_FIRST)
			description_read_simpleperf_record(description, record);
		break;
	}
	return true;
}
