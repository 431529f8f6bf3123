/* Tables for people: aligned columns, two spaces apart. */
#pragma once

#include "report/format/output.h"
#include "report/format/table.h"

#include <stdio.h>

/* Prints a finished table a line at a time, so that a view can put trees between its rows. */
struct table_printer {
	const struct table *table;
	const struct output_options *options;
	size_t *widths; /* by column; 0 for one that is left out */
	struct buffer cell;
	struct buffer line;
};

/* In perf's layout: headings behind '#' and a rule of dots; with a separator, no padding. */
void table_printer_init(struct table_printer *printer, const struct table *table,
			const struct output_options *options);
void table_printer_fini(struct table_printer *printer);
void table_print_headings(FILE *out, struct table_printer *printer);
void table_print_row(FILE *out, struct table_printer *printer, size_t row);

/* All of it, in that layout. */
void table_print(FILE *out, const struct table *table, const struct output_options *options);

/* Its title, and then its brief rows under plain headings, with only the columns that it uses. */
void table_print_titled(FILE *out, const struct table *table, bool color);
