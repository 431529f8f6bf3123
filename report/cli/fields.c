#include "report/cli/fields.h"

#include "base/text.h"
#include "report/cli/option_values.h"
#include "report/export/script.h"

static bool add_column(struct options *options, const char *word, struct error *error)
{
	const char *names[FIELD_FIRST_KEY + SORT_KEY_COUNT] = {
		[FIELD_SELF] = "overhead",
		[FIELD_CHILDREN] = "overhead_children",
		[FIELD_SAMPLES] = "sample",
		[FIELD_PERIOD] = "period",
	};
	size_t field;

	memcpy(names + FIELD_FIRST_KEY, sort_key_names, sizeof sort_key_names);
	if (!cli_choose(option_spell_sort_key(word), names, ARRAY_COUNT(names), &field, error))
		return false;
	vector_push(&options->overhead.fields, (enum overhead_field)field);
	if (field == FIELD_CHILDREN)
		options->rows.children = CHOICE_YES;
	return field < FIELD_FIRST_KEY || option_parse_sort(options, word, error);
}

/* As in perf, a list that starts with + adds to the usual columns. */
static bool parse_columns(struct options *options, const char *list, struct error *error)
{
	AUTO_FREE char *copy =
		*list == '+' ? xasprintf("overhead,%s,comm,dso,symbol", list + 1) : xstrdup(list);

	if (!options->rows.children)
		options->rows.children = CHOICE_NO;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));)
		if (!add_column(options, word, error))
			return false;
	return true;
}

static bool parse_script_fields(struct options *options, const char *list, struct error *error)
{
	AUTO_FREE char *copy = xstrdup(list);
	size_t field;

	if (*list != '+' && *list != '-')
		options->script_fields = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!cli_choose(word + (*word == '+' || *word == '-'), script_field_names,
				SCRIPT_FIELD_COUNT, &field, error))
			return false;
		if (*word == '-')
			options->script_fields &= ~(1u << field);
		else
			options->script_fields |= 1u << field;
	}
	return true;
}

bool fields_parse(struct options *options, const text_list *lists, struct error *error)
{
	const enum format format = options->output.format;

	options->script_fields = SCRIPT_USUAL_FIELDS;
	if (lists->count && (options->view != VIEW_TABLE || options->browser == CHOICE_YES ||
			     (format != FORMAT_TEXT && format != FORMAT_SCRIPT))) {
		error_set(error, "--fields is for the text table and --format script");
		return error_remedy(error, "use --sort");
	}
	vector_for_each(list, lists)
		if (!(format == FORMAT_SCRIPT ? parse_script_fields : parse_columns)(options, *list,
										     error))
			return error_context(error, "--fields");
	return true;
}
