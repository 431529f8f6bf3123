/* From perf_event_attr, of any age and byte order, to layouts and counters. */
#include "arch/arch.h"
#include "base/text.h"
#include "import/perf/description.h"
#include "libsample/facts.h"

#include <inttypes.h>
#include <time.h>

/* Places in the attributes' bit field. */
enum {
	BIT_INHERIT = 1,
	BIT_EXCLUDE_USER = 4,
	BIT_EXCLUDE_KERNEL = 5,
	BIT_FREQUENCY = 10,
	BIT_PRECISE = 15, /* and the next */
	BIT_SAMPLE_ID_ALL = 18,
	BIT_USE_CLOCKID = 25,
};

enum {
	SOFTWARE_DUMMY = 9,
	SOFTWARE_BPF_OUTPUT = 10,
};

/* A big-endian compiler lays out bit fields from the top. */
static bool has_bit(uint64_t bits, unsigned place, bool big_endian)
{
	return bits >> (big_endian ? 63 - place : place) & 1;
}

/* Fields that an old file lacks read as 0, which is what the kernel takes them for. */
static struct attributes read_attributes(struct cursor bytes)
{
	struct attributes event = { .type = cursor_u32(&bytes) };
	struct record_layout *layout = &event.layout;

	cursor_u32(&bytes); /* the size */
	event.config = cursor_u64(&bytes);
	event.rate = cursor_u64(&bytes);
	layout->sample_type = cursor_u64(&bytes);
	layout->read_format = cursor_u64(&bytes);

	const uint64_t bits = cursor_u64(&bytes);

	cursor_skip(&bytes, 3 * sizeof(uint64_t)); /* wake-ups and breakpoints */
	layout->branch_sample_type = cursor_u64(&bytes);
	layout->sample_regs_user = cursor_u64(&bytes);
	cursor_u32(&bytes); /* the dump's size */
	event.is_monotonic = cursor_u32(&bytes) == CLOCK_MONOTONIC &&
			     has_bit(bits, BIT_USE_CLOCKID, bytes.big_endian);
	layout->sample_regs_intr = cursor_u64(&bytes);
	layout->inherit = has_bit(bits, BIT_INHERIT, bytes.big_endian);
	layout->sample_id_all = has_bit(bits, BIT_SAMPLE_ID_ALL, bytes.big_endian);
	event.is_frequency = has_bit(bits, BIT_FREQUENCY, bytes.big_endian);
	/* Other kinds accept the bits, and ignore them. */
	event.is_precise = event.type != PERF_TYPE_SOFTWARE && event.type != PERF_TYPE_TRACEPOINT &&
			   event.type != PERF_TYPE_BREAKPOINT &&
			   (has_bit(bits, BIT_PRECISE, bytes.big_endian) ||
			    has_bit(bits, BIT_PRECISE + 1, bytes.big_endian));
	if (has_bit(bits, BIT_EXCLUDE_USER, bytes.big_endian))
		event.counter_flags |= COUNTER_NO_USER;
	if (has_bit(bits, BIT_EXCLUDE_KERNEL, bytes.big_endian))
		event.counter_flags |= COUNTER_NO_KERNEL;
	return event;
}

static bool is_clock(const struct attributes *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* 0 where it varies. The kernel turns a clock's frequency into a period once. */
static uint64_t fixed_period(const struct attributes *event)
{
	if (!event->is_frequency)
		return event->rate;
	return is_clock(event) && event->rate ? NS_PER_SECOND / event->rate : 0;
}

bool description_add_id(struct description *description, uint64_t event, uint64_t id)
{
	if (event >= description->events.count || description->event_by_id.count >= PERF_ID_LIMIT)
		return false;
	perf_decoder_add_id(description->decoder, (uint32_t)event, id);
	map_set(&description->event_by_id, id, event + 1);
	return true;
}

bool description_add_event(struct description *description, struct cursor attributes,
			   struct cursor ids, struct error *error)
{
	struct attributes event = read_attributes(attributes);

	if (description->events.count == PERF_EVENT_LIMIT)
		return error_set(error, "it has more than the limit of %d events",
				 PERF_EVENT_LIMIT);
	if (description->event_by_id.count + cursor_left(&ids) / sizeof(uint64_t) > PERF_ID_LIMIT)
		return error_set(error, "it has more than the limit of %d ids", PERF_ID_LIMIT);
	event.layout.sample_period = MAX(fixed_period(&event), 1);
	if (event.is_monotonic && !description->events.count)
		event_queue_add_number(&description->notices, FACT_MONOTONIC, true);
	vector_push(&description->events, event);

	const uint32_t index = perf_decoder_add_layout(description->decoder, &event.layout);

	description->has_bpf_output |=
		event.type == PERF_TYPE_SOFTWARE && event.config == SOFTWARE_BPF_OUTPUT;
	while (cursor_left(&ids) >= sizeof(uint64_t))
		description_add_id(description, index, cursor_u64(&ids));
	return true;
}

void description_name_event(struct description *description, uint64_t id, const char *name)
{
	const uint64_t number = map_get(&description->event_by_id, id);

	if (number)
		description->events.items[number - 1].name =
			catalog_intern_text(description->catalog, name);
}

static void append_generic_name(struct buffer *name, const struct attributes *event)
{
	static const char *const hardware[] = {
		"cycles",   "instructions",  "cache-references", "cache-misses",
		"branches", "branch-misses", "bus-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	  "task-clock",	  "page-faults",  "context-switches",
		"cpu-migrations", "minor-faults", "major-faults",
	};
	/* The upper half names the kind of core. */
	const uint32_t generic = (uint32_t)event->config;

	if (event->type == PERF_TYPE_HARDWARE && generic < ARRAY_COUNT(hardware))
		buffer_append_text(name, hardware[generic]);
	else if (event->type == PERF_TYPE_SOFTWARE && generic < ARRAY_COUNT(software))
		buffer_append_text(name, software[generic]);
	else if (event->type == PERF_TYPE_RAW)
		buffer_printf(name, "r%" PRIx64, event->config);
	else
		buffer_printf(name, "type%" PRIu32 "/config=%#" PRIx64 "/", event->type,
			      event->config);
	if (event->counter_flags)
		buffer_append_text(name, event->counter_flags & COUNTER_NO_KERNEL ? ":u" : ":k");
}

/* Turns "cpu_core/cycles/P" into "cycles:P", so that two kinds of core give one event. */
static void append_without_core(struct buffer *out, const char *name)
{
	static const char *const cores[] = { "cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv7_",
					     "armv8_",	  "armv9_",    "apple_" };
	const char *open = strchr(name, '/');
	const char *close = strrchr(name, '/');

	for (size_t i = 0; open != close && i < ARRAY_COUNT(cores); i++) {
		if (!text_starts_with(name, cores[i]))
			continue;
		buffer_printf(out, "%.*s%s%s", (int)(close - open - 1), open + 1,
			      close[1] && close[1] != ':' ? ":" : "", close + 1);
		return;
	}
	buffer_append_text(out, name);
}

static string_id name_counter(struct description *description, const struct attributes *event)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };
	struct catalog *catalog = description->catalog;
	string_id given = event->name;

	/* The old table of names tells events apart by their config alone. */
	if (!given && event->type == PERF_TYPE_TRACEPOINT)
		given = (string_id)map_get(&description->names_by_config, event->config);
	if (given)
		append_without_core(&name, catalog_text(catalog, given));
	else
		append_generic_name(&name, event);

	const uint64_t key =
		given ? given : hash_bytes(name.bytes, name.size) ^ event->config >> 32;
	const uint64_t uses = map_add(&description->name_uses, key, 1);

	if (uses > 1)
		buffer_printf(&name, "#%" PRIu64, uses);
	return catalog_intern_text(catalog, buffer_text(&name));
}

static counter_id make_counter(struct description *description, const struct attributes *event)
{
	const uint64_t type = event->layout.sample_type;
	struct counter counter = {
		.name = name_counter(description, event),
		.period = type & PERF_SAMPLE_PERIOD ? fixed_period(event)
						    : event->layout.sample_period,
		.frequency = event->is_frequency ? (uint32_t)MIN(event->rate, UINT32_MAX) : 0,
		.flags = event->counter_flags | (is_clock(event) ? COUNTER_IN_NANOSECONDS : 0),
	};

	if (type & PERF_SAMPLE_STACK_USER)
		counter.call_graph = CALL_GRAPH_DWARF;
	else if ((type & PERF_SAMPLE_CALLCHAIN) ||
		 (event->layout.branch_sample_type & BRANCH_CALL_STACK))
		counter.call_graph = CALL_GRAPH_FP;
	if (event->type == PERF_TYPE_TRACEPOINT) {
		counter.kind = COUNTER_TRACEPOINT;
		counter.format = (string_id)map_get(&description->formats_by_config, event->config);
	} else if (text_starts_with(catalog_text(description->catalog, counter.name),
				    "offcpu-time")) {
		counter.kind = COUNTER_OFF_CPU;
		counter.flags |= COUNTER_IN_NANOSECONDS;
		counter.period = 0;
		if (type & PERF_SAMPLE_RAW)
			counter.call_graph = CALL_GRAPH_FP;
	}
	return catalog_intern_counter(description->catalog, &counter);
}

/* A file that was cut has lost the name of its machine, but the registers give the 64-bit ones. */
static void guess_arch(struct description *description, uint64_t register_mask)
{
	const struct arch *arch = arch_by_perf_mask(register_mask);

	if (arch)
		description_set_arch(description, arch->name);
}

void description_make_counters(struct description *description)
{
	for (; description->counter_count < description->events.count;
	     description->counter_count++) {
		const uint32_t index = (uint32_t)description->counter_count;
		const struct attributes *event = &description->events.items[index];

		if (!description->knows_arch)
			guess_arch(description, event->layout.sample_regs_user);
		if (event->type == PERF_TYPE_SOFTWARE && event->config == SOFTWARE_DUMMY)
			continue;

		struct record_layout *layout =
			perf_decoder_edit_layout(description->decoder, index);

		layout->counter = make_counter(description, event);
		layout->skids = event->is_precise && description->precise_samples_skid;
		layout->has_calls_in_chain = description->is_simpleperf;
		layout->has_wait_as_payload =
			catalog_counter(description->catalog, layout->counter)->kind ==
				COUNTER_OFF_CPU &&
			(layout->sample_type & PERF_SAMPLE_RAW);
	}
}
