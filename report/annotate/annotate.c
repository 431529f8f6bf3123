#include "report/annotate/annotate.h"

#include "base/suggest.h"
#include "base/text.h"
#include "report/annotate/annotation.h"
#include "report/format/color.h"
#include "report/format/table_data.h"
#include "report/profile/caller_graph.h"
#include "report/profile/filter.h"
#include "report/profile/header.h"
#include "report/views/event_totals.h"

#include <inttypes.h>

#define LEAST_SELF_PERCENT 1.0

typedef VECTOR(function_id) function_list;

static bool is_named_exactly(const struct function *function, const char *name)
{
	return text_equal(function->name, name) || text_equal(function->symbol, name);
}

/* "push" also names "Stack<int>::push(int)" and "push.part.0". */
static bool is_named_loosely(const struct function *function, const char *name)
{
	const char *found = function->name;

	for (; *name && (found = strstr(found, name)); found++) {
		const char *rest = found + strlen(name);

		if ((found == function->name || strchr(": ./", found[-1])) &&
		    strchr("(<.@ ", *rest) &&
		    !memchr(function->name, '(', (size_t)(found - function->name)))
			return true;
	}
	return false;
}

static bool find_functions(function_list *found, const struct profile *profile, const char *name,
			   struct error *error)
{
	const struct profile_event *event = &profile->events.items[0];
	CLEANUP(caller_graph_fini) struct caller_graph graph = { 0 };
	CLEANUP(vector_fini) function_list loose = { 0 };
	struct suggestion suggestion = suggestion_for(name);

	caller_graph_build(&graph, profile, event->entries.items, event->entries.count);
	vector_for_each(id, &graph.ranked) {
		const struct function *function = profile_function(profile, *id);

		if (is_named_exactly(function, name))
			vector_push(found, *id);
		else if (is_named_loosely(function, name) ||
			 filter_function_is_called(function, name))
			vector_push(&loose, *id);
		suggestion_offer(&suggestion, function->name);
	}
	if (!found->count)
		vector_for_each(id, &loose)
			vector_push(found, *id);
	if (found->count)
		return true;
	error_set(error, "no function named '%s' has samples", name);
	if (suggestion.best)
		return error_remedy(error, "did you mean '%s'?", suggestion.best);
	return error_remedy(error, "'cgreport --stdio -g none' lists those that have");
}

static bool find_hot_functions(function_list *found, const struct profile *profile,
			       const struct row_options *options, struct error *error)
{
	static const enum sort_key key = SORT_SYMBOL;
	const struct profile_event *event = &profile->events.items[0];
	const double least = options->limit_given ? options->percent_limit : LEAST_SELF_PERCENT;
	CLEANUP(rows_fini) struct rows rows;

	rows_init(&rows, profile, &(struct row_options){ 0 }, &key, 1);
	rows_add_event(&rows, event, ROWS_SELF);
	rows_sort(&rows);
	vector_for_each(row, &rows.all) {
		const function_id id = rows_function(&rows, row);

		if (profile_percent(event, row->now.self.value) >= least &&
		    !(profile_function(profile, id)->flags & FUNCTION_NOT_SAMPLED))
			vector_push(found, id);
	}
	if (found->count)
		return true;
	error_set(error, "no function has %g%% of the samples", least);
	return error_remedy(error, "name one, or lower --percent-limit");
}

static const char *row_color(const struct annotation *annotation, const struct annotation_row *row)
{
	const char *color = color_of_percent(annotation_heat(annotation, row));

	if (row->kind == ANNOTATION_HEADING)
		return ANSI_BOLD;
	return !color && row->kind == ANNOTATION_INSTRUCTION ? ANSI_FAINT : color;
}

static void write_text(FILE *out, const struct annotation *annotation, bool colored)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	vector_for_each(row, &annotation->rows) {
		const char *color = colored ? row_color(annotation, row) : NULL;

		buffer_clear(&text);
		annotation_append_row(annotation, row, &text);
		fprintf(out, "%s%s%s%s\n", row->kind == ANNOTATION_HEADING ? "\n" : "",
			color ? color : "", buffer_text(&text), color ? ANSI_END : "");
	}
}

static void put_instructions(struct table *table, const struct annotation *annotation,
			     const struct function *function)
{
	vector_for_each(row, &annotation->rows) {
		if (row->kind !=
		    (annotation->is_interpreted ? ANNOTATION_SOURCE : ANNOTATION_INSTRUCTION))
			continue;
		table_put_text(table, function->name);
		table_put_text(table, function->library);
		table_put(table, !!(function->flags & FUNCTION_INLINED));
		table_put_formatted(table, NULL, "0x%" PRIx64, row->address);
		table_put_text(table, row->text);
		table_put_text(table, row->file);
		table_put(table, row->line);
		table_put(table, row->self);
		table_put(table, row->total);
	}
}

bool annotate_write(FILE *out, const struct profile *profile,
		    const struct annotate_options *options, struct error *error)
{
	static const struct column columns[] = {
		{ .key = "symbol", .kind = COLUMN_TEXT },
		{ .key = "dso", .kind = COLUMN_TEXT },
		{ .key = "inlined", .kind = COLUMN_BOOL },
		{ .key = "address", .kind = COLUMN_TEXT },
		{ .key = "instruction", .kind = COLUMN_TEXT },
		{ .key = "file", .kind = COLUMN_TEXT },
		{ .key = "line", .kind = COLUMN_UNSIGNED },
		{ .key = "self_period", .kind = COLUMN_UNSIGNED },
		{ .key = "total_period", .kind = COLUMN_UNSIGNED },
	};
	CLEANUP(vector_fini) function_list functions = { 0 };
	struct json json = { out, .line_depth = 2 };
	CLEANUP(table_fini) struct table table = { 0 };

	if (options->function ? !find_functions(&functions, profile, options->function, error)
			      : !find_hot_functions(&functions, profile, options->rows, error))
		return false;
	if (options->output->format == FORMAT_TEXT && !options->output->quiet) {
		header_print_recording(out, profile);
		header_print_event(out, profile, &profile->events.items[0], false);
	}
	table_add_columns(&table, columns, ARRAY_COUNT(columns));
	vector_for_each(id, &functions) {
		CLEANUP(annotation_fini) struct annotation annotation = { 0 };

		annotation_build(&annotation, profile, &profile->events.items[0], *id);
		if (options->output->format == FORMAT_TEXT)
			write_text(out, &annotation, options->output->color);
		else
			put_instructions(&table, &annotation, profile_function(profile, *id));
	}
	if (options->output->format == FORMAT_CSV) {
		table_write_csv(out, &table);
	} else if (options->output->format == FORMAT_JSON) {
		json_begin_object(&json, NULL);
		event_totals_write(&json, "events", profile);
		table_write_json(&json, "rows", &table);
		json_end_object(&json);
	}
	return true;
}
