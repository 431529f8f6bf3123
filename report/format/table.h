/*
 * A table of typed cells, which every view and analysis fills and one set of writers prints: as
 * text (table_text.h), or as CSV or JSON (table_data.h). All zero is an empty table.
 */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "base/string_set.h"

#define CELL_EMPTY INT64_MIN
#define NO_VALUE ((uint64_t)CELL_EMPTY) /* the same, for table_add_row() */

/* Says what a cell's number means. */
enum column_kind {
	COLUMN_TEXT,   /* a string_id in the table's strings */
	COLUMN_CHART,  /* the same, but a picture made of characters: left out of CSV and JSON */
	COLUMN_FIGURE, /* the same, but a number that the view has formatted */
	COLUMN_ID,     /* a thread, CPU or other number that is only a name */
	COLUMN_COUNT,
	COLUMN_DURATION, /* ns */
	COLUMN_TIME,	 /* ns on the trace's clock */
	COLUMN_BYTES,
	COLUMN_PERCENT, /* in hundredths */
	COLUMN_DECIMAL, /* in hundredths */
	COLUMN_BOOL,
	/* These use all 64 bits, and so are never empty. */
	COLUMN_UNSIGNED,
	COLUMN_REAL, /* from table_put_real() */
};

struct column {
	const char *key;     /* in CSV and JSON */
	const char *heading; /* NULL for a column that only programs get */
	enum column_kind kind;
	bool is_rare;	   /* usually all 0, and then not worth showing */
	bool is_json_only; /* scripts count the columns of CSV, so later ones stay out of it */
	uint8_t decimals;  /* of COLUMN_REAL */
	uint8_t least_width;
};

struct table {
	const char *key;
	string_id title;
	size_t brief_rows; /* how many rows a person sees unasked; may be 0 */
	VECTOR(struct column) columns;
	VECTOR(int64_t) cells;		   /* row by row; CELL_EMPTY where the input cannot say */
	VECTOR(const char *) colors;	   /* by cell; it may end early */
	struct string_set *shared_strings; /* borrowed; or NULL, and it has its own */
	struct string_set own_strings;
	struct buffer scratch;
};

void table_fini(struct table *table);

/* All columns come before any cell. */
void table_add_columns(struct table *table, const struct column *columns, size_t count);
void table_add_column(struct table *table, struct column column);

/* Takes a value for each column; a negative one in two's complement. */
#define table_add_row(table, ...) table_add_cells(table, (const uint64_t[]){ __VA_ARGS__ })
void table_add_cells(struct table *table, const uint64_t *cells);

/* These fill the rows a cell at a time, from left to right. */
void table_put(struct table *table, uint64_t value);
void table_put_real(struct table *table, double value);
void table_put_text(struct table *table, const char *text);

/* `color` is an ANSI sequence, or NULL. */
void table_put_formatted(struct table *table, const char *color, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Largest first by the column with that key; equal rows keep their order. Not for coloured cells.
 */
void table_sort(struct table *table, const char *key);

void table_keep_first(struct table *table, size_t rows);

/* False if no row has a value there: such a column is not worth showing to people. */
bool table_uses_column(const struct table *table, size_t column);

const char *table_text(const struct table *table, int64_t cell);
double table_real(int64_t cell);

/* A cell as people read it. Text is not escaped, and a number is made in `room`. */
const char *table_format_cell(const struct table *table, size_t row, size_t column,
			      struct number_text *room);

/* A time on a trace's clock, in seconds. */
struct number_text table_format_time(uint64_t ns);

static inline size_t table_row_count(const struct table *table)
{
	return table->cells.count / MAX(table->columns.count, 1);
}

static inline int64_t *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->columns.count];
}
