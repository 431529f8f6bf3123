#include "report/trace/analyses/results.h"

#include "base/cli.h"
#include "base/text.h"
#include "report/format/table_data.h"
#include "report/format/table_text.h"

static void table_free(struct table *table)
{
	table_fini(table);
	free(table);
}

void results_fini(struct results *results)
{
	vector_for_each(table, &results->tables)
		table_free(*table);
	vector_fini(&results->tables);
	vector_fini(&results->notes);
	string_set_fini(&results->strings);
}

PRINTF_LIKE(2, 0)
static string_id intern_formatted(struct results *results, const char *format, va_list arguments)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_vprintf(&text, format, arguments);
	return string_set_intern(&results->strings, buffer_text(&text));
}

void results_note(struct results *results, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vector_push(&results->notes, intern_formatted(results, format, arguments));
	va_end(arguments);
}

struct table *results_add_table(struct results *results, const struct table_shape *shape,
				const char *title, ...)
{
	struct table *table = xmalloc(sizeof *table);
	va_list arguments;

	*table = (struct table){ .key = shape->key,
				 .brief_rows = shape->brief_rows,
				 .shared_strings = &results->strings };
	table_add_columns(table, shape->columns, shape->column_count);
	va_start(arguments, title);
	table->title = intern_formatted(results, title, arguments);
	va_end(arguments);
	vector_push(&results->tables, table);
	return table;
}

uint64_t results_text(struct results *results, const char *text)
{
	return string_set_intern(&results->strings, text);
}

bool results_select_table(struct results *results, const char *key, struct error *error)
{
	CLEANUP(vector_fini) VECTOR(const char *) keys = { 0 };
	size_t index;

	vector_for_each(table, &results->tables)
		vector_push(&keys, (*table)->key);
	if (!cli_choose(key, keys.items, keys.count, &index, error))
		return error_context(error, "--table");

	struct table *chosen = results->tables.items[index];

	vector_for_each(table, &results->tables)
		if (*table != chosen)
			table_free(*table);
	chosen->brief_rows = SIZE_MAX;
	results->tables.items[0] = chosen;
	results->tables.count = 1;
	return true;
}

void results_write_json(const struct results *results, FILE *out)
{
	struct json json = { out, .line_depth = 2 };

	json_begin_object(&json, NULL);
	json_string(&json, "analysis", results->name);
	json_unsigned(&json, "start_ns", results->start);
	json_unsigned(&json, "end_ns", results->end);
	json_unsigned(&json, "lost", results->lost);
	json_bool(&json, "complete", !results->has_losses);
	json_begin_array(&json, "notes");
	vector_for_each(note, &results->notes)
		json_string(&json, NULL, string_set_text(&results->strings, *note));
	json_end_array(&json);
	vector_for_each(table, &results->tables)
		table_write_json(&json, (*table)->key, *table);
	json_end_object(&json);
}

void results_write_csv(const struct results *results, FILE *out)
{
	table_write_csv(out, results->tables.items[0]);
}

void results_write_text(const struct results *results, bool color, FILE *out)
{
	CLEANUP(buffer_fini) struct buffer note_text = { 0 };
	CLEANUP(buffer_fini) struct buffer hidden = { 0 };

	if (results->end)
		fprintf(out, "# Time: %s, from %s to %s\n",
			number_format_duration(results->end - results->start).text,
			table_format_time(results->start).text,
			table_format_time(results->end).text);
	vector_for_each(note, &results->notes) {
		buffer_clear(&note_text);
		text_append_printable(&note_text, string_set_text(&results->strings, *note));
		fprintf(out, "# %s\n", buffer_text(&note_text));
	}
	vector_for_each(table, &results->tables) {
		if (!(*table)->brief_rows)
			buffer_printf(&hidden, "%s--table %s", hidden.size ? ", " : "",
				      (*table)->key);
		else if (table_row_count(*table) || table == results->tables.items)
			table_print_titled(out, *table, color);
	}
	if (hidden.size)
		fprintf(out, "\n# In more detail: %s\n", buffer_text(&hidden));
}
