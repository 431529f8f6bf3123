/*
 * What every view reads: the samples of all inputs, named, filtered and summed.
 *
 * An event holds entries, each the weight of one path in one thread. A path is a location on top
 * of the path of its callers, and a location is one function's part in a frame, so a frame with
 * inlined code gives several. Ids index the profile's arrays, and id 0 means "none".
 *
 * Texts live as long as the profile and are never NULL. Those called printable are valid UTF-8
 * with no control characters, and equal ones have equal pointers.
 */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/progress.h"
#include "image/symbols/demangle.h"
#include "libsample/event.h"

typedef uint32_t function_id;
typedef uint32_t location_id;
typedef uint32_t path_id;
typedef uint32_t thread_id;

struct weight {
	uint64_t samples;
	uint64_t value; /* what shares are taken of: periods, nanoseconds or exact calls */
	uint64_t calls; /* exact entries, where the event has them */
};

enum function_flag {
	FUNCTION_IN_KERNEL = 1 << 0,
	FUNCTION_INLINED = 1 << 1,     /* the inlined copies of a function are a function apart */
	FUNCTION_UNNAMED = 1 << 2,     /* the name is LIBRARY+0xSTART */
	FUNCTION_MARKER = 1 << 3,      /* no code: a command's name, or "[cut]" */
	FUNCTION_NOT_SAMPLED = 1 << 4, /* no code either, but it has a location and weight */
};

/*
 * The name, library and flags identify a function, so it stays one across builds and hosts. Static
 * functions of one name in one image are apart; a comparison and the butterfly add the file to the
 * name.
 */
struct function {
	const char *name;    /* printable; demangled and shortened as the options ask */
	const char *library; /* printable; the image's base name, as perf shows it */
	const char *symbol;  /* as the symbol table spelled it */
	uint32_t flags;	     /* enum function_flag */
	location_id first;   /* one of its locations, or 0 for a marker */
};

struct location {
	function_id function;
	frame_id frame;	     /* in the catalog: the image and offset */
	string_id file;	     /* in the catalog, as the debug data spelled it; or 0 */
	uint32_t line;	     /* or 0 */
	uint32_t start_line; /* of the function, or 0 */
	bool passes_self; /* it is inlined, and its self time goes to the location that holds it */
};

/* Two paths may name the same functions, and even the same locations. */
struct path {
	path_id callers; /* always a lower id */
	location_id location;
};

/* Without DETAIL_THREADS only the names and `marker` are kept, so that merging needs less memory.
 */
struct thread {
	const char *comm;    /* printable, as are the next four, which may be empty */
	const char *program; /* with DETAIL_PROGRAMS its main thread's name, and else `comm` */
	const char *host;
	const char *cgroup;
	const char *user; /* as in struct task; only with DETAIL_LINES */
	uint32_t pid;
	uint32_t tid;
	function_id marker; /* stands for `program` in trees */
	/* Its first listing. It is listed again when its program, user or cgroup is renamed. */
	thread_id first;
	uint64_t slice; /* with -s time it is listed for each slice, which starts then */
};

enum profile_entry_flag {
	ENTRY_CUT = 1 << 0, /* the path does not reach its root */
	ENTRY_STITCHED = 1 << 1,
	ENTRY_WAITING = 1 << 2,	    /* time off the CPU */
	ENTRY_NOT_SAMPLED = 1 << 3, /* CPU time that no sample covers */
	ENTRY_WAIT_SHIFT = 8,	    /* of single waits, enum wait_flag follows from this bit */
};

struct entry {
	struct weight weight;
	thread_id thread;
	path_id path;	/* never 0 */
	uint32_t cpu;	/* CPU_UNKNOWN without DETAIL_CPUS */
	uint16_t flags; /* enum profile_entry_flag */
	uint16_t end;	/* enum stack_end */
};

/* The entries that one run gave. In a comparison each file is a run, unless they are summed. */
struct run {
	size_t first_entry;
	size_t entry_count;
};

struct profile_event {
	const char *name;	/* printable */
	struct counter counter; /* "wall" has the kind of waiting time */
	enum unit unit;
	/* With UNIT_SAMPLES, the value of one; 0 where the samples can just be counted. */
	uint64_t nominal_period;
	bool is_uneven;		/* some of its samples do not have that value */
	uint64_t mean_period;	/* of the samples in its entries */
	uint32_t sampled_flags; /* enum counter_flag, of the samples that measure running time */
	bool has_not_sampled;	/* before any filter */
	bool hides_not_sampled; /* since the other side of a comparison could not have it */
	VECTOR(struct entry) entries;
	struct weight total; /* of the entries */
	uint64_t full_value; /* 100%: as in perf, it includes what filters by name hid */
	struct weight idle;  /* of the next, which is in no other figure */
	VECTOR(struct entry) idle_entries;
	const struct profile_event *base; /* the same event in --diff's base, or NULL */
	VECTOR(struct run) runs;	  /* those that measured it; one, except in a comparison */
	const char *missing_run;	  /* the file of a run that did not, or NULL */
};

typedef VECTOR(struct profile_event) event_list;

/* One sample, or one stretch of waiting or of a function's self time. */
struct moment {
	uint64_t time; /* the sample's, in ns on the clock of its input */
	uint64_t value;
	uint32_t event; /* index in `events` */
	uint32_t entry; /* index in that event's `entries` */
	uint32_t cpu;
	uint32_t samples;
};

/* What a view needs beyond weights by command and path. */
enum detail {
	DETAIL_THREADS = 1 << 0,
	DETAIL_CPUS = 1 << 1,
	DETAIL_MOMENTS = 1 << 2,
	DETAIL_LINES = 1 << 3,
	DETAIL_IDLE_APART = 1 << 4, /* or else the idle task is a command like any other */
	DETAIL_UNCALLED = 1 << 5, /* entries with no weight, for functions that were only watched */
	DETAIL_ALL_LEAVES = 1 << 6, /* the view applies --dsos and --symbols to its rows itself */
	DETAIL_JOINED_INLINES = 1 << 7, /* inlined copies are the function itself, with no flag */
	DETAIL_NO_INLINES = 1 << 8,    /* nothing would show them, so debug data need not be read */
	DETAIL_JOINED_PROBES = 1 << 9, /* the hits of all probes are one event */
	DETAIL_FEW_HOSTS = 1 << 10,    /* among many hosts, it can do without threads and moments */
	DETAIL_UNITS = 1 << 11,	       /* the source files that tell static functions apart */
	DETAIL_UNIQUE_NAMES = 1 << 12, /* functions of one name get their files added to it */
	DETAIL_JOINED_CLONES = 1 << 13,	   /* parse.cold and parse.part.0 are parse */
	DETAIL_JOINED_LIBRARIES = 1 << 14, /* one name is one function, whichever library has it */
	DETAIL_SELF_BY_SYMBOL =
		1 << 15,	   /* self time is always that of the symbol that holds the pc */
	DETAIL_PROGRAMS = 1 << 16, /* which threads are of one program */
	DETAIL_IDLE_THREADS_APART =
		1 << 17,	       /* in waiting time, as the idle task is in running time */
	DETAIL_SELF_INLINES = 1 << 18, /* only the inlined functions that get self time are shown */
	DETAIL_WHOLE_HEAP = 1 << 24,   /* the heap's other events follow the one that is chosen */
	DETAIL_HEAP_HISTORY = 1 << 25,
	DETAIL_SINGLE_WAITS = 1 << 26, /* the samples with no weight that tell of them are read */
};

/* Whatever the filters, other than --time. */
struct heap_facts {
	uint64_t interval; /* the largest of the inputs' */
	uint64_t peak_bytes;
	uint64_t peak_after; /* ns since the first allocation */
	uint64_t most_resident;
	uint64_t end_bytes;
	uint64_t end_resident;
	bool lacks_start; /* a process had blocks before the inputs begin */
};

/* About all inputs together. Texts are printable, and empty or 0 where no input says. */
struct profile_facts {
	const char *arch;
	const char *host;
	const char *kernel;
	const char *cpu_model;
	const char *command;
	const char *recorder;
	const char *sampler;
	VECTOR(const char *) notes;
	uint64_t cpu_count;
	uint64_t cpu_khz;
	uint64_t wall_clock; /* ns since 1970 when the earliest recording began */
	uint64_t duration;
	uint64_t user_time;
	uint64_t kernel_time;
	uint64_t first_time; /* of the earliest and latest sample, on the inputs' clocks */
	uint64_t last_time;
	uint64_t lost[LOSS_CAUSE_COUNT];
	unsigned lost_uncounted; /* a bit for each cause that lost more than `lost` says */
	bool partly_read;	 /* an input was cut short or damaged */
	bool whole_system;
	uint32_t file_count;
	uint64_t part_count; /* the same, with a packed file as the recordings that it sums */
	struct map hosts;    /* the set of their names */
	struct heap_facts heap;
	uint64_t samples_read;	 /* before any filter */
	uint64_t waits_read;	 /* single ones, likewise */
	uint64_t other_children; /* see FACT_OTHER_CHILDREN */
};

struct image_store;
struct heap_history;
struct heap_tracker;
struct timeline;
struct search;

struct profile {
	struct catalog *catalog;
	struct image_store *images;
	const struct search *search;
	enum name_style name_style; /* of its functions */
	bool intel_syntax;	    /* of x86 instructions */
	struct timeline *trace;	    /* of the report's inputs, or NULL; the loader's to free */
	bool has_trace_events;
	struct heap_tracker *heap_tracker; /* while the loader reads; or NULL */
	struct heap_history *heap_history; /* with DETAIL_HEAP_HISTORY; or NULL */
	struct profile_facts facts;
	struct profile_facts base_facts;
	VECTOR(uint32_t) input_authors; /* uids, or ANY_USER */
	struct progress progress;	/* one for all inputs and steps, which may each be short */

	/* At least one. A view of one event shows the first, which is what --event chose. */
	event_list events;
	event_list base_events;
	VECTOR(struct moment) moments; /* as they were read; only with DETAIL_MOMENTS */

	VECTOR(struct function) functions;
	VECTOR(struct location) locations;
	VECTOR(struct path) paths;
	VECTOR(struct thread) threads;
	function_id cut_marker;
	struct map file_name_starts; /* see source_files.h */
	bool is_filtered;	     /* by more than the choice of an event */
	bool has_unmatched_filter;   /* a name that would select something selects nothing */
	bool has_unequal_runs;	     /* a side's files each sum more recordings than the other's */
};

typedef VECTOR(location_id) location_list;

/* An empty profile, which borrows `search`. */
struct profile *profile_new(const struct search *search);
void profile_free(struct profile *profile);
DEFINE_FREEP(profile);

/* Drops the events and threads, so that others can be loaded. */
void profile_drop_events(struct profile *profile);

const char *profile_intern_printable(struct profile *profile, const char *text);

/* Fills all but the program and the marker. */
struct thread profile_describe_task(struct profile *profile, const struct task *task,
				    string_id host);

/* Replaces `locations` with the path's, innermost first. */
void profile_unpack_path(const struct profile *profile, path_id path, location_list *locations);

/* The path without the inlined functions at its top: it ends in the symbol that holds the pc. */
path_id profile_physical_path(const struct profile *profile, path_id path);

/*
 * The path up to the function that gets its self time, in every view. That is the innermost one of
 * the user's own in the sampled frame, or else the symbol that holds the pc.
 */
path_id profile_self_path(const struct profile *profile, path_id path);

/* A function's self weight by that rule. */
struct weight profile_self_weight(const struct profile *profile, const struct profile_event *event,
				  function_id function);

/* The weight as a whole number of the event's unit, as folded stacks give it. */
uint64_t profile_amount(const struct profile_event *event, const struct weight *weight);

/*
 * The same for one of many weights, with what rounding left of those before it in `*carry`, which
 * starts at 0. Any run of them then adds up to within one of its sum, however light each is.
 */
uint64_t profile_next_amount(const struct profile_event *event, const struct weight *weight,
			     uint64_t *carry);

/* The value of the entries that have the flag. */
uint64_t profile_value_with(const struct profile_event *event, enum profile_entry_flag flag);

/* Whether it has an entry other than time that was not sampled. */
bool profile_has_samples(const struct profile_event *event);

static inline const struct event_traits *profile_traits(const struct profile_event *event)
{
	return counter_traits(&event->counter);
}

static inline const char *profile_unit_name(const struct profile_event *event)
{
	return unit_name(event->unit);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline double profile_percent(const struct profile_event *event, uint64_t value)
{
	return percent_of(value, event->full_value);
}

static inline bool profile_counts_calls(const struct profile_event *event)
{
	return profile_traits(event)->has_calls;
}

/* Whether it has both exact calls and the time that they took. */
static inline bool profile_times_calls(const struct profile_event *event)
{
	return profile_counts_calls(event) && event->unit == UNIT_MICROSECONDS;
}

/* cgrec takes only one of -F and -c, so advice must name the one that was used. */
static inline const char *profile_advise_more_samples(const struct profile_event *event)
{
	return event->counter.period && !event->counter.frequency ? "lower -c" : "raise -F";
}

/* Whether its values are nanoseconds. */
static inline bool profile_measures_time(const struct profile_event *event)
{
	return event->unit == UNIT_MICROSECONDS || event->counter.flags & COUNTER_IN_NANOSECONDS;
}

static inline const struct function *profile_function(const struct profile *profile, function_id id)
{
	return &profile->functions.items[id];
}

/* What follows a function's name where people read it. */
static inline const char *function_suffix(const struct function *function)
{
	return function->flags & FUNCTION_INLINED ? " (inlined)" : "";
}

static inline const struct location *profile_location(const struct profile *profile, location_id id)
{
	return &profile->locations.items[id];
}

static inline const struct path *profile_path(const struct profile *profile, path_id id)
{
	return &profile->paths.items[id];
}

static inline const struct thread *profile_thread(const struct profile *profile, thread_id id)
{
	return &profile->threads.items[id];
}

/* The innermost function of a path. */
static inline function_id profile_path_function(const struct profile *profile, path_id id)
{
	return profile_location(profile, profile_path(profile, id)->location)->function;
}

static inline void weight_add(struct weight *sum, const struct weight *part)
{
	sum->samples += part->samples;
	sum->value += part->value;
	sum->calls += part->calls;
}
