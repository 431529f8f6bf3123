/* What the writer and the reader agree on. docs/reference/file-format.md describes each record. */
#pragma once

#include "libsample/dump_coder.h"
#include "libsample/event.h"

enum record_kind {
	RECORD_SAMPLE = 1,
	RECORD_STACK = 2,
	RECORD_STRING = 3,
	RECORD_TASK = 4,
	RECORD_COUNTER = 5,
	RECORD_IMAGE = 6,
	RECORD_PLACE = 7,
	RECORD_SYMBOL = 8,
	RECORD_FACT = 9,
	RECORD_LOSS = 10,
	RECORD_MAP = 11,
	RECORD_EXEC = 12,
	RECORD_RESET = 13,
	RECORD_FINGERPRINT = 14,
	RECORD_WAIT = 15,
	RECORD_PROCESS = 16,
	RECORD_HEAP = 18,
};

/* The commonest come first, so that they fit a varint's first byte. */
enum sample_field {
	SAMPLE_OLD_STACK = 1 << 0,
	SAMPLE_TASK = 1 << 1,
	SAMPLE_CPU = 1 << 2,
	SAMPLE_PERIOD = 1 << 3,
	SAMPLE_END = 1 << 4,
	SAMPLE_COUNTER = 1 << 5,
	SAMPLE_EXACT_TIME = 1 << 6,
	SAMPLE_USER = 1 << 7,
	SAMPLE_PAYLOAD = 1 << 8,
	SAMPLE_COUNT = 1 << 9,
	SAMPLE_CALLS = 1 << 10,
	SAMPLE_STITCHED = 1 << 11,
	SAMPLE_BLOCK = 1 << 12,
	SAMPLE_WHOLE_WAIT = 1 << 13,
	SAMPLE_PREEMPTED = 1 << 14,
};

/* How a new frame's method, flags and place share one number. */
enum {
	FRAME_METHOD_MASK = 7,
	FRAME_HAS_PLACE = 1 << 3,
	FRAME_FLAGS_SHIFT = 4,
};

enum {
	STRING_SIZE_LIMIT = 256 * 1024,
	PAYLOAD_SIZE_LIMIT = 64 * 1024,
	TABLE_SIZE_LIMIT = 4 * 1024 * 1024, /* entries of one table between resets */
	/*
	 * All entries but stacks take some 100 bytes of a reader's memory each. Between resets they
	 * are limited together, so that a file of mere definitions is refused while it has taken
	 * little. Each sample or symbol raises the limit, for files that do use so many.
	 */
	DEFINITION_LIMIT = 768 * 1024,
	DEFINITIONS_PER_USE = 32,
};

/* What the next record is written against. Both sides keep it alike, and a reset zeroes it. */
struct format_context {
	uint64_t time;
	uint64_t block; /* of the last allocation */
	uint32_t task;
	uint32_t counter;
	enum stack_end end;
	VECTOR(uint32_t) task_cpus; /* plus 1, so that 0 is unknown */
	VECTOR(uint64_t) counter_periods;
	VECTOR(uint64_t) image_offsets; /* of the newest frame in each */
	struct dump_coder dumps;
};

static inline void format_context_fini(struct format_context *context)
{
	vector_fini(&context->task_cpus);
	vector_fini(&context->counter_periods);
	vector_fini(&context->image_offsets);
	dump_coder_fini(&context->dumps);
	*context = (struct format_context){ 0 };
}
