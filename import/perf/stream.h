/* The records of one perf.data file, in the order of the file, with zstd undone. */
#pragma once

#include "base/input.h"

/* The records that perf itself adds to the kernel's. */
enum tool_record {
	TOOL_ATTRIBUTES = 64,
	TOOL_EVENT_TYPE = 65,
	TOOL_TRACING_DATA = 66,
	TOOL_BUILD_ID = 67,
	TOOL_FINISHED_ROUND = 68,
	TOOL_HARDWARE_TRACE = 71,
	TOOL_THREAD_MAP = 73,
	TOOL_STAT_CONFIG = 75,
	TOOL_EVENT_UPDATE = 78,
	TOOL_FEATURE = 80,
	TOOL_COMPRESSED = 81,
	TOOL_COMPRESSED2 = 83,
	TOOL_FIRST = TOOL_ATTRIBUTES,
	SIMPLEPERF_FIRST = 32769,
	SIMPLEPERF_EVENT_ID = 32774,
	SIMPLEPERF_TRACING_DATA = 32777,
};

enum stream_result {
	STREAM_RECORD,
	STREAM_END,
	STREAM_DAMAGED, /* what came before can be trusted */
	STREAM_REFUSED,
};

#define STREAM_TO_THE_END UINT64_MAX

struct unpacker;

struct stream {
	struct input *input; /* borrowed; it stands at the next record */
	bool big_endian;
	uint64_t end; /* the offset where the records stop */
	uint64_t skipped_text_size;
	struct unpacker *unpacker;
};

void stream_fini(struct stream *stream);

/*
 * Gives a whole record, which lasts until the next call. The bytes that follow a record of tracing
 * data or hardware trace are left in the input.
 */
enum stream_result stream_next(struct stream *stream, struct cursor *record, struct error *error);
