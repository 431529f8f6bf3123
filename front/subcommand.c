#include "front/subcommand.h"

#include "base/text.h"

#include <errno.h>
#include <unistd.h>

/* The ids of a subcommand's own rows start here, above those of any program. */
enum {
	FIRST_OWN_ID = 1 << 16
};

typedef VECTOR(struct cli_option) option_list;

void translation_add(struct translation *translation, const char *format, ...)
{
	struct buffer word = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&word, format, arguments);
	va_end(arguments);
	vector_push(&translation->words, buffer_text(&word));
}

void translation_add_operands(struct translation *translation)
{
	translation_add(translation, "--");
	for (; *translation->operands; translation->operands++)
		translation_add(translation, "%s", *translation->operands);
}

void translation_fini(struct translation *translation)
{
	vector_for_each(word, &translation->words)
		free(*word);
	vector_fini(&translation->words);
	vector_for_each(word, &translation->viewer_words)
		free(*word);
	vector_fini(&translation->viewer_words);
}

/* The native option without the spellings that perf uses otherwise. False if none is left. */
static bool keep_native(const struct subcommand *subcommand, struct cli_option *native)
{
	for (size_t i = 0; i < subcommand->option_count; i++) {
		const struct perf_option *own = &subcommand->options[i];

		if (own->name && native->name && text_equal(own->name, native->name))
			return false;
		if (own->letter == native->letter)
			native->letter = 0;
	}
	return !native->id || native->name || native->letter;
}

static void list_options(const struct subcommand *subcommand, option_list *options)
{
	bool has_heading = false;

	for (size_t i = 0; i < subcommand->option_count; i++) {
		const struct perf_option *own = &subcommand->options[i];

		if (own->help && !has_heading)
			vector_push(options, (struct cli_option){ .help = "Options" });
		has_heading = has_heading || own->help;
		vector_push(options, (struct cli_option){ .id = FIRST_OWN_ID + (int)i,
							  .name = own->name,
							  .letter = own->letter,
							  .value_name = own->value_name,
							  .help = own->help,
							  .value = own->value });
	}
	for (size_t i = 0; subcommand->native && i < subcommand->native->option_count; i++) {
		struct cli_option native = subcommand->native->options[i];

		if (keep_native(subcommand, &native))
			vector_push(options, native);
	}
}

static void pass_on(struct translation *translation, const struct cli_option *option,
		    const char *value)
{
	const bool is_attached = value && option->value != CLI_VALUE_REQUIRED;

	if (!option->name)
		translation_add(translation, "-%c", option->letter);
	else if (is_attached)
		translation_add(translation, "--%s=%s", option->name, value);
	else
		translation_add(translation, "--%s", option->name);
	if (value && !is_attached)
		translation_add(translation, "%s", value);
	translation->has_input |= option->name && text_equal(option->name, "input");
}

static bool translate(struct translation *translation, const struct perf_option *own,
		      const char *value, struct error *error)
{
	if (own->remedy) {
		error_set(error, "cgprof has no such option");
		return error_remedy(error, "%s", own->remedy);
	}
	if (own->becomes)
		translation_add(translation, "%s%s%s", own->becomes, value ? "=" : "", value ?: "");
	if (own->shows)
		vector_push(&translation->viewer_words,
			    xasprintf("%s%s%s", own->shows, value ? "=" : "", value ?: ""));
	return !own->translate || own->translate(translation, value, error);
}

static enum cli_result parse(const struct subcommand *subcommand, struct cli *cli,
			     struct translation *translation, struct error *error)
{
	const struct cli_option *option;
	enum cli_result result;
	const char *value;

	while ((result = cli_next(cli, &option, &value, error)) == CLI_OPTION)
		if (option->id < FIRST_OWN_ID) {
			pass_on(translation, option, value);
		} else if (!translate(translation, &subcommand->options[option->id - FIRST_OWN_ID],
				      value, error)) {
			cli_blame(option, error);
			return CLI_FAILED;
		}
	if (result != CLI_DONE)
		return result;
	translation->operands = cli_operands(cli);
	if (subcommand->finish)
		return subcommand->finish(translation, error) ? CLI_DONE : CLI_FAILED;
	translation_add_operands(translation);
	return CLI_DONE;
}

static enum cli_result translate_all(const struct subcommand *subcommand, int argc,
				     char *const *argv, struct translation *translation,
				     struct error *error)
{
	AUTO_FREE char *name = xasprintf("cgprof %s", subcommand->name);
	CLEANUP(vector_fini) option_list options = { 0 };

	list_options(subcommand, &options);

	const struct cli_program program = {
		.name = name,
		.usage = subcommand->usage,
		.examples = subcommand->examples,
		.options = options.items,
		.option_count = options.count,
		.command_follows = subcommand->native ? subcommand->native->command_follows
						      : subcommand->command_follows,
	};
	CLEANUP(cli_freep) struct cli *cli = cli_new(&program, argc, argv);

	return parse(subcommand, cli, translation, error);
}

enum cli_result subcommand_translate(const struct subcommand *subcommand, int argc,
				     char *const *argv, struct translation *translation,
				     struct error *error)
{
	enum cli_result result = CLI_DONE;

	translation_add(translation, "%s", subcommand->program);
	for (const char *const *word = subcommand->first_words; *word; word++)
		translation_add(translation, "%s", *word);
	if (subcommand->is_verbatim)
		for (int i = 1; i < argc; i++)
			translation_add(translation, "%s", argv[i]);
	else
		result = translate_all(subcommand, argc, argv, translation, error);
	translation->operands = NULL;
	vector_push(&translation->words, NULL);
	return result;
}

/* The program beside this one is of the same version, whatever PATH holds. */
void subcommand_execute(char *const *words, struct error *error)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);

	if (!self) {
		error_set_system(error, errno, "cannot find cgprof's own folder");
		error_remedy(error, "run: sudo mount -t proc proc /proc");
		return;
	}

	AUTO_FREE char *path =
		xasprintf("%.*s%s", (int)(text_base_name(self) - self), self, words[0]);

	execv(path, words);
	error_set_system(error, errno, "cannot run %s", path);
	error_remedy(error, "copy %s beside cgprof", words[0]);
}
