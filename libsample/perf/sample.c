/* Decodes sample records. */
#include "arch/arch.h"
#include "libsample/perf/state.h"

static const struct user_state *read_user_state(struct perf_decoder *decoder,
						struct perf_fields *fields,
						const struct record_layout *layout)
{
	const struct arch *kernel = arch_by_id(decoder->kernel);
	struct user_state *user = &decoder->user;

	if (!kernel || fields->registers_abi == PERF_SAMPLE_REGS_ABI_NONE ||
	    !(layout->sample_type & PERF_SAMPLE_STACK_USER))
		return NULL;
	user->registers.known = 0;

	const struct arch *arch = arch_read_perf_registers(
		kernel, fields->registers_abi == PERF_SAMPLE_REGS_ABI_32, layout->sample_regs_user,
		fields->registers, &user->registers);

	if (!arch || !registers_has(&user->registers, arch->sp) ||
	    !registers_has(&user->registers, arch->pc))
		return NULL;
	user->arch = arch->id;
	user->dump_address = user->registers.value[arch->sp];
	user->dump = fields->dump.at;
	user->dump_size = (uint32_t)cursor_left(&fields->dump);
	user->dump_asked = fields->dump_room;
	return user;
}

/* Addresses in a guest or hypervisor must not take the names of this machine's code. */
static stack_id intern_foreign_stack(struct catalog *catalog, unsigned mode, uint64_t pc)
{
	const char *name = mode == PERF_RECORD_MISC_HYPERVISOR	   ? "[hypervisor]"
			   : mode == PERF_RECORD_MISC_GUEST_KERNEL ? "[guest.kernel]"
								   : "[guest]";
	const struct image image = { IMAGE_NAMED, .path = catalog_intern_text(catalog, name) };
	const struct frame frame = { pc, catalog_intern_image(catalog, &image) };

	return catalog_push_frame(catalog, 0, catalog_intern_frame(catalog, &frame));
}

static void read_stack(struct perf_decoder *decoder, struct sample *sample, uint16_t misc,
		       struct perf_fields *fields, const struct record_layout *layout)
{
	struct perf_chains *chains = &decoder->chains;
	const unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode >= PERF_RECORD_MISC_HYPERVISOR) {
		chains->deferred = false;
		sample->stack = intern_foreign_stack(decoder->catalog, mode, fields->pc);
		return;
	}
	perf_chains_read(chains, fields, layout, misc);
	sample->kernel_chain =
		(struct chain){ chains->kernel.items, (uint32_t)chains->kernel.count };
	sample->user_chain = (struct chain){ chains->user.items, (uint32_t)chains->user.count };
	sample->user_chain_kind = chains->user_kind;
	sample->precise_pc = chains->precise_pc;
	sample->interrupt_pc = chains->interrupt_pc;
	sample->user = read_user_state(decoder, fields, layout);
}

static void give(struct perf_decoder *decoder, const struct event *event)
{
	const bool waits = decoder->chains.deferred && !event->sample.user;

	if (!event->sample.counter)
		return;
	if (!waits || !perf_waiting_hold(&decoder->waiting, event, decoder->chains.cookie))
		vector_push(&decoder->events, *event);
}

/* A group's leader samples for all: each member that moved gets a sample of that weight. */
static void give_readings(struct perf_decoder *decoder, struct event *event, struct cursor readings,
			  const struct record_layout *layout)
{
	const uint64_t thread = layout->inherit ? hash_u64(event->task.tid) : 0;
	struct perf_reading reading;

	while (perf_reading_next(&readings, layout, &reading)) {
		const struct record_layout *member = perf_decoder_layout(decoder, reading.id);
		const uint64_t last = map_get(&decoder->last_readings, reading.id ^ thread);

		if (!member || reading.value == last)
			continue;
		map_set(&decoder->last_readings, reading.id ^ thread, reading.value);
		event->sample.counter = member->counter;
		event->sample.period = reading.value > last ? reading.value - last : reading.value;
		give(decoder, event);
		event->sample.payload = NULL;
		event->sample.payload_size = 0;
	}
}

bool perf_decode_sample(struct perf_decoder *decoder, const struct perf_record *record,
			const struct record_layout *layout)
{
	struct perf_fields fields;
	uint16_t misc = record->misc;

	if (!perf_fields_parse(&fields, record->body, layout))
		return false;
	if (UNLIKELY(layout->has_wait_as_payload)) {
		if (!perf_fields_take_wait(&fields))
			return false;
		misc = PERF_RECORD_MISC_USER;
	}

	struct event event = {
		.kind = EVENT_SAMPLE,
		.time = fields.stamp.time,
		.cpu = fields.stamp.cpu,
		.task = { fields.stamp.pid, fields.stamp.tid,
			  .cgroup = (string_id)map_get(&decoder->cgroup_names, fields.cgroup) },
		.sample = { layout->counter, .count = 1, .period = fields.period },
	};

	read_stack(decoder, &event.sample, misc, &fields, layout);
	if (cursor_left(&fields.payload) &&
	    catalog_counter(decoder->catalog, layout->counter)->kind == COUNTER_TRACEPOINT) {
		event.sample.payload = fields.payload.at;
		event.sample.payload_size = (uint32_t)cursor_left(&fields.payload);
	}
	if (cursor_left(&fields.readings) && (layout->read_format & PERF_FORMAT_ID) &&
	    decoder->layout_by_id.count)
		give_readings(decoder, &event, fields.readings, layout);
	else
		give(decoder, &event);
	return true;
}
