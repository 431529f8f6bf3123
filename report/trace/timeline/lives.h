/*
 * What a recording says of each process and thread without a trace: from the steps of processes,
 * and from samples of running and waiting time. All zero is empty.
 */
#pragma once

#include "report/profile/running_time.h"
#include "report/trace/timeline/histogram.h"

struct timeline;

enum life_start {
	LIFE_UNTOLD, /* only its samples are known */
	LIFE_FOUND,
	LIFE_FORKED, /* and it has run no program of its own */
	LIFE_EXECUTED,
};

enum life_end {
	LIFE_GOES_ON,
	LIFE_EXITED,
	LIFE_GONE,     /* by `end` */
	LIFE_REPLACED, /* by another program, which is its child here */
};

/* One program in one process. The time between a fork and its exec is the new program's. */
struct life {
	uint32_t pid;
	uint32_t parent_pid; /* or 0 */
	uint32_t parent;     /* its index plus 1, or 0 */
	string_id name;	     /* in the catalog */
	string_id command;   /* in the lives' own strings, or 0 */
	enum life_start how_started;
	enum life_end how_ended;
	bool is_private; /* its command line was read, and then left out */
	bool has_children;
	uint32_t depth; /* from lives_finish(), as is `total_cpu` */
	uint64_t start;
	uint64_t end;
	uint64_t cpu;
	uint64_t total_cpu; /* with its descendants' */
};

struct thread_life {
	struct task task;
	uint64_t running, runnable, blocked;
	struct histogram waits;
};

struct lives {
	VECTOR(struct life) all;
	VECTOR(uint32_t)
	order;		   /* from lives_finish(): indexes, each followed by its descendants' */
	struct map by_pid; /* the latest's index plus 1 */
	struct string_set commands;
	VECTOR(struct thread_life) threads;
	struct map by_tid; /* likewise */
	struct running_time running;
	string_id host; /* in `commands` */
	uint64_t first, last;
	/* An exec may then be told of late or twice, so a process is one life, of its last program.
	 */
	bool is_polled;
	bool has_steps, has_waiting, has_running, has_sampled_waits, has_several_hosts;
};

void lives_fini(struct lives *lives);
void lives_add(struct timeline *timeline, const struct event *event);
void lives_finish(struct lives *lives);

/* Whether the filters pass it: by --pid it or an ancestor, by --comms and --time itself. */
bool lives_select(const struct timeline *timeline, const struct life *life);

/* Its command line, or its name and why that is all. The caller frees it. */
char *lives_describe(const struct timeline *timeline, const struct life *life);
