#include "report/format/table_text.h"

#include "base/text.h"
#include "report/format/color.h"

#define HEADING_ROW SIZE_MAX

enum {
	/* In perf's layout, one long name pushes only its own line to the right. */
	WIDTH_LIMIT = 60,
};

void table_printer_fini(struct table_printer *printer)
{
	free(printer->widths);
	buffer_fini(&printer->cell);
	buffer_fini(&printer->line);
}

/* Printable, and good until the next call. */
static const char *format_cell(struct table_printer *printer, size_t row, size_t column)
{
	const struct table *table = printer->table;
	struct number_text room;

	buffer_clear(&printer->cell);
	text_append_printable(&printer->cell,
			      row == HEADING_ROW ? table->columns.items[column].heading
						 : table_format_cell(table, row, column, &room));
	return buffer_text(&printer->cell);
}

static void measure_column(struct table_printer *printer, size_t column, size_t row_count,
			   size_t limit)
{
	size_t width = text_count_characters(format_cell(printer, HEADING_ROW, column));

	for (size_t row = 0; row < row_count && width < limit; row++) {
		const size_t length = text_count_characters(format_cell(printer, row, column));

		width = MAX(width, MIN(length, limit));
	}
	printer->widths[column] = MAX(width, printer->table->columns.items[column].least_width);
}

void table_printer_init(struct table_printer *printer, const struct table *table,
			const struct output_options *options)
{
	*printer = (struct table_printer){
		.table = table,
		.options = options,
		.widths = xcalloc(table->columns.count, sizeof *printer->widths),
	};
	for (size_t i = 0; i < table->columns.count; i++)
		measure_column(printer, i, options->separator ? 0 : table_row_count(table),
			       WIDTH_LIMIT);
}

/* As in perf, a separator inside a field becomes a dot. */
static void append_separated(struct table_printer *printer, size_t row, size_t column)
{
	const char *separator = printer->options->separator;
	const char *text = format_cell(printer, row, column);

	if (column)
		buffer_append_text(&printer->line, separator);
	for (text += strspn(text, " "); *text;) {
		const bool is_separator = text_starts_with(text, separator);

		buffer_append_byte(&printer->line, is_separator ? '.' : (uint8_t)*text);
		text += is_separator ? strlen(separator) : 1;
	}
}

static void append_spaces(struct buffer *line, size_t count)
{
	while (count--)
		buffer_append_byte(line, ' ');
}

static const char *color_of(const struct table_printer *printer, size_t row, size_t column)
{
	const struct table *table = printer->table;

	if (!printer->options->color || row == HEADING_ROW)
		return NULL;

	const size_t cell = row * table->columns.count + column;

	return cell < table->colors.count ? table->colors.items[cell] : NULL;
}

static void append_aligned(struct table_printer *printer, size_t row, size_t column)
{
	const enum column_kind kind = printer->table->columns.items[column].kind;
	const bool is_left = kind == COLUMN_TEXT || kind == COLUMN_CHART;
	const char *text = format_cell(printer, row, column),
		   *color = color_of(printer, row, column);
	const size_t length = text_count_characters(text);
	const size_t padding = printer->widths[column] - MIN(printer->widths[column], length);
	struct buffer *line = &printer->line;

	append_spaces(line, is_left ? 0 : padding);
	if (color)
		buffer_printf(line, "%s%s" ANSI_END, color, text);
	else
		buffer_append_text(line, text);
	append_spaces(line, (is_left ? padding : 0) + 2);
}

static void print_line(FILE *out, struct table_printer *printer, const char *prefix, size_t row)
{
	const bool is_aligned = !printer->options->separator;
	struct buffer *line = &printer->line;

	buffer_clear(line);
	buffer_append_text(line, prefix);
	for (size_t i = 0; i < printer->table->columns.count; i++)
		if (!is_aligned)
			append_separated(printer, row, i);
		else if (printer->widths[i])
			append_aligned(printer, row, i);
	while (is_aligned && line->size && line->bytes[line->size - 1] == ' ')
		line->size--;
	buffer_append_byte(line, '\n');
	fwrite(line->bytes, 1, line->size, out);
}

void table_print_headings(FILE *out, struct table_printer *printer)
{
	if (printer->options->quiet)
		return;
	print_line(out, printer, "#\n# ", HEADING_ROW);
	if (printer->options->separator)
		return;
	for (size_t i = 0; i < printer->table->columns.count; i++) {
		fputs(i ? "  " : "# ", out);
		for (size_t dots = printer->widths[i]; dots; dots--)
			putc('.', out);
	}
	fputs("\n#\n", out);
}

void table_print_row(FILE *out, struct table_printer *printer, size_t row)
{
	print_line(out, printer, printer->options->separator ? "" : "  ", row);
}

void table_print(FILE *out, const struct table *table, const struct output_options *options)
{
	CLEANUP(table_printer_fini) struct table_printer printer;

	table_printer_init(&printer, table, options);
	table_print_headings(out, &printer);
	for (size_t row = 0; row < table_row_count(table); row++)
		table_print_row(out, &printer, row);
}

void table_print_titled(FILE *out, const struct table *table, bool color)
{
	const size_t count = table_row_count(table), shown = MIN(count, table->brief_rows);
	const struct output_options options = { .color = color };
	CLEANUP(table_printer_fini)
	struct table_printer printer = {
		.table = table,
		.options = &options,
		.widths = xcalloc(table->columns.count, sizeof *printer.widths),
	};

	text_append_printable(&printer.cell, table_text(table, table->title));
	fprintf(out, "\n%s%s%s\n", color ? ANSI_BOLD : "", buffer_text(&printer.cell),
		color ? ANSI_END : "");
	if (!count) {
		fputs("  none\n", out);
		return;
	}
	for (size_t i = 0; i < table->columns.count; i++)
		if (table_uses_column(table, i))
			measure_column(&printer, i, shown, SIZE_MAX);
	table_print_row(out, &printer, HEADING_ROW);
	for (size_t row = 0; row < shown; row++)
		table_print_row(out, &printer, row);
	if (shown < count)
		fprintf(out, "  ... and %s more; --table %s shows all\n",
			number_format_count(count - shown).text, table->key);
}
