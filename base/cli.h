/*
 * The command line of all three programs, on popt: one table of options gives the parsing, the
 * grouped --help, --version and the nearest name for a mistyped option.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum cli_value {
	CLI_VALUE_REQUIRED,
	CLI_VALUE_ATTACHED, /* optional, and only as --name=VALUE */
	CLI_VALUE_OPTIONAL, /* optional, and also the next word unless that starts with a dash */
};

/* A row with only `help` is the heading of a group. */
struct cli_option {
	int id;			/* above 0 */
	const char *name;	/* NULL for a letter alone */
	char letter;		/* 0 for none */
	const char *value_name; /* NULL for a flag */
	const char *help;	/* NULL hides an alias */
	enum cli_value value;
};

/* An option of perf's that the program lacks, and what to do in its place. */
struct cli_substitute {
	const char *name;
	const char *remedy;
};

struct cli_program {
	const char *name;
	const char *usage;    /* before the options */
	const char *examples; /* after them */
	const struct cli_option *options;
	size_t option_count;
	const struct cli_substitute *substitutes;
	size_t substitute_count;
	bool command_follows; /* the first operand ends the options */
};

enum cli_result {
	CLI_OPTION,
	CLI_DONE,
	CLI_ANSWERED, /* printed --help or --version: exit with 0 */
	CLI_FAILED,
};

struct cli;

struct cli *cli_new(const struct cli_program *program, int argc, char *const *argv);
void cli_free(struct cli *cli);
DEFINE_FREEP(cli);

/* `*value` is NULL where there is none, and lives as long as the parser. */
enum cli_result cli_next(struct cli *cli, const struct cli_option **option, const char **value,
			 struct error *error);

/* After CLI_DONE: the other words, ended by NULL, which live as long as the parser. */
const char *const *cli_operands(const struct cli *cli);

/* Puts the option's name before an error about its value. Returns false. */
bool cli_blame(const struct cli_option *option, struct error *error);

/* Finds `word` among `choices`, skipping NULL ones, or names the nearest and lists them all. */
bool cli_choose(const char *word, const char *const *choices, size_t count, size_t *index,
		struct error *error);
