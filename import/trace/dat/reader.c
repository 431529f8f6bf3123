#include "import/trace/dat/reader.h"

#include "base/number.h"
#include "base/time_heap.h"
#include "import/trace/binary/layout.h"
#include "import/trace/dat/pages.h"
#include "import/trace/record.h"

#include <inttypes.h>

enum {
	FAULTS_SHOWN = 5
};

struct dat_cpu {
	struct dat_pages pages;
	enum dat_step step; /* read, and not yet given */
	uint64_t time;	    /* of that step; a loss has the time of the entry before it */
};

struct dat_type {
	const struct dat_format *format; /* NULL if there is none, or none that can be read */
	struct layout *layout;		 /* NULL until the first such event */
};

struct dat_source {
	struct source source;
	struct dat_file file;
	struct event_queue notices;
	struct addresses addresses;
	bool has_read_kallsyms;
	VECTOR(struct dat_type) types; /* by id */
	VECTOR(struct dat_cpu) cpus;
	time_heap heads;
	bool must_advance; /* the first head was given */
	string_id idle_name;
	uint64_t fault_count;
	struct trace_record record;
};

static uint64_t convert_time(const struct dat_file *file, uint64_t raw)
{
	if (UNLIKELY(file->time_multiplier)) {
		const uint64_t high = (raw >> 32) * file->time_multiplier;
		const uint64_t low = (raw & UINT32_MAX) * file->time_multiplier;
		const unsigned shift = file->time_shift;

		raw = (shift > 32 ? high >> (shift - 32) : high << (32 - shift)) + (low >> shift);
	}
	return raw + file->time_offset;
}

static void advance(struct dat_source *dat, struct dat_cpu *cpu)
{
	cpu->step = dat_pages_next(&cpu->pages);
	if (LIKELY(cpu->step == DAT_ENTRY))
		cpu->time = convert_time(&dat->file, cpu->pages.time);
}

static void report_fault(struct dat_source *dat, const struct dat_cpu *cpu, const char *fault)
{
	if (dat->fault_count++ < FAULTS_SHOWN)
		event_queue_add_warning(&dat->notices, "%s: CPU %u's data %s, at offset %" PRIu64,
					input_name(dat->file.input), cpu->pages.stream.cpu, fault,
					cpu->step == DAT_CUT ? input_size(dat->file.input)
							     : dat_pages_offset(&cpu->pages));
}

static void read_kallsyms(struct dat_source *dat)
{
	dat->has_read_kallsyms = true;
	if (!dat_file_read_kallsyms(&dat->file, &dat->addresses.kallsyms))
		event_queue_add_warning(&dat->notices,
					"%s: the kernel symbols at offset %" PRIu64
					" are damaged; give --kallsyms FILE",
					input_name(dat->file.input), dat->file.kallsyms_offset);
}

static void make_layout(struct dat_source *dat, struct dat_type *type)
{
	const struct cursor text = cursor_over(dat->file.format_texts.bytes + type->format->offset,
					       type->format->size);
	struct layout layout;

	if (!layout_parse(&layout, text, dat->file.strings)) {
		type->format = NULL;
		return;
	}
	type->layout = xmemdup(&layout, sizeof layout);
	if (layout.schema.fields[0].name && layout.schema.fields[0].type == FIELD_FUNCTION &&
	    !dat->has_read_kallsyms)
		read_kallsyms(dat);
}

static bool decode(struct dat_source *dat, struct cursor entry, struct trace_record *record)
{
	struct cursor head = entry;
	const uint16_t id = cursor_u16(&head);

	if (id >= dat->types.count)
		return false;

	struct dat_type *type = &dat->types.items[id];

	if (UNLIKELY(!type->layout) && type->format)
		make_layout(dat, type);
	if (!type->layout || !layout_decode(type->layout, entry, dat->file.strings, &dat->addresses,
					    &record->event, &record->task.tid))
		return false;
	record->task.comm = record->task.tid
				    ? (string_id)map_get(&dat->file.comms, record->task.tid)
				    : dat->idle_name;
	return true;
}

static void fill_record(struct dat_source *dat, const struct dat_cpu *cpu)
{
	struct trace_record *record = &dat->record;

	/* A clock may step back on one CPU, which the stream must not. */
	record->time = MAX(record->time, cpu->time);
	record->cpu = cpu->pages.stream.cpu;
	record->is_loss = cpu->step != DAT_ENTRY || !decode(dat, cpu->pages.entry, record);
	if (LIKELY(!record->is_loss))
		return;
	record->task = (struct trace_task){ TID_UNKNOWN, 0 };
	record->lost = cpu->step == DAT_LOSS ? cpu->pages.lost : cpu->step == DAT_ENTRY;
	if (cpu->step == DAT_ENTRY)
		report_fault(dat, cpu, "has an event that fits no format");
	else if (cpu->step == DAT_DAMAGE)
		report_fault(dat, cpu, "is damaged");
	else if (cpu->step == DAT_CUT)
		report_fault(dat, cpu, "is cut short");
}

static void advance_first(struct dat_source *dat)
{
	struct dat_cpu *cpu = &dat->cpus.items[dat->heads.items[0].run];

	advance(dat, cpu);
	if (cpu->step == DAT_END)
		time_heap_remove_first(&dat->heads);
	else
		time_heap_advance_first(&dat->heads, cpu->time);
	if (!dat->heads.count && dat->fault_count > FAULTS_SHOWN)
		event_queue_add_warning(&dat->notices, "%s is damaged in %s places in all",
					input_name(dat->file.input),
					number_format_count(dat->fault_count).text);
}

static enum pull dat_next(struct source *source, struct event *event, struct error *error)
{
	struct dat_source *dat = (struct dat_source *)source;

	(void)error;
	if (dat->must_advance)
		advance_first(dat);
	dat->must_advance = false;
	if (event_queue_take(&dat->notices, dat->record.time, event))
		return PULL_EVENT;
	if (!dat->heads.count)
		return PULL_END;
	fill_record(dat, &dat->cpus.items[dat->heads.items[0].run]);
	dat->must_advance = true;
	trace_record_present(&dat->record, event);
	return PULL_EVENT;
}

static void dat_free(struct source *source)
{
	struct dat_source *dat = (struct dat_source *)source;

	vector_for_each(type, &dat->types)
		free(type->layout);
	vector_for_each(cpu, &dat->cpus)
		dat_pages_fini(&cpu->pages);
	vector_fini(&dat->types);
	vector_fini(&dat->cpus);
	vector_fini(&dat->heads);
	addresses_fini(&dat->addresses);
	event_queue_fini(&dat->notices);
	dat_file_fini(&dat->file);
	free(dat);
}

static void start_streams(struct dat_source *dat)
{
	vector_extend_to(&dat->cpus, dat->file.streams.count);
	for (size_t i = 0; i < dat->cpus.count; i++) {
		struct dat_cpu *cpu = &dat->cpus.items[i];

		dat_pages_init(&cpu->pages, &dat->file, &dat->file.streams.items[i]);
		advance(dat, cpu);
		if (cpu->step != DAT_END)
			time_heap_add(&dat->heads, cpu->time, i);
	}
}

struct source *trace_dat_open(struct input *input, struct catalog *catalog, struct error *error)
{
	if (!layout_is_supported(error)) {
		error_fill_context(error, "%s", input_name(input));
		return NULL;
	}

	struct dat_source *dat = xcalloc(1, sizeof *dat);

	dat->source = (struct source){ dat_next, dat_free };
	dat->notices.catalog = catalog;
	dat->file = (struct dat_file){ input, &dat->notices, &catalog->strings };
	dat->idle_name = catalog_intern_text(catalog, "<idle>");
	if (!dat_file_read(&dat->file, error)) {
		dat_free(&dat->source);
		return NULL;
	}
	vector_for_each(format, &dat->file.formats) {
		vector_extend_to(&dat->types, format->id + 1);
		dat->types.items[format->id].format = format;
	}
	start_streams(dat);
	return &dat->source;
}
