#include "report/trace/analyses/findings.h"

#include "base/cli.h"
#include "base/text.h"
#include "report/format/csv.h"
#include "report/format/json.h"

#include <inttypes.h>

enum {
	HUNDREDTHS_DECIMALS = 2
};

static void table_free(struct table *table)
{
	vector_fini(&table->cells);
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

struct table *findings_add_table(struct findings *findings, const struct table *shape,
				 const char *title, ...)
{
	struct table *table = xmemdup(shape, sizeof *shape);
	va_list arguments;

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

static struct number_text format_signed(int64_t value, struct number_text (*format)(uint64_t))
{
	struct number_text size = format(value < 0 ? 0 - (uint64_t)value : (uint64_t)value);

	if (value < 0) {
		memmove(size.text + 1, size.text, sizeof size.text - 1);
		size.text[0] = '-';
	}
	return size;
}

const char *findings_format_cell(const struct findings *findings, enum column_kind kind,
				 int64_t cell, struct number_text *room)
{
	const uint64_t value = (uint64_t)cell;

	if (cell == CELL_EMPTY)
		return kind == COLUMN_TEXT || kind == COLUMN_CHART ? "" : "-";
	if (kind == COLUMN_TEXT || kind == COLUMN_CHART)
		return string_set_text(&findings->strings, (string_id)cell);
	if (kind == COLUMN_ID || (!cell && (kind == COLUMN_DURATION || kind == COLUMN_BYTES)))
		snprintf(room->text, sizeof room->text, "%" PRId64, cell);
	else if (kind == COLUMN_COUNT)
		*room = format_signed(cell, number_format_count);
	else if (kind == COLUMN_BYTES)
		*room = format_signed(cell, number_format_size);
	else if (kind == COLUMN_DURATION && value < 100 * NS_PER_US && value % NS_PER_US == 0)
		snprintf(room->text, sizeof room->text, "%u us", (unsigned)(value / NS_PER_US));
	else if (kind == COLUMN_DURATION)
		*room = number_format_duration(value);
	else if (kind == COLUMN_TIME)
		snprintf(room->text, sizeof room->text, "%" PRIu64 ".%06u",
			 (uint64_t)(value / NS_PER_SECOND),
			 (unsigned)(value % NS_PER_SECOND / NS_PER_US));
	else
		snprintf(room->text, sizeof room->text, kind == COLUMN_PERCENT ? "%.1f%%" : "%.2f",
			 (double)cell / 100);
	return room->text;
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

static void write_json_cell(const struct findings *findings, const struct column *column,
			    int64_t cell, struct json *json)
{
	if (column->kind == COLUMN_CHART)
		return;
	if (cell == CELL_EMPTY)
		json_string(json, column->key, NULL);
	else if (column->kind == COLUMN_TEXT)
		json_string(json, column->key,
			    string_set_text(&findings->strings, (string_id)cell));
	else if (column->kind == COLUMN_PERCENT || column->kind == COLUMN_DECIMAL)
		json_real(json, column->key, (double)cell / 100, HUNDREDTHS_DECIMALS);
	else
		json_signed(json, column->key, cell);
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
	vector_for_each(item, &findings->tables) {
		const struct table *table = *item;

		json_begin_array(&json, table->key);
		for (size_t row = 0; row < table_row_count(table); row++) {
			json_begin_object(&json, NULL);
			for (size_t i = 0; i < table->column_count; i++)
				write_json_cell(findings, &table->columns[i],
						table_row(table, row)[i], &json);
			json_end_object(&json);
		}
		json_end_array(&json);
	}
	json_end_object(&json);
}

static void write_csv_cell(const struct findings *findings, enum column_kind kind, int64_t cell,
			   struct csv *csv)
{
	if (kind == COLUMN_CHART)
		return;
	if (cell == CELL_EMPTY)
		csv_text(csv, "");
	else if (kind == COLUMN_TEXT)
		csv_text(csv, string_set_text(&findings->strings, (string_id)cell));
	else if (kind == COLUMN_PERCENT || kind == COLUMN_DECIMAL)
		csv_real(csv, (double)cell / 100, HUNDREDTHS_DECIMALS);
	else
		csv_signed(csv, cell);
}

void findings_write_csv(const struct findings *findings, FILE *out)
{
	const struct table *table = findings->tables.items[0];
	struct csv csv = { out };

	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].kind != COLUMN_CHART)
			csv_text(&csv, table->columns[i].key);
	csv_end_row(&csv);
	for (size_t row = 0; row < table_row_count(table); row++) {
		for (size_t i = 0; i < table->column_count; i++)
			write_csv_cell(findings, table->columns[i].kind, table_row(table, row)[i],
				       &csv);
		csv_end_row(&csv);
	}
}

void table_add_cells(struct table *table, const uint64_t *cells)
{
	for (size_t i = 0; i < table->column_count; i++)
		vector_push(&table->cells, (int64_t)cells[i]);
}

struct ranked_row {
	int64_t value;
	size_t row;
};

static int compare_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	return a->value != b->value ? COMPARE(b->value, a->value) : COMPARE(a->row, b->row);
}

void table_keep_first(struct table *table, size_t rows)
{
	table->cells.count = MIN(table->cells.count, rows * table->column_count);
}

void table_sort(struct table *table, const char *key)
{
	CLEANUP(vector_fini) VECTOR(struct ranked_row) order = { 0 };
	const size_t row_size = table->column_count * sizeof(int64_t);

	size_t column = 0;

	if (!table->cells.count)
		return;
	while (!text_equal(table->columns[column].key, key))
		column++;

	AUTO_FREE int64_t *old = xmemdup(table->cells.items, table_row_count(table) * row_size);

	for (size_t row = 0; row < table_row_count(table); row++)
		vector_push(&order, (struct ranked_row){ table_row(table, row)[column], row });
	vector_sort(&order, compare_rows);
	for (size_t row = 0; row < order.count; row++)
		memcpy(table_row(table, row), old + order.items[row].row * table->column_count,
		       row_size);
}

bool table_uses_column(const struct table *table, size_t column)
{
	for (size_t row = 0; table->columns[column].heading && row < table_row_count(table); row++)
		if (table_row(table, row)[column] != CELL_EMPTY &&
		    (table_row(table, row)[column] || !table->columns[column].is_rare))
			return true;
	return false;
}
