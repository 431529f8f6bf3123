#include "report/format/table_data.h"

#include "report/format/csv.h"

enum {
	HUNDREDTHS_DECIMALS = 2
};

static void write_json_cell(struct json *json, const struct table *table,
			    const struct column *column, int64_t cell)
{
	if (column->kind == COLUMN_UNSIGNED)
		json_unsigned(json, column->key, (uint64_t)cell);
	else if (column->kind == COLUMN_REAL)
		json_real(json, column->key, table_real(cell), column->decimals);
	else if (cell == CELL_EMPTY)
		json_string(json, column->key, NULL);
	else if (column->kind == COLUMN_BOOL)
		json_bool(json, column->key, cell);
	else if (column->kind == COLUMN_TEXT || column->kind == COLUMN_FIGURE)
		json_string(json, column->key, table_text(table, cell));
	else if (column->kind == COLUMN_PERCENT || column->kind == COLUMN_DECIMAL)
		json_real(json, column->key, (double)cell / 100, HUNDREDTHS_DECIMALS);
	else
		json_signed(json, column->key, cell);
}

void table_write_json_row(struct json *json, const char *key, const struct table *table, size_t row)
{
	const int64_t *cell = table_row(table, row);

	json_begin_object(json, key);
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].kind != COLUMN_CHART)
			write_json_cell(json, table, &table->columns.items[i], cell[i]);
	json_end_object(json);
}

void table_write_json(struct json *json, const char *key, const struct table *table)
{
	json_begin_array(json, key);
	for (size_t row = 0; row < table_row_count(table); row++)
		table_write_json_row(json, NULL, table, row);
	json_end_array(json);
}

static void write_csv_cell(struct csv *csv, const struct table *table, const struct column *column,
			   int64_t cell)
{
	if (column->kind == COLUMN_UNSIGNED)
		csv_unsigned(csv, (uint64_t)cell);
	else if (column->kind == COLUMN_REAL)
		csv_real(csv, table_real(cell), column->decimals);
	else if (cell == CELL_EMPTY)
		csv_text(csv, "");
	else if (column->kind == COLUMN_BOOL)
		csv_text(csv, cell ? "true" : "false");
	else if (column->kind == COLUMN_TEXT || column->kind == COLUMN_FIGURE)
		csv_text(csv, table_text(table, cell));
	else if (column->kind == COLUMN_PERCENT || column->kind == COLUMN_DECIMAL)
		csv_real(csv, (double)cell / 100, HUNDREDTHS_DECIMALS);
	else
		csv_signed(csv, cell);
}

static bool is_in_csv(const struct column *column)
{
	return column->kind != COLUMN_CHART && !column->is_json_only;
}

void table_write_csv(FILE *out, const struct table *table)
{
	struct csv csv = { .out = out };

	vector_for_each(column, &table->columns)
		if (is_in_csv(column))
			csv_text(&csv, column->key);
	csv_end_row(&csv);
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < table->columns.count; i++)
			if (is_in_csv(&table->columns.items[i]))
				write_csv_cell(&csv, table, &table->columns.items[i],
					       table_row(table, row)[i]);
		csv_end_row(&csv);
	}
}
