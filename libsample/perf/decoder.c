#include "arch/arch.h"
#include "libsample/perf/state.h"

struct perf_decoder *perf_decoder_new(struct catalog *catalog, enum arch_id kernel, bool big_endian)
{
	struct perf_decoder *decoder = xcalloc(1, sizeof *decoder);

	decoder->catalog = catalog;
	decoder->kernel = kernel;
	decoder->big_endian = big_endian;
	return decoder;
}

void perf_decoder_free(struct perf_decoder *decoder)
{
	if (!decoder)
		return;
	vector_fini(&decoder->layouts);
	map_fini(&decoder->layout_by_id);
	map_fini(&decoder->last_readings);
	map_fini(&decoder->throttled_since);
	map_fini(&decoder->cgroup_names);
	vector_fini(&decoder->events);
	perf_chains_fini(&decoder->chains);
	perf_waiting_fini(&decoder->waiting);
	buffer_fini(&decoder->build_id);
	free(decoder);
}

void perf_decoder_set_kernel(struct perf_decoder *decoder, enum arch_id kernel)
{
	decoder->kernel = kernel;
}

uint32_t perf_decoder_add_layout(struct perf_decoder *decoder, const struct record_layout *layout)
{
	vector_push(&decoder->layouts, *layout);
	return (uint32_t)decoder->layouts.count - 1;
}

void perf_decoder_add_id(struct perf_decoder *decoder, uint32_t layout, uint64_t id)
{
	map_set(&decoder->layout_by_id, id, layout + 1ull);
}

uint32_t perf_decoder_layout_number(const struct perf_decoder *decoder, uint64_t id)
{
	return (uint32_t)map_get(&decoder->layout_by_id, id);
}

struct record_layout *perf_decoder_edit_layout(struct perf_decoder *decoder, uint32_t layout)
{
	return &decoder->layouts.items[layout];
}

/* perf writes the records that it makes up itself in the first layout, with an id of 0. */
static const struct record_layout *find_layout(const struct perf_decoder *decoder,
					       const struct perf_record *record)
{
	const struct record_layout *first = decoder->layouts.items;

	if (decoder->layouts.count <= 1)
		return first;

	const uint64_t id = perf_record_id(record, first);
	const struct record_layout *layout = perf_decoder_layout(decoder, id);

	return layout || (id && record->type == PERF_RECORD_SAMPLE) ? layout : first;
}

uint64_t perf_decoder_time(const struct perf_decoder *decoder, const void *bytes, size_t size)
{
	const struct perf_record record = perf_record_over(bytes, size, decoder->big_endian);
	const struct record_layout *layout = find_layout(decoder, &record);

	return layout ? perf_record_time(&record, layout) : 0;
}

struct perf_dump perf_decoder_find_dump(const struct perf_decoder *decoder, const void *bytes,
					size_t size, struct registers *registers)
{
	struct perf_record record = perf_record_over(bytes, size, decoder->big_endian);
	const struct record_layout *layout = find_layout(decoder, &record);
	const struct arch *kernel = arch_by_id(decoder->kernel);
	struct perf_fields fields;

	if (record.type != PERF_RECORD_SAMPLE || !layout || !kernel ||
	    !(layout->sample_type & PERF_SAMPLE_STACK_USER))
		return (struct perf_dump){ 0 };
	perf_fields_parse_head(&fields, &record.body, layout);

	const uint64_t room = cursor_u64(&record.body);
	const bool is_32_bit = fields.registers_abi == PERF_SAMPLE_REGS_ABI_32;

	if (registers)
		arch_read_perf_registers(kernel, is_32_bit, layout->sample_regs_user,
					 fields.registers, registers);
	return (struct perf_dump){
		.offset = (size_t)(record.body.at - (const uint8_t *)bytes),
		.room = room,
		.pid = fields.stamp.pid,
		.tid = fields.stamp.tid,
		.time = fields.stamp.time,
		.sp = arch_read_perf_sp(kernel, is_32_bit, layout->sample_regs_user,
					&fields.registers),
		.wakes = layout->wakes,
	};
}

struct perf_gap perf_decoder_find_gap(const struct perf_decoder *decoder, const void *bytes,
				      size_t size)
{
	const struct perf_record record = perf_record_over(bytes, size, decoder->big_endian);
	const struct record_layout *layout = find_layout(decoder, &record);
	struct perf_fields fields;

	if (record.type != PERF_RECORD_SAMPLE || !layout ||
	    !(layout->sample_type & PERF_SAMPLE_STACK_USER) ||
	    !perf_fields_parse(&fields, record.body, layout))
		return (struct perf_gap){ 0 };
	return (struct perf_gap){ (uint16_t)(fields.dump.end - (const uint8_t *)bytes),
				  (uint16_t)(fields.dump_room - cursor_left(&fields.dump)) };
}

static void forget_events(struct perf_decoder *decoder)
{
	decoder->events.count = decoder->events_taken = 0;
	if (decoder->waiting.released.count)
		perf_waiting_sweep(&decoder->waiting);
}

bool perf_decoder_feed(struct perf_decoder *decoder, const void *bytes, size_t size)
{
	struct perf_record record = perf_record_over(bytes, size, decoder->big_endian);
	const struct record_layout *layout = find_layout(decoder, &record);

	forget_events(decoder);
	if (!layout || record.body.failed)
		return false;
	if (record.type == PERF_RECORD_SAMPLE)
		return perf_decode_sample(decoder, &record, layout);
	if (perf_decode_sideband(decoder, &record, layout))
		return true;
	forget_events(decoder);
	return false;
}

void perf_decoder_finish(struct perf_decoder *decoder)
{
	forget_events(decoder);
	perf_waiting_release_all(&decoder->waiting, &decoder->events);
}

bool perf_decoder_next(struct perf_decoder *decoder, struct event *event)
{
	if (decoder->events_taken == decoder->events.count)
		return false;
	*event = decoder->events.items[decoder->events_taken++];
	event->time = decoder->time = MAX(event->time, decoder->time);
	return true;
}
