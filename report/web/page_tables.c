/* The tables of trace analyses, for the page. */
#include "base/text.h"
#include "report/web/page_data.h"

#include <inttypes.h>

enum {
	ROW_LIMIT = 10 * 1000,
};

/* As `kind` of a table's column in page/data.js. */
static const char *kind_name(enum column_kind kind)
{
	if (kind == COLUMN_TEXT)
		return "text";
	if (kind == COLUMN_CHART)
		return "chart";
	return kind == COLUMN_TIME ? "time" : "number";
}

/* The first column of that kind, and with that key unless it is NULL; or the number of columns. */
static size_t find_column(const struct table *table, enum column_kind kind, const char *key)
{
	size_t i = 0;

	while (i < table->columns.count && (table->columns.items[i].kind != kind ||
					    (key && !text_equal(table->columns.items[i].key, key))))
		i++;
	return i;
}

static int64_t find_cell(const struct table *table, size_t row, enum column_kind kind,
			 const char *key)
{
	const size_t column = find_column(table, kind, key);

	return column < table->columns.count ? table_row(table, row)[column] : CELL_EMPTY;
}

/* The name of the track that a row is about, or "". The caller frees it. */
static char *name_track(const struct results *results, const struct table *table, size_t row)
{
	const int64_t tid = find_cell(table, row, COLUMN_ID, "tid");
	const int64_t comm = find_cell(table, row, COLUMN_TEXT, "comm");
	const int64_t cpu = find_cell(table, row, COLUMN_ID, "cpu");
	const int64_t disk = find_cell(table, row, COLUMN_TEXT, "disk");

	if (disk != CELL_EMPTY)
		return xasprintf("%s in flight",
				 string_set_text(&results->strings, (string_id)disk));
	if (tid > 0 && comm != CELL_EMPTY)
		return xasprintf("%s (%" PRId64 ")",
				 string_set_text(&results->strings, (string_id)comm), tid);
	return cpu == CELL_EMPTY ? xstrdup("") : xasprintf("CPU %" PRId64, cpu);
}

static void write_place(struct json *json, const struct page_clock *clock,
			const struct results *results, const struct table *table, size_t row)
{
	const int64_t start = find_cell(table, row, COLUMN_TIME, NULL);
	const uint64_t duration = (uint64_t)MAX(find_cell(table, row, COLUMN_DURATION, NULL), 0);

	if (start == CELL_EMPTY) {
		json_string(json, NULL, NULL);
		return;
	}

	AUTO_FREE char *track = name_track(results, table, row);

	json_begin_object(json, NULL);
	json_unsigned(json, "start", page_clock_time(clock, (uint64_t)start));
	json_unsigned(json, "end", page_clock_time(clock, (uint64_t)start + duration));
	json_printable(json, "track", track);
	json_end_object(json);
}

static void write_row(struct json *json, const struct table *table, const size_t *columns,
		      size_t count, size_t row)
{
	json_begin_array(json, NULL);
	for (size_t i = 0; i < count; i++) {
		const int64_t cell = table_row(table, row)[columns[i]];
		struct number_text room;

		json_begin_array(json, NULL);
		json_printable(json, NULL, table_format_cell(table, row, columns[i], &room));
		json_signed(json, NULL, cell == CELL_EMPTY ? -1 : cell);
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_table(struct json *json, const struct page_clock *clock,
			const struct results *results, const struct table *table)
{
	CLEANUP(vector_fini) VECTOR(size_t) columns = { 0 };
	const size_t row_count = MIN(table_row_count(table), ROW_LIMIT);

	json_begin_object(json, NULL);
	json_string(json, "analysis", results->name);
	json_printable(json, "title", string_set_text(&results->strings, table->title));
	json_bool(json, "isTree", find_column(table, COLUMN_CHART, "tree") < table->columns.count);
	json_begin_array(json, "notes");
	if (table == results->tables.items[0])
		vector_for_each(note, &results->notes)
			json_printable(json, NULL, string_set_text(&results->strings, *note));
	if (table_row_count(table) > ROW_LIMIT)
		json_printable(json, NULL,
			       "These are the first rows; --format csv gives them all.");
	json_end_array(json);

	json_begin_array(json, "columns");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];

		if (!table_uses_column(table, i))
			continue;
		vector_push(&columns, i);
		json_begin_object(json, NULL);
		json_string(json, "title", column->heading);
		json_string(json, "kind", kind_name(column->kind));
		json_end_object(json);
	}
	json_end_array(json);

	json_begin_array(json, "rows");
	for (size_t row = 0; row < row_count; row++)
		write_row(json, table, columns.items, columns.count, row);
	json_end_array(json);
	if (clock->length && find_column(table, COLUMN_TIME, NULL) < table->columns.count) {
		json_begin_array(json, "places");
		for (size_t row = 0; row < row_count; row++)
			write_place(json, clock, results, table, row);
		json_end_array(json);
	}
	json_end_object(json);
}

void page_write_tables(struct json *json, const struct page_clock *clock,
		       const struct results *results)
{
	vector_for_each(table, &results->tables)
		if (table_row_count(*table) || table == results->tables.items)
			write_table(json, clock, results, *table);
}
