/* Decodes the records that are not samples. */
#include "base/text.h"
#include "libsample/perf/state.h"

#include <sys/sysmacros.h>

/* The kernel lifts throttling at the next tick. Any more time passed while the task slept. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

static void read_task(struct perf_stamp *stamp, struct cursor *body)
{
	stamp->pid = cursor_u32(body);
	stamp->tid = cursor_u32(body);
}

static const char *read_build_id(struct perf_decoder *decoder, struct cursor *body)
{
	const uint8_t size = cursor_u8(body);

	cursor_skip(body, 3);

	const uint8_t *bytes = cursor_bytes(body, BUILD_ID_FIELD_SIZE);

	if (!bytes || !size)
		return NULL;
	buffer_clear(&decoder->build_id);
	text_append_hex(&decoder->build_id, bytes, MIN(size, BUILD_ID_FIELD_SIZE));
	return buffer_text(&decoder->build_id);
}

static void read_inode(struct mapping *mapping, struct cursor *body)
{
	const uint32_t major = cursor_u32(body);
	const uint32_t minor = cursor_u32(body);

	mapping->device = makedev(major, minor);
	mapping->inode = cursor_u64(body);
	mapping->inode_generation = cursor_u64(body);
}

static void decode_mapping(struct perf_decoder *decoder, struct perf_record *record,
			   struct perf_stamp stamp)
{
	const unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor *body = &record->body;

	if ((record->misc & MISC_MMAP_DATA) || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	read_task(&stamp, body);

	struct mapping *mapping = &perf_decoder_emit(decoder, EVENT_MAP, &stamp)->mapping;

	*mapping = (struct mapping){ .in_kernel = mode == PERF_RECORD_MISC_KERNEL };
	mapping->start = cursor_u64(body);
	mapping->length = cursor_u64(body);
	mapping->length = MIN(mapping->length, UINT64_MAX - mapping->start);
	mapping->offset = cursor_u64(body);
	if (record->type == RECORD_MMAP2) {
		if (record->misc & MISC_MMAP_BUILD_ID)
			mapping->build_id = read_build_id(decoder, body);
		else
			read_inode(mapping, body);
		cursor_u64(body); /* protection and flags */
	}
	mapping->path = cursor_string(body);
}

/* A BPF program or trampoline: an image of its own that holds one function. */
static void decode_kernel_symbol(struct perf_decoder *decoder, struct cursor *body,
				 const struct perf_stamp *stamp)
{
	struct catalog *catalog = decoder->catalog;
	const uint64_t address = cursor_u64(body);
	const uint32_t length = cursor_u32(body);

	cursor_u16(body); /* its type */

	const uint16_t flags = cursor_u16(body);
	const char *name = cursor_string(body);

	if ((flags & KSYMBOL_REMOVED) || !*name || !address || address > UINT64_MAX - length)
		return;

	const struct image image = { IMAGE_MODULE, decoder->kernel,
				     catalog_intern_text(catalog, name) };
	const struct stored_symbol symbol = { catalog_intern_image(catalog, &image), image.path, 0,
					      length };

	catalog_add_symbol(catalog, &symbol);
	perf_decoder_emit(decoder, EVENT_MAP, stamp)->mapping = (struct mapping){
		.start = address,
		.length = length,
		.in_kernel = true,
		.image = symbol.image,
		.path = name,
	};
}

static void decode_comm(struct perf_decoder *decoder, struct perf_record *record,
			struct perf_stamp stamp)
{
	read_task(&stamp, &record->body);
	if (record->misc & MISC_COMM_EXEC)
		perf_decoder_emit(decoder, EVENT_EXEC, &stamp);
	perf_decoder_emit(decoder, EVENT_RENAME, &stamp)->task.comm =
		catalog_intern_text(decoder->catalog, cursor_string(&record->body));
}

static void decode_fork_or_exit(struct perf_decoder *decoder, struct perf_record *record,
				struct perf_stamp stamp)
{
	struct cursor *body = &record->body;
	struct task parent = { 0 };

	stamp.pid = cursor_u32(body);
	parent.pid = cursor_u32(body);
	stamp.tid = cursor_u32(body);
	parent.tid = cursor_u32(body);
	if (body->failed)
		return;
	if (record->type == PERF_RECORD_EXIT) {
		perf_waiting_release(&decoder->waiting, stamp.tid, 0, (struct chain){ 0 },
				     &decoder->events);
		perf_decoder_emit(decoder, EVENT_EXIT, &stamp);
		return;
	}
	perf_decoder_emit(decoder, EVENT_FORK, &stamp)->parent = parent;
	/* A process that perf found running does not have its parent's mappings. */
	if ((record->misc & MISC_FORK_ALREADY_RUNNING) && stamp.pid != parent.pid)
		perf_decoder_emit(decoder, EVENT_EXEC, &stamp);
}

static void emit_loss(struct perf_decoder *decoder, const struct perf_stamp *stamp,
		      enum loss_cause cause, uint64_t count)
{
	perf_decoder_emit(decoder, EVENT_LOSS, stamp)->loss = (struct loss){ cause, count };
}

static void decode_lost(struct perf_decoder *decoder, struct cursor *body,
			const struct perf_stamp *stamp)
{
	cursor_u64(body); /* the id */

	const uint64_t count = cursor_u64(body);

	decoder->lost_and_told += count;
	emit_loss(decoder, stamp, LOSS_RING_FULL, count);
}

static void decode_lost_samples(struct perf_decoder *decoder, struct perf_record *record,
				const struct perf_stamp *stamp, const struct record_layout *layout)
{
	const uint64_t count = cursor_u64(&record->body);

	if (record->misc & MISC_LOST_TO_FILTER)
		return;
	if (stamp->time || !(layout->read_format & READ_FORMAT_LOST)) {
		emit_loss(decoder, stamp, LOSS_HARDWARE, count);
		return;
	}

	/* perf closes a file with untimed totals, which repeat what the rings have told. */
	const uint64_t repeated = MIN(count, decoder->lost_and_told);

	decoder->lost_and_told -= repeated;
	if (count > repeated)
		emit_loss(decoder, stamp, LOSS_RING_FULL, count - repeated);
}

/* 0 where the rate is unknown. */
static uint64_t estimate_missed(const struct counter *counter, uint64_t duration_ns)
{
	if (counter->frequency)
		return MAX(1, duration_ns * counter->frequency / NS_PER_SECOND);
	if (counter->period && (counter->flags & COUNTER_IN_NANOSECONDS))
		return MAX(1, duration_ns / counter->period);
	return 0;
}

static void decode_throttle(struct perf_decoder *decoder, struct perf_record *record,
			    const struct perf_stamp *stamp, const struct record_layout *layout)
{
	const uint64_t time = cursor_u64(&record->body);

	cursor_u64(&record->body); /* the id */

	const uint64_t stream = cursor_u64(&record->body);
	const uint64_t since = map_get(&decoder->throttled_since, stream);
	const bool starts = record->type == PERF_RECORD_THROTTLE;

	map_set(&decoder->throttled_since, stream, starts ? time : 0);
	if (!starts && since && time >= since && layout->counter)
		emit_loss(decoder, stamp, LOSS_THROTTLED,
			  estimate_missed(catalog_counter(decoder->catalog, layout->counter),
					  MIN(time - since, LONGEST_TICK_NS)));
}

static void decode_deferred_chain(struct perf_decoder *decoder, struct cursor *body,
				  const struct perf_stamp *stamp)
{
	struct perf_chains *chains = &decoder->chains;
	const uint64_t cookie = cursor_u64(body);
	const uint64_t count = cursor_u64(body);

	perf_chains_read_deferred(
		chains, cursor_take(body, MIN(count, RECORD_SIZE_LIMIT) * sizeof(uint64_t)));
	if (!body->failed)
		perf_waiting_release(
			&decoder->waiting, stamp->tid, cookie,
			(struct chain){ chains->user.items, (uint32_t)chains->user.count },
			&decoder->events);
}

static void decode_cgroup(struct perf_decoder *decoder, struct cursor *body)
{
	const uint64_t id = cursor_u64(body);

	map_set(&decoder->cgroup_names, id,
		catalog_intern_text(decoder->catalog, cursor_string(body)));
}

static void decode_switch(struct perf_decoder *decoder, uint16_t misc,
			  const struct perf_stamp *stamp)
{
	const enum event_kind kind = misc & MISC_SWITCH_OUT ? EVENT_SWITCH_OUT : EVENT_SWITCH_IN;

	perf_decoder_emit(decoder, kind, stamp)->preempted = misc & MISC_SWITCH_PREEMPTED;
}

bool perf_decode_sideband(struct perf_decoder *decoder, struct perf_record *record,
			  const struct record_layout *layout)
{
	const struct perf_stamp stamp = perf_record_take_stamp(record, layout);

	switch (record->type) {
	case PERF_RECORD_MMAP:
	case RECORD_MMAP2:
		decode_mapping(decoder, record, stamp);
		break;
	case PERF_RECORD_COMM:
		decode_comm(decoder, record, stamp);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_fork_or_exit(decoder, record, stamp);
		break;
	case PERF_RECORD_LOST:
		decode_lost(decoder, &record->body, &stamp);
		break;
	case RECORD_LOST_SAMPLES:
		decode_lost_samples(decoder, record, &stamp, layout);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		decode_throttle(decoder, record, &stamp, layout);
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		decode_switch(decoder, record->misc, &stamp);
		break;
	case RECORD_KSYMBOL:
		decode_kernel_symbol(decoder, &record->body, &stamp);
		break;
	case RECORD_CGROUP:
		decode_cgroup(decoder, &record->body);
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		decode_deferred_chain(decoder, &record->body, &stamp);
		break;
	default:
		return true;
	}
	return !record->body.failed;
}
