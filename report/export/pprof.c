/* pprof's profile.proto. Fields may come in any order, so the file is written as it is made. */
#include "base/cursor.h"
#include "base/text.h"
#include "report/export/export.h"
#include "report/export/protobuf.h"
#include "report/profile/measure.h"

#include <zlib.h>

/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
       PROFILE_FUNCTION, PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE,
       PROFILE_PERIOD, PROFILE_DEFAULT_SAMPLE_TYPE = 14 };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_LIMIT = 3, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS,
       MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_START_LINE };
/* clang-format on */

enum {
	BLOCK_SIZE = 64 * 1024,
	GZIP_WINDOW_BITS = MAX_WBITS + 16,
	DEFAULT_MEMORY_LEVEL = 8,
};

struct function_key {
	function_id function;
	string_id file;
};

struct pprof {
	const struct profile *profile;
	FILE *out;
	z_stream gzip;
	struct buffer fields;  /* of the profile, not yet compressed */
	struct buffer message; /* one of those being made */
	struct buffer part;    /* and a field of that */
	struct string_set strings;
	struct string_set locations; /* each a run of location ids, from an inlined one outward */
	struct key_set functions;
	VECTOR(uint32_t) start_lines; /* of those; Go's compiler counts a call's line from there */
	struct key_set images;
};

static void pprof_fini(struct pprof *pprof)
{
	deflateEnd(&pprof->gzip);
	buffer_fini(&pprof->fields);
	buffer_fini(&pprof->message);
	buffer_fini(&pprof->part);
	string_set_fini(&pprof->strings);
	string_set_fini(&pprof->locations);
	key_set_fini(&pprof->functions);
	vector_fini(&pprof->start_lines);
	key_set_fini(&pprof->images);
}

static void compress_fields(struct pprof *pprof, int flush)
{
	uint8_t block[BLOCK_SIZE];

	pprof->gzip.next_in = pprof->fields.bytes;
	pprof->gzip.avail_in = (uInt)pprof->fields.size;
	do {
		pprof->gzip.next_out = block;
		pprof->gzip.avail_out = sizeof block;
		deflate(&pprof->gzip, flush);
		fwrite(block, 1, sizeof block - pprof->gzip.avail_out, pprof->out);
	} while (!pprof->gzip.avail_out);
	buffer_clear(&pprof->fields);
}

static void end_message(struct pprof *pprof, unsigned field)
{
	protobuf_move(&pprof->fields, field, &pprof->message);
	if (pprof->fields.size >= BLOCK_SIZE)
		compress_fields(pprof, Z_NO_FLUSH);
}

static void add_text(struct pprof *pprof, struct buffer *message, unsigned field, const char *text)
{
	protobuf_number(message, field, string_set_intern(&pprof->strings, text));
}

static void write_value_type(struct pprof *pprof, unsigned field, const char *type,
			     const char *unit)
{
	add_text(pprof, &pprof->message, VALUE_TYPE, type);
	add_text(pprof, &pprof->message, VALUE_UNIT, unit);
	end_message(pprof, field);
}

/* Pyroscope and Parca know time on the CPU as "cpu". */
static const char *value_name(const struct profile_event *event)
{
	if (event->unit == UNIT_CALLS)
		return "calls";
	return profile_traits(event)->is_periodic && profile_measures_time(event) ? "cpu"
										  : event->name;
}

static uint64_t period_of(const struct profile_event *event)
{
	if (profile_counts_calls(event))
		return 1;
	return event->nominal_period ? event->nominal_period : event->mean_period;
}

/* A sample has two values: how many it stands for, then its weight, which viewers show first. */
static void write_heading(struct pprof *pprof, const struct profile_event *event)
{
	const char *unit = profile_measures_time(event) ? "nanoseconds" : "count";
	const bool timed_calls = profile_times_calls(event);

	write_value_type(pprof, PROFILE_SAMPLE_TYPE, timed_calls ? "calls" : "samples", "count");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, value_name(event), unit);
	write_value_type(pprof, PROFILE_PERIOD_TYPE, value_name(event), unit);
	protobuf_number(&pprof->fields, PROFILE_PERIOD, period_of(event));
}

/* As in Go's heap profiles. Where the peak is asked for, that is what is in use. */
static void write_heap_heading(struct pprof *pprof, const struct profile_event *event)
{
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, "alloc_objects", "count");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, "alloc_space", "bytes");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, "inuse_objects", "count");
	write_value_type(pprof, PROFILE_SAMPLE_TYPE, "inuse_space", "bytes");
	write_value_type(pprof, PROFILE_PERIOD_TYPE, "space", "bytes");
	protobuf_number(&pprof->fields, PROFILE_PERIOD, event->counter.period);
	add_text(pprof, &pprof->fields, PROFILE_DEFAULT_SAMPLE_TYPE,
		 text_equal(event->name, HEAP_ALLOC_NAME) ? "alloc_space" : "inuse_space");
}

static void add_label(struct pprof *pprof, const char *key, const char *text)
{
	if (!*text)
		return;
	add_text(pprof, &pprof->part, LABEL_KEY, key);
	add_text(pprof, &pprof->part, LABEL_TEXT, text);
	protobuf_move(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

/* As text, since pprof takes a numeric label for a size, and Pyroscope drops it. */
static void add_id_label(struct pprof *pprof, const char *key, uint32_t id)
{
	char text[sizeof "4294967295"];

	snprintf(text, sizeof text, "%u", id);
	add_label(pprof, key, id && id != TASK_NOT_GIVEN ? text : "");
}

static void add_stack(struct pprof *pprof, const location_list *stack)
{
	const struct profile *profile = pprof->profile;

	for (size_t first = 0, last = 0; last < stack->count; last++) {
		const function_id function =
			profile_location(profile, stack->items[last])->function;

		if (profile_function(profile, function)->flags & FUNCTION_INLINED &&
		    last + 1 < stack->count)
			continue;
		buffer_append_varint(
			&pprof->part,
			string_set_intern_bytes(&pprof->locations, &stack->items[first],
						(last + 1 - first) * sizeof *stack->items));
		first = last + 1;
	}
	protobuf_move(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
}

static void add_values(struct pprof *pprof, const struct profile_event *event,
		       const struct weight *weight)
{
	const bool is_heap = event->unit == UNIT_BYTES;
	const size_t first = is_heap && !text_equal(event->name, HEAP_ALLOC_NAME) ? 2 : 0;
	uint64_t values[4] = { 0 };

	values[first] = is_heap || profile_times_calls(event) ? weight->calls : weight->samples;
	values[first + 1] = weight->value;
	for (size_t i = 0; i < (is_heap ? 4 : 2); i++)
		buffer_append_varint(&pprof->part, values[i]);
	protobuf_move(&pprof->message, SAMPLE_VALUES, &pprof->part);
}

static void write_samples(struct pprof *pprof, const struct profile_event *event)
{
	CLEANUP(vector_fini) location_list stack = { 0 };

	vector_for_each(entry, &event->entries) {
		const struct thread *thread = profile_thread(pprof->profile, entry->thread);

		profile_unpack_path(pprof->profile, entry->path, &stack);
		add_stack(pprof, &stack);
		add_values(pprof, event, &entry->weight);
		add_label(pprof, "host", thread->host);
		add_id_label(pprof, "pid", thread->pid);
		add_id_label(pprof, "tid", thread->tid);
		add_label(pprof, "thread", thread->comm);
		add_label(pprof, "cgroup", thread->cgroup);
		add_label(pprof, "stack", entry->flags & ENTRY_CUT ? "cut" : "");
		end_message(pprof, PROFILE_SAMPLE);
	}
}

static void write_events(struct pprof *pprof)
{
	const struct profile_event *first = pprof->profile->events.items;
	const char *in_use =
		text_equal(first->name, HEAP_PEAK_NAME) ? HEAP_PEAK_NAME : HEAP_LIVE_NAME;

	(first->unit == UNIT_BYTES ? write_heap_heading : write_heading)(pprof, first);
	protobuf_number(&pprof->fields, PROFILE_TIME, pprof->profile->facts.wall_clock);
	protobuf_number(&pprof->fields, PROFILE_DURATION, pprof->profile->facts.duration);
	vector_for_each(event, &pprof->profile->events)
		if (event == first ||
		    (first->unit == UNIT_BYTES && event->unit == UNIT_BYTES &&
		     (text_equal(event->name, HEAP_ALLOC_NAME) || text_equal(event->name, in_use))))
			write_samples(pprof, event);
}

/* A tail caller has no lines, so any other location of a function may have to give its start. */
static uint32_t intern_function(struct pprof *pprof, const struct location *location)
{
	const struct function_key key = { .function = location->function, .file = location->file };
	const uint32_t id = key_set_intern(&pprof->functions, &key, sizeof key);

	vector_extend_to(&pprof->start_lines, (size_t)id + 1);
	if (location->start_line)
		pprof->start_lines.items[id] = location->start_line;
	return id;
}

static void write_location(struct pprof *pprof, string_id id)
{
	struct cursor run = cursor_over(string_set_text(&pprof->locations, id),
					string_set_length(&pprof->locations, id));
	const struct frame *frame;

	protobuf_number(&pprof->message, LOCATION_ID, id);
	do {
		const struct location *location;
		location_id member;

		cursor_copy(&run, &member, sizeof member);
		location = profile_location(pprof->profile, member);
		frame = catalog_frame(pprof->profile->catalog, location->frame);
		protobuf_number(&pprof->part, LINE_FUNCTION, intern_function(pprof, location) + 1);
		protobuf_number(&pprof->part, LINE_NUMBER, location->line);
		protobuf_move(&pprof->message, LOCATION_LINE, &pprof->part);
	} while (cursor_left(&run));
	protobuf_number(&pprof->message, LOCATION_MAPPING,
			key_set_intern(&pprof->images, &frame->image, sizeof frame->image) + 1);
	protobuf_number(&pprof->message, LOCATION_ADDRESS, frame->offset);
	end_message(pprof, PROFILE_LOCATION);
}

static void write_function(struct pprof *pprof, uint32_t id)
{
	const struct function_key *key = key_set_at(&pprof->functions, id, sizeof *key);
	const struct function *function = profile_function(pprof->profile, key->function);
	struct buffer *message = &pprof->message;

	protobuf_number(message, FUNCTION_ID, id + 1);
	add_text(pprof, message, FUNCTION_NAME, function->name);
	/* pprof rewrites a name that equals its symbol. */
	if (!text_equal(function->name, function->symbol))
		add_text(pprof, message, FUNCTION_SYMBOL, function->symbol);
	add_text(pprof, message, FUNCTION_FILE, catalog_text(pprof->profile->catalog, key->file));
	protobuf_number(message, FUNCTION_START_LINE, pprof->start_lines.items[id]);
	end_message(pprof, PROFILE_FUNCTION);
}

/* Addresses are offsets in the image, so each mapping starts at 0. */
static void write_mapping(struct pprof *pprof, uint32_t id, const struct image *image)
{
	const struct catalog *catalog = pprof->profile->catalog;
	struct buffer *message = &pprof->message;

	protobuf_number(message, MAPPING_ID, id + 1);
	protobuf_number(message, MAPPING_LIMIT,
			image->kind == IMAGE_FILE && image->size ? image->size : INT64_MAX);
	add_text(pprof, message, MAPPING_FILE, catalog_text(catalog, image->path));
	add_text(pprof, message, MAPPING_BUILD_ID, catalog_text(catalog, image->build_id));
	for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		protobuf_number(message, field, true);
	end_message(pprof, PROFILE_MAPPING);
}

/* Programs go before libraries, since the first mapping is taken for what was profiled. */
static void write_mappings(struct pprof *pprof, bool programs)
{
	const struct catalog *catalog = pprof->profile->catalog;

	for (uint32_t id = 0; id < key_set_count(&pprof->images); id++) {
		const image_id *key = key_set_at(&pprof->images, id, sizeof *key);
		const struct image *image = catalog_image(catalog, *key);
		const char *name = text_base_name(catalog_text(catalog, image->path));

		if (programs == (image->kind == IMAGE_FILE && !strstr(name, ".so")))
			write_mapping(pprof, id, image);
	}
}

bool pprof_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(pprof_fini) struct pprof pprof = { profile, out };

	if (deflateInit2(&pprof.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return error_set(error, "zlib cannot start compressing");
	write_events(&pprof);
	for (string_id id = 1; id < string_set_count(&pprof.locations); id++)
		write_location(&pprof, id);
	for (uint32_t id = 0; id < key_set_count(&pprof.functions); id++)
		write_function(&pprof, id);
	write_mappings(&pprof, true);
	write_mappings(&pprof, false);
	for (string_id id = 0; id < string_set_count(&pprof.strings); id++) {
		text_append_printable(&pprof.message, string_set_text(&pprof.strings, id));
		end_message(&pprof, PROFILE_STRING);
	}
	compress_fields(&pprof, Z_FINISH);
	return true;
}
