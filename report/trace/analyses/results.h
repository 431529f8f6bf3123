/*
 * What an analysis found: a few sentences and some typed tables. The same results are printed as
 * text, CSV and JSON, and drawn in the web page. All zero is empty.
 */
#pragma once

#include "base/error.h"
#include "report/format/table.h"

#include <stdio.h>

struct results {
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

void results_fini(struct results *results);
void results_note(struct results *results, const char *format, ...) PRINTF_LIKE(2, 3);

struct table_shape {
	const char *key;
	const struct column *columns;
	size_t column_count;
	size_t brief_rows;
};

#define TABLE_SHAPE(key, columns, brief_rows)                                                      \
	(&(const struct table_shape){ key, columns, ARRAY_COUNT(columns), brief_rows })

/* A new table with no rows, which lives as long as the results and shares their strings. */
struct table *results_add_table(struct results *results, const struct table_shape *shape,
				const char *title, ...) PRINTF_LIKE(3, 4);

/* A text cell. */
uint64_t results_text(struct results *results, const char *text);

/* Drops every other table, and shows all rows of this one. */
bool results_select_table(struct results *results, const char *key, struct error *error);

void results_write_text(const struct results *results, bool color, FILE *out);
void results_write_json(const struct results *results, FILE *out);

/* Writes the main table. */
void results_write_csv(const struct results *results, FILE *out);
