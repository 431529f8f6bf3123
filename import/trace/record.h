/* One event or loss of a trace with all that it needs, so that it can be copied and sorted. */
#pragma once

#include "libsample/event.h"
#include "libsample/trace.h"

struct trace_record {
	uint64_t time;
	uint32_t cpu;
	uint32_t pid;
	struct trace_task task;
	bool is_loss;
	union {
		struct trace_event event;
		uint64_t lost; /* 0 where the number is unknown */
	};
};

/* From an event's common_flags, which hold the kernel's enum trace_flag_type. */
static inline uint8_t trace_context_of(uint64_t flags)
{
	enum {
		FLAG_HARDIRQ = 0x08,
		FLAG_SOFTIRQ = 0x10,
		FLAG_NMI = 0x40,
	};

	if (flags & (FLAG_HARDIRQ | FLAG_NMI))
		return TRACE_IN_IRQ;
	return flags & FLAG_SOFTIRQ ? TRACE_IN_SOFTIRQ : TRACE_IN_TASK;
}

/* The event borrows from the record. */
static inline void trace_record_present(const struct trace_record *record, struct event *event)
{
	event->time = record->time;
	event->cpu = record->cpu;
	event->task = (struct task){ record->pid, record->task.tid, record->task.comm };
	if (UNLIKELY(record->is_loss)) {
		event->kind = EVENT_LOSS;
		event->loss = (struct loss){ LOSS_TRACE_OVERRUN, record->lost };
	} else {
		event->kind = EVENT_TRACE;
		event->trace = &record->event;
	}
}
