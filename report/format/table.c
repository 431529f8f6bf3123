#include "report/format/table.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

void table_fini(struct table *table)
{
	vector_fini(&table->columns);
	vector_fini(&table->cells);
	vector_fini(&table->colors);
	string_set_fini(&table->own_strings);
	buffer_fini(&table->scratch);
}

void table_add_column(struct table *table, struct column column)
{
	vector_push(&table->columns, column);
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i]);
}

void table_put(struct table *table, uint64_t value)
{
	vector_push(&table->cells, (int64_t)value);
}

void table_put_real(struct table *table, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof bits);
	table_put(table, bits);
}

double table_real(int64_t cell)
{
	double value;

	memcpy(&value, &cell, sizeof value);
	return value;
}

void table_put_text(struct table *table, const char *text)
{
	table_put(table, string_set_intern(table->shared_strings ?: &table->own_strings, text));
}

const char *table_text(const struct table *table, int64_t cell)
{
	return string_set_text(table->shared_strings ?: &table->own_strings, (string_id)cell);
}

void table_put_formatted(struct table *table, const char *color, const char *format, ...)
{
	va_list arguments;

	buffer_clear(&table->scratch);
	va_start(arguments, format);
	buffer_vprintf(&table->scratch, format, arguments);
	va_end(arguments);
	table_put_text(table, buffer_text(&table->scratch));
	if (color) {
		vector_extend_to(&table->colors, table->cells.count);
		vector_last(&table->colors) = color;
	}
}

void table_add_cells(struct table *table, const uint64_t *cells)
{
	for (size_t i = 0; i < table->columns.count; i++)
		table_put(table, cells[i]);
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
	table->cells.count = MIN(table->cells.count, rows * table->columns.count);
}

void table_sort(struct table *table, const char *key)
{
	CLEANUP(vector_fini) VECTOR(struct ranked_row) order = { 0 };
	const size_t row_size = table->columns.count * sizeof(int64_t);

	size_t column = 0;

	if (!table->cells.count)
		return;
	while (!text_equal(table->columns.items[column].key, key))
		column++;

	AUTO_FREE int64_t *old = xmemdup(table->cells.items, table_row_count(table) * row_size);

	for (size_t row = 0; row < table_row_count(table); row++)
		vector_push(&order, (struct ranked_row){ table_row(table, row)[column], row });
	vector_sort(&order, compare_rows);
	for (size_t row = 0; row < order.count; row++)
		memcpy(table_row(table, row), old + order.items[row].row * table->columns.count,
		       row_size);
}

bool table_uses_column(const struct table *table, size_t column)
{
	for (size_t row = 0; table->columns.items[column].heading && row < table_row_count(table);
	     row++)
		if (table_row(table, row)[column] != CELL_EMPTY &&
		    (table_row(table, row)[column] || !table->columns.items[column].is_rare))
			return true;
	return false;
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

struct number_text table_format_time(uint64_t ns)
{
	struct number_text time;

	snprintf(time.text, sizeof time.text, "%" PRIu64 ".%06u", (uint64_t)(ns / NS_PER_SECOND),
		 (unsigned)(ns % NS_PER_SECOND / NS_PER_US));
	return time;
}

const char *table_format_cell(const struct table *table, size_t row, size_t column,
			      struct number_text *room)
{
	const enum column_kind kind = table->columns.items[column].kind;
	const int64_t cell = table_row(table, row)[column];
	const uint64_t value = (uint64_t)cell;

	if (kind == COLUMN_TEXT || kind == COLUMN_CHART || kind == COLUMN_FIGURE)
		return cell == CELL_EMPTY ? "" : table_text(table, cell);
	if (kind == COLUMN_BOOL)
		return cell ? "true" : "false";
	if (kind == COLUMN_UNSIGNED)
		snprintf(room->text, sizeof room->text, "%" PRIu64, value);
	else if (kind == COLUMN_REAL)
		snprintf(room->text, sizeof room->text, "%.*f",
			 table->columns.items[column].decimals, table_real(cell));
	else if (cell == CELL_EMPTY)
		return "-";
	else if (kind == COLUMN_ID || (!cell && (kind == COLUMN_DURATION || kind == COLUMN_BYTES)))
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
		*room = table_format_time(value);
	else
		snprintf(room->text, sizeof room->text, kind == COLUMN_PERCENT ? "%.1f%%" : "%.2f",
			 (double)cell / 100);
	return room->text;
}
