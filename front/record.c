/* The subcommands that run cgrec. */
#include "base/text.h"
#include "front/subcommand.h"
#include "record/options.h"

#include <strings.h>

#define NO_BRANCHES "leave it out, as call graphs are whole without branch records"
#define NO_DATA "leave it out, or record with perf and read that with cgprof report"

static bool take_clock(struct translation *translation, const char *value, struct error *error)
{
	static const char *const names[] = { "mono", "monotonic", "CLOCK_MONOTONIC", "1" };

	(void)translation;
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		if (strcasecmp(value, names[i]) == 0)
			return true;
	error_set(error, "times are always those of the monotonic clock");
	return error_remedy(error, "use -k mono, or leave it out");
}

static bool take_switch_output(struct translation *translation, const char *value,
			       struct error *error)
{
	const size_t digits = value ? strspn(value, "0123456789") : 0;

	if (!value || text_equal(value, "signal"))
		return translation->switches_on_signal = true;
	if (!digits || digits > 9 || !value[digits] || !strchr("smhd", value[digits]) ||
	    value[digits + 1]) {
		error_set(error, "files are switched by time, and not by size alone");
		return error_remedy(error,
				    "use --switch-output=1m, and --max-size SIZE to switch sooner");
	}
	if (value[digits] == 'd')
		translation_add(translation, "--rotate=%lluh", strtoull(value, NULL, 10) * 24);
	else
		translation_add(translation, "--rotate=%s", value);
	return true;
}

/* With --overwrite, a signal writes a file anyway. */
static bool finish_record(struct translation *translation, struct error *error)
{
	bool overwrites = false;

	vector_for_each(word, &translation->words)
		overwrites |= text_starts_with(*word, "--overwrite");
	if (translation->switches_on_signal && !overwrites) {
		error_set(error, "--switch-output: a signal writes a file only with --overwrite");
		return error_remedy(error, "add that, or use --switch-output=1m");
	}
	translation_add_operands(translation);
	return true;
}

static bool take_call_graph(struct translation *translation, const char *value, struct error *error)
{
	if (text_equal(value, "lbr")) {
		error_set(error, "cgprof records no branch stacks");
		return error_remedy(error, "use -g, which gives whole call graphs without them");
	}
	translation_add(translation, "--call-graph=%s", value);
	return true;
}

static const struct perf_option record_options[] = {
	{ .name = "call-graph",
	  .value_name = "MODE",
	  .help = "auto, the default; dwarf[,SIZE]; fp; or none",
	  .translate = take_call_graph },
	{ .name = "switch-output",
	  .value_name = "TIME",
	  .value = CLI_VALUE_ATTACHED,
	  .help = "start a new file at this interval, such as 30s or 1m",
	  .translate = take_switch_output },
	{ .name = "switch-max-files",
	  .value_name = "N",
	  .help = "keep only the newest N of those",
	  .becomes = "--keep" },
	{ .name = "clockid", .letter = 'k', .value_name = "CLOCK", .translate = take_clock },
	{ .name = "pfm-events", .value_name = "EVENT", .becomes = "--event" },
	/* What is always done, or only tunes how perf works. */
	{ .letter = 'z' },
	{ .name = "compression-level", .value_name = "N", .value = CLI_VALUE_ATTACHED },
	{ .name = "stat", .letter = 's' },
	{ .name = "timestamp", .letter = 'T' },
	{ .name = "period", .letter = 'P' },
	{ .name = "raw-samples", .letter = 'R' },
	{ .name = "no-buildid", .letter = 'B', .becomes = "--no-buildid-cache" },
	{ .name = "latency" },
	{ .name = "tail-synthesize" },
	{ .name = "sample-cpu" },
	{ .name = "sample-identifier" },
	{ .name = "running-time" },
	{ .name = "strict-freq" },
	{ .name = "buildid-all" },
	{ .name = "buildid-mmap" },
	{ .name = "all-cgroups" },
	{ .name = "namespaces" },
	{ .name = "no-bpf-event" },
	{ .name = "timestamp-boundary" },
	{ .name = "proc-map-timeout", .value_name = "MS" },
	{ .name = "aio", .value_name = "N", .value = CLI_VALUE_ATTACHED },
	{ .name = "threads", .value_name = "SPEC", .value = CLI_VALUE_ATTACHED },
	{ .name = "affinity", .value_name = "KIND" },
	{ .name = "mmap-flush", .value_name = "SIZE" },
	{ .name = "num-thread-synthesize", .value_name = "N" },
	{ .name = "synth", .value_name = "KIND" },
	{ .name = "tail-synthesize" },
	{ .name = "no-buffering" },
	{ .name = "kcore" },
	{ .name = "debuginfod", .value_name = "URLS", .value = CLI_VALUE_ATTACHED },
	/* What is missing. */
	{ .name = "user-callchains",
	  .remedy = "leave it out, or sample user space alone with --all-user" },
	{ .name = "kernel-callchains",
	  .remedy = "leave it out, or sample the kernel alone with --all-kernel" },
	{ .name = "user-regs",
	  .value_name = "REGISTERS",
	  .value = CLI_VALUE_ATTACHED,
	  .remedy = NO_DATA },
	{ .name = "phys-data", .remedy = NO_DATA },
	{ .name = "transaction", .remedy = NO_DATA },
	{ .name = "exclude-perf", .remedy = "leave it out, and use cgprof report --comms NAME" },
	{ .name = "dry-run", .remedy = "use --check" },
	{ .name = "branch-any", .letter = 'b', .remedy = NO_BRANCHES },
	{ .name = "branch-filter", .letter = 'j', .value_name = "MASK", .remedy = NO_BRANCHES },
	{ .name = "data", .letter = 'd', .remedy = NO_DATA },
	{ .name = "weight", .letter = 'W', .remedy = NO_DATA },
	{ .name = "intr-regs", .letter = 'I', .remedy = NO_DATA },
	{ .name = "snapshot", .letter = 'S', .remedy = NO_DATA },
	{ .name = "filter", .value_name = "FILTER", .remedy = NO_DATA },
	{ .name = "no-samples", .letter = 'n', .remedy = "use cgprof stat" },
	{ .name = "no-inherit",
	  .letter = 'i',
	  .remedy = "leave it out, and use cgprof report --tid TID" },
	{ .name = "per-thread", .remedy = "leave it out, and use cgprof report -s tid" },
	{ .name = "uid",
	  .letter = 'u',
	  .value_name = "USER",
	  .remedy = "use -p \"$(pgrep -d, -u USER)\"" },
	{ .name = "realtime",
	  .letter = 'r',
	  .value_name = "PRIORITY",
	  .remedy = "leave it out, as the recorder raises its own priority" },
	{ .name = "group", .remedy = "write the group as -e '{A,B}'" },
	{ .name = "switch-events", .remedy = "use --off-cpu" },
	{ .name = "timestamp-filename", .remedy = "use -o \"cg.data.$(date +%s)\"" },
	{ .name = "control",
	  .value_name = "FD",
	  .remedy = "use --paused, and send SIGUSR1 and SIGUSR2" },
};

const struct subcommand subcommand_record = {
	.name = "record",
	.summary = "profile a command, a process or the system, into cg.data",
	.program = "cgrec",
	.first_words = { "--cycles-or-timer" },
	.usage = "Usage: cgprof record [OPTION]... [--] COMMAND [ARG]...\n"
		 "   or: cgprof record [OPTION]... (-p PID | -t TID | -a) [-- COMMAND]\n"
		 "Record a profile with whole call graphs.\n",
	.examples = "  cgprof record ./qsort\n"
		    "  cgprof record -F 99 -p 1234 -- sleep 10\n",
	.native = &record_usage,
	.options = record_options,
	.option_count = ARRAY_COUNT(record_options),
	.finish = finish_record,
};

const struct subcommand subcommand_stat = {
	.name = "stat",
	.summary = "count events, without sampling",
	.program = "cgrec",
	.first_words = { "--stat" },
	.is_verbatim = true,
};

static const struct perf_option list_options[] = {
	{ .name = "desc", .letter = 'd' },
	{ .name = "no-desc" },
	{ .name = "long-desc", .letter = 'v' },
	{ .name = "details",
	  .remedy = "for an event's encoding, use: cgprof stat -v -e EVENT true" },
};

const struct subcommand subcommand_list = {
	.name = "list",
	.summary = "list the events that this machine has",
	.program = "cgrec",
	.first_words = { "--list-events" },
	.usage = "Usage: cgprof list [hw | sw | cache | pmu | tracepoint | PATTERN]...\n"
		 "List the events that -e takes: all, those of a kind, or those that match.\n",
	.examples = "  cgprof list sw\n"
		    "  cgprof list 'sched:*'\n",
	.options = list_options,
	.option_count = ARRAY_COUNT(list_options),
};
