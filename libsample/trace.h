/*
 * A kernel trace event, decoded. ftrace's text, trace.dat and recorded tracepoints all become
 * this one form, so that an analysis cannot tell them apart. The enclosing event gives the time,
 * the CPU and the task that was current there; its `task.pid` is 0 where the input has no TGID.
 */
#pragma once

#include "base/string_set.h"

#define TID_UNKNOWN UINT32_MAX
#define DURATION_UNKNOWN UINT64_MAX
#define TIMESTAMP_UNKNOWN UINT64_MAX

/* How the FACT_NOTE starts for messages of several lines. */
#define TRACE_CONTINUED_NOTE "Lines that are taken for more of the message above them: "
/* The FACT_NOTE for clocks such as x86-tsc and counter. */
#define TRACE_TICKS_NOTE "This trace's clock counts ticks, not time; a tick is shown as 1 ns."

enum {
	TRACE_CPU_LIMIT = 8192,
	TRACE_NAME_LIMIT = 1024,  /* longer names are cut */
	TRACE_DEPTH_LIMIT = 1024, /* of a function graph; the kernel's own limit is lower */
};

/* Each names the member of the union that it fills. */
enum trace_kind {
	TRACE_OTHER,	      /* only counted */
	TRACE_SWITCH,	      /* change */
	TRACE_WAKING,	      /* subject; in the waker's context */
	TRACE_WAKEUP,	      /* subject; perhaps on the woken thread's CPU */
	TRACE_FORK,	      /* subject: the child */
	TRACE_EXIT,	      /* subject */
	TRACE_IRQ_ENTRY,      /* interrupt */
	TRACE_IRQ_EXIT,	      /* none */
	TRACE_SOFTIRQ_ENTRY,  /* interrupt */
	TRACE_SOFTIRQ_EXIT,   /* none */
	TRACE_TIMER_ENTRY,    /* none */
	TRACE_TIMER_EXIT,     /* none */
	TRACE_FREQUENCY,      /* frequency */
	TRACE_SYSCALL_ENTRY,  /* syscall */
	TRACE_SYSCALL_EXIT,   /* syscall */
	TRACE_BLOCK_INSERT,   /* block */
	TRACE_BLOCK_ISSUE,    /* block */
	TRACE_BLOCK_REQUEUE,  /* block */
	TRACE_BLOCK_COMPLETE, /* block */
	TRACE_PAGE_ALLOC,     /* pages */
	TRACE_PAGE_FREE,      /* pages */
	TRACE_CALL,	      /* call: function_graph's entry */
	TRACE_LEAF_CALL,      /* call: its entry and exit on one line */
	TRACE_RETURN,	      /* call */
	TRACE_FUNCTION,	      /* call: the function tracer's entry */
	TRACE_SPAN,	      /* span: worked out from the four above, and no event of the input */
	TRACE_TALLY,	      /* tally: how many events of this name were left out, to save time */
	TRACE_KIND_COUNT,
};

/* What the CPU was doing. Inputs with no flags column say TRACE_IN_TASK throughout. */
enum trace_context {
	TRACE_IN_TASK,
	TRACE_IN_SOFTIRQ,
	TRACE_IN_IRQ,
};

/* How a thread left its CPU. */
enum trace_departure {
	TRACE_PREEMPTED,
	TRACE_SLEEPING,
	TRACE_UNINTERRUPTIBLE,
	TRACE_DEAD, /* or parked: kernels use one bit for either, so it may yet be woken */
};

/* What a system call's six argument registers show of the program that made it. */
enum trace_argument_hint {
	TRACE_HAS_64_BIT_VALUE = 1 << 0,   /* so the program is 64-bit */
	TRACE_HAS_32_BIT_ADDRESS = 1 << 1, /* a value where a 32-bit program has its memory */
};

enum trace_span_mark {
	TRACE_SPAN_OPEN_AT_START = 1 << 0,
	TRACE_SPAN_OPEN_AT_END = 1 << 1,
	TRACE_SPAN_INTERRUPT = 1 << 2,
	TRACE_SPAN_SWITCHED_OUT = 1 << 3,
};

/* One call of a function trace. A thread's spans come in order of their ends, callees first. */
struct trace_span {
	/* About when it ran, as far as that is inside the trace. Neighbours may overlap. */
	uint64_t start;
	uint64_t end;
	uint64_t timestamp; /* of its entry, as the trace gives it; or TIMESTAMP_UNKNOWN */
	uint64_t duration;  /* as the trace gives it, or DURATION_UNKNOWN */
	string_id function;
	uint16_t depth;
	uint16_t marks; /* enum trace_span_mark */
};

struct trace_task {
	uint32_t tid;
	string_id comm;
};

struct trace_event {
	uint8_t kind;	 /* enum trace_kind */
	uint8_t context; /* enum trace_context */
	string_id name;	 /* without its subsystem */
	union {
		struct {
			struct trace_task prev;
			struct trace_task next;
			uint32_t departure; /* enum trace_departure */
		} change;
		struct trace_task subject;
		struct {
			uint32_t number;
			string_id name; /* a device's handler; 0 for a CPU's own vectors */
		} interrupt;
		struct {
			uint32_t cpu;
			uint32_t khz;
		} frequency;
		struct {
			uint64_t result; /* two's complement, of the kernel's word or wider */
			uint32_t number; /* only where `name` is 0 */
			string_id name;
			uint32_t hints; /* enum trace_argument_hint; of a numbered entry */
		} syscall;
		struct {
			uint64_t sector;
			uint32_t device;  /* the kernel's own form: major << 20 | minor */
			uint32_t sectors; /* of 512 bytes */
			string_id rwbs;	  /* "R", "WS", "FF" and so on */
		} block;
		struct {
			uint64_t frame; /* all ones if the allocation failed */
			uint32_t order;
		} pages;
		struct {
			uint64_t duration;  /* or DURATION_UNKNOWN */
			string_id function; /* may be 0 in a return */
			string_id caller;   /* the function tracer's */
			uint32_t depth;	    /* unless `caller` is known */
			uint32_t repeats; /* how many further calls the function tracer left out */
		} call;
		const struct trace_span *span;
		uint64_t tally;
	};
};

/* Tells threads apart. Each CPU has an idle task of its own, all with tid 0. */
static inline uint64_t trace_thread_key(uint32_t tid, uint32_t cpu)
{
	return tid && tid != TID_UNKNOWN ? tid : (uint64_t)(cpu + 2) << 32 | tid;
}
