#include "report/format/columns.h"

#include "base/text.h"

enum {
	/* One long name pushes only its own line to the right. */
	WIDTH_LIMIT = 60,
};

void columns_fini(struct columns *columns)
{
	vector_fini(&columns->list);
	vector_fini(&columns->cells);
	buffer_fini(&columns->text);
}

void columns_add_number(struct columns *columns, const char *heading, size_t least_width)
{
	vector_push(&columns->list,
		    (struct text_column){ heading, true, MAX(strlen(heading), least_width) });
}

void columns_add_text(struct columns *columns, const char *heading)
{
	vector_push(&columns->list, (struct text_column){ heading, false, strlen(heading) });
}

void columns_add_keys(struct columns *columns, const struct rows *rows)
{
	for (size_t i = 0; i < rows->key_count; i++)
		columns_add_text(columns, sort_key_headings[rows->keys[i]]);
}

static const char *cell_text(const struct columns *columns, const struct text_cell *cell)
{
	return (const char *)columns->text.bytes + cell->start;
}

static void end_cell(struct columns *columns, struct text_cell cell)
{
	struct text_column *column =
		&columns->list.items[columns->cells.count % columns->list.count];
	size_t width;

	buffer_append_byte(&columns->text, 0);
	width = text_count_characters(cell_text(columns, &cell));
	column->width = MAX(column->width, MIN(width, WIDTH_LIMIT));
	vector_push(&columns->cells, cell);
}

void columns_put(struct columns *columns, const char *color, const char *format, ...)
{
	const struct text_cell cell = { columns->text.size,
					columns->options->color ? color : NULL };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&columns->text, format, arguments);
	va_end(arguments);
	end_cell(columns, cell);
}

void columns_put_percent(struct columns *columns, double percent)
{
	columns_put(columns, color_of_percent(percent), "%.2f%%", percent);
}

void columns_put_keys(struct columns *columns, const struct rows *rows, const struct row *row)
{
	for (size_t i = 0; i < rows->key_count; i++) {
		const struct text_cell cell = { columns->text.size };

		rows_append_field(&columns->text, rows, row, rows->keys[i], true);
		end_cell(columns, cell);
	}
}

/* As in perf, a separator inside a field becomes a dot. */
static void print_separated(FILE *out, const char *separator, size_t index, const char *text)
{
	if (index)
		fputs(separator, out);
	for (text += strspn(text, " "); *text;)
		if (text_starts_with(text, separator)) {
			putc('.', out);
			text += strlen(separator);
		} else {
			putc(*text++, out);
		}
}

static void print_cell(FILE *out, const struct columns *columns, size_t index, const char *text,
		       const char *color)
{
	const struct text_column *column = &columns->list.items[index];
	const int padding = (int)(column->width - MIN(column->width, text_count_characters(text)));
	const bool is_last = index + 1 == columns->list.count;

	if (columns->options->separator)
		print_separated(out, columns->options->separator, index, text);
	else
		fprintf(out, "%*s%s%s%s%*s", (index ? 2 : 0) + (column->is_number ? padding : 0),
			"", color ? color : "", text, color ? ANSI_END : "",
			column->is_number || is_last ? 0 : padding, "");
	if (is_last)
		putc('\n', out);
}

void columns_print_headings(FILE *out, const struct columns *columns)
{
	if (columns->options->quiet)
		return;
	fputs("#\n# ", out);
	for (size_t i = 0; i < columns->list.count; i++)
		print_cell(out, columns, i, columns->list.items[i].heading, NULL);
	if (columns->options->separator)
		return;
	putc('#', out);
	vector_for_each(column, &columns->list) {
		fputs(column == columns->list.items ? " " : "  ", out);
		for (size_t i = 0; i < column->width; i++)
			putc('.', out);
	}
	fputs("\n#\n", out);
}

void columns_print_line(FILE *out, const struct columns *columns, size_t line)
{
	const struct text_cell *cells = &columns->cells.items[line * columns->list.count];

	if (!columns->options->separator)
		fputs("  ", out);
	for (size_t i = 0; i < columns->list.count; i++)
		print_cell(out, columns, i, cell_text(columns, &cells[i]), cells[i].color);
}

void columns_print(FILE *out, const struct columns *columns)
{
	columns_print_headings(out, columns);
	for (size_t line = 0; line * columns->list.count < columns->cells.count; line++)
		columns_print_line(out, columns, line);
}
