#include "report/cli/usage.h"

static const struct cli_option options[] = {
	{ .help = "Input and output" },
	{ OPTION_INPUT, "input", 'i', "FILE",
	  "a recording, perf.data, ftrace text, trace.dat, perf script text or folded stacks; "
	  "several are merged" },
	{ OPTION_OUTPUT, "output", 'o', "FILE",
	  "write there, in the format that its extension names" },
	{ OPTION_FORMAT, "format", 0, "FORMAT",
	  "text, csv, json, folded, script, pprof, callgrind, firefox, chrome, llvm-sample, svg or "
	  "html" },
	{ OPTION_WITH_ARGUMENTS, "with-arguments", 0, NULL,
	  "keep the arguments of commands in a page, picture, export or pack" },
	{ OPTION_COLOR, "color", 0, "WHEN", "auto, always or never" },
	{ OPTION_COLOR, "stdio-color", 0, "WHEN", NULL, CLI_VALUE_OPTIONAL },
	{ OPTION_NO_PAGER, "no-pager", 0, NULL, "do not send text through $PAGER" },
	{ OPTION_QUIET, "quiet", 'q', NULL, "leave out the header and the progress line" },

	{ .help = "Views" },
	{ OPTION_STDIO, "stdio", 0, NULL, "the table and its call trees, as text" },
	{ OPTION_TUI, "tui", 0, NULL, "the terminal browser, which is the default on a terminal" },
	{ OPTION_BUTTERFLY, "butterfly", 0, "REGEX",
	  "callers above each function and callees below it", CLI_VALUE_ATTACHED },
	{ OPTION_ANNOTATE, "annotate", 0, "FUNCTION",
	  "its source and instructions, with their shares; with no name, those of every hot "
	  "function",
	  CLI_VALUE_OPTIONAL },
	{ OPTION_DIFF, "diff", 0, "BASE",
	  "what got slower or faster since that file, or those of a quoted pattern; several files "
	  "on a side are runs, and are averaged" },
	{ OPTION_SUM, "sum", 0, NULL,
	  "with --diff, add up the files of each side as one run, as those of several hosts" },
	{ OPTION_FAIL_ABOVE, "fail-above", 0, "PERCENT",
	  "with --diff, exit with 3 if a function or the total grew by more than this share of the "
	  "base's total, and with 1 if that cannot be ruled out" },
	{ OPTION_COVERAGE, "coverage", 0, NULL, "which functions never ran, from exact counts" },
	{ OPTION_SUMMARY, "summary", 0, NULL, "counts, stack quality and all that is missing" },
	{ OPTION_SUMMARY, "header-only", 0, NULL, NULL },
	{ OPTION_GROUP, "group", 0, NULL,
	  "the events side by side, and their ratios to the first" },
	{ OPTION_HIERARCHY, "hierarchy", 0, NULL,
	  "self time, with each sort key under the one before" },
	{ OPTION_ANALYSIS, "analysis", 0, "NAME",
	  "processes; threads, of --off-cpu or a trace; of a trace, cpus, syscalls, io, memory, or "
	  "critical-path with --tid" },
	{ OPTION_LONGEST, "longest", 0, "N",
	  "the N longest waits (10), and a histogram for each place that waits",
	  CLI_VALUE_ATTACHED },
	{ OPTION_TABLE, "table", 0, "NAME", "print one table of an analysis, with all its rows" },
	{ OPTION_ARCH, "arch", 0, "NAME", "whose system call numbers a text trace holds" },
	{ OPTION_PACK, "pack", 0, NULL,
	  "with -o, write a recording that is walked and named, and needs no binaries" },
	{ OPTION_CACHE, "cache", 0, "ACTION", "list, prune or clear the build-ID cache" },

	{ .help = "A recording that still grows" },
	{ OPTION_LIVE, "live", 0, NULL,
	  "show its last seconds in the browser, or with --stdio as a table at each refresh" },
	{ OPTION_FADE, "fade", 0, "SECONDS", "how long a sample counts (10)" },
	{ OPTION_REFRESH, "refresh", 0, "SECONDS", "the time between updates (1)" },
	{ OPTION_ENTRIES, "entries", 'E', "N", "the most rows of each table (20)" },
	{ OPTION_DURATION, "duration", 0, "SECONDS", "quit after this long" },
	{ OPTION_QUIT_AT_END, "quit-at-end", 0, NULL, NULL },

	{ .help = "The table" },
	{ OPTION_SORT, "sort", 's', "KEY,...",
	  "comm, pid, tid, cpu, dso, symbol, srcline, srcfile, address, host, cgroup, time" },
	{ OPTION_TIME_QUANTUM, "time-quantum", 0, "TIME",
	  "the length of the slices of -s time (100ms)" },
	{ OPTION_FIELDS, "fields", 'F', "FIELD,...",
	  "the columns: overhead, overhead_children, sample, period and sort keys; or the fields "
	  "of --format script" },
	{ OPTION_CHILDREN, "children", 0, NULL,
	  "order rows by their own and their callees' samples" },
	{ OPTION_NO_CHILDREN, "no-children", 0, NULL, "order rows by their own samples" },
	{ OPTION_CALL_GRAPH, "call-graph", 'g', "TYPE,MIN,ORDER",
	  "draw every tree in full: graph, fractal, flat, folded or none; the least percentage; "
	  "caller or callee; function or srcline; percent, period or count",
	  CLI_VALUE_OPTIONAL },
	{ OPTION_INVERTED, "inverted", 'G', NULL, NULL },
	{ OPTION_SHOW_SAMPLES, "show-nr-samples", 'n', NULL, "add a column of sample counts" },
	{ OPTION_SHOW_PERIOD, "show-total-period", 0, NULL, "add a column of summed periods" },
	{ OPTION_PERCENT_LIMIT, "percent-limit", 0, "PERCENT",
	  "hide rows and branches below this" },
	{ OPTION_PERCENTAGE, "percentage", 0, "KIND",
	  "absolute: 100% is all samples; relative: those that the filters pass. With --diff, "
	  "relative compares shares" },
	{ OPTION_LATENCY, "latency", 0, NULL,
	  "show elapsed time: divide each sample by the number of threads that were running" },
	{ OPTION_SEPARATOR, "field-separator", 't', "SEP",
	  "put this between columns, and no padding" },

	{ .help = "Filters, for every view and format" },
	{ OPTION_COMMS, "comms", 'c', "NAME,...", "only these commands" },
	{ OPTION_COMMS, "comm", 0, "NAME,...", NULL },
	{ OPTION_DSOS, "dsos", 'd', "NAME,...", "only samples in these programs and libraries" },
	{ OPTION_DSOS, "dso", 0, "NAME,...", NULL },
	{ OPTION_SYMBOLS, "symbols", 'S', "NAME,...", "only samples in these functions" },
	{ OPTION_SYMBOLS, "symbol", 0, "NAME,...", NULL },
	{ OPTION_PID, "pid", 0, "PID,...", "only these processes" },
	{ OPTION_TID, "tid", 0, "TID,...", "only these threads" },
	{ OPTION_CPU, "cpu", 'C', "CPUS", "only these CPUs, such as 0,2-3" },
	{ OPTION_TIME, "time", 0, "RANGE",
	  "START,STOP in seconds, +START,+STOP after the first sample, 10%-20% or 10%/2" },
	{ OPTION_MIN_DURATION, "min-duration", 0, "TIME",
	  "only waits that lasted this long, such as 10ms" },
	{ OPTION_EVENT, "event", 'e', "NAME",
	  "one of several events; off-cpu is waiting time, wall is running plus waiting, and "
	  "heap-alloc, heap-live and heap-peak are bytes" },
	{ OPTION_FOCUS, "focus", 0, "REGEX", "only stacks through a matching function" },
	{ OPTION_IGNORE, "ignore", 0, "REGEX", "no stacks through a matching function" },
	{ OPTION_IDLE, "idle", 0, NULL, "also show the idle task, and idle threads' waiting time" },

	{ .help = "Names and stacks" },
	{ OPTION_SYMFS, "symfs", 0, "DIR", "the root of the profiled machine's files" },
	{ OPTION_DEBUG_DIR, "debug-dir", 0, "DIR", "also look here for binaries and debug files" },
	{ OPTION_VMLINUX, "vmlinux", 'k', "VMLINUX", "the kernel, for source lines and inlines" },
	{ OPTION_KALLSYMS, "kallsyms", 0, "FILE",
	  "a copy of the profiled machine's /proc/kallsyms" },
	{ OPTION_MODULE_PATH, "module-path", 0, "DIR", "also look here for kernel modules" },
	{ OPTION_SOURCE_DIR, "source-dir", 0, "DIR",
	  "also look here for source files, and show any that lies here" },
	{ OPTION_NO_DEBUGINFOD, "no-debuginfod", 0, NULL,
	  "do not ask the servers in DEBUGINFOD_URLS" },
	{ OPTION_SHORT_NAMES, "short-names", 0, NULL,
	  "drop template arguments and parameter lists" },
	{ OPTION_NO_INLINE, "no-inline", 0, NULL, "do not show inlined functions or tail callers" },
	{ OPTION_INLINE, "inline", 0, NULL, NULL },
	{ OPTION_RUNTIME_FRAMES, "runtime-frames", 0, NULL,
	  "also show an interpreter's own C functions between those of its language" },
	{ OPTION_NO_DEMANGLE, "no-demangle", 0, NULL, "show symbols as they are" },
	{ OPTION_DEMANGLE, "demangle", 0, NULL, NULL },
	{ OPTION_STITCH, "stitch", 0, NULL,
	  "show the callers that a version 1 recording borrowed from other samples" },
	{ OPTION_NO_STITCH, "no-stitch", 0, NULL, NULL },
	{ OPTION_MAX_STACK, "max-stack", 0, "N", "keep only the innermost N frames of each stack" },
	{ OPTION_HIDE_CALL_GRAPH, "hide-call-graph", 0, NULL, NULL },
	{ OPTION_DISASSEMBLER_STYLE, "disassembler-style", 'M', "STYLE", "att or intel, for x86" },
	{ OPTION_UNWINDER, "unwinder", 0, "NAME", "walk stored dumps with builtin or libunwind" },
	{ OPTION_ALWAYS_SO, "header", 0, NULL, NULL },
	{ OPTION_ALWAYS_SO, "force", 'f', NULL, NULL },
};

const struct cli_program report_usage = {
	.name = "cgreport",
	.usage =
		"Usage: cgreport [OPTION]... [FILE]...\n"
		"Shows where a program spent its time. FILE is cg.data unless given, or else\n"
		"perf.data; - is stdin.\n"
		"Exits with 0, 1 on failure, 2 on a usage error, or 3 if --fail-above is passed.\n",
	.examples = "  cgreport --stdio                      the call graph, in brief\n"
		    "  cgreport --no-children -s srcline     the hottest source lines\n"
		    "  cgreport --butterfly=malloc           who calls malloc\n"
		    "  cgreport -o profile.html              one page, with a flame graph\n"
		    "  cgreport --diff old.data new.data     what changed\n"
		    "  cgreport --symfs rootfs board.data    a recording from another machine\n",
	.options = options,
	.option_count = ARRAY_COUNT(options),
};
