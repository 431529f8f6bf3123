#include "record/options.h"

#include "base/number.h"
#include "base/text.h"
#include "record/remote/client.h"
#include "record/system/machine.h"

#include <config.h>
#include <ctype.h>
#include <unistd.h>

#define HEAP_INTERVAL_LIMIT (UINT64_C(1) << 30)
#define RING_SIZE_LIMIT (UINT64_C(1) << 30)

enum option_id {
	OPTION_PID = 1,
	OPTION_TID,
	OPTION_CHILDREN,
	OPTION_ALL_CPUS,
	OPTION_CPU,
	OPTION_CGROUP,
	OPTION_REMOTE,
	OPTION_FREQUENCY,
	OPTION_PERIOD,
	OPTION_EVENT,
	OPTION_TIMER,
	OPTION_CYCLES_OR_TIMER,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_OFF_CPU,
	OPTION_HEAP,
	OPTION_TRACE,
	OPTION_SAMPLER,
	OPTION_RING,
	OPTION_AUTO_GRAPH,
	OPTION_CALL_GRAPH,
	OPTION_NO_DUMPS,
	OPTION_RAW_DUMPS,
	OPTION_NO_RUNTIMES,
	OPTION_PROBE,
	OPTION_BINARY,
	OPTION_VMLINUX,
	OPTION_COUNT_CALLS,
	OPTION_COUNT_KERNEL_CALLS,
	OPTION_DELAY,
	OPTION_DURATION,
	OPTION_PAUSED,
	OPTION_OUTPUT,
	OPTION_MAX_SIZE,
	OPTION_ROTATE,
	OPTION_KEEP,
	OPTION_ON_ROTATE,
	OPTION_OVERWRITE,
	OPTION_NO_CACHE,
	OPTION_START,
	OPTION_STATUS,
	OPTION_DUMP,
	OPTION_RESET,
	OPTION_SHUTDOWN,
	OPTION_CHECK,
	OPTION_LIST_EVENTS,
	OPTION_STAT,
	OPTION_QUIET,
	OPTION_VERBOSE,
};

static const struct cli_option option_table[] = {
	{ .help = "What to profile, if not the command" },
	{ OPTION_PID, "pid", 'p', "PID,...", "running processes, and all that they start" },
	{ OPTION_CHILDREN, "children", 0, NULL,
	  "with -p, also those that they have already started" },
	{ OPTION_TID, "tid", 't', "TID,...", "running threads" },
	{ OPTION_ALL_CPUS, "all-cpus", 'a', NULL, "the whole system" },
	{ OPTION_CPU, "cpu", 'C', "CPUS", "all that runs on these CPUs, such as 0,2-3" },
	{ OPTION_CGROUP, "cgroup", 'G', "CGROUP", "all that runs in this control group" },
	{ OPTION_REMOTE, "remote", 0, "[USER@]HOST",
	  "do all this there, through ssh, and keep the recording here" },
	{ .help = "Sampling" },
	{ OPTION_FREQUENCY, "freq", 'F', "HZ", "samples a second (999), or max" },
	{ OPTION_PERIOD, "count", 'c', "PERIOD", "one sample every PERIOD events" },
	{ OPTION_EVENT, "event", 'e', "EVENT,...",
	  "perf's names, with :u or :k; rNNN; PMU/TERM=VALUE/; {GROUP}; SUBSYSTEM:TRACEPOINT "
	  "(cycles, else cpu-clock)" },
	{ OPTION_TIMER, "timer", 0, NULL, "use the timer even where there is a PMU" },
	{ OPTION_CYCLES_OR_TIMER, "cycles-or-timer", 0, NULL, NULL },
	{ OPTION_ALL_USER, "all-user", 0, NULL, "as :u on every event" },
	{ OPTION_ALL_KERNEL, "all-kernel", 0, NULL, "as :k on every event" },
	{ OPTION_OFF_CPU, "off-cpu", 0, NULL, "also record where threads wait" },
	{ OPTION_HEAP, "heap", 0, "BYTES",
	  "sample one allocation in about this many bytes (256K), or with 1 take all; add -F to "
	  "sample time as well",
	  CLI_VALUE_ATTACHED },
	{ OPTION_TRACE, "trace", 0, "GROUP,...",
	  "also record the tracepoints for an analysis: sched, irq, syscalls, io, memory" },
	{ OPTION_SAMPLER, "sampler", 0, "KIND", "perf or preload (perf, else preload)" },
	{ OPTION_RING, "mmap-pages", 'm', "PAGES",
	  "size of each CPU's ring, or a size such as 4M" },
	{ OPTION_STAT, "stat", 0, NULL, "count, and do not sample; see 'cgrec --stat --help'" },
	{ .help = "Call graphs" },
	{ OPTION_AUTO_GRAPH, NULL, 'g', NULL, "the same as --call-graph auto, the default" },
	{ OPTION_CALL_GRAPH, "call-graph", 0, "MODE",
	  "auto[,SIZE]: walk stacks while recording; dwarf[,SIZE]: store stack dumps for "
	  "cgreport to walk; fp: follow frame pointers; none" },
	{ OPTION_NO_DUMPS, "no-dumps", 0, NULL, "never store stack bytes" },
	{ OPTION_RAW_DUMPS, "raw-dumps", 0, NULL, "store stack dumps as they are, data and all" },
	{ OPTION_NO_RUNTIMES, "no-runtimes", 0, NULL,
	  "native frames only: hold no thread to read Python's functions" },
	{ .help = "Probes and exact counts; add -F to sample time as well" },
	{ OPTION_PROBE, "probe", 0, "SPEC",
	  "take a sample at each hit of a function or line, as cgprobe spells it; repeatable" },
	{ OPTION_COUNT_CALLS, "count-calls", 0, "GLOB",
	  "count each call of the matching functions (all), by caller", CLI_VALUE_ATTACHED },
	{ OPTION_COUNT_KERNEL_CALLS, "count-kernel-calls", 0, "GLOB",
	  "the same for the kernel's functions", CLI_VALUE_ATTACHED },
	{ OPTION_BINARY, "exec", 'x', "BINARY",
	  "the program or library to probe or count (the command)" },
	{ OPTION_VMLINUX, "vmlinux", 'k', "VMLINUX", "the kernel or module to probe" },
	{ .help = "When" },
	{ OPTION_DELAY, "delay", 'D', "MS", "start sampling after this many milliseconds" },
	{ OPTION_DURATION, "duration", 0, "SECONDS",
	  "stop after this long, and send the command SIGTERM" },
	{ OPTION_PAUSED, "paused", 0, NULL,
	  "start with sampling off; SIGUSR1 to $CGREC_PID turns it on, and SIGUSR2 off" },
	{ .help = "Output" },
	{ OPTION_OUTPUT, "output", 'o', "FILE", "where to write (cg.data); - is stdout" },
	{ OPTION_MAX_SIZE, "max-size", 0, "SIZE", "stop before the file passes this size" },
	{ OPTION_ROTATE, "rotate", 0, "SECONDS", "start a new FILE.NNN at this interval" },
	{ OPTION_KEEP, "keep", 0, "N", "keep only the newest N rotated files" },
	{ OPTION_ON_ROTATE, "on-rotate", 0, "PROGRAM", "run PROGRAM on each finished file" },
	{ OPTION_OVERWRITE, "overwrite", 0, "SECONDS",
	  "keep only the last seconds (10), in memory; write them on SIGUSR2 and at the end",
	  CLI_VALUE_ATTACHED },
	{ OPTION_NO_CACHE, "no-buildid-cache", 'N', NULL,
	  "copy no binary into the build-ID cache" },
	{ OPTION_QUIET, "quiet", 'q', NULL, "print only errors and losses" },
	{ OPTION_VERBOSE, "verbose", 'v', NULL, "say how the recording is set up" },
	{ .help = "Background recording into -o FILE" },
	{ OPTION_START, "start", 0, NULL, "start it; with no target, of the whole system" },
	{ OPTION_STATUS, "status", 0, NULL, "say whether it runs" },
	{ OPTION_DUMP, "dump", 0, NULL, "write out all samples so far" },
	{ OPTION_RESET, "reset", 0, NULL, "throw away all samples so far" },
	{ OPTION_SHUTDOWN, "shutdown", 0, NULL, "end it" },
	{ .help = "This machine" },
	{ OPTION_CHECK, "check", 0, NULL, "say what it allows, and how to allow the rest" },
	{ OPTION_LIST_EVENTS, "list-events", 0, NULL,
	  "list its events, or those that the following words match" },
};

static const struct cli_substitute substitutes[] = {
	{ .name = "switch-output", .remedy = "use --rotate SECONDS" },
	{ .name = "switch-max-files", .remedy = "use --keep N, with --rotate SECONDS" },
	{ .name = "group", .remedy = "write the group as -e '{A,B}'" },
};

const struct cli_program record_usage = {
	.name = "cgrec",
	.usage = "Usage: cgrec [OPTION]... [--] COMMAND [ARG]...\n"
		 "   or: cgrec [OPTION]... (-p PID | -t TID | -a | -C CPUS | -G CGROUP)"
		 " [-- COMMAND]\n"
		 "Record a profile with whole call graphs, for cgreport to explain.\n",
	.examples = "  cgrec -- ./qsort                 profile a command\n"
		    "  cgrec -p 1234 --duration 10      profile a running process for ten seconds\n"
		    "  cgrec --off-cpu -- ./server      see waiting as well as running\n"
		    "  sudo cgrec -a -- sleep 5         profile the whole system\n",
	.options = option_table,
	.option_count = ARRAY_COUNT(option_table),
	.substitutes = substitutes,
	.substitute_count = ARRAY_COUNT(substitutes),
	.command_follows = true,
};

static bool parse_u32(const char *text, uint32_t *value, struct error *error)
{
	uint64_t wide;

	if (!number_parse(text, 1, INT32_MAX, &wide, error))
		return false;
	*value = (uint32_t)wide;
	return true;
}

static bool parse_interval(const char *text, uint64_t *nanoseconds, struct error *error)
{
	if (!number_parse_duration(text, nanoseconds, error))
		return false;
	return *nanoseconds || error_set(error, "the time must be above zero");
}

static bool parse_limit(const char *text, uint64_t *bytes, struct error *error)
{
	if (!number_parse_size(text, bytes, error))
		return false;
	return *bytes || error_set(error, "the size must be above zero");
}

static bool parse_frequency(struct record_options *options, const char *text, struct error *error)
{
	options->frequency = FREQUENCY_HIGHEST;
	return text_equal(text, "max") || parse_u32(text, &options->frequency, error);
}

static bool parse_heap_interval(struct record_options *options, const char *text,
				struct error *error)
{
	uint64_t bytes = DEFAULT_HEAP_INTERVAL;

	if (text && !parse_limit(text, &bytes, error))
		return false;
	options->heap_interval = (uint32_t)bytes;
	return bytes <= HEAP_INTERVAL_LIMIT || error_set(error, "the most is 1G");
}

/* As in perf, -1 waits for a signal. */
static bool parse_delay(struct record_options *options, const char *text, struct error *error)
{
	uint64_t milliseconds = 0;

	if (text_equal(text, "-1"))
		options->paused = true;
	else if (!number_parse(text, 0, UINT32_MAX, &milliseconds, error))
		return false;
	options->delay_ns = milliseconds * NS_PER_MS;
	return true;
}

/* The kernel wants a power of two, so round up as perf does. */
static bool parse_ring_size(struct record_options *options, const char *text, struct error *error)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const bool in_pages = !*text || isdigit((unsigned char)text[strlen(text) - 1]);
	uint64_t size;

	if (in_pages ? !number_parse(text, 1, RING_SIZE_LIMIT / page, &size, error)
		     : !parse_limit(text, &size, error))
		return false;
	size *= in_pages ? page : 1;
	if (size > RING_SIZE_LIMIT)
		return error_set(error, "a ring holds at most 1 GB");
	for (options->ring_size = page; options->ring_size < size;)
		options->ring_size *= 2;
	return true;
}

static bool parse_call_graph(struct record_options *options, const char *text, struct error *error)
{
	static const char *const modes[] = {
		[CALL_GRAPH_NONE] = "none",
		[CALL_GRAPH_AUTO] = "auto",
		[CALL_GRAPH_DWARF] = "dwarf",
		[CALL_GRAPH_FP] = "fp",
	};
	const char *comma = strchrnul(text, ',');
	AUTO_FREE char *name = xstrndup(text, (size_t)(comma - text));
	uint64_t size = 0;
	size_t mode;

	if (!cli_choose(name, modes, ARRAY_COUNT(modes), &mode, error))
		return false;
	options->call_graph = (enum call_graph)mode;
	if (*comma && !call_graph_uses_dumps(options->call_graph))
		return error_set(error, "only auto and dwarf take a size");
	if (*comma && !parse_limit(comma + 1, &size, error))
		return false;
	if (size > DUMP_SIZE_LIMIT + 8)
		return error_set(error, "the kernel dumps at most %d bytes", DUMP_SIZE_LIMIT);
	options->dump_size = (uint32_t)MIN((size + 7) / 8 * 8, DUMP_SIZE_LIMIT);
	return true;
}

static bool parse_sampler(struct record_options *options, const char *text, struct error *error)
{
	static const char *const kinds[] = {
		[SAMPLER_PERF] = "perf", [SAMPLER_PRELOAD] = "preload"
	};
	/* The sampler that it replaced. */
	const char *name = strcmp(text, "ptrace") == 0 ? kinds[SAMPLER_PRELOAD] : text;
	size_t kind;

	if (!cli_choose(name, kinds, ARRAY_COUNT(kinds), &kind, error))
		return false;
	options->sampler = (enum sampler_kind)kind;
	return true;
}

bool target_choose(struct target *target, enum target_kind kind, struct error *error)
{
	if (target->kind != TARGET_COMMAND && target->kind != kind) {
		error_set(error, "another kind of target is already given");
		return error_remedy(error, "choose one of -p, -t, and -a, -C or -G");
	}
	target->kind = kind;
	return true;
}

static bool choose_action(struct record_options *options, enum action action,
			  enum background_request request, struct error *error)
{
	if (options->action != ACTION_RECORD)
		return error_set(error, "another action is already given");
	options->action = action;
	options->request = request;
	return true;
}

static bool set_flag(bool *flag)
{
	*flag = true;
	return true;
}

static bool set_word(const char **word, const char *value, struct error *error)
{
	*word = value;
	return *value || error_set(error, "the value is empty");
}

static bool add_word(word_list *words, const char *value)
{
	vector_push(words, value);
	return true;
}

static bool set_once(const char **word, const char *value, struct error *error)
{
	if (*word)
		return error_set(error, "it can be given only once");
	return !value || set_word(word, value, error);
}

static bool apply_action(struct record_options *options, enum option_id id, struct error *error)
{
	switch (id) {
	case OPTION_START:
		return choose_action(options, ACTION_START, BACKGROUND_NONE, error);
	case OPTION_STATUS:
		return choose_action(options, ACTION_CONTROL, BACKGROUND_STATUS, error);
	case OPTION_DUMP:
		return choose_action(options, ACTION_CONTROL, BACKGROUND_DUMP, error);
	case OPTION_RESET:
		return choose_action(options, ACTION_CONTROL, BACKGROUND_RESET, error);
	case OPTION_SHUTDOWN:
		return choose_action(options, ACTION_CONTROL, BACKGROUND_SHUTDOWN, error);
	case OPTION_CHECK:
		return choose_action(options, ACTION_CHECK, BACKGROUND_NONE, error);
	case OPTION_LIST_EVENTS:
		return choose_action(options, ACTION_LIST_EVENTS, BACKGROUND_NONE, error);
	case OPTION_STAT:
		return choose_action(options, ACTION_STAT, BACKGROUND_NONE, error);
	default:
		abort();
	}
}

static bool apply(struct record_options *options, enum option_id id, const char *value,
		  struct error *error)
{
	struct target *target = &options->target;

	switch (id) {
	case OPTION_PID:
	case OPTION_TID:
		return target_choose(target, id == OPTION_PID ? TARGET_PROCESSES : TARGET_THREADS,
				     error) &&
		       id_list_parse_tasks(value, &target->tasks, error);
	case OPTION_CHILDREN:
		return set_flag(&target->has_children);
	case OPTION_ALL_CPUS:
		return target_choose(target, TARGET_SYSTEM, error);
	case OPTION_CPU:
		return target_choose(target, TARGET_SYSTEM, error) &&
		       id_list_parse_cpus(value, &target->cpus, error);
	case OPTION_CGROUP:
		return target_choose(target, TARGET_SYSTEM, error) &&
		       set_word(&target->cgroup, value, error);
	case OPTION_REMOTE:
		return remote_set_destination(&options->remote, value, error);
	case OPTION_FREQUENCY:
		return parse_frequency(options, value, error);
	case OPTION_PERIOD:
		return number_parse(value, 1, INT64_MAX, &options->period, error);
	case OPTION_EVENT:
		return add_word(&options->events, value);
	case OPTION_TIMER:
		return set_flag(&options->timer);
	case OPTION_CYCLES_OR_TIMER:
		return set_flag(&options->cycles_or_timer);
	case OPTION_ALL_USER:
		return set_flag(&options->all_user);
	case OPTION_ALL_KERNEL:
		return set_flag(&options->all_kernel);
	case OPTION_NO_CACHE:
		return set_flag(&options->no_cache);
	case OPTION_OFF_CPU:
		return set_flag(&options->off_cpu);
	case OPTION_HEAP:
		return parse_heap_interval(options, value, error);
	case OPTION_TRACE:
		return add_word(&options->trace_groups, value);
	case OPTION_SAMPLER:
		return parse_sampler(options, value, error);
	case OPTION_RING:
		return parse_ring_size(options, value, error);
	case OPTION_AUTO_GRAPH:
		return true; /* as in perf, it does not undo --call-graph */
	case OPTION_CALL_GRAPH:
		return parse_call_graph(options, value, error);
	case OPTION_NO_DUMPS:
		return set_flag(&options->no_dumps);
	case OPTION_RAW_DUMPS:
		return set_flag(&options->raw_dumps);
	case OPTION_NO_RUNTIMES:
		return set_flag(&options->no_runtimes);
	case OPTION_PROBE:
		return add_word(&options->probes.specs, value);
	case OPTION_BINARY:
		return set_once(&options->probes.binary, value, error);
	case OPTION_VMLINUX:
		return set_once(&options->probes.vmlinux, value, error);
	case OPTION_COUNT_CALLS:
		return set_flag(&options->probes.count_calls) &&
		       set_once(&options->probes.call_glob, value, error);
	case OPTION_COUNT_KERNEL_CALLS:
		return set_flag(&options->probes.count_kernel_calls) &&
		       set_once(&options->probes.kernel_glob, value, error);
	case OPTION_DELAY:
		return parse_delay(options, value, error);
	case OPTION_DURATION:
		return parse_interval(value, &options->duration_ns, error);
	case OPTION_PAUSED:
		return set_flag(&options->paused);
	case OPTION_OUTPUT:
		return set_word(&options->output.path, value, error);
	case OPTION_MAX_SIZE:
		return parse_limit(value, &options->output.max_size, error);
	case OPTION_ROTATE:
		return parse_interval(value, &options->output.rotate_ns, error);
	case OPTION_OVERWRITE:
		return parse_interval(value ?: "10", &options->output.overwrite_ns, error);
	case OPTION_KEEP:
		return parse_u32(value, &options->output.keep, error);
	case OPTION_ON_ROTATE:
		return set_word(&options->output.on_rotate, value, error);
	case OPTION_QUIET:
		return set_flag(&options->quiet);
	case OPTION_VERBOSE:
		return set_flag(&options->verbose);
	default:
		return apply_action(options, id, error);
	}
}

static bool check_combination(const struct record_options *options, struct error *error)
{
	const bool records = options->action == ACTION_RECORD || options->action == ACTION_START;

	if (!records && options->action != ACTION_LIST_EVENTS && options->command)
		return error_set(error, "unexpected word '%s'", options->command[0]);
	if (records && options->target.kind == TARGET_COMMAND && !options->command) {
		error_set(error, "nothing to profile");
		return error_remedy(error, "give a command, -p PID or -a; see 'cgrec --help'");
	}
	if (!WITH_PROBES && record_options_have_probes(options)) {
		error_set(error, "this cgrec was built without probes and call counts");
		return error_remedy(error, "build it without --disable-probes");
	}
	if (options->probes.vmlinux && !record_options_have_probes(options) &&
	    access(options->probes.vmlinux, F_OK) != 0) {
		error_set(error, "-k names the kernel to probe, and there is no file '%s'",
			  options->probes.vmlinux);
		return error_remedy(error,
				    "leave out perf's -k CLOCK, as times are monotonic already");
	}
	if (options->remote &&
	    (options->action == ACTION_START || options->action == ACTION_CONTROL ||
	     options->output.rotate_ns || options->output.keep || options->output.on_rotate ||
	     options->output.overwrite_ns)) {
		error_set(error, "--remote makes one recording, while this cgrec runs");
		return error_remedy(
			error, "for --overwrite, --start and --rotate, copy cgrec to the board");
	}
	if (options->target.has_children && options->target.kind != TARGET_PROCESSES) {
		error_set(error, "--children is for running processes");
		return error_remedy(error, "add -p PID; a command's children are always profiled");
	}
	if (options->all_user && options->all_kernel) {
		error_set(error, "--all-user and --all-kernel leave nothing to sample");
		return error_remedy(error, "give only one");
	}
	if (options->frequency && options->period) {
		error_set(error, "-F and -c both set the rate");
		return error_remedy(error, "give only one");
	}
	if (options->off_cpu && options->target.cpus.count) {
		error_set(error, "--off-cpu cannot time a wait that ends on a CPU outside -C");
		return error_remedy(error, "use -a instead");
	}
	if (options->no_dumps && options->raw_dumps) {
		error_set(error, "--raw-dumps stores the dumps that --no-dumps forbids");
		return error_remedy(error, "leave out one of them");
	}
	if (options->no_dumps && options->call_graph == CALL_GRAPH_DWARF) {
		error_set(error, "--call-graph dwarf stores the dumps that --no-dumps forbids");
		return error_remedy(error, "use -g in its place, which walks them while recording");
	}
	return true;
}

bool record_options_parse(struct record_options *options, int argc, char *const *argv,
			  struct error *error)
{
	const struct cli_option *option;
	enum cli_result result;
	const char *value;

	*options = (struct record_options){ .cli = cli_new(&record_usage, argc, argv),
					    .call_graph = CALL_GRAPH_AUTO,
					    .output.path = "cg.data" };
	while ((result = cli_next(options->cli, &option, &value, error)) == CLI_OPTION) {
		if (!apply(options, (enum option_id)option->id, value, error))
			return cli_blame(option, error);
		if (options->action == ACTION_STAT)
			return true;
	}
	if (result != CLI_DONE) {
		options->action = ACTION_NOTHING;
		return result == CLI_ANSWERED;
	}
	if (cli_operands(options->cli)[0])
		options->command = cli_operands(options->cli);
	else if (options->action == ACTION_START && options->target.kind == TARGET_COMMAND)
		options->target.kind = TARGET_SYSTEM;
	if (options->call_graph == CALL_GRAPH_AUTO && !machine_kernel_arch()) {
		options->call_graph = CALL_GRAPH_FP;
		options->falls_back_to_chain = true;
	}
	return check_combination(options, error);
}

void record_options_fini(struct record_options *options)
{
	vector_fini(&options->target.tasks);
	vector_fini(&options->target.cpus);
	vector_fini(&options->events);
	vector_fini(&options->trace_groups);
	vector_fini(&options->probes.specs);
	cli_free(options->cli);
}
