/* cgprobe: lists source lines and functions, and resolves probe points to addresses. */
#include "base/cli.h"
#include "probe/print.h"

#include <errno.h>
#include <stdio.h>

enum {
	EXIT_USAGE = 2
};

enum option_id {
	OPTION_BINARY = 1,
	OPTION_VMLINUX,
	OPTION_LINES,
	OPTION_FUNCS,
	OPTION_NO_DEMANGLE,
	OPTION_SOURCE_DIR,
	OPTION_DEBUG_DIR,
	OPTION_SYMFS,
};

static const struct cli_option option_table[] = {
	{ .help = "What to read" },
	{ OPTION_BINARY, "exec", 'x', "BINARY", "a program, library or kernel module" },
	{ OPTION_VMLINUX, "vmlinux", 'k', "VMLINUX", "an unstripped kernel or kernel module" },
	{ .help = "What to show" },
	{ OPTION_LINES, "lines", 'L', "FUNCTION",
	  "its source, with a number on each line that can take a probe" },
	{ OPTION_LINES, "list-lines", 0, "FUNCTION", NULL },
	{ OPTION_LINES, "line", 0, "FUNCTION", NULL },
	{ OPTION_FUNCS, "funcs", 'F', "GLOB", "the functions, or those that match",
	  CLI_VALUE_OPTIONAL },
	{ OPTION_NO_DEMANGLE, "no-demangle", 0, NULL, "names as the symbol table spells them" },
	{ .help = "Where to look" },
	{ OPTION_SOURCE_DIR, "source-dir", 's', "DIR", "for source files; may be repeated" },
	{ OPTION_DEBUG_DIR, "debug-dir", 0, "DIR", "for separate debug files; may be repeated" },
	{ OPTION_SYMFS, "symfs", 0, "DIR", "under the root of another machine's files" },
};

static const struct cli_program program = {
	.name = "cgprobe",
	.usage = "Usage: cgprobe (-x BINARY | -k VMLINUX) --lines FUNCTION\n"
		 "       cgprobe (-x BINARY | -k VMLINUX) --funcs [GLOB]\n"
		 "       cgprobe (-x BINARY | -k VMLINUX) SPEC...\n"
		 "Shows where probes can go. 'cgrec --probe SPEC' then samples at each hit.\n"
		 "\n"
		 "A SPEC is one of:\n"
		 "  func           its entry, and that of every inlined copy\n"
		 "  func:16        16 lines after its first line, which is 0\n"
		 "  func+16        16 bytes in\n"
		 "  file.c:120     that line\n"
		 "  func@callee    each call of callee in func, inlined or not\n"
		 "  func@'next ='  the line that holds this text, whatever its spacing\n"
		 "  func@return    each return\n"
		 "Write file.c:func where several functions have one name.\n",
	.examples = "  cgprobe -x ./app --lines parse_line\n"
		    "  cgprobe -x ./app parse_line:12 parse_line@return\n"
		    "  cgprobe -k vmlinux --funcs 'sched*'\n",
	.options = option_table,
	.option_count = ARRAY_COUNT(option_table),
};

struct options {
	const char *binary;
	const char *lines;
	bool funcs;
	const char *glob;
	const char *const *specs;
	enum name_style style;
	struct search search;
};

static void options_fini(struct options *options)
{
	search_fini(&options->search);
}

static void take_option(struct options *options, enum option_id id, const char *value)
{
	switch (id) {
	case OPTION_BINARY:
	case OPTION_VMLINUX:
		options->binary = value;
		break;
	case OPTION_LINES:
		options->lines = value;
		break;
	case OPTION_FUNCS:
		options->funcs = true;
		options->glob = value;
		break;
	case OPTION_NO_DEMANGLE:
		options->style = NAME_RAW;
		break;
	case OPTION_SOURCE_DIR:
		vector_push(&options->search.source_dirs, value);
		break;
	case OPTION_DEBUG_DIR:
		vector_push(&options->search.debug_dirs, value);
		break;
	case OPTION_SYMFS:
		options->search.symfs = value;
		break;
	}
}

static bool check_options(struct options *options, struct error *error)
{
	if (options->funcs && !options->glob && *options->specs)
		options->glob = *options->specs++;

	const int tasks = (options->lines != NULL) + options->funcs + (*options->specs != NULL);

	if (!options->binary) {
		error_set(error, "there is no file to read");
		return error_remedy(error, "give -x BINARY or -k VMLINUX, or see 'cgprobe --help'");
	}
	if (tasks == 1)
		return true;
	error_set(error, "%s",
		  tasks ? "only one thing can be shown at a time" : "nothing was asked for");
	return error_remedy(error, "give one of --lines FUNCTION, --funcs [GLOB] and SPEC...");
}

static enum cli_result parse_options(struct cli *cli, struct options *options, struct error *error)
{
	const struct cli_option *option;
	const char *value;
	enum cli_result result;

	while ((result = cli_next(cli, &option, &value, error)) == CLI_OPTION)
		take_option(options, (enum option_id)option->id, value);
	if (result != CLI_DONE)
		return result;
	options->specs = cli_operands(cli);
	return check_options(options, error) ? CLI_DONE : CLI_FAILED;
}

static bool reported(bool succeeded, const struct error *error)
{
	if (!succeeded) {
		fflush(stdout);
		error_print(error);
	}
	return succeeded;
}

static bool run(const struct options *options)
{
	struct error error;
	CLEANUP(binary_freep)
	struct binary *binary = binary_open(options->binary, &options->search, &error);

	if (!binary)
		return reported(false, &error);

	CLEANUP(points_freep) struct points *points = points_new(binary, &options->search);
	bool succeeded = true;

	if (options->lines)
		succeeded = reported(print_lines(points, options->lines, &error), &error);
	if (options->funcs)
		succeeded = reported(print_functions(points, options->glob, options->style, &error),
				     &error);
	for (const char *const *spec = options->specs; *spec; spec++)
		succeeded &= reported(print_sites(points, *spec, options->style, &error), &error);
	if (fflush(stdout) != 0 || ferror(stdout))
		return errno == EPIPE ||
		       reported(error_set_system(&error, errno, "cannot write the output"), &error);
	return succeeded;
}

int main(int argc, char **argv)
{
	CLEANUP(cli_freep) struct cli *cli = cli_new(&program, argc, argv);
	CLEANUP(options_fini) struct options options = { .style = NAME_FULL };
	struct error error;
	const enum cli_result result = parse_options(cli, &options, &error);

	if (result == CLI_FAILED) {
		error_print(&error);
		return EXIT_USAGE;
	}
	return result == CLI_ANSWERED || run(&options) ? EXIT_SUCCESS : EXIT_FAILURE;
}
