#include "report/format/json.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static bool is_plain_ascii(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '<' &&
	       byte != '>' && byte != '&';
}

/* Returns the number of bytes used. */
static size_t write_special(FILE *out, const char *text)
{
	uint32_t code_point;
	const size_t length = text_decode_utf8(text, &code_point);

	if (!length)
		fputs("\\ufffd", out);
	else if (code_point == '"' || code_point == '\\')
		fprintf(out, "\\%c", *text);
	else if (length == 1 || text_is_control(code_point))
		fprintf(out, "\\u%04" PRIx32, code_point);
	else
		fwrite(text, 1, length, out);
	return MAX(length, 1);
}

static void write_string(FILE *out, const char *text)
{
	putc_unlocked('"', out);
	while (*text)
		if (is_plain_ascii(*text))
			putc_unlocked(*text++, out);
		else
			text += write_special(out, text);
	putc_unlocked('"', out);
}

static void start_line(const struct json *json)
{
	fprintf(json->out, "\n%*s", 2 * (int)json->depth, "");
}

static void begin_value(struct json *json, const char *key)
{
	if (json->after_value)
		putc_unlocked(',', json->out);
	if (json->depth && json->depth <= json->line_depth)
		start_line(json);
	else if (json->after_value && json->line_depth)
		putc_unlocked(' ', json->out);
	if (key) {
		write_string(json->out, key);
		fputs_unlocked(json->line_depth ? ": " : ":", json->out);
	}
	json->after_value = true;
}

static void begin_group(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc_unlocked(bracket, json->out);
	json->depth++;
	json->after_value = false;
}

static void end_group(struct json *json, char bracket)
{
	if (json->depth-- <= json->line_depth && json->after_value)
		start_line(json);
	putc_unlocked(bracket, json->out);
	json->after_value = json->depth > 0;
	if (!json->depth)
		putc_unlocked('\n', json->out);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_group(json, key, '{');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_group(json, key, '[');
}

void json_end_object(struct json *json)
{
	end_group(json, '}');
}

void json_end_array(struct json *json)
{
	end_group(json, ']');
}

void json_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_string(json->out, text);
	else
		fputs("null", json->out);
}

void json_printable(struct json *json, const char *key, const char *text)
{
	CLEANUP(buffer_fini) struct buffer printable = { 0 };

	text_append_printable(&printable, text);
	json_string(json, key, buffer_text(&printable));
}

/* Exports are mostly small numbers, for which printf() is several times slower. */
static void write_digits(FILE *out, uint64_t value)
{
	char digits[20];
	size_t count = 0;

	do
		digits[count++] = (char)('0' + value % 10);
	while (value /= 10);
	while (count)
		putc_unlocked(digits[--count], out);
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	write_digits(json->out, value);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	if (value < 0)
		putc_unlocked('-', json->out);
	write_digits(json->out, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void json_real(struct json *json, const char *key, double value, int decimals)
{
	begin_value(json, key);
	if (isfinite(value))
		fprintf(json->out, "%.*f", decimals, value);
	else
		fputs("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}
