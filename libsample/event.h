/*
 * The one stream that live rings, recordings and imported files all become.
 *
 * Within a source time never goes backwards, ids refer to the consumer's catalog, and loss is an
 * event. An event and all that it points to are borrowed until the next pull. Recordings store
 * the numbers of the enums that spell them out.
 */
#pragma once

#include "arch/id.h"
#include "arch/registers.h"
#include "libsample/catalog.h"

#define CPU_UNKNOWN UINT32_MAX

/* Of a process with another root folder, as in a container: its ids give it no right here. */
#define USER_FOREIGN "-"

/* Stands for a pid or tid that the input does not give. 0 would be the idle task. */
#define TASK_NOT_GIVEN UINT32_MAX

struct task {
	uint32_t pid;
	uint32_t tid;
	string_id comm;	  /* 0 until the unwinding stage, which follows renames, fills it */
	string_id cgroup; /* or 0 */
	string_id user;	  /* "UID:GID,GID,...", USER_FOREIGN, or 0 */
};

/* Why a walk ended. The image at fault is that of the outermost frame. */
enum stack_end {
	STACK_UNJUDGED = 0, /* no call graph was asked for, or the input does not say */
	STACK_ROOT = 1,
	STACK_DUMP_EXHAUSTED = 2,
	STACK_NO_RULE = 3,
	STACK_NO_IMAGE = 4,
	STACK_BAD_ADDRESS = 5,
	STACK_NO_PROGRESS = 6,
	STACK_TOO_DEEP = 7,
	STACK_CHAIN_ENDED = 8,	 /* a frame-pointer chain stopped short of the root */
	STACK_NO_USER_STATE = 9, /* the kernel gave no user registers, as during exec and exit */
	STACK_NOT_WALKED = 10,	 /* left for a later walk of `user` */
	/*
	 * No sample, but CPU time that none covers: `count` and `stack` are 0, and `period` is in
	 * the counter's unit. The tid is the pid where only the process is known.
	 */
	STACK_NOT_SAMPLED = 11,
	STACK_NOT_HELD = 12,	/* deeper than its dump, and the thread could not be held in time */
	STACK_NO_REGISTER = 13, /* the walk began with sp and pc alone, and needed more */
	/* Time off the CPU whose stack is unknown. */
	STACK_WAIT_MISSED = 14, /* it was over before the recorder could read it */
	STACK_WAIT_HIDDEN = 15, /* the recorder may not read the thread */
	STACK_PREEMPTED = 16,
	STACK_SKIDDED = 17, /* a precise sample, whose callers had changed by the interrupt */
	STACK_BRANCHES_ENDED = 18, /* the processor's record of calls stopped short of the root */
	STACK_UNCHECKED = 19,	   /* a chain passed through code that could not be read */
	/* The native frames are whole, but an interpreter among them lacks its language's. */
	STACK_RUNTIME_NOT_HELD = 20,
	STACK_RUNTIME_DOUBTED = 21, /* they were read, and failed a check */
	STACK_SWITCHED = 22,	    /* its callers are on another stack, to which no chain led */
	/* As 20 and 21. */
	STACK_RUNTIME_UNLINKED = 23,	/* the inner ones do not lead to the outer ones */
	STACK_RUNTIME_WAIT_MISSED = 24, /* the thread ran again before they were read */
	STACK_END_COUNT,
};

#define NOT_SAMPLED_NAME "[not sampled]"
/* Less of the CPU time than this is within what sampling can tell apart. */
#define NOT_SAMPLED_NOTABLE_PERCENT 3

/* A stack is whole (STACK_ROOT), cut, or neither. */
static inline bool stack_end_is_cut(enum stack_end end)
{
	return end != STACK_UNJUDGED && end != STACK_ROOT && end != STACK_NOT_SAMPLED;
}

/* Addresses, innermost first. */
struct chain {
	const uint64_t *addresses;
	uint32_t count;
};

/* What a user chain holds after its pc. */
enum chain_kind {
	CHAIN_OF_RETURNS,
	CHAIN_OF_BRANCHES, /* the first byte of each call, from the processor (LBR) */
	CHAIN_OF_CALLS,	   /* some byte of each call, from simpleperf */
};

/* Stack bytes in the target's byte order, and the run-time address of the first. */
struct stack_view {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

struct runtime_capture;

/* Where a walk can start: the registers at some frame, and the stack from there upward. */
struct user_state {
	enum arch_id arch;
	struct registers registers;
	bool pc_is_return;     /* the walk resumes at a caller, not at an interrupted instruction */
	uint32_t inner_frames; /* how many of the sample's innermost frames lie below this one */
	uint64_t dump_address;
	const uint8_t *dump; /* in the target's byte order */
	uint32_t dump_size;  /* the bytes that were really copied */
	uint32_t dump_asked; /* the most that could have been */
	struct stack_view
		outer; /* more of the stack, read while the thread was held; never stored */
	const struct runtime_capture *runtime; /* its language's frames, likewise; or NULL */
};

enum wait_flag {
	WAIT_PREEMPTED = 1 << 0, /* the thread was ready to run */
	WAIT_PARTIAL = 1 << 1,	 /* its start or its end was not seen, so it may have been longer */
	WAIT_SAMPLED = 1 << 2,	 /* it was picked to stand for `count` like it */
	WAIT_FLAGS = (1 << 3) - 1,
};

/*
 * The weight of waiting time comes in sums of short waits and parts of long ones. So each wait is
 * told of as it ends, too: by the sample that holds just that wait, or else by one with no weight.
 */
struct single_wait {
	uint64_t length;
	uint32_t count; /* 0 if the sample tells of none */
	uint32_t flags; /* enum wait_flag; WAIT_PREEMPTED holds for a sum or a part as well */
};

struct sample {
	counter_id counter;
	uint64_t count;	 /* how many samples this stands for: 1, unless the input had summed them */
	uint64_t period; /* their weight together */
	uint64_t calls;	 /* exact entries into the innermost function, where the counter has them */
	uint64_t block;	 /* of an allocation: its number in the process; else 0 */

	stack_id stack; /* kernel frames on top of user frames */
	enum stack_end end;
	uint32_t stitched_frames; /* version 1: outermost frames borrowed from another sample */

	/*
	 * What the kernel gave, until the unwinding stage has made `stack` of it. With no call
	 * graph, one of the chains holds the pc alone. A stored sample keeps `user` and
	 * `user_chain` only while a later walk could do better.
	 */
	struct chain kernel_chain;
	struct chain user_chain;
	enum chain_kind user_chain_kind;
	uint64_t precise_pc;   /* of an event in user code that is older than the rest; or 0 */
	uint64_t interrupt_pc; /* with it, where the rest was taken; 0 if no chain tells */
	const struct user_state *user;
	const struct registers *registers; /* those of `user` as it came, once walked; or NULL */

	const uint8_t *payload; /* a tracepoint's raw record */
	uint32_t payload_size;

	struct single_wait wait;
};

/* Executable memory of the task's process, or of the kernel. It replaces what it overlaps. */
struct mapping {
	uint64_t start;
	uint64_t length;
	uint64_t offset; /* in the image, of `start` */
	bool in_kernel;
	image_id image; /* 0 while only the fields below are known */
	const char *path;
	const char *build_id; /* lower-case hexadecimal, or NULL */
	uint64_t device;      /* as makedev() gives it, or 0 */
	uint64_t inode;
	uint64_t inode_generation; /* tells apart files that had one inode number in turn, or 0 */
	uint64_t latest_wall_ns;   /* by when the file was mapped, or 0 */
};

enum loss_cause {
	LOSS_RING_FULL = 0,
	LOSS_THROTTLED = 1,	  /* an estimate, from the time spent throttled */
	LOSS_RECORDER_BEHIND = 2, /* dropped because the output was too slow */
	LOSS_HARDWARE = 3,
	LOSS_TRACE_OVERRUN = 4, /* trace events or calls: exact counts become lower bounds */
	LOSS_CAUSE_COUNT,
};

struct loss {
	enum loss_cause cause;
	uint64_t count; /* 0 where it is unknown */
};

/* Something about the whole recording, under a key from facts.h. */
struct fact {
	const char *key;
	const char *text; /* "" for a number */
	uint64_t number;
};

struct sampling_change {
	bool is_on;
	bool is_from_exec; /* a command is sampled from its start */
	uint64_t since;	   /* on the monotonic clock */
};

/* All that a counter has counted so far, whether or not it was sampled. */
struct counter_total {
	counter_id counter;
	uint64_t value; /* scaled up for the time that it had to share the hardware */
};

enum heap_change_kind {
	HEAP_RELEASE = 0,
	HEAP_START = 1, /* the process begins with no blocks */
	HEAP_EXIT = 2,	/* its last destructors may yet release some */
	HEAP_EXEC = 3,
	HEAP_RESIDENT = 4,
	HEAP_MOST_RESIDENT = 5, /* so far, as the kernel has it */
	HEAP_CHANGE_KIND_COUNT,
};

/* Of the task's process. An allocation is a sample. */
struct heap_change {
	enum heap_change_kind kind;
	uint64_t block;
	uint64_t bytes; /* with HEAP_RELEASE, 0 for the whole block */
};

enum process_change {
	PROCESS_FOUND = 0, /* it was running before this file began */
	PROCESS_FORKED = 1,
	PROCESS_EXECUTED = 2, /* the program that `task.comm` names */
	PROCESS_COMMAND = 3,  /* of its present program */
	PROCESS_EXITED = 4,
	PROCESS_GONE = 5, /* it exited at some earlier time */
	PROCESS_CHANGE_COUNT,
};

struct process_step {
	enum process_change change;
	uint32_t parent; /* or 0 */
	/* Quoted for a shell; "" with other changes, or if it is kept private. */
	const char *command;
};

struct trace_event;

enum event_kind {
	EVENT_FACT,
	EVENT_WARNING, /* about reading this input: shown on stderr, never stored */
	EVENT_SAMPLE,
	EVENT_LOSS,
	EVENT_MAP,
	EVENT_EXEC,   /* the task's process starts again with nothing mapped */
	EVENT_FORK,   /* the task is new: a thread if it shares `parent.pid` */
	EVENT_RENAME, /* to `task.comm` */
	EVENT_EXIT,
	EVENT_SWITCH_OUT,
	EVENT_SWITCH_IN,
	EVENT_PROCESS,	/* a step in the life of the task's process, for the tree of processes */
	EVENT_TRACE,	/* a decoded kernel trace event */
	EVENT_SAMPLING, /* only while recording: on before the first sample, off after the last */
	EVENT_TOTAL,	/* only while recording, and after the samples that it covers */
	EVENT_HEAP,
};

struct event {
	enum event_kind kind;
	uint64_t time; /* in ns, on the source's own clock; 0 where there is none */
	uint32_t cpu;  /* or CPU_UNKNOWN */
	struct task task;
	union {
		struct fact fact;
		const char *warning; /* "cause; remedy" */
		struct sample sample;
		struct loss loss;
		struct mapping mapping;
		struct task parent;
		struct process_step process;
		struct sampling_change sampling;
		struct counter_total total;
		struct heap_change heap;
		bool preempted; /* EVENT_SWITCH_OUT: it could still have run */
		const struct trace_event *trace;
		uint64_t due; /* with PULL_WAIT, on the monotonic clock */
	};
};

static inline bool event_is_not_sampled(const struct event *event)
{
	return event->kind == EVENT_SAMPLE && event->sample.end == STACK_NOT_SAMPLED;
}

/* Whether it has no weight, and only tells of a wait that other samples hold. */
static inline bool event_is_bare_wait(const struct event *event)
{
	return event->kind == EVENT_SAMPLE && event->sample.wait.count && !event->sample.count;
}
