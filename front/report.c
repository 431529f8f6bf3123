/* The subcommands that run cgreport. */
#include "base/text.h"
#include "front/subcommand.h"
#include "report/cli/usage.h"

#include <sys/stat.h>
#include <unistd.h>

#define NO_DUMP "use cgprof script, or cgprof report --summary"
#define NO_BRANCHES "use -g, as branch records are not read"
#define NO_SCRIPTS                                                                                 \
	"pipe the text of cgprof script into your program, or use cgprof report -o flame.svg"
#define NO_OBJDUMP "leave it out, as cgprof disassembles every architecture itself"
#define ONLY_DELTA "leave it out; --format csv has the values of both sides"

/* "cg.data", unless only perf's file is here. */
static const char *default_file(void)
{
	return access("cg.data", F_OK) != 0 && access("perf.data", F_OK) == 0 ? "perf.data"
									      : "cg.data";
}

/* perf reads any pipe that it is given, and so hangs under ssh and in scripts. */
static bool add_inputs(struct translation *translation, struct error *error)
{
	struct stat status;

	(void)error;
	if (!translation->has_input && !*translation->operands &&
	    fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode)) {
		if (access(default_file(), F_OK) != 0)
			translation_add(translation, "--input=-");
		else
			print_notice("reading %s; to read the pipe, add -i -", default_file());
	}
	translation_add_operands(translation);
	return true;
}

/* To perf, a word that is left over picks symbols. */
static bool finish_report(struct translation *translation, struct error *error)
{
	const char *word = *translation->operands;

	if (word && !strpbrk(word, "./-") && access(word, F_OK) != 0) {
		error_set(error, "there is no file '%s'", word);
		vector_for_each(given, &translation->words)
			if (text_equal(*given, "--longest"))
				return error_remedy(error, "for a number, write --longest=%s",
						    word);
		return error_remedy(error, "for a function, use --symbols %s", word);
	}
	return add_inputs(translation, error);
}

static const struct perf_option report_options[] = {
	{ .name = "modules", .letter = 'm' },
	{ .name = "verbose", .letter = 'v' },
	{ .name = "demangle-kernel" },
	{ .name = "dump-raw-trace", .letter = 'D', .remedy = NO_DUMP },
	{ .name = "show-info", .letter = 'I' },
	{ .name = "stats", .becomes = "--summary" },
	{ .name = "threads", .letter = 'T', .remedy = "use -s tid,symbol -n" },
	{ .name = "parent",
	  .letter = 'p',
	  .value_name = "REGEX",
	  .remedy = "use --focus REGEX, or --butterfly=REGEX" },
	{ .name = "exclude-other", .letter = 'x', .remedy = "use --focus REGEX" },
	{ .name = "hide-unresolved",
	  .letter = 'U',
	  .remedy = "leave it out, as unnamed code is grouped by function" },
	{ .name = "column-widths",
	  .letter = 'w',
	  .value_name = "WIDTHS",
	  .remedy = "use -t SEP, or --short-names" },
	{ .name = "symbol-filter",
	  .value_name = "TEXT",
	  .remedy = "use --symbols NAME, or --focus REGEX" },
	{ .name = "ignore-callees", .value_name = "REGEX", .remedy = "use --butterfly=REGEX" },
	{ .name = "tasks", .becomes = "--analysis=processes" },
	{ .name = "parallelism", .value_name = "LEVELS", .remedy = "use --latency" },
	{ .name = "branch-stack", .letter = 'b', .remedy = NO_BRANCHES },
	{ .name = "branch-history", .remedy = NO_BRANCHES },
	{ .name = "mem-mode", .remedy = "use perf for that" },
	{ .name = "objdump", .value_name = "PATH", .remedy = NO_OBJDUMP },
	{ .name = "source" },
	{ .name = "skip-empty" },
	{ .name = "ignore-vmlinux" },
	{ .name = "stitch-lbr", .remedy = "leave it out, as cgprof record gives whole stacks" },
	{ .name = "show-cpu-utilization", .remedy = "use -s dso, where the kernel has a row" },
	{ .name = "full-source-path",
	  .remedy = "leave it out, as files of one name are shown with their folders" },
	{ .name = "mmaps", .remedy = "use -s dso" },
	{ .name = "itrace",
	  .value_name = "OPTIONS",
	  .value = CLI_VALUE_ATTACHED,
	  .remedy = "use perf for processor traces" },
	{ .name = "gtk", .remedy = "use -o profile.html" },
};

const struct subcommand subcommand_report = {
	.name = "report",
	.summary = "show where the time went",
	.program = "cgreport",
	.usage = "Usage: cgprof report [OPTION]... [FILE]...\n"
		 "Show where the time went. FILE is cg.data unless given, or else perf.data.\n",
	.examples = "  cgprof report --stdio --no-children\n"
		    "  cgprof report -o profile.html\n",
	.native = &report_usage,
	.options = report_options,
	.option_count = ARRAY_COUNT(report_options),
	.finish = finish_report,
};

static bool finish_script(struct translation *translation, struct error *error)
{
	const char *word = *translation->operands;

	if (word && !text_equal(word, "-") && access(word, F_OK) != 0) {
		error_set(error, "there is no file '%s', and cgprof runs no scripts", word);
		return error_remedy(error, NO_SCRIPTS);
	}
	return add_inputs(translation, error);
}

static bool take_header_only(struct translation *translation, const char *value,
			     struct error *error)
{
	(void)value;
	(void)error;
	translation_add(translation, "--format=text");
	translation_add(translation, "--summary");
	return true;
}

static const struct perf_option script_options[] = {
	{ .name = "fields",
	  .letter = 'F',
	  .value_name = "FIELD,...",
	  .help = "comm, pid, tid, cpu, time, period, event, ip, sym, dso, srcline; or +FIELD and "
		  "-FIELD",
	  .becomes = "--fields" },
	{ .name = "hide-call-graph",
	  .letter = 'G',
	  .help = "a line for each sample, with only the sampled function",
	  .becomes = "--hide-call-graph" },
	{ .name = "modules", .letter = 'm' },
	{ .name = "verbose", .letter = 'v' },
	{ .name = "demangle-kernel" },
	{ .name = "dump-raw-trace", .letter = 'D', .remedy = NO_DUMP },
	{ .name = "header-only", .translate = take_header_only },
	{ .name = "show-info", .letter = 'I' },
	{ .name = "all-cpus", .letter = 'a' },
	{ .name = "script", .letter = 's', .value_name = "NAME", .remedy = NO_SCRIPTS },
	{ .name = "gen-script", .letter = 'g', .value_name = "LANGUAGE", .remedy = NO_SCRIPTS },
	{ .name = "list", .letter = 'l', .remedy = NO_SCRIPTS },
	{ .name = "debug-mode", .letter = 'd', .remedy = NO_DUMP },
	{ .name = "ns",
	  .remedy = "leave it out for microseconds, or use cgprof report --format chrome" },
	{ .name = "reltime", .remedy = "use cgprof report --format chrome" },
	{ .name = "deltatime", .remedy = "use cgprof report --format chrome" },
	{ .name = "show-switch-events",
	  .remedy = "record with --off-cpu, and use cgprof report --analysis threads" },
	{ .name = "show-lost-events", .remedy = "use cgprof report --summary" },
	{ .name = "per-event-dump", .remedy = "use --event NAME for each" },
	{ .name = "call-trace", .remedy = "use perf for processor traces" },
	{ .name = "insn-trace", .remedy = "use perf for processor traces" },
	{ .name = "show-task-events", .remedy = "use cgprof report --analysis processes" },
	{ .name = "show-mmap-events", .remedy = "use cgprof report -s dso" },
	{ .name = "itrace",
	  .value_name = "OPTIONS",
	  .value = CLI_VALUE_ATTACHED,
	  .remedy = "use perf for processor traces" },
};

const struct subcommand subcommand_script = {
	.name = "script",
	.summary = "print each sample with its stack",
	.program = "cgreport",
	.first_words = { "--format=script" },
	.usage = "Usage: cgprof script [OPTION]... [FILE]...\n"
		 "Print each sample with its stack, as perf script does.\n",
	.examples = "  cgprof script -F comm,tid,time,ip,sym\n",
	.native = &report_usage,
	.options = script_options,
	.option_count = ARRAY_COUNT(script_options),
	.finish = finish_script,
};

static bool finish_annotate(struct translation *translation, struct error *error)
{
	if (*translation->operands)
		translation_add(translation, "--annotate=%s", *translation->operands++);
	if (!*translation->operands)
		return add_inputs(translation, error);
	error_set(error, "unexpected word '%s'", *translation->operands);
	return error_remedy(error, "name one function, and the recording with -i FILE");
}

static const struct perf_option annotate_options[] = {
	{ .name = "symbol",
	  .letter = 's',
	  .value_name = "FUNCTION",
	  .help = "the same as naming it last",
	  .becomes = "--annotate" },
	{ .name = "modules", .letter = 'm' },
	{ .name = "verbose", .letter = 'v' },
	{ .name = "demangle-kernel" },
	{ .name = "dump-raw-trace", .letter = 'D', .remedy = NO_DUMP },
	{ .name = "stdio2" },
	{ .name = "source" },
	{ .name = "print-line", .letter = 'l' },
	{ .name = "skip-missing" },
	{ .name = "ignore-vmlinux" },
	{ .name = "asm-raw", .remedy = "leave it out; for the bytes, use objdump -d" },
	{ .name = "percent-type",
	  .value_name = "TYPE",
	  .remedy = "leave it out, as shares are of the function" },
	{ .name = "full-paths", .letter = 'P', .remedy = "use --format csv" },
	{ .name = "prefix", .value_name = "DIR", .remedy = "use --source-dir DIR" },
	{ .name = "tui", .remedy = "use cgprof report, and press a on a function" },
	{ .name = "show-nr-samples", .letter = 'n', .remedy = "use --format csv" },
	{ .name = "show-total-period", .remedy = "use --format csv" },
	{ .name = "no-source", .remedy = "use --format csv" },
	{ .name = "objdump", .value_name = "PATH", .remedy = NO_OBJDUMP },
};

const struct subcommand subcommand_annotate = {
	.name = "annotate",
	.summary = "show hot source lines and instructions",
	.program = "cgreport",
	.first_words = { "--annotate" },
	.usage = "Usage: cgprof annotate [OPTION]... [FUNCTION]\n"
		 "Show the source and instructions of a function, or of every hot one.\n",
	.examples = "  cgprof annotate -M intel parse_line\n",
	.native = &report_usage,
	.options = annotate_options,
	.option_count = ARRAY_COUNT(annotate_options),
	.finish = finish_annotate,
};

static bool finish_diff(struct translation *translation, struct error *error)
{
	const char *const *files = translation->operands;

	if (files[0] && files[1] && files[2]) {
		error_set(error, "a comparison has two sides");
		return error_remedy(error, "give two files, or average runs with: cgprof report "
					   "--diff 'old*.data' new*.data");
	}
	/* As in perf, a lone file is the new side. */
	if (files[0] && files[1])
		translation_add(translation, "--diff=%s", *translation->operands++);
	else
		translation_add(translation, "--diff=%s.old", default_file());
	translation_add_operands(translation);
	return true;
}

static bool take_compute(struct translation *translation, const char *value, struct error *error)
{
	(void)translation;
	if (text_equal(value, "delta") || text_equal(value, "delta-abs"))
		return true;
	error_set(error, "only differences are computed");
	return error_remedy(error, ONLY_DELTA);
}

static const struct perf_option diff_options[] = {
	{ .name = "comms",
	  .letter = 'C',
	  .value_name = "NAME,...",
	  .help = "only these commands",
	  .becomes = "--comms" },
	{ .name = "compute", .letter = 'c', .value_name = "METHOD", .translate = take_compute },
	{ .name = "modules", .letter = 'm' },
	{ .name = "verbose", .letter = 'v' },
	{ .name = "demangle-kernel" },
	{ .name = "dump-raw-trace", .letter = 'D', .remedy = NO_DUMP },
	{ .name = "order",
	  .letter = 'o',
	  .value_name = "N",
	  .remedy = "leave it out; to write a file, use --output FILE" },
	{ .name = "baseline-only", .letter = 'b', .remedy = ONLY_DELTA },
	{ .name = "formula", .letter = 'F', .remedy = ONLY_DELTA },
	{ .name = "period", .letter = 'p', .remedy = ONLY_DELTA },
};

const struct subcommand subcommand_diff = {
	.name = "diff",
	.summary = "compare two recordings",
	.program = "cgreport",
	.usage = "Usage: cgprof diff [OPTION]... [[OLD] NEW]\n"
		 "Show what got slower or faster. The files are cg.data.old and cg.data unless "
		 "given.\n",
	.examples = "  cgprof diff before.data after.data\n",
	.native = &report_usage,
	.options = diff_options,
	.option_count = ARRAY_COUNT(diff_options),
	.finish = finish_diff,
};
