#include "report/format/csv.h"

#include "base/text.h"

#include <inttypes.h>

static void begin_field(struct csv *csv)
{
	if (csv->after_field)
		putc_unlocked(',', csv->out);
	csv->after_field = true;
}

static bool looks_like_formula(const char *text)
{
	text += strspn(text, " ");
	return *text && strchr("=+-@", *text);
}

/* Most texts need no escape, quote or apostrophe. */
static bool is_plain(const char *text)
{
	for (const char *at = text; *at; at++)
		if ((uint8_t)*at < ' ' || (uint8_t)*at > '~' || *at == ',' || *at == '"' ||
		    *at == ';' || *at == '\\')
			return false;
	return !looks_like_formula(text);
}

static void write_escaped(struct csv *csv, const char *text)
{
	CLEANUP(buffer_fini) struct buffer printable = { 0 };
	bool quoted;

	text_append_printable(&printable, text);
	text = buffer_text(&printable);
	/* Some locales' spreadsheets split at semicolons, which could start a formula. */
	quoted = strpbrk(text, ",\";");
	if (quoted)
		putc_unlocked('"', csv->out);
	if (looks_like_formula(text))
		putc_unlocked('\'', csv->out);
	for (; *text; text++) {
		if (*text == '"')
			putc_unlocked('"', csv->out);
		putc_unlocked(*text, csv->out);
	}
	if (quoted)
		putc_unlocked('"', csv->out);
}

void csv_text(struct csv *csv, const char *text)
{
	begin_field(csv);
	if (is_plain(text))
		fputs(text, csv->out);
	else
		write_escaped(csv, text);
}

void csv_unsigned(struct csv *csv, uint64_t value)
{
	begin_field(csv);
	fprintf(csv->out, "%" PRIu64, value);
}

void csv_signed(struct csv *csv, int64_t value)
{
	begin_field(csv);
	fprintf(csv->out, "%" PRId64, value);
}

void csv_real(struct csv *csv, double value, int decimals)
{
	begin_field(csv);
	fprintf(csv->out, "%.*f", decimals, value);
}

void csv_end_row(struct csv *csv)
{
	putc_unlocked('\n', csv->out);
	csv->after_field = false;
}
