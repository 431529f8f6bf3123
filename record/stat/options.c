#include "record/stat/options.h"

#include "base/number.h"
#include "base/text.h"
#include "record/remote/client.h"

enum {
	RUN_LIMIT = 1000000
};

enum option_id {
	OPTION_PID = 1,
	OPTION_TID,
	OPTION_ALL_CPUS,
	OPTION_CPU,
	OPTION_CGROUP,
	OPTION_NO_INHERIT,
	OPTION_REMOTE,
	OPTION_EVENT,
	OPTION_DETAILED,
	OPTION_NULL,
	OPTION_ALL_USER,
	OPTION_ALL_KERNEL,
	OPTION_NO_SCALE,
	OPTION_REPEAT,
	OPTION_PRE,
	OPTION_POST,
	OPTION_SYNC,
	OPTION_INTERVAL,
	OPTION_INTERVAL_COUNT,
	OPTION_DELAY,
	OPTION_TIMEOUT,
	OPTION_DURATION,
	OPTION_PER_CPU,
	OPTION_PER_THREAD,
	OPTION_SEPARATOR,
	OPTION_JSON,
	OPTION_NO_BIG_NUMBERS,
	OPTION_OUTPUT,
	OPTION_APPEND,
	OPTION_VERBOSE,
	OPTION_ALWAYS_SO,
};

static const struct cli_option option_table[] = {
	{ .help = "What to count in, if not the command" },
	{ OPTION_PID, "pid", 'p', "PID,...", "running processes, and all that they start" },
	{ OPTION_TID, "tid", 't', "TID,...", "running threads" },
	{ OPTION_ALL_CPUS, "all-cpus", 'a', NULL, "the whole system" },
	{ OPTION_CPU, "cpu", 'C', "CPUS", "all that runs on these CPUs, such as 0,2-3" },
	{ OPTION_CGROUP, "cgroup", 'G', "CGROUP", "all that runs in this control group" },
	{ OPTION_NO_INHERIT, "no-inherit", 'i', NULL, "leave out new threads and processes" },
	{ OPTION_REMOTE, "remote", 0, "[USER@]HOST", "count there, through ssh" },
	{ .help = "Events" },
	{ OPTION_EVENT, "event", 'e', "EVENT,...",
	  "as for recording; also duration_time, user_time and system_time" },
	{ OPTION_EVENT, "pfm-events", 0, "EVENT,...", NULL },
	{ OPTION_DETAILED, "detailed", 'd', NULL,
	  "add the data caches; twice, the TLBs and instruction cache; three times, prefetches" },
	{ OPTION_NULL, "null", 'n', NULL, "no events, only the times" },
	{ OPTION_ALL_USER, "all-user", 0, NULL, "as :u on every event" },
	{ OPTION_ALL_KERNEL, "all-kernel", 0, NULL, "as :k on every event" },
	{ OPTION_NO_SCALE, "no-scale", 0, NULL,
	  "do not scale up an event that had to share the PMU" },
	{ .help = "When" },
	{ OPTION_REPEAT, "repeat", 'r', "N",
	  "run the command N times, and give means with their standard error" },
	{ OPTION_PRE, "pre", 0, "COMMAND", "run this in a shell before each run, uncounted" },
	{ OPTION_POST, "post", 0, "COMMAND", "and this after each" },
	{ OPTION_SYNC, "sync", 'S', NULL, "write out the file systems before each run" },
	{ OPTION_INTERVAL, "interval-print", 'I', "MS", "print the counts of each interval" },
	{ OPTION_INTERVAL_COUNT, "interval-count", 0, "N", "stop after N intervals" },
	{ OPTION_DELAY, "delay", 'D', "MS",
	  "start after this long; with -1, at SIGUSR1 to $CGREC_PID" },
	{ OPTION_TIMEOUT, "timeout", 0, "MS",
	  "stop after this long, and send the command SIGTERM" },
	{ OPTION_DURATION, "duration", 0, "SECONDS", "the same in seconds" },
	{ .help = "Output" },
	{ OPTION_PER_CPU, "no-aggr", 'A', NULL, "with -a, -C or -G, a line for each CPU" },
	{ OPTION_PER_THREAD, "per-thread", 0, NULL,
	  "with -p or -t, a line for each thread, with those that it starts later" },
	{ OPTION_SEPARATOR, "field-separator", 'x', "SEP", "a line of fields for each event" },
	{ OPTION_JSON, "json-output", 'j', NULL, "a JSON object for each event" },
	{ OPTION_JSON, "json", 0, NULL, NULL },
	{ OPTION_NO_BIG_NUMBERS, "no-big-num", 0, NULL, "do not group digits as the locale does" },
	{ OPTION_OUTPUT, "output", 'o', "FILE", "write there, and not to stderr" },
	{ OPTION_APPEND, "append", 0, NULL, "add to that file" },
	{ OPTION_VERBOSE, "verbose", 'v', NULL,
	  "show how each event is encoded, and why one is refused" },
	{ OPTION_ALWAYS_SO, "stat", 0, NULL, NULL },
	{ OPTION_ALWAYS_SO, "big-num", 'B', NULL, NULL },
	{ OPTION_ALWAYS_SO, "scale", 0, NULL, NULL },
};

#define BY_CPU "use -A, for a line for each CPU"
#define NO_METRICS "name the events with -e, or use -d"

static const struct cli_substitute substitutes[] = {
	{ .name = "per-core", .remedy = BY_CPU },
	{ .name = "per-socket", .remedy = BY_CPU },
	{ .name = "per-die", .remedy = BY_CPU },
	{ .name = "per-node", .remedy = BY_CPU },
	{ .name = "metric-only", .remedy = NO_METRICS },
	{ .name = "td-level", .remedy = NO_METRICS },
	{ .name = "table", .remedy = "run it in a loop with --append -o FILE" },
	{ .name = "summary", .remedy = "leave it out, or leave out -I" },
	{ .name = "interval-clear", .remedy = "leave it out" },
	{ .name = "quiet", .remedy = "use -o /dev/null" },
	{ .name = "for-each-cgroup", .remedy = "count one at a time, with -G CGROUP" },
	{ .name = "control", .remedy = "use -D -1, and send SIGUSR1 and SIGUSR2" },
	{ .name = "M", .remedy = NO_METRICS },
	{ .name = "metrics", .remedy = NO_METRICS },
	{ .name = "topdown", .remedy = NO_METRICS },
	{ .name = "g", .remedy = "write the group as -e '{A,B}'" },
	{ .name = "group", .remedy = "write the group as -e '{A,B}'" },
	{ .name = "log-fd", .remedy = "use -o /dev/fd/N" },
};

static const struct cli_program program = {
	.name = "cgprof stat",
	.usage = "Usage: cgprof stat [OPTION]... [--] COMMAND [ARG]...\n"
		 "   or: cgprof stat [OPTION]... (-p PID | -t TID | -a) [-- COMMAND]\n"
		 "Count events, and print them as perf stat does. 'cgrec --stat' is the same.\n",
	.examples = "  cgprof stat -r 5 ./qsort\n"
		    "  cgprof stat -e '{cycles,instructions}' -I 1000 -p 1234\n",
	.options = option_table,
	.option_count = ARRAY_COUNT(option_table),
	.substitutes = substitutes,
	.substitute_count = ARRAY_COUNT(substitutes),
	.command_follows = true,
};

static bool parse_milliseconds(const char *text, uint64_t least, uint64_t *nanoseconds,
			       struct error *error)
{
	if (!number_parse(text, least, UINT32_MAX, nanoseconds, error))
		return false;
	*nanoseconds *= NS_PER_MS;
	return true;
}

static bool apply(struct stat_options *options, enum option_id id, const char *value,
		  struct error *error)
{
	struct target *target = &options->target;

	switch (id) {
	case OPTION_PID:
	case OPTION_TID:
		return target_choose(target, id == OPTION_PID ? TARGET_PROCESSES : TARGET_THREADS,
				     error) &&
		       id_list_parse_tasks(value, &target->tasks, error);
	case OPTION_CGROUP:
		if (target->cgroup)
			return error_set(error, "it can be given only once");
		target->cgroup = value;
		return target_choose(target, TARGET_SYSTEM, error);
	case OPTION_ALL_CPUS:
	case OPTION_CPU:
		return target_choose(target, TARGET_SYSTEM, error) &&
		       (!value || id_list_parse_cpus(value, &target->cpus, error));
	case OPTION_NO_INHERIT:
		return options->no_inherit = true;
	case OPTION_REMOTE:
		return remote_set_destination(&options->remote, value, error);
	case OPTION_EVENT:
		vector_push(&options->events, value);
		return true;
	case OPTION_DETAILED:
		options->detail++;
		return true;
	case OPTION_NULL:
		return options->no_events = true;
	case OPTION_ALL_USER:
		return options->all_user = true;
	case OPTION_ALL_KERNEL:
		return options->all_kernel = true;
	case OPTION_NO_SCALE:
		return options->no_scale = true;
	case OPTION_REPEAT:
		return number_parse(value, 1, RUN_LIMIT, &options->runs, error);
	case OPTION_PRE:
		options->pre = value;
		return true;
	case OPTION_POST:
		options->post = value;
		return true;
	case OPTION_SYNC:
		return options->syncs = true;
	case OPTION_INTERVAL:
		return parse_milliseconds(value, 1, &options->interval_ns, error);
	case OPTION_INTERVAL_COUNT:
		return number_parse(value, 1, UINT32_MAX, &options->interval_count, error);
	case OPTION_DELAY:
		options->paused = text_equal(value, "-1");
		return options->paused || parse_milliseconds(value, 0, &options->delay_ns, error);
	case OPTION_TIMEOUT:
		return parse_milliseconds(value, 1, &options->duration_ns, error);
	case OPTION_DURATION:
		return number_parse_duration(value, &options->duration_ns, error) &&
		       (options->duration_ns || error_set(error, "the time must be above zero"));
	case OPTION_PER_CPU:
		return options->per_cpu = true;
	case OPTION_PER_THREAD:
		return options->per_thread = true;
	case OPTION_SEPARATOR:
		options->separator = text_equal(value, "\\t") ? "\t" : value;
		return *value || error_set(error, "the separator is empty");
	case OPTION_JSON:
		return options->json = true;
	case OPTION_NO_BIG_NUMBERS:
		return options->no_big_numbers = true;
	case OPTION_OUTPUT:
		options->output_path = text_equal(value, "-") ? NULL : value;
		return true;
	case OPTION_APPEND:
		return options->append = true;
	case OPTION_VERBOSE:
		return options->verbose = true;
	case OPTION_ALWAYS_SO:
		break;
	}
	return true;
}

static bool refuse(struct error *error, const char *cause, const char *remedy)
{
	error_set(error, "%s", cause);
	return error_remedy(error, "%s", remedy);
}

static bool check_combination(const struct stat_options *options, struct error *error)
{
	const char *first = options->command ? options->command[0] : "";

	if (options->target.kind == TARGET_COMMAND && !options->command)
		return refuse(error, "nothing to count in", "give a command, -p PID or -a");
	if (text_equal(first, "record") || text_equal(first, "report"))
		return refuse(error, "counts are not kept in recordings",
			      "use -j -o FILE; for a program of that name, give its path");
	if (options->per_cpu && options->target.kind != TARGET_SYSTEM)
		return refuse(error, "-A splits the counts of whole CPUs",
			      "add -a, or use --per-thread -p PID");
	if (options->per_thread && options->target.kind == TARGET_SYSTEM)
		return refuse(error, "--per-thread splits the counts of running processes",
			      "use -p PID, or -A for each CPU");
	if (options->per_thread && options->target.kind == TARGET_COMMAND)
		return refuse(error, "--per-thread splits the counts of running processes",
			      "use -p PID, or cgprof record and then cgprof report -s tid");
	if (options->runs > 1 && !options->command)
		return refuse(error, "-r has no command to repeat", "give one, such as: sleep 1");
	if (options->runs > 1 && options->interval_ns)
		return refuse(error, "-r averages whole runs, and -I prints parts of one",
			      "give only one");
	if (options->interval_count && !options->interval_ns)
		return refuse(error, "--interval-count has no intervals to count", "add -I MS");
	if (options->json && options->separator)
		return refuse(error, "-x and -j both choose the format", "give only one");
	if (options->all_user && options->all_kernel)
		return refuse(error, "--all-user and --all-kernel leave nothing to count",
			      "give only one");
	return true;
}

enum cli_result stat_options_parse(struct stat_options *options, int argc, char *const *argv,
				   struct error *error)
{
	const struct cli_option *option;
	enum cli_result result;
	const char *value;

	*options = (struct stat_options){ .cli = cli_new(&program, argc, argv), .runs = 1 };
	while ((result = cli_next(options->cli, &option, &value, error)) == CLI_OPTION)
		if (!apply(options, (enum option_id)option->id, value, error)) {
			cli_blame(option, error);
			return CLI_FAILED;
		}
	if (result != CLI_DONE)
		return result;
	if (cli_operands(options->cli)[0])
		options->command = cli_operands(options->cli);
	return check_combination(options, error) ? CLI_DONE : CLI_FAILED;
}

void stat_options_fini(struct stat_options *options)
{
	vector_fini(&options->target.tasks);
	vector_fini(&options->target.cpus);
	vector_fini(&options->events);
	cli_free(options->cli);
}
