/* What the stage shares with its two ways of timing waits. */
#pragma once

#include "libsample/event_queue.h"
#include "record/options.h"
#include "record/system/id_list.h"
#include "record/waiting/account.h"
#include "record/waiting/schedule.h"

/* Shorter waits may be too many to tell of each, unless each is a sample anyway. */
#define NOTABLE_WAIT_NS NS_PER_MS

enum waiter_state {
	WAITER_UNKNOWN,
	WAITER_RUNNING,
	WAITER_BLOCKED,
	WAITER_PREEMPTED,
};

/* A line of /proc/TID/schedstat. */
struct run_counts {
	uint64_t running_ns;
	uint64_t runnable_ns;
	uint64_t runs;
};

/* A thread's `waits`. */
struct waiter {
	struct thread *thread;
	string_id comm; /* under which it waited */
	enum waiter_state state;
	bool is_watched;
	uint32_t selected_in_cell;
	uint64_t since; /* its time off the CPU is counted up to here */
	uint64_t began; /* the wait that is under way, as far as is known */

	uint64_t root_sp; /* for stack_reader_read() */

	/* Of the wait that is under way. */
	bool has_stack;
	struct wait_stack stack;
	uint64_t read_by; /* with switch records: if it ran before this, `stack` is worthless */
	struct wait_stack sampled; /* what the kernel gave, if `stack` replaced it */
	uint64_t weight;	   /* of the ticks that selected it */

	struct account account;
	uint64_t preempted_ns;

	union {
		struct {
			uint64_t long_at;  /* a wait that lasts until then needs no tick */
			uint64_t woken_by; /* a look found it runnable, without a stack; or 0 */
			bool is_new;
			bool has_seen_start;
			uint32_t short_preemptions;
			struct registers registers; /* from the kernel, if its stack lacks frames */
		} switches;
		struct {
			struct run_counts counted; /* at `since` */
			uint64_t runs;		   /* at the last reading */
			uint32_t tick_count;	   /* in `weight` */
			uint64_t ran_at;
			uint64_t seen_at;    /* last, in the wait that is under way */
			size_t region_count; /* of its process, when `stack` was read */
			bool is_idle;
		} polling;
	};
};

static inline void waiter_forget_stack(struct waiter *waiter)
{
	waiter->has_stack = false;
	waiter->read_by = 0;
}

struct waits;

struct wait_timing {
	/* Returns whether the event goes on. `waiter` is NULL if its thread is not recorded. */
	bool (*follow)(struct waits *waits, struct waiter *waiter, const struct event *event);

	/* Gives the next tick to a watched thread. False if it need be watched no longer. */
	bool (*select)(struct waits *waits, struct waiter *waiter);

	/* Reads a watched thread's stack if that is due. Returns whether it read anything. */
	bool (*visit)(struct waits *waits, struct waiter *waiter, uint64_t now);

	/* Counts the wait that is under way, as far as `time`. */
	void (*count)(struct waits *waits, struct waiter *waiter, uint64_t time, bool is_last);
};

extern const struct wait_timing timing_by_switches, timing_by_polling;

/* What it would take to look at every thread at every tick. */
struct look_demand {
	uint64_t waits;	    /* none needs a second look */
	uint64_t thread_ns; /* and only one look falls to each cell of this */
};

struct waits {
	const struct target *target;
	counter_id counter;
	bool has_switch_samples; /* the kernel gives a stack as each wait begins */
	struct event_queue queue;
	struct stack_reader reader;
	struct task_files run_counts;
	id_list watched; /* the threads whose stacks may have to be read */

	struct schedule schedule;
	uint64_t lead_in; /* how long before the next tick stacks are read already */
	uint64_t last_tick;
	uint32_t stride;	   /* a thread takes one tick in so many */
	uint32_t idle_stride;	   /* likewise, for an idle thread that must be polled */
	struct look_demand demand; /* in this cell, for `stride` */
	uint32_t idle_count;
	uint64_t active_at;	   /* when a thread last needed ticks */
	uint64_t short_wait_at;	   /* when a wait last needed the lead-in */
	uint64_t shortest_wait_at; /* and several looks in it */
};

void waits_watch(struct waits *waits, struct waiter *waiter);

/* Queues a sample, unless it has no length. `flags` is WAIT_PREEMPTED or 0. */
void waits_give(struct waits *waits, const struct waiter *waiter, struct wait_stack stack,
		uint64_t length, uint32_t flags);

/* Tells of a wait that has just ended, once its time is counted. */
void waits_give_single(struct waits *waits, const struct waiter *waiter, struct wait_stack stack,
		       struct single_wait wait);

/* Queues the samples of its account, and empties that. */
void waits_give_account(struct waits *waits, struct waiter *waiter);

static inline bool waits_is_tick_near(const struct waits *waits, uint64_t now)
{
	return now + waits->lead_in >= waits->schedule.tick;
}
