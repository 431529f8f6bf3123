/*
 * Lines of cells in perf's layout: headings behind '#', a rule of dots, and two spaces between
 * columns; or with -t, the separator and no padding. All cells are given before any is printed.
 */
#pragma once

#include "report/format/color.h"
#include "report/format/output.h"
#include "report/profile/rows.h"

#include <stdio.h>

struct text_column {
	const char *heading;
	bool is_number;
	size_t width;
};

struct text_cell {
	size_t start; /* in `text` */
	const char *color;
};

/* Start with `struct columns columns = { options };`. */
struct columns {
	const struct output_options *options;
	VECTOR(struct text_column) list;
	VECTOR(struct text_cell) cells;
	struct buffer text;
};

void columns_fini(struct columns *columns);

void columns_add_number(struct columns *columns, const char *heading, size_t least_width);
void columns_add_text(struct columns *columns, const char *heading);
void columns_add_keys(struct columns *columns, const struct rows *rows);

/* Cells fill the lines from left to right. `color` may be NULL. */
void columns_put(struct columns *columns, const char *color, const char *format, ...)
	PRINTF_LIKE(3, 4);
void columns_put_percent(struct columns *columns, double percent);
void columns_put_keys(struct columns *columns, const struct rows *rows, const struct row *row);

void columns_print_headings(FILE *out, const struct columns *columns);
void columns_print_line(FILE *out, const struct columns *columns, size_t line);
void columns_print(FILE *out, const struct columns *columns);
