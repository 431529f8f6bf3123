#include "base/cli.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/vector.h"

#include <config.h>
#include <popt.h>
#include <stdio.h>

enum {
	HELP_COLUMN = 30,
	HELP_WIDTH = 80
};
enum {
	ID_HELP = -1,
	ID_VERSION = -2
};

static const struct cli_option common_options[] = {
	{ .help = "General" },
	{ ID_HELP, "help", 'h', NULL, "show this help", CLI_VALUE_REQUIRED },
	{ ID_VERSION, "version", 0, NULL, "show the version", CLI_VALUE_REQUIRED },
};

struct cli {
	const struct cli_program *program;
	VECTOR(const struct cli_option *) options; /* popt returns the index plus 1 */
	VECTOR(struct poptOption) table;
	VECTOR(const char *) words;
	VECTOR(const char *) operands;
	VECTOR(char *) owned;
	char *const *argv;
	poptContext context;
};

static void add_option(struct cli *cli, const struct cli_option *option)
{
	unsigned kind = option->value_name ? POPT_ARG_STRING : POPT_ARG_NONE;

	vector_push(&cli->options, option);
	if (option->value == CLI_VALUE_OPTIONAL)
		kind |= POPT_ARGFLAG_OPTIONAL;
	if (option->id)
		vector_push(&cli->table, (struct poptOption){ .longName = option->name,
							      .shortName = option->letter,
							      .argInfo = kind,
							      .val = (int)cli->options.count });
}

/* popt would take the next word as the value, so a bare --name becomes --name=. */
static const char *close_attached(struct cli *cli, const char *word)
{
	vector_for_each(option, &cli->options)
		if ((*option)->value == CLI_VALUE_ATTACHED && text_starts_with(word, "--") &&
		    text_equal(word + 2, (*option)->name)) {
			vector_push(&cli->owned, xasprintf("%s=", word));
			return vector_last(&cli->owned);
		}
	return word;
}

struct cli *cli_new(const struct cli_program *program, int argc, char *const *argv)
{
	struct cli *cli = xcalloc(1, sizeof *cli);
	bool in_options = true;

	cli->program = program;
	cli->argv = argv;
	for (size_t i = 0; i < program->option_count; i++)
		add_option(cli, &program->options[i]);
	for (size_t i = 0; i < ARRAY_COUNT(common_options); i++)
		add_option(cli, &common_options[i]);
	vector_push(&cli->table, (struct poptOption)POPT_TABLEEND);
	for (int i = 0; i < argc; i++) {
		in_options = in_options && !text_equal(argv[i], "--");
		vector_push(&cli->words, in_options ? close_attached(cli, argv[i]) : argv[i]);
	}
	vector_push(&cli->words, NULL);
	cli->context = poptGetContext(program->name, argc, cli->words.items, cli->table.items,
				      program->command_follows ? POPT_CONTEXT_POSIXMEHARDER : 0);
	if (!cli->context)
		memory_exhausted();
	return cli;
}

void cli_free(struct cli *cli)
{
	if (!cli)
		return;
	poptFreeContext(cli->context);
	vector_for_each(text, &cli->owned)
		free(*text);
	vector_fini(&cli->owned);
	vector_fini(&cli->operands);
	vector_fini(&cli->words);
	vector_fini(&cli->table);
	vector_fini(&cli->options);
	free(cli);
}

static void print_wrapped(const char *text, int column)
{
	for (bool first = true; *text; first = false) {
		int length = (int)strcspn(text, " ");

		if (first ? column >= HELP_COLUMN - 1 : column + 1 + length > HELP_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, text);
		text += length + (text[length] == ' ');
	}
	putchar('\n');
}

static void print_option(const struct cli_option *option)
{
	static const char *const before[] = { " ", "[=", " [" }, *const after[] = { "", "]", "]" };
	int column = option->letter ? printf("  -%c", option->letter) : printf("    ");

	if (option->name)
		column += printf("%c --%s", option->letter ? ',' : ' ', option->name);
	if (option->value_name)
		column += printf("%s%s%s", before[option->value], option->value_name,
				 after[option->value]);
	print_wrapped(option->help, column);
}

static void print_help(const struct cli *cli)
{
	fputs(cli->program->usage, stdout);
	vector_for_each(option, &cli->options)
		if (!(*option)->id)
			printf("\n%s:\n", (*option)->help);
		else if ((*option)->help)
			print_option(*option);
	printf("\nExamples:\n%s", cli->program->examples);
}

/*
 * Names that merely look alike, as --all-user and --all-cpus do, mean other things. So only a slip
 * of a letter or two counts, or a name that is cut short or spelled out.
 */
static bool may_be_meant(const char *typed, const char *name)
{
	const size_t length = strlen(typed);
	struct suggestion nearest = suggestion_for(typed);

	if (length >= 3 && (text_starts_with(name, typed) ||
			    (text_starts_with(typed, name) && !strchr(typed + strlen(name), '-'))))
		return true;
	suggestion_offer(&nearest, name);
	return nearest.best && nearest.distance <= MIN(length / 4, 2);
}

static void advise_on_unknown(const struct cli *cli, const char *name, struct error *error)
{
	const struct cli_program *program = cli->program;
	struct suggestion nearest = { .typed = name, .distance = SIZE_MAX };

	vector_for_each(option, &cli->options)
		if ((*option)->name && may_be_meant(name, (*option)->name))
			suggestion_offer(&nearest, (*option)->name);
	if (nearest.best)
		error_remedy(error, "did you mean '--%s'?", nearest.best);
	for (size_t i = 0; i < program->substitute_count; i++)
		if (text_equal(name, program->substitutes[i].name))
			error_remedy(error, "%s", program->substitutes[i].remedy);
}

static void explain_failure(const struct cli *cli, int code, struct error *error)
{
	const char *word = poptBadOption(cli->context, POPT_BADOPTION_NOALIAS);
	const char *bare = word + strspn(word, "-");
	AUTO_FREE char *name = xstrndup(bare, strcspn(bare, "="));

	if (code == POPT_ERROR_BADOPT)
		error_set(error, "unknown option '%s'", word);
	else if (code == POPT_ERROR_NOARG)
		error_set(error, "%s needs a value", word);
	else
		error_set(error, "%s: %s", word, poptStrerror(code));
	error_remedy(error, "see '%s --help'", cli->program->name);
	if (code == POPT_ERROR_BADOPT)
		advise_on_unknown(cli, name, error);
}

static void collect_operands(struct cli *cli)
{
	const char **rest = poptGetArgs(cli->context);
	size_t count = 0;

	while (rest && rest[count])
		count++;
	/* A command's words are the untouched end of the line. */
	for (size_t i = 0, first = cli->words.count - 1 - count; i < count; i++)
		vector_push(&cli->operands,
			    cli->program->command_follows ? cli->argv[first + i] : rest[i]);
	vector_push(&cli->operands, NULL);
}

enum cli_result cli_next(struct cli *cli, const struct cli_option **option, const char **value,
			 struct error *error)
{
	const int code = poptGetNextOpt(cli->context);

	if (code == -1) {
		collect_operands(cli);
		return CLI_DONE;
	}
	if (code <= 0) {
		explain_failure(cli, code, error);
		return CLI_FAILED;
	}
	*option = cli->options.items[code - 1];
	vector_push(&cli->owned, poptGetOptArg(cli->context));
	*value = vector_last(&cli->owned);
	if (*value && !**value && (*option)->value == CLI_VALUE_ATTACHED)
		*value = NULL;
	if ((*option)->id == ID_HELP)
		print_help(cli);
	else if ((*option)->id == ID_VERSION)
		printf("%s (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", cli->program->name);
	return (*option)->id < 0 ? CLI_ANSWERED : CLI_OPTION;
}

const char *const *cli_operands(const struct cli *cli)
{
	return cli->operands.items;
}

bool cli_blame(const struct cli_option *option, struct error *error)
{
	if (option->name)
		return error_context(error, "--%s", option->name);
	return error_context(error, "-%c", option->letter);
}

bool cli_choose(const char *word, const char *const *choices, size_t count, size_t *index,
		struct error *error)
{
	CLEANUP(buffer_fini) struct buffer all = { 0 };
	struct suggestion nearest = suggestion_for(word);

	for (*index = 0; *index < count; ++*index) {
		const char *choice = choices[*index];

		if (!choice)
			continue;
		if (text_equal(word, choice))
			return true;
		suggestion_offer(&nearest, choice);
		buffer_printf(&all, "%s%s", all.size ? ", " : "", choice);
	}
	error_set(error, "unknown value '%s'", word);
	if (nearest.best)
		return error_remedy(error, "did you mean '%s'? The choices are %s", nearest.best,
				    buffer_text(&all));
	return error_remedy(error, "the choices are %s", buffer_text(&all));
}
