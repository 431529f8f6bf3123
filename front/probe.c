/* The subcommand that runs cgprobe. */
#include "front/subcommand.h"

#define NOT_KEPT "a probe lasts for one recording: cgprof record --probe SPEC"

/* perf would now have a probe for a later `record -e`, and success would promise the same. */
static bool finish_probe(struct translation *translation, struct error *error)
{
	if (!*translation->operands)
		return true;
	error_set(error, "cgprof defines no lasting probes");
	return error_remedy(error,
			    "use: cgprof record --probe '%s'; -D SPEC shows where it would go",
			    *translation->operands);
}

static bool take_definition(struct translation *translation, const char *value, struct error *error)
{
	if (*value == '-')
		return error_set(error, "'%s' is no probe point", value);
	translation_add(translation, "%s", value);
	return true;
}

static const struct perf_option options[] = {
	{ .name = "exec",
	  .letter = 'x',
	  .value_name = "BINARY",
	  .help = "a program or library",
	  .becomes = "--exec" },
	{ .name = "vmlinux",
	  .letter = 'k',
	  .value_name = "VMLINUX",
	  .help = "an unstripped kernel",
	  .becomes = "--vmlinux" },
	{ .name = "module",
	  .letter = 'm',
	  .value_name = "FILE",
	  .help = "an unstripped kernel module",
	  .becomes = "--vmlinux" },
	{ .name = "line",
	  .letter = 'L',
	  .value_name = "FUNCTION",
	  .help = "its source, with a number on each line that can take a probe",
	  .becomes = "--lines" },
	{ .name = "funcs",
	  .letter = 'F',
	  .value_name = "GLOB",
	  .value = CLI_VALUE_OPTIONAL,
	  .help = "the functions, or those that match",
	  .becomes = "--funcs" },
	{ .name = "definition",
	  .letter = 'D',
	  .value_name = "SPEC",
	  .help = "the instructions that a probe would be put on",
	  .translate = take_definition },
	{ .name = "source",
	  .letter = 's',
	  .value_name = "DIR",
	  .help = "also look here for source files",
	  .becomes = "--source-dir" },
	{ .name = "symfs",
	  .value_name = "DIR",
	  .help = "the root of another machine's files",
	  .becomes = "--symfs" },
	{ .name = "no-demangle",
	  .help = "names as the symbol table spells them",
	  .becomes = "--no-demangle" },
	{ .name = "add", .letter = 'a', .value_name = "SPEC", .remedy = NOT_KEPT },
	{ .name = "del", .letter = 'd', .value_name = "EVENT", .remedy = NOT_KEPT },
	{ .name = "list", .letter = 'l', .remedy = NOT_KEPT },
	{ .name = "vars",
	  .letter = 'V',
	  .value_name = "SPEC",
	  .remedy = "use perf for variables, or -L FUNCTION for lines" },
};

const struct subcommand subcommand_probe = {
	.name = "probe",
	.summary = "find the functions and lines that can take a probe",
	.program = "cgprobe",
	.usage =
		"Usage: cgprof probe (-x BINARY | -k VMLINUX) (-L FUNCTION | -F [GLOB] | -D SPEC)\n"
		"Show where probes can go. 'cgprof record --probe SPEC' then samples at each "
		"hit.\n",
	.examples = "  cgprof probe -x ./app -L parse_line\n",
	.options = options,
	.option_count = ARRAY_COUNT(options),
	.finish = finish_probe,
};
