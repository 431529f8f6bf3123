/* Findings for people: aligned tables, cut to the rows that matter. */
#include "base/text.h"
#include "report/format/color.h"
#include "report/trace/analyses/findings.h"

struct printer {
	const struct findings *findings;
	FILE *out;
	bool color;
	struct buffer cell;
	struct buffer line;
};

static void printer_fini(struct printer *printer)
{
	buffer_fini(&printer->cell);
	buffer_fini(&printer->line);
}

/* Leaves the printable text in `cell`, and gives its width. */
static size_t set_cell(struct printer *printer, const char *text)
{
	buffer_clear(&printer->cell);
	text_append_printable(&printer->cell, text);
	return text_count_characters(buffer_text(&printer->cell));
}

/* The row after the last stands for the headings. */
static size_t format_cell(struct printer *printer, const struct table *table, size_t row,
			  size_t column)
{
	struct number_text room;

	if (row == table_row_count(table))
		return set_cell(printer, table->columns[column].heading);
	return set_cell(printer,
			findings_format_cell(printer->findings, table->columns[column].kind,
					     table_row(table, row)[column], &room));
}

static void print_row(struct printer *printer, const struct table *table, const size_t *widths,
		      size_t row)
{
	struct buffer *line = &printer->line;

	buffer_clear(line);
	for (size_t i = 0; i < table->column_count; i++) {
		const enum column_kind kind = table->columns[i].kind;

		if (!widths[i])
			continue;

		const int padding = (int)(widths[i] - format_cell(printer, table, row, i));
		const bool is_left = kind == COLUMN_TEXT || kind == COLUMN_CHART;

		buffer_printf(line, "  %*s%s%*s", is_left ? 0 : padding, "",
			      buffer_text(&printer->cell), is_left ? padding : 0, "");
	}
	while (line->size && line->bytes[line->size - 1] == ' ')
		line->size--;
	fprintf(printer->out, "%s\n", buffer_text(line));
}

static void print_table(struct printer *printer, const struct table *table)
{
	const size_t count = table_row_count(table), shown = MIN(count, table->brief_rows);
	AUTO_FREE size_t *widths = xcalloc(table->column_count, sizeof *widths);

	set_cell(printer, string_set_text(&printer->findings->strings, table->title));
	fprintf(printer->out, "\n%s%s%s\n", printer->color ? ANSI_BOLD : "",
		buffer_text(&printer->cell), printer->color ? ANSI_END : "");
	if (!count) {
		fputs("  none\n", printer->out);
		return;
	}
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table_uses_column(table, i))
			continue;
		for (size_t row = 0; row <= shown; row++) {
			const size_t width =
				format_cell(printer, table, row < shown ? row : count, i);

			widths[i] = MAX(widths[i], width);
		}
	}
	print_row(printer, table, widths, count);
	for (size_t row = 0; row < shown; row++)
		print_row(printer, table, widths, row);
	if (shown < count)
		fprintf(printer->out, "  ... and %s more; --table %s shows all\n",
			number_format_count(count - shown).text, table->key);
}

void findings_write_text(const struct findings *findings, bool color, FILE *out)
{
	CLEANUP(printer_fini) struct printer printer = { findings, out, color };
	CLEANUP(buffer_fini) struct buffer hidden = { 0 };
	struct number_text start, end;

	if (findings->end)
		fprintf(out, "# Time: %s, from %s to %s\n",
			number_format_duration(findings->end - findings->start).text,
			findings_format_cell(findings, COLUMN_TIME, (int64_t)findings->start,
					     &start),
			findings_format_cell(findings, COLUMN_TIME, (int64_t)findings->end, &end));
	vector_for_each(note, &findings->notes) {
		set_cell(&printer, string_set_text(&findings->strings, *note));
		fprintf(out, "# %s\n", buffer_text(&printer.cell));
	}
	vector_for_each(table, &findings->tables) {
		if (!(*table)->brief_rows)
			buffer_printf(&hidden, "%s--table %s", hidden.size ? ", " : "",
				      (*table)->key);
		else if (table_row_count(*table) || table == findings->tables.items)
			print_table(&printer, *table);
	}
	if (hidden.size)
		fprintf(out, "\n# In more detail: %s\n", buffer_text(&hidden));
}
