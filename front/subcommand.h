/*
 * One of perf's subcommands, as a translation into a command line of cgrec, cgreport or cgprobe.
 * That program's own options pass through, except those whose name or letter perf gives another
 * meaning: a row here then takes its place, so that nothing typed for perf is misread.
 */
#pragma once

#include "base/cli.h"
#include "base/vector.h"

typedef VECTOR(char *) owned_words;

struct translation {
	owned_words words;	     /* the program's name and options */
	owned_words viewer_words;    /* likewise, for a second program that reads its output */
	const char *const *operands; /* as they were typed, ended by NULL */
	bool has_input;		     /* -i was given */
	bool switches_on_signal;     /* --switch-output was given with no time */
};

/* With none of the last four, the option asks for what is done anyway, and is dropped. */
struct perf_option {
	const char *name;
	char letter;
	const char *value_name;
	const char *help; /* NULL keeps it out of --help */
	enum cli_value value;
	const char *becomes; /* this word, with the value attached */
	const char *shows;   /* the same, for the viewer */
	const char *remedy;  /* it is refused, and this is what to type */
	bool (*translate)(struct translation *translation, const char *value, struct error *error);
};

struct subcommand {
	const char *name;
	const char *summary;
	const char *program;
	const char *first_words[3]; /* before all others; ended by NULL */
	bool is_verbatim;	    /* the program parses perf's options itself */

	const char *usage;
	const char *examples;
	const struct cli_program *native; /* whose options pass through, or NULL */
	bool command_follows;		  /* with no native program to say so */
	const struct perf_option *options;
	size_t option_count;
	/* Adds the operands, or NULL to pass them on. */
	bool (*finish)(struct translation *translation, struct error *error);
	/* Runs the programs and returns the exit status; NULL to become the one program. */
	int (*run)(struct translation *translation);
};

extern const struct subcommand subcommand_record, subcommand_top, subcommand_stat, subcommand_list,
	subcommand_report, subcommand_script, subcommand_annotate, subcommand_diff,
	subcommand_probe;

/* `argv` starts with the subcommand's name. After CLI_DONE, the words are ended by NULL. */
enum cli_result subcommand_translate(const struct subcommand *subcommand, int argc,
				     char *const *argv, struct translation *translation,
				     struct error *error);

void translation_add(struct translation *translation, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds "--" and the operands that are left. */
void translation_add_operands(struct translation *translation);

void translation_fini(struct translation *translation);

/* Becomes the program that the first word names. Returns only if that fails. */
void subcommand_execute(char *const *words, struct error *error);
