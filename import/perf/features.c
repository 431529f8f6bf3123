/* The "features" of perf.data: what perf noted about the machine and the run. */
#include "base/text.h"
#include "import/perf/description.h"
#include "libsample/facts.h"

enum {
	MISC_HAS_BUILD_ID_SIZE = 1 << 15,
	BUILD_ID_ROOM = 24,
};

/* A length, and then that many bytes which hold a string and its padding. */
static const char *read_text(struct cursor *bytes)
{
	struct cursor text = cursor_take(bytes, cursor_u32(bytes));

	return cursor_string(&text);
}

/* Before perf noted the size, it padded a shorter id with zeros. */
static size_t guess_build_id_size(const uint8_t *id)
{
	static const uint8_t zeros[4];
	size_t size = BUILD_ID_FIELD_SIZE;

	while (size && memcmp(id + size - sizeof zeros, zeros, sizeof zeros) == 0)
		size -= sizeof zeros;
	return size;
}

void description_read_build_id(struct description *description, struct perf_record *record)
{
	CLEANUP(buffer_fini) struct buffer hex = { 0 };
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	cursor_u32(&record->body); /* which machine */

	const uint8_t *bytes = cursor_bytes(&record->body, BUILD_ID_ROOM);
	const char *path = cursor_string(&record->body);

	if (!bytes || !*path || mode >= PERF_RECORD_MISC_HYPERVISOR)
		return;
	text_append_hex(&hex, bytes,
			record->misc & MISC_HAS_BUILD_ID_SIZE
				? MIN(bytes[BUILD_ID_FIELD_SIZE], BUILD_ID_FIELD_SIZE)
				: guess_build_id_size(bytes));

	const string_id id = catalog_intern_text(description->catalog, buffer_text(&hex));
	const bool is_module = *path == '[' ? !text_starts_with(path, "[kernel.kallsyms")
					    : strstr(text_base_name(path), ".ko") != NULL;

	/* The kernel is listed under the name of its vmlinux where perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && !is_module && !text_starts_with(path, "bpf_"))
		description->kernel_build_id = id;
	map_set(&description->build_ids, catalog_intern_text(description->catalog, path), id);
}

static void read_build_ids(struct description *description, struct cursor *bytes)
{
	while (cursor_left(bytes)) {
		struct cursor header = *bytes;

		cursor_skip(&header, RECORD_HEADER_SIZE - sizeof(uint16_t));

		const uint16_t size = cursor_u16(&header);
		struct perf_record record =
			perf_record_over(cursor_bytes(bytes, size), size, bytes->big_endian);

		if (record.body.failed)
			return;
		description_read_build_id(description, &record);
	}
}

static void read_tracing_data(struct description *description, struct cursor *bytes)
{
	description_read_tracing_data(description, *bytes);
}

static void read_host(struct description *description, struct cursor *bytes)
{
	event_queue_add_text(&description->notices, FACT_HOST, read_text(bytes));
}

static void read_release(struct description *description, struct cursor *bytes)
{
	event_queue_add_text(&description->notices, FACT_KERNEL, read_text(bytes));
}

static void read_version(struct description *description, struct cursor *bytes)
{
	const char *version = read_text(bytes);
	AUTO_FREE char *recorder = xasprintf("perf%s%s", *version ? " " : "", version);

	event_queue_add_text(&description->notices, FACT_RECORDER, recorder);
}

static void read_arch(struct description *description, struct cursor *bytes)
{
	description_set_arch(description, read_text(bytes));
}

static void read_cpu_count(struct description *description, struct cursor *bytes)
{
	cursor_u32(bytes); /* configured; then those online */
	event_queue_add_number(&description->notices, FACT_CPU_COUNT, cursor_u32(bytes));
}

static void read_cpu_model(struct description *description, struct cursor *bytes)
{
	event_queue_add_text(&description->notices, FACT_CPU_MODEL, read_text(bytes));
}

/* Where no "--" shows where the command starts, perf's whole command line stands for it. */
static void read_command(struct description *description, struct cursor *bytes)
{
	CLEANUP(buffer_fini) struct buffer command = { 0 };
	bool in_command = false;

	for (uint32_t count = cursor_u32(bytes); count && !bytes->failed; count--) {
		const char *word = read_text(bytes);

		if (!in_command && text_equal(word, "--")) {
			buffer_clear(&command);
			in_command = true;
			continue;
		}
		if (!in_command && (text_equal(word, "-a") || text_equal(word, "-ag")))
			event_queue_add_number(&description->notices, FACT_WHOLE_SYSTEM, 1);
		if (command.size >= NAME_LENGTH_LIMIT)
			break;
		if (command.size)
			buffer_append_byte(&command, ' ');
		text_append_shell_word(&command, word);
	}
	event_queue_add_text(&description->notices, FACT_COMMAND, buffer_text(&command));
}

static void read_event_names(struct description *description, struct cursor *bytes)
{
	const uint32_t count = cursor_u32(bytes);
	const uint32_t attributes_size = cursor_u32(bytes);

	for (uint32_t i = 0; i < count && !bytes->failed; i++) {
		cursor_skip(bytes, attributes_size);

		const uint32_t id_count = cursor_u32(bytes);
		const char *name = read_text(bytes);
		struct cursor ids = cursor_take(bytes, (uint64_t)id_count * sizeof(uint64_t));

		if (id_count && description->event_by_id.count)
			description_name_event(description, cursor_u64(&ids), name);
		else if (i < description->events.count)
			description->events.items[i].name =
				catalog_intern_text(description->catalog, name);
	}
}

static void read_clock(struct description *description, struct cursor *bytes)
{
	cursor_u64(bytes); /* the version and the clock's id */

	const uint64_t wall_time = cursor_u64(bytes);

	description->wall_clock_offset = wall_time - cursor_u64(bytes);
}

/* By the numbers of perf's HEADER_ constants. */
static void (*const readers[])(struct description *description, struct cursor *bytes) = {
	[1] = read_tracing_data, [2] = read_build_ids, [3] = read_host,
	[4] = read_release,	 [5] = read_version,   [6] = read_arch,
	[7] = read_cpu_count,	 [8] = read_cpu_model, [11] = read_command,
	[12] = read_event_names, [29] = read_clock,
};

bool description_wants_feature(uint64_t feature)
{
	return feature < ARRAY_COUNT(readers) && readers[feature];
}

void description_read_feature(struct description *description, uint64_t feature,
			      struct cursor bytes)
{
	if (description_wants_feature(feature))
		readers[feature](description, &bytes);
}
