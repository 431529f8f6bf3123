/* cgprof: perf's subcommands, each of which becomes a run of cgrec, cgreport or cgprobe. */
#include "base/suggest.h"
#include "base/text.h"
#include "front/subcommand.h"
#include "record/target/command.h"

#include <config.h>
#include <stdio.h>

enum {
	EXIT_USAGE = 2
};

static const struct subcommand *const subcommands[] = {
	&subcommand_record,   &subcommand_report, &subcommand_script,
	&subcommand_annotate, &subcommand_diff,	  &subcommand_top,
	&subcommand_stat,     &subcommand_list,	  &subcommand_probe,
};

#define KEEP_PERF "use perf for that"

static const struct cli_substitute substitutes[] = {
	{ .name = "archive", .remedy = "use: cgprof report --pack -o FILE" },
	{ .name = "buildid-cache", .remedy = "use: cgprof report --cache list, prune or clear" },
	{ .name = "buildid-list", .remedy = "use: cgprof report --cache list" },
	{ .name = "evlist", .remedy = "use: cgprof report --summary" },
	{ .name = "inject",
	  .remedy = "leave this step out, as cgprof record reads jitdump files itself" },
	{ .name = "data", .remedy = "use: cgprof report --format FORMAT" },
	{ .name = "sched",
	  .remedy = "use: cgprof record --trace sched, then cgprof report --analysis threads" },
	{ .name = "timechart",
	  .remedy = "use: cgprof record --trace sched, then cgprof report -o FILE.html" },
	{ .name = "trace",
	  .remedy = "use: cgprof record --trace syscalls, then cgprof report --analysis syscalls" },
	{ .name = "kmem",
	  .remedy = "use: cgprof record --trace memory, then cgprof report --analysis memory" },
	{ .name = "lock", .remedy = "to see where threads wait, use: cgprof record --off-cpu" },
	{ .name = "ftrace", .remedy = "use: cgprof record --count-kernel-calls=GLOB" },
	{ .name = "daemon", .remedy = "use: cgprof record --start" },
	{ .name = "mem", .remedy = KEEP_PERF },
	{ .name = "c2c", .remedy = KEEP_PERF },
	{ .name = "kvm", .remedy = KEEP_PERF },
	{ .name = "bench", .remedy = KEEP_PERF },
};

static void print_help(FILE *out)
{
	fputs("Usage: cgprof SUBCOMMAND [OPTION]...\n"
	      "A profiler with whole call graphs, which takes perf's command lines.\n\n"
	      "Subcommands:\n",
	      out);
	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++)
		fprintf(out, "  %-10s %s\n", subcommands[i]->name, subcommands[i]->summary);
	fputs("\n'cgprof help SUBCOMMAND' lists its options, and 'cgprof --version' shows the "
	      "version.\n",
	      out);
}

static const struct subcommand *find_subcommand(const char *name, struct error *error)
{
	struct suggestion nearest = suggestion_for(name);

	for (size_t i = 0; i < ARRAY_COUNT(subcommands); i++) {
		if (text_equal(name, subcommands[i]->name))
			return subcommands[i];
		suggestion_offer(&nearest, subcommands[i]->name);
	}
	error_set(error, "there is no subcommand '%s'", name);
	if (nearest.best)
		error_remedy(error, "did you mean '%s'?", nearest.best);
	else
		error_remedy(error, "see 'cgprof --help'");
	for (size_t i = 0; i < ARRAY_COUNT(substitutes); i++)
		if (text_equal(name, substitutes[i].name))
			error_remedy(error, "%s", substitutes[i].remedy);
	return NULL;
}

static int run(int argc, char *const *argv)
{
	CLEANUP(translation_fini) struct translation translation = { 0 };
	struct error error;
	const struct subcommand *subcommand = find_subcommand(argv[0], &error);
	const enum cli_result result =
		subcommand ? subcommand_translate(subcommand, argc, argv, &translation, &error)
			   : CLI_FAILED;

	if (result == CLI_ANSWERED)
		return EXIT_SUCCESS;
	if (result == CLI_DONE && subcommand->run)
		return subcommand->run(&translation);
	if (result == CLI_DONE)
		subcommand_execute(translation.words.items, &error);
	error_print(&error);
	/* cgrec's other statuses are those of the command. */
	if (subcommand && text_equal(subcommand->program, "cgrec"))
		return EXIT_CGREC_FAILED;
	return result == CLI_DONE ? EXIT_FAILURE : EXIT_USAGE;
}

int main(int argc, char **argv)
{
	static char help[] = "--help";
	const char *first = argc > 1 ? argv[1] : "";

	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (text_equal(first, "--version") || text_equal(first, "-v") ||
	    text_equal(first, "version"))
		puts("cgprof (" PACKAGE_NAME ") " PACKAGE_VERSION);
	else if (!text_equal(first, "--help") && !text_equal(first, "-h") &&
		 !text_equal(first, "help"))
		return run(argc - 1, argv + 1);
	else if (argc > 2)
		return run(2, (char *[]){ argv[2], help, NULL });
	else
		print_help(stdout);
	return EXIT_SUCCESS;
}
