/*
 * What an analysis found: a few sentences and some typed tables. The same findings are printed as
 * text, CSV and JSON, and drawn in the web page. All zero is empty.
 */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/string_set.h"

#include <stdio.h>

#define CELL_EMPTY INT64_MIN
#define NO_VALUE ((uint64_t)CELL_EMPTY) /* the same, for table_add_row() */

/* Says what a cell's number means. */
enum column_kind {
	COLUMN_TEXT,  /* a string_id in the findings' strings */
	COLUMN_CHART, /* the same, but a picture made of characters: left out of CSV and JSON */
	COLUMN_ID,    /* a thread, CPU or other number that is only a name */
	COLUMN_COUNT,
	COLUMN_DURATION, /* ns */
	COLUMN_TIME,	 /* ns on the trace's clock */
	COLUMN_BYTES,
	COLUMN_PERCENT, /* in hundredths */
	COLUMN_DECIMAL, /* in hundredths */
};

struct column {
	const char *key;     /* in CSV and JSON */
	const char *heading; /* NULL for a column that only programs get */
	enum column_kind kind;
	bool is_rare; /* usually all 0, and then not worth showing */
};

struct table {
	const char *key;
	string_id title;
	const struct column *columns;
	size_t column_count;
	size_t brief_rows;     /* how many rows a person sees unasked; may be 0 */
	VECTOR(int64_t) cells; /* row by row; CELL_EMPTY where the trace cannot say */
};

struct findings {
	const char *name; /* "overview", or that of the analysis */
	uint64_t start;	  /* the time that they cover */
	uint64_t end;
	uint64_t lost; /* events; a lower bound */
	bool has_losses;
	bool names_syscalls; /* so they depend on the trace's architecture */
	struct string_set strings;
	VECTOR(string_id) notes;
	VECTOR(struct table *) tables; /* the main one first */
};

void findings_fini(struct findings *findings);
void findings_note(struct findings *findings, const char *format, ...) PRINTF_LIKE(2, 3);

/* A table with no rows yet, for findings_add_table(). */
#define TABLE_SHAPE(key, columns, brief_rows)                                                      \
	(&(const struct table){ key, 0, columns, ARRAY_COUNT(columns), brief_rows })

/* A new table like `shape`, which lives as long as the findings. */
struct table *findings_add_table(struct findings *findings, const struct table *shape,
				 const char *title, ...) PRINTF_LIKE(3, 4);

/* A text cell. */
uint64_t findings_text(struct findings *findings, const char *text);

/* A cell as people read it. Text is not escaped, and a number is made in `room`. */
const char *findings_format_cell(const struct findings *findings, enum column_kind kind,
				 int64_t cell, struct number_text *room);

/* Drops every other table, and shows all rows of this one. */
bool findings_select_table(struct findings *findings, const char *key, struct error *error);

void findings_write_text(const struct findings *findings, bool color, FILE *out);
void findings_write_json(const struct findings *findings, FILE *out);

/* Writes the main table. */
void findings_write_csv(const struct findings *findings, FILE *out);

/* Takes a value for each column; a negative one in two's complement. */
#define table_add_row(table, ...) table_add_cells(table, (const uint64_t[]){ __VA_ARGS__ })
void table_add_cells(struct table *table, const uint64_t *cells);

/* Largest first by the column with that key; equal rows keep their order. */
void table_sort(struct table *table, const char *key);

void table_keep_first(struct table *table, size_t rows);

/* False if no row has a value there: such a column is not worth showing to people. */
bool table_uses_column(const struct table *table, size_t column);

static inline size_t table_row_count(const struct table *table)
{
	return table->cells.count / MAX(table->column_count, 1);
}

static inline int64_t *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table->column_count];
}
