/* Writes made-up events to standard output, as the kernel's text or as a trace.dat. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

enum {
	CPU_COUNT = 4,
	VALUE_LIMIT = 7,
	FLAG_HARDIRQ = 0x08,
	FLAG_SOFTIRQ = 0x10,
	FIRST_FUNCTION = 0x40001000,
	FUNCTION_SIZE = 0x100,
	FUNCTION_COUNT = 16,
};

enum synthetic_type {
	GRAPH_ENTRY,
	GRAPH_EXIT,
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP,
	IRQ_ENTRY,
	IRQ_EXIT,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	SYS_ENTER,
	SYS_EXIT,
	PAGE_ALLOC,
	PAGE_FREE,
	BLOCK_ISSUE,
	BLOCK_COMPLETE,
	SYNTHETIC_TYPE_COUNT,
};

struct synthetic_event {
	enum synthetic_type type;
	uint64_t time;
	unsigned cpu;
	uint32_t tid;
	unsigned flags;
	uint64_t lost_before;
	uint64_t values[VALUE_LIMIT]; /* one a field; a task's name is given as its tid */
};

struct synthetic_cpu {
	struct buffer pages, entries;
	uint64_t page_time, time, lost;
};

/* All zero but for the first four members. */
struct trace_writer {
	unsigned version; /* of trace.dat, or 0 for text */
	unsigned word_size;
	bool big_endian;
	const char *compression; /* or NULL */
	struct synthetic_cpu cpus[CPU_COUNT];
};

void trace_writer_add(struct trace_writer *writer, const struct synthetic_event *event);
void trace_writer_finish(struct trace_writer *writer, uint32_t first_tid, uint32_t thread_count);

/* The rest joins the files of the writer. */

struct comm {
	char text[16];
};

struct comm synthetic_comm(uint32_t tid);
void synthetic_print(const struct synthetic_event *event, unsigned word_size);
void synthetic_append_format(const struct trace_writer *writer, enum synthetic_type type,
			     struct buffer *out);
void synthetic_append_record(const struct trace_writer *writer, const struct synthetic_event *event,
			     struct buffer *out);
void synthetic_append_number(const struct trace_writer *writer, struct buffer *out, uint64_t value,
			     unsigned size);
