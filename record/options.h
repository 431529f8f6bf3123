/* cgrec's command line, parsed and checked for sense. Nothing here asks the kernel anything. */
#pragma once

#include "base/cli.h"
#include "record/output/background.h"
#include "record/output/output.h"
#include "record/system/id_list.h"

enum {
	DEFAULT_FREQUENCY = 999,
	DEFAULT_HEAP_INTERVAL = 256 * 1024,
	DUMP_SIZE_LIMIT = 65528, /* a record's size has 16 bits */
};

#define FREQUENCY_HIGHEST UINT32_MAX /* -F max */

enum action {
	ACTION_RECORD,
	ACTION_NOTHING, /* --help or --version was answered */
	ACTION_START,
	ACTION_CONTROL,
	ACTION_CHECK,
	ACTION_LIST_EVENTS,
	ACTION_STAT, /* it has options of its own, so the rest were not read */
};

enum sampler_kind {
	SAMPLER_ANY,
	SAMPLER_PERF,
	SAMPLER_PRELOAD,
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_SYSTEM, /* CPUs, and perhaps one cgroup on them */
};

struct target {
	enum target_kind kind;
	id_list tasks;	    /* for a command, its pid once it is forked */
	id_list cpus;	    /* empty for all */
	const char *cgroup; /* or NULL */
	bool has_children;  /* those that its processes had started before are profiled too */
};

typedef VECTOR(const char *) word_list;

/* A glob is NULL for all functions. */
struct probe_options {
	word_list specs;
	const char *binary;
	const char *vmlinux;
	bool count_calls;
	const char *call_glob;
	bool count_kernel_calls;
	const char *kernel_glob;
};

struct record_options {
	struct cli *cli; /* owns the strings */
	enum action action;
	enum background_request request;
	struct target target;
	const char *const *command; /* or NULL */
	const char *remote;	    /* or NULL */

	word_list events; /* each a list with commas, as typed */
	word_list trace_groups;
	uint32_t frequency; /* 0 unless given */
	uint64_t period;    /* likewise */
	bool timer;
	bool cycles_or_timer; /* with no PMU, the event "cycles" means the timer */
	bool all_user;
	bool all_kernel;
	bool no_cache;
	bool off_cpu;
	uint32_t heap_interval; /* in bytes; 0 without --heap */
	enum sampler_kind sampler;
	struct probe_options probes;

	enum call_graph call_graph;
	bool falls_back_to_chain; /* `auto` has become `fp`, since this machine cannot be walked */
	uint32_t dump_size;	  /* 0: as large as the ring allows */
	bool no_dumps;
	bool raw_dumps;
	bool no_runtimes;
	uint64_t ring_size; /* in bytes for each CPU, or 0 */

	bool paused;
	uint64_t delay_ns;
	uint64_t duration_ns; /* or 0 */
	bool quiet;
	bool verbose;
	struct output_options output;
};

/* Fails if another kind was chosen before. */
bool target_choose(struct target *target, enum target_kind kind, struct error *error);

extern const struct cli_program record_usage;

bool record_options_parse(struct record_options *options, int argc, char *const *argv,
			  struct error *error);
void record_options_fini(struct record_options *options);

static inline bool call_graph_uses_dumps(enum call_graph call_graph)
{
	return call_graph == CALL_GRAPH_AUTO || call_graph == CALL_GRAPH_DWARF;
}

static inline bool record_options_have_probes(const struct record_options *options)
{
	const struct probe_options *probes = &options->probes;

	return probes->specs.count || probes->count_calls || probes->count_kernel_calls;
}

/* Probes, counts and the heap come alone, unless an option of time sampling is given too. */
static inline bool record_options_sample_time(const struct record_options *options)
{
	return !(record_options_have_probes(options) || options->heap_interval) ||
	       options->frequency || options->period || options->timer || options->off_cpu;
}

static inline bool record_options_sample_at_once(const struct record_options *options)
{
	return !options->paused && !options->delay_ns;
}
