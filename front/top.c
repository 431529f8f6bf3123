/* cgprof top: cgrec records into a pipe, and cgreport --live shows it. */
#include "base/text.h"
#include "front/viewer.h"

#include <unistd.h>

#define NO_BRANCHES "leave it out, as call graphs are whole without branch records"

static bool has_word(const owned_words *words, const char *start)
{
	vector_for_each(word, words)
		if (*word && text_starts_with(*word, start))
			return true;
	return false;
}

static void show(struct translation *translation, const char *word)
{
	vector_push(&translation->viewer_words, xstrdup(word));
}

/* perf top's value has the mode of recording first, and then how to draw the trees. */
static bool take_call_graph(struct translation *translation, const char *value, struct error *error)
{
	const size_t mode_length = strcspn(value, ",");
	const char *rest = value + mode_length;

	if (text_starts_with(value, "lbr")) {
		error_set(error, "cgprof records no branch stacks");
		return error_remedy(error, "use -g, which gives whole call graphs without them");
	}
	if (*rest && rest[1] >= '0' && rest[1] <= '9')
		rest = strchrnul(rest + 1, ',');
	/* Nothing is kept for a later walk, so dumps are best walked as they are taken. */
	if (text_starts_with(value, "dwarf"))
		translation_add(translation, "--call-graph=auto%.*s", (int)(rest - value) - 5,
				value + 5);
	else
		translation_add(translation, "--call-graph=%.*s", (int)(rest - value), value);
	if (*rest)
		vector_push(&translation->viewer_words, xasprintf("--call-graph=%s", rest + 1));
	else if (!text_equal(value, "none"))
		show(translation, "-g");
	return true;
}

static bool take_duration(struct translation *translation, const char *value, struct error *error)
{
	(void)value, (void)error;
	show(translation, "--quit-at-end");
	return true;
}

static const struct perf_option options[] = {
	{ "pid", 'p', "PID,...", "running processes, and all that they start", .becomes = "--pid" },
	{ "with-children", 0, NULL, "with -p, also those that they have already started",
	  .becomes = "--children" },
	{ "tid", 't', "TID,...", "running threads", .becomes = "--tid" },
	{ "all-cpus", 'a', NULL, "the whole system, which is the default",
	  .becomes = "--all-cpus" },
	{ "cpu", 'C', "CPUS", "all that runs on these CPUs", .becomes = "--cpu" },
	{ "cgroup", 'G', "CGROUP", "all that runs in this control group", .becomes = "--cgroup" },
	{ "remote", 0, "[USER@]HOST", "there, through ssh", .becomes = "--remote" },
	{ "event", 'e', "EVENT,...", "as for recording; Tab shows the next", .becomes = "--event" },
	{ "freq", 'F', "HZ", "samples a second (999), or max", .becomes = "--freq" },
	{ "count", 'c', "PERIOD", "one sample every PERIOD events", .becomes = "--count" },
	{ "off-cpu", 0, NULL, "also where threads wait", .becomes = "--off-cpu" },
	{ "hide_kernel_symbols", 'K', NULL, "only user space", .becomes = "--all-user" },
	{ "hide_user_symbols", 'U', NULL, "only the kernel", .becomes = "--all-kernel" },
	{ "no-runtimes", 0, NULL, "native frames only", .becomes = "--no-runtimes" },
	{ "mmap-pages", 'm', "PAGES", "size of each CPU's ring", .becomes = "--mmap-pages" },
	{ "duration", 0, "SECONDS", "quit after this long", .becomes = "--duration",
	  .translate = take_duration },
	{ "stdio", 0, NULL, "print a table at each refresh", .shows = "--stdio" },
	{ "delay", 'd', "SECONDS", "the time between refreshes (1)", .shows = "--refresh" },
	{ "fade", 0, "SECONDS", "how long a sample counts (10)", .shows = "--fade" },
	{ "zero", 'z', NULL, "count a sample for one refresh only", .shows = "-z" },
	{ "entries", 'E', "N", "the most rows of a printed table (20)", .shows = "--entries" },
	{ NULL, 'g', NULL, "print call trees too; the browser always has them", .shows = "-g" },
	{ "call-graph", 0, "MODE", "the same, walked by auto, dwarf[,SIZE] or fp; or none",
	  .translate = take_call_graph },
	{ "sort", 's', "KEY,...", "comm, pid, tid, cpu, dso, symbol, srcline, cgroup and others",
	  .shows = "--sort" },
	{ "children", 0, NULL, "order rows by their own and their callees' samples",
	  .shows = "--children" },
	{ "no-children", 0, NULL, "leave out that column", .shows = "--no-children" },
	{ "show-nr-samples", 'n', NULL, "add a column of sample counts",
	  .shows = "--show-nr-samples" },
	{ "percent-limit", 0, "PERCENT", "hide rows below this", .shows = "--percent-limit" },
	{ "comms", 0, "NAME,...", "only these commands", .shows = "--comms" },
	{ "dsos", 0, "NAME,...", "only these programs and libraries", .shows = "--dsos" },
	{ "symbols", 0, "NAME,...", "only these functions", .shows = "--symbols" },
	{ "focus", 0, "REGEX", "only stacks through a matching function", .shows = "--focus" },
	{ "symfs", 0, "DIR", "the root of the profiled machine's files", .shows = "--symfs" },
	{ "debug-dir", 0, "DIR", "also look here for debug files", .shows = "--debug-dir" },
	{ "source-dir", 0, "DIR", "also look here for source files", .shows = "--source-dir" },
	{ "vmlinux", 'k', "VMLINUX", "the kernel, for lines and inlines", .shows = "--vmlinux" },
	/* As in cgrec and cgreport. */
	{ "timer", .becomes = "--timer" },
	{ "all-user", .becomes = "--all-user" },
	{ "all-kernel", .becomes = "--all-kernel" },
	{ "no-buildid-cache", 'N', .becomes = "--no-buildid-cache" },
	{ "sampler", 0, "KIND", .becomes = "--sampler" },
	{ "pfm-events", 0, "EVENT", .becomes = "--event" },
	{ "tui", .shows = "--tui" },
	{ "quiet", 'q', .shows = "--quiet" },
	{ "hierarchy", .shows = "--hierarchy" },
	{ "group", .shows = "--group" },
	{ "fields", 0, "FIELD,...", .shows = "--fields" },
	{ "show-total-period", .shows = "--show-total-period" },
	{ "percentage", 0, "KIND", .shows = "--percentage" },
	{ "ignore", 0, "REGEX", .shows = "--ignore" },
	{ "idle", .shows = "--idle" },
	{ "max-stack", 0, "N", .shows = "--max-stack" },
	{ "kallsyms", 0, "FILE", .shows = "--kallsyms" },
	{ "disassembler-style", 'M', "STYLE", .shows = "--disassembler-style" },
	{ "no-demangle", .shows = "--no-demangle" },
	{ "no-inline", .shows = "--no-inline" },
	{ "short-names", .shows = "--short-names" },
	{ "runtime-frames", .shows = "--runtime-frames" },
	/* What is always done, or only tunes how perf works. */
	{ "verbose", 'v' },
	{ "source" },
	{ "demangle-kernel" },
	{ "ignore-vmlinux" },
	{ "overwrite" },
	{ "force" },
	{ "all-cgroups" },
	{ "namespaces" },
	{ "no-bpf-event" },
	{ "proc-map-timeout", 0, "MS" },
	{ "num-thread-synthesize", 0, "N" },
	/* What is missing. */
	{ "count-filter", 'f', "N", .remedy = "use --percent-limit PERCENT" },
	{ "uid", 'u', "USER", .remedy = "use -p \"$(pgrep -d, -u USER)\"" },
	{ "no-inherit", 'i', .remedy = "leave it out, and press t to zoom to a thread" },
	{ "realtime", 'r', "PRIORITY",
	  .remedy = "leave it out, as the recorder raises its own priority" },
	{ "sym-annotate", 0, "FUNCTION", .remedy = "leave it out, and press a on the function" },
	{ "dump-symtab", 'D', .remedy = "use cgprof probe -x BINARY -F" },
	{ "column-widths", 'w', "WIDTHS", .remedy = "use --short-names" },
	{ "ignore-callees", 0, "REGEX", .remedy = "leave it out, and press b on the function" },
	{ "objdump", 0, "PATH", .remedy = "leave it out, as cgprof disassembles by itself" },
	{ "branch-any", 'b', .remedy = NO_BRANCHES },
	{ "branch-filter", 'j', "MASK", .remedy = NO_BRANCHES },
};

/* -z and -g mean for the viewer what other options make of them. */
static void settle_viewer_words(struct translation *translation)
{
	CLEANUP(vector_fini) owned_words given = translation->viewer_words;
	const bool prints = has_word(&given, "--stdio") || !isatty(STDOUT_FILENO);
	const bool zeroes = has_word(&given, "-z");
	const char *trees = has_word(&given, "--no-children") ? "--call-graph=graph" : "--children";
	const char *refresh = "1";

	translation->viewer_words = (owned_words){ 0 };
	show(translation, "cgreport");
	show(translation, "--live");
	show(translation, "--input=-");
	vector_for_each(word, &given) {
		if (text_starts_with(*word, "--refresh="))
			refresh = strchr(*word, '=') + 1;
		if (text_equal(*word, "-g") && prints)
			show(translation, trees);
		else if (!text_equal(*word, "-g") && !text_equal(*word, "-z"))
			show(translation, *word);
	}
	if (zeroes)
		vector_push(&translation->viewer_words, xasprintf("--fade=%s", refresh));
	vector_for_each(word, &given)
		free(*word);
}

static bool finish(struct translation *translation, struct error *error)
{
	static const char *const targets[] = { "--pid", "--tid", "--all-cpus", "--cpu",
					       "--cgroup" };
	bool has_target = *translation->operands;

	(void)error;
	for (size_t i = 0; i < ARRAY_COUNT(targets); i++)
		has_target |= has_word(&translation->words, targets[i]);
	if (!has_target)
		translation_add(translation, "--all-cpus");
	translation_add(translation, "--quiet");
	translation_add(translation, "--output=-");
	translation_add_operands(translation);
	settle_viewer_words(translation);
	return true;
}

static int run(struct translation *translation)
{
	const bool browses =
		isatty(STDOUT_FILENO) && !has_word(&translation->viewer_words, "--stdio");

	vector_push(&translation->viewer_words, NULL);
	return viewer_run(translation->words.items, translation->viewer_words.items, browses);
}

const struct subcommand subcommand_top = {
	.name = "top",
	.summary = "watch where the time goes, as it happens",
	.program = "cgrec",
	.first_words = { "--cycles-or-timer" },
	.usage = "Usage: cgprof top [OPTION]... [--] [COMMAND [ARG]...]\n"
		 "Watch the last seconds of a command, a process or the system, with callers,\n"
		 "annotation and a flame graph. Press ? for the keys.\n",
	.examples = "  cgprof top -p 1234\n"
		    "  cgprof top --stdio --duration 5 ./server\n",
	.command_follows = true,
	.options = options,
	.option_count = ARRAY_COUNT(options),
	.finish = finish,
	.run = run,
};
