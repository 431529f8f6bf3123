/*
 * What an analysis found: a few sentences and some typed tables. The same findings are printed as
 * text, CSV and JSON, and drawn in the web page. All zero is empty.
 */
#pragma once

#include "base/error.h"
#include "report/format/table.h"

#include <stdio.h>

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

struct table_shape {
	const char *key;
	const struct column *columns;
	size_t column_count;
	size_t brief_rows;
};

#define TABLE_SHAPE(key, columns, brief_rows)                                                      \
	(&(const struct table_shape){ key, columns, ARRAY_COUNT(columns), brief_rows })

/* A new table with no rows, which lives as long as the findings and shares their strings. */
struct table *findings_add_table(struct findings *findings, const struct table_shape *shape,
				 const char *title, ...) PRINTF_LIKE(3, 4);

/* A text cell. */
uint64_t findings_text(struct findings *findings, const char *text);

/* Drops every other table, and shows all rows of this one. */
bool findings_select_table(struct findings *findings, const char *key, struct error *error);

void findings_write_text(const struct findings *findings, bool color, FILE *out);
void findings_write_json(const struct findings *findings, FILE *out);

/* Writes the main table. */
void findings_write_csv(const struct findings *findings, FILE *out);
