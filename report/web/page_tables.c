/* The tables of trace analyses, for the page. */
#include "report/web/page_data.h"

enum {
	ROW_LIMIT = 10 * 1000,
};

static void write_row(struct json *json, const struct findings *findings, const struct table *table,
		      const size_t *columns, size_t count, size_t row)
{
	json_begin_array(json, NULL);
	for (size_t i = 0; i < count; i++) {
		const int64_t cell = table_row(table, row)[columns[i]];
		struct number_text room;

		json_begin_array(json, NULL);
		json_printable(json, NULL,
			       findings_format_cell(findings, table->columns[columns[i]].kind, cell,
						    &room));
		json_signed(json, NULL, cell == CELL_EMPTY ? -1 : cell);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_table(struct json *json, const struct findings *findings,
			const struct table *table)
{
	CLEANUP(vector_fini) VECTOR(size_t) columns = { 0 };

	json_begin_object(json, NULL);
	json_string(json, "analysis", findings->name);
	json_printable(json, "title", string_set_text(&findings->strings, table->title));
	json_begin_array(json, "notes");
	if (table == findings->tables.items[0])
		vector_for_each(note, &findings->notes)
			json_printable(json, NULL, string_set_text(&findings->strings, *note));
	if (table_row_count(table) > ROW_LIMIT)
		json_printable(json, NULL,
			       "These are the first rows; --format csv gives them all.");
	json_end_array(json);

	json_begin_array(json, "columns");
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (!table_uses_column(table, i))
			continue;
		vector_push(&columns, i);
		json_begin_object(json, NULL);
		json_string(json, "title", column->heading);
		json_bool(json, "numeric",
			  column->kind != COLUMN_TEXT && column->kind != COLUMN_CHART);
		json_bool(json, "chart", column->kind == COLUMN_CHART);
		json_end_object(json);
	}
	json_end_array(json);

	json_begin_array(json, "rows");
	for (size_t row = 0; row < MIN(table_row_count(table), ROW_LIMIT); row++)
		write_row(json, findings, table, columns.items, columns.count, row);
	json_end_array(json);
	json_end_object(json);
}

void page_write_tables(struct json *json, const struct findings *findings)
{
	vector_for_each(table, &findings->tables)
		if (table_row_count(*table) || table == findings->tables.items)
			write_table(json, findings, *table);
}
