/*
 * Turns the kernel's perf records into events, for live rings and perf.data alike.
 *
 * A record does not describe itself: its shape follows from the attributes with which its event
 * was opened. So the caller adds each layout, and the ids that tell them apart, then feeds records
 * in order of time and takes each one's events. A dump or payload is never copied: the event points
 * into the record, which may lie in the ring itself.
 *
 * Samples come with chains and user state, for the unwinding stage. Mappings come with no image,
 * except for code that the kernel announces by name, such as BPF programs. A record that is late
 * gets the time of the one before, so time never goes backwards.
 */
#pragma once

#include "base/cursor.h"
#include "libsample/event.h"

/* The fields of perf_event_attr that shape records, under the same names. */
struct record_layout {
	counter_id counter; /* 0: its samples are dropped */
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint64_t sample_regs_intr;
	uint64_t sample_period; /* for samples that hold none */
	bool sample_id_all;
	bool inherit;
	bool wakes; /* `wakeup_events` is 1 */

	/* These are no attributes. */
	bool skids; /* a precise event of a processor that notes its pc before the interrupt */
	bool has_wait_as_payload; /* perf record --off-cpu, from 6.16 on */
	bool has_calls_in_chain;  /* simpleperf */
};

struct perf_decoder;

/* `kernel` is the kernel's architecture, which numbers the sampled registers. */
struct perf_decoder *perf_decoder_new(struct catalog *catalog, enum arch_id kernel,
				      bool big_endian);
void perf_decoder_free(struct perf_decoder *decoder);
DEFINE_FREEP(perf_decoder);

/* For a file that names its machine late. */
void perf_decoder_set_kernel(struct perf_decoder *decoder, enum arch_id kernel);

/*
 * Returns the layout's index, counted from 0. Where there are several, each needs
 * PERF_SAMPLE_IDENTIFIER, or PERF_SAMPLE_ID in the same place.
 */
uint32_t perf_decoder_add_layout(struct perf_decoder *decoder, const struct record_layout *layout);

/* `id` is as PERF_EVENT_IOC_ID gives it. With one layout, none is needed. */
void perf_decoder_add_id(struct perf_decoder *decoder, uint32_t layout, uint64_t id);

/* The index of the id's layout plus 1, or 0. */
uint32_t perf_decoder_layout_number(const struct perf_decoder *decoder, uint64_t id);

/* For what a file tells only after the attributes. It lasts until the next layout is added. */
struct record_layout *perf_decoder_edit_layout(struct perf_decoder *decoder, uint32_t layout);

/*
 * A record's time, to merge by, or 0 where it has none. `bytes` start at its header. Of a sample,
 * the first 64 bytes are enough.
 */
uint64_t perf_decoder_time(const struct perf_decoder *decoder, const void *bytes, size_t size);

/* A sample's dump, as the start of the record describes it. */
struct perf_dump {
	size_t offset;
	uint64_t room; /* 0 if there is no dump, or the start is too short to tell */
	uint32_t pid;
	uint32_t tid;
	uint64_t time;
	uint64_t sp; /* or 0 */
	bool wakes;  /* as its layout says */
};

/* If there is a dump, this also fills `registers`, unless that is NULL. */
struct perf_dump perf_decoder_find_dump(const struct perf_decoder *decoder, const void *bytes,
					size_t size, struct registers *registers);

/* The part of a record that is never read: the room that its dump did not fill. */
struct perf_gap {
	uint16_t offset;
	uint16_t size;
};

/* For a caller that must copy records, and can leave this part out. */
struct perf_gap perf_decoder_find_gap(const struct perf_decoder *decoder, const void *bytes,
				      size_t size);

/*
 * Starts on a whole record, which must stay in place until perf_decoder_next() returns false.
 * False if the record is malformed, which gives no events. An unknown type just gives none.
 */
bool perf_decoder_feed(struct perf_decoder *decoder, const void *bytes, size_t size);

/* In place of a record, at the end: gives up on the user chains that the kernel had deferred. */
void perf_decoder_finish(struct perf_decoder *decoder);

/* The next event of the last record. Most give one, and some none or several. */
bool perf_decoder_next(struct perf_decoder *decoder, struct event *event);
