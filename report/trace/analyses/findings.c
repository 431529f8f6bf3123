#include "report/trace/analyses/findings.h"

#include "base/cli.h"
#include "base/text.h"
#include "report/format/table_data.h"
#include "report/format/table_text.h"

static void table_free(struct table *table)
{
	table_fini(table);
	free(table);
}

void findings_fini(struct findings *findings)
{
	vector_for_each(table, &findings->tables)
		table_free(*table);
	vector_fini(&findings->tables);
	vector_fini(&findings->notes);
	string_set_fini(&findings->strings);
}

PRINTF_LIKE(2, 0)
static string_id intern_formatted(struct findings *findings, const char *format, va_list arguments)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_vprintf(&text, format, arguments);
	return string_set_intern(&findings->strings, buffer_text(&text));
}

void findings_note(struct findings *findings, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vector_push(&findings->notes, intern_formatted(findings, format, arguments));
	va_end(arguments);
}

struct table *findings_add_table(struct findings *findings, const struct table_shape *shape,
				 const char *title, ...)
{
	struct table *table = xmalloc(sizeof *table);
	va_list arguments;

	*table = (struct table){ .key = shape->key,
				 .brief_rows = shape->brief_rows,
				 .shared_strings = &findings->strings };
	table_add_columns(table, shape->columns, shape->column_count);
	va_start(arguments, title);
	table->title = intern_formatted(findings, title, arguments);
	va_end(arguments);
	vector_push(&findings->tables, table);
	return table;
}

uint64_t findings_text(struct findings *findings, const char *text)
{
	return string_set_intern(&findings->strings, text);
}

bool findings_select_table(struct findings *findings, const char *key, struct error *error)
{
	CLEANUP(vector_fini) VECTOR(const char *) keys = { 0 };
	size_t index;

	vector_for_each(table, &findings->tables)
		vector_push(&keys, (*table)->key);
	if (!cli_choose(key, keys.items, keys.count, &index, error))
		return error_context(error, "--table");

	struct table *chosen = findings->tables.items[index];

	vector_for_each(table, &findings->tables)
		if (*table != chosen)
			table_free(*table);
	chosen->brief_rows = SIZE_MAX;
	findings->tables.items[0] = chosen;
	findings->tables.count = 1;
	return true;
}

void findings_write_json(const struct findings *findings, FILE *out)
{
	struct json json = { out, .line_depth = 2 };

	json_begin_object(&json, NULL);
	json_string(&json, "analysis", findings->name);
	json_unsigned(&json, "start_ns", findings->start);
	json_unsigned(&json, "end_ns", findings->end);
	json_unsigned(&json, "lost", findings->lost);
	json_bool(&json, "complete", !findings->has_losses);
	json_begin_array(&json, "notes");
	vector_for_each(note, &findings->notes)
		json_string(&json, NULL, string_set_text(&findings->strings, *note));
	json_end_array(&json);
	vector_for_each(table, &findings->tables)
		table_write_json(&json, (*table)->key, *table);
	json_end_object(&json);
}

void findings_write_csv(const struct findings *findings, FILE *out)
{
	table_write_csv(out, findings->tables.items[0]);
}

void findings_write_text(const struct findings *findings, bool color, FILE *out)
{
	CLEANUP(buffer_fini) struct buffer note_text = { 0 };
	CLEANUP(buffer_fini) struct buffer hidden = { 0 };

	if (findings->end)
		fprintf(out, "# Time: %s, from %s to %s\n",
			number_format_duration(findings->end - findings->start).text,
			table_format_time(findings->start).text,
			table_format_time(findings->end).text);
	vector_for_each(note, &findings->notes) {
		buffer_clear(&note_text);
		text_append_printable(&note_text, string_set_text(&findings->strings, *note));
		fprintf(out, "# %s\n", buffer_text(&note_text));
	}
	vector_for_each(table, &findings->tables) {
		if (!(*table)->brief_rows)
			buffer_printf(&hidden, "%s--table %s", hidden.size ? ", " : "",
				      (*table)->key);
		else if (table_row_count(*table) || table == findings->tables.items)
			table_print_titled(out, *table, color);
	}
	if (hidden.size)
		fprintf(out, "\n# In more detail: %s\n", buffer_text(&hidden));
}
