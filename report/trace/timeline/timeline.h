/*
 * What a trace says of each thread, CPU and disk. Events drive state machines, which keep totals,
 * and whole histories only for the views that need them.
 *
 * Times are rounded to microseconds as they arrive, just as the kernel and trace-cmd print them, so
 * that the text and the binary form of a trace give the same numbers. The filters of time and CPU
 * apply as events arrive. Those of threads apply afterwards, when names and processes are known.
 *
 * Every event changes state, whatever --time says, so a window starts with the state that it finds.
 * A total of time takes the part inside the window. A count takes the events inside it, and a
 * latency is taken whole, where it ends. So totals and counts over adjacent windows add up.
 *
 * Where a CPU lost events there is a gap. Any thread that was not seen running on another CPU may
 * have run there, so its state is unknown from the start of the gap until its next event.
 */
#pragma once

#include "arch/id.h"
#include "base/map.h"
#include "libsample/trace.h"
#include "report/trace/timeline/histogram.h"
#include "report/trace/timeline/lives.h"
#include "report/trace/timeline/series.h"
#include "report/trace/trace.h"

enum {
	WORST_WAKEUP_COUNT = 10,
	INTERRUPT_DEPTH_LIMIT = 8,
};

/* Leaves room to add and subtract times. */
#define TIME_LIMIT (UINT64_C(1) << 62)

enum thread_state {
	THREAD_ABSENT, /* not yet seen, or dead */
	THREAD_RUNNING,
	THREAD_WOKEN,
	THREAD_PREEMPTED,
	THREAD_SLEEPING,
	THREAD_UNINTERRUPTIBLE,
	THREAD_UNKNOWN,
	THREAD_STATE_COUNT,
};

enum wake_cause {
	WAKE_NONE, /* no wake-up is in the trace */
	WAKE_THREAD,
	WAKE_TIMER,
	WAKE_DISK,
	WAKE_NETWORK,
	WAKE_INTERRUPT,
	WAKE_CAUSE_COUNT,
};

/* Such as "a timer", for the causes that are no thread. */
extern const char *const wake_cause_names[WAKE_CAUSE_COUNT];

struct wake {
	enum wake_cause cause;
	uint32_t source; /* a thread's index; for WAKE_INTERRUPT an interrupt's plus one, or 0 */
};

/* A system call's number plus one, or SYSCALL_NAMED with the string_id of its name; 0 for none. */
typedef uint32_t syscall_key;
#define SYSCALL_NAMED (UINT32_C(1) << 31)
/*
 * Added to a number that may be from the table for the other word size: at first to each call of a
 * program that has not shown itself to be 64-bit, and once the trace has ended only where it holds.
 */
#define SYSCALL_IN_DOUBT (UINT32_C(1) << 29)

/* A trace may have raw_syscalls' events and those named after each call, for the same calls. */
enum syscall_family {
	SYSCALLS_NUMBERED,
	SYSCALLS_NAMED,
	SYSCALL_FAMILY_COUNT,
};

/* A thread's time in one state. Before its first wake-up, it has one that is THREAD_ABSENT. */
struct stretch {
	uint64_t start;
	uint64_t end;
	struct wake wake; /* what ended it */
	syscall_key syscall;
	uint16_t cpu;
	uint16_t state; /* enum thread_state */
};

struct wakeup {
	uint64_t time;
	uint64_t latency;
	uint32_t cpu;
	const struct trace_thread *previous; /* what had the CPU until then */
};

struct syscall_use {
	syscall_key key;
	uint64_t entries, exits, errors;
	uint64_t results;     /* the sum of those that are no errors */
	uint64_t time;	      /* with calls that had not returned at the end */
	uint64_t paired_time; /* of the calls whose entry and exit are both known */
	struct histogram latency;
};

struct syscall_span {
	uint64_t start;
	uint64_t end;
	syscall_key key;
	bool has_exit;
};

struct open_syscall {
	syscall_key key;
	uint32_t use; /* an index in the thread's */
	uint64_t start;
};

enum direction {
	DIRECTION_READ,
	DIRECTION_WRITE,
	DIRECTION_OTHER,
};

enum page_change {
	PAGES_ALLOCATED,
	PAGES_FREED,
};

/* What a thread's system calls show of the word size of its programs, which an exec can change. */
struct word_size_evidence {
	bool is_64_bit; /* its present program has shown that it is */
	bool has_64_bit_program;
	bool has_32_bit_address;   /* in a call of its present program */
	bool had_32_bit_address;   /* in a call of an earlier one that never showed itself 64-bit */
	bool had_unproven_program; /* an earlier one never did */
	syscall_key last_success;  /* its latest call, if that gave 0 */
	syscall_key possible_exec; /* the call that may have ended its latest 64-bit program */
};

/* The idle tasks of all CPUs are one thread with tid 0, which has no states. */
struct trace_thread {
	uint32_t index;
	uint32_t tid;
	uint32_t pid; /* or 0 */
	string_id comm;
	bool has_own_name; /* from an event's fields, not the kernel's cache of names */

	enum thread_state state;
	uint64_t since;
	uint32_t cpu;	     /* where it ran last */
	struct wake pending; /* a wake-up that has begun and not taken effect */
	uint64_t times[THREAD_STATE_COUNT];
	uint64_t runs;
	struct histogram wakeup_latency;
	VECTOR(struct wakeup) worst_wakeups; /* worst first */
	VECTOR(struct stretch) stretches;

	struct open_syscall open_syscalls[SYSCALL_FAMILY_COUNT];
	struct word_size_evidence word_size;
	VECTOR(struct syscall_use) syscalls;
	VECTOR(struct syscall_span) syscall_spans;

	uint64_t disk_bytes[DIRECTION_OTHER];
	struct series pages; /* by enum page_change */
	int64_t peak_pages;
};

enum cpu_activity {
	CPU_BUSY,
	CPU_IDLE,
	CPU_IRQ,
	CPU_SOFTIRQ,
	CPU_UNSEEN,
	CPU_ACTIVITY_COUNT,
};

struct interrupt {
	string_id name; /* a device's handler, the entry event of a vector, or 0 for a softirq */
	uint32_t number;
	bool is_vector;
	enum wake_cause cause; /* of the wake-ups that it makes */
	uint64_t count;
	uint64_t time; /* without others that interrupt it */
	uint64_t longest;
};

/* A thread, by index, or an interrupt on a CPU. */
struct slice {
	uint64_t start;
	uint64_t end;
	uint32_t index;
	uint32_t depth; /* of an interrupt */
};

struct trace_cpu {
	uint32_t number;
	bool is_selected;
	bool has_events;
	bool is_in_gap;
	bool misses_switches; /* as in a trace of only some processes */
	bool has_switched;
	bool has_just_missed; /* a switch, since the latest one in the trace */
	uint64_t latest;      /* the time of its latest event */

	struct trace_thread *current;  /* or NULL while that is unknown */
	struct trace_thread *previous; /* until the current one has had an event */
	uint64_t current_since;
	uint64_t counted_until;
	uint64_t times[CPU_ACTIVITY_COUNT];
	uint64_t switches;
	struct map thread_times; /* by index */
	VECTOR(struct slice) slices;

	struct slice open_interrupts[INTERRUPT_DEPTH_LIMIT];
	uint32_t interrupt_depth;
	VECTOR(struct slice) interrupt_slices;
	bool is_in_timer;
	bool has_completed_request; /* in the present interrupt */

	uint32_t khz;
	uint64_t khz_since;
	struct map khz_times;
	struct series frequency;
};

struct disk {
	uint32_t device;
	uint64_t requests[DIRECTION_OTHER + 1];
	struct series bytes; /* by enum direction */
	struct histogram latency;
	struct histogram queueing; /* from insertion to issue */
	uint64_t depth, depth_since, deepest;
	double depth_time; /* the integral of the depth */
	uint64_t busy_time;
	struct series depths;
};

struct request {
	struct trace_thread *owner;
	uint64_t time; /* of its insertion, and then of its issue */
	uint32_t device;
	uint32_t cpu;
	uint32_t sectors;
	bool is_issued;
	bool is_counted;
};

enum disk_figure {
	DISK_QUEUEING,
	DISK_LATENCY,
	DISK_BYTES,
	DISK_REQUESTS,
};

/* What a request adds to one of its disk's figures, if the filters select its owner. */
struct disk_entry {
	const struct trace_thread *owner; /* or NULL */
	uint64_t time;
	uint64_t amount;
	uint32_t device;
	uint8_t figure;	   /* enum disk_figure */
	uint8_t direction; /* enum direction */
};

struct placed_call {
	struct trace_span span;
	uint64_t width_before; /* of the earlier calls of its caller, together */
	uint32_t cpu;	       /* where it ended */
};

struct call_track {
	const struct trace_thread *thread;
	uint32_t cpu;			  /* tells idle tasks apart */
	VECTOR(struct placed_call) calls; /* in order of their ends */
};

struct timeline {
	const struct catalog *catalog;
	const struct trace_options *options;
	range_list window; /* --time, sorted and disjoint */
	bool filters_threads;
	bool keeps_stretches, keeps_slices, keeps_wakeups, keeps_syscall_latency, keeps_all;
	bool keeps_lives;
	struct lives lives;

	bool has_events, is_finished;
	uint64_t first, now;
	uint64_t shift;				/* puts a later file after an earlier one */
	uint64_t kind_counts[TRACE_KIND_COUNT]; /* before the filters */
	VECTOR(uint64_t) event_counts;		/* by the name's string_id; after the filters */
	uint64_t lost, losses;
	bool has_uncounted_loss;
	range_list gaps; /* sorted and disjoint; the last one ends at UINT64_MAX while it is open */
	uint32_t cpus_in_gap;

	char *arch, *host, *kernel;
	char *continued_note;
	bool counts_ticks;
	bool has_sleeping_idle_task; /* some kernels shifted each prev_state by one */
	bool misses_switches;	     /* between others, so not just as tracing starts or stops */
	uint64_t word_size, page_size;

	VECTOR(struct trace_thread *) threads;
	struct map thread_index;
	VECTOR(struct trace_cpu *) cpus; /* by number; NULL for those that no event names */
	VECTOR(struct interrupt) interrupts;
	struct map interrupt_index;
	struct map syscall_index;
	struct map exec_numbers; /* by syscall_key, the word sizes in which that is an exec */
	uint64_t syscall_counts[SYSCALL_FAMILY_COUNT];
	enum arch_id
		doubted_arch; /* what the threads with SYSCALL_IN_DOUBT fit, if there are any */
	VECTOR(struct disk) disks;
	struct map disk_index;
	struct map requests;
	/* Under --comms these wait for the end, since a thread goes by its last name. */
	VECTOR(struct disk_entry) disk_entries;
	struct map thread_event_counts; /* by the thread's index and the event's name */
	VECTOR(struct call_track) call_tracks;
	struct map call_track_index;
};

/* A `comm` of 0 leaves the thread's name as it is. */
struct trace_thread *timeline_thread(struct timeline *timeline, struct trace_task task);

/* A new thread, even if an old one had its tid. */
struct trace_thread *timeline_add_thread(struct timeline *timeline, uint32_t tid);

/* NULL beyond TRACE_CPU_LIMIT. */
struct trace_cpu *timeline_cpu(struct timeline *timeline, uint32_t number);

/* How much of that time the filter lets pass. */
uint64_t timeline_overlap(const struct timeline *timeline, uint64_t start, uint64_t end);

/* From the first to the last time of the trace that the filter lets pass. */
struct number_range timeline_selected_extent(const struct timeline *timeline);

/* Whether the filter lets pass any of that time; or that moment, if it has no length. */
bool timeline_selects_part(const struct timeline *timeline, uint64_t start, uint64_t end);

/* Sets a level from now on. Of the levels before the window, the one that lasts into it is kept. */
void timeline_set_level(const struct timeline *timeline, struct series *levels, uint64_t level);

bool timeline_selects_time(const struct timeline *timeline, uint64_t time);
bool timeline_selects_cpu(const struct timeline *timeline, uint32_t cpu);
bool timeline_selects_thread(const struct timeline *timeline, const struct trace_thread *thread);

/* The first time from `start` that lies in a gap, or now. */
uint64_t timeline_known_until(const struct timeline *timeline, uint64_t start);

const char *timeline_thread_name(const struct timeline *timeline,
				 const struct trace_thread *thread);

static inline uint64_t timeline_round(uint64_t time)
{
	return (MIN(time, TIME_LIMIT) + NS_PER_US / 2) / NS_PER_US * NS_PER_US;
}

static inline bool thread_is_real(const struct trace_thread *thread)
{
	return thread->tid && thread->tid != TID_UNKNOWN;
}

static inline int64_t pages_held(struct series_point pages)
{
	return (int64_t)(pages.values[PAGES_ALLOCATED] - pages.values[PAGES_FREED]);
}

/* An event with its thread and CPU looked up: the input of every state machine. */
struct timeline_event {
	const struct trace_event *event;
	struct trace_thread *thread;
	struct trace_cpu *cpu; /* or NULL */
	bool is_on_selected_cpu;
	bool is_selected; /* by time and CPU */
};

/* scheduler.c */
void scheduler_see(struct timeline *timeline, const struct timeline_event *input);
void scheduler_switch(struct timeline *timeline, const struct timeline_event *input);
void scheduler_wake(struct timeline *timeline, const struct timeline_event *input);
void scheduler_fork(struct timeline *timeline, const struct timeline_event *input);
void scheduler_forget_cpu(struct timeline *timeline, struct trace_cpu *cpu);
void scheduler_finish(struct timeline *timeline);

/* cpu_time.c */
void cpu_count_until(struct timeline *timeline, struct trace_cpu *cpu, uint64_t time);
void cpu_enter_interrupt(struct timeline *timeline, const struct timeline_event *input);
void cpu_leave_interrupt(struct timeline *timeline, const struct timeline_event *input);
void cpu_set_frequency(struct timeline *timeline, struct trace_cpu *cpu, uint32_t khz);
struct wake cpu_explain_wake(const struct timeline *timeline, const struct timeline_event *input);

/* Such as "irq 30 ahci" or "softirq NET_RX"; the caller frees it. */
char *interrupt_describe(const struct timeline *timeline, const struct interrupt *interrupt);

/* syscall_time.c */
void syscall_enter(struct timeline *timeline, const struct timeline_event *input);
void syscall_exit(struct timeline *timeline, const struct timeline_event *input);
void syscall_abandon(struct timeline *timeline, struct trace_thread *thread);

/* word_size.c */
void word_size_see_entry(struct timeline *timeline, struct trace_thread *thread, unsigned hints);
void word_size_see_exit(struct timeline *timeline, struct trace_thread *thread, syscall_key key,
			uint64_t result);

/* Whether it is an exec on some architecture with words of this many bytes. */
bool word_size_may_be_exec(struct timeline *timeline, syscall_key key, unsigned word_size);

/* Leaves SYSCALL_IN_DOUBT on the calls that may be of the other word size, and on no others. */
void word_size_finish(struct timeline *timeline);

/* call_layout.c */
void call_track_lay_out(struct call_track *track);

/* requests.c */
void requests_add(struct timeline *timeline, const struct timeline_event *input);
void requests_forget(struct timeline *timeline);
void requests_finish(struct timeline *timeline);

/* "MAJOR:MINOR", as lsblk shows it. */
struct number_text disk_name(const struct disk *disk);
