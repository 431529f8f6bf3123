#include "import/lines.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	REJECTS_SHOWN = 5,
	EXCERPT_LENGTH = 60,
	PROMPT_LENGTH_LIMIT = 200,
	ENCODING_PROBE_SIZE = 64,
	REPLACEMENT_CHARACTER = 0xfffd,
	BYTE_ORDER_MARK = 0xfeff,
};

static const char utf8_mark[] = "\xef\xbb\xbf";

struct reject {
	uint64_t number;
	bool unterminated;
	char excerpt[EXCERPT_LENGTH + sizeof "..."];
};

struct lines {
	struct input *input;
	bool owns_input;
	bool utf16;
	bool big_endian;
	char separator;
	struct buffer converted; /* from UTF-16 */
	struct cursor ahead;	 /* UTF-8 text that is read and not yet given */
	uint64_t number;
	bool too_long;
	uint64_t reject_count;
	struct reject rejects[REJECTS_SHOWN];
	unsigned warning_step;
	struct buffer warning;
};

static void append_utf8(struct buffer *out, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	const unsigned followers = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	buffer_append_byte(out, (uint8_t)(leads[followers] | code >> 6 * followers));
	for (unsigned i = followers; i--;)
		buffer_append_byte(out, (uint8_t)(0x80 | (code >> 6 * i & 0x3f)));
}

static uint32_t read_utf16(struct cursor *units)
{
	const uint32_t unit = cursor_u16(units);
	struct cursor after = *units;

	if (unit < 0xd800 || unit > 0xdfff)
		return unit;

	const uint32_t low = cursor_u16(&after);

	if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff)
		return REPLACEMENT_CHARACTER;
	*units = after;
	return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
}

static void convert_more(struct lines *lines, size_t wanted)
{
	enum {
		PAIR_SIZE = 4
	};
	struct buffer *out = &lines->converted;

	out->size = cursor_left(&lines->ahead);
	if (out->size)
		memmove(out->bytes, lines->ahead.at, out->size);
	while (out->size < wanted) {
		struct cursor units = input_peek(lines->input, PAIR_SIZE);
		const size_t size = cursor_left(&units);

		if (size < sizeof(uint16_t))
			break;
		units.big_endian = lines->big_endian;
		do
			append_utf8(out, read_utf16(&units));
		while (cursor_left(&units) >= PAIR_SIZE);
		input_consume(lines->input, size - cursor_left(&units));
	}
	lines->ahead = cursor_over(out->bytes, out->size);
}

/* Makes `ahead` at least this long, unless the input ends first. */
static void look_ahead(struct lines *lines, size_t wanted)
{
	if (cursor_left(&lines->ahead) >= wanted)
		return;
	if (lines->utf16)
		convert_more(lines, wanted);
	else
		lines->ahead = input_peek(lines->input, wanted);
}

static void consume(struct lines *lines, size_t size)
{
	cursor_skip(&lines->ahead, size);
	if (!lines->utf16)
		input_consume(lines->input, size);
}

/* With no mark, UTF-16 shows in ASCII text as a NUL beside each character. */
static bool looks_like_utf16(struct cursor start, bool big_endian)
{
	unsigned units = 0, plain = 0;

	start.big_endian = big_endian;
	for (; units < ENCODING_PROBE_SIZE / 2 && cursor_left(&start) >= 2; units++) {
		const uint16_t unit = cursor_u16(&start);

		if (unit == BYTE_ORDER_MARK && !units)
			return true;
		plain += unit < 0x7f && (unit >= ' ' || isspace(unit));
	}
	return plain * 4 > units * 3;
}

struct lines *lines_new(struct input *input)
{
	struct lines *lines = xcalloc(1, sizeof *lines);
	const struct cursor start = input_peek(input, ENCODING_PROBE_SIZE);

	lines->input = input;
	lines->big_endian = looks_like_utf16(start, true);
	lines->utf16 = lines->big_endian || looks_like_utf16(start, false);
	lines->ahead = cursor_over(NULL, 0);
	look_ahead(lines, LINES_PREVIEW_SIZE);

	const size_t size = cursor_left(&lines->ahead);

	lines->separator = '\n';
	if (!memchr(lines->ahead.at, '\n', size) && memchr(lines->ahead.at, '\r', size - !!size))
		lines->separator = '\r';
	return lines;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	if (lines->owns_input)
		input_free(lines->input);
	buffer_fini(&lines->converted);
	buffer_fini(&lines->warning);
	free(lines);
}

/* The length of the next line, which is all that is left if it has no end. */
static size_t measure_line(struct lines *lines)
{
	for (size_t searched = 0;;) {
		const size_t size = cursor_left(&lines->ahead);
		const uint8_t *end =
			memchr(lines->ahead.at + searched, lines->separator, size - searched);

		if (LIKELY(end))
			return (size_t)(end - lines->ahead.at);
		if (size > LINE_LENGTH_LIMIT)
			return size;
		look_ahead(lines, size + 1);
		if (cursor_left(&lines->ahead) == size)
			return size;
		searched = size;
	}
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r';
}

bool lines_next(struct lines *lines, struct line *line)
{
	size_t length = measure_line(lines);
	const size_t left = cursor_left(&lines->ahead);
	const char *text = (const char *)lines->ahead.at;
	const size_t mark_size = sizeof utf8_mark - 1;

	lines->too_long = length > LINE_LENGTH_LIMIT;
	if (!left || lines->too_long)
		return false;
	line->number = ++lines->number;
	line->unterminated = length == left;
	consume(lines, length + !line->unterminated);

	/* Files that were joined have a mark in the middle. */
	if (UNLIKELY(*text == *utf8_mark) && length >= mark_size &&
	    memcmp(text, utf8_mark, mark_size) == 0) {
		text += mark_size;
		length -= mark_size;
	}
	while (length && is_blank(text[length - 1]))
		length--;
	line->text = text;
	line->length = length;
	return true;
}

struct lines *lines_preview(struct lines *lines)
{
	struct lines *preview = xcalloc(1, sizeof *preview);

	look_ahead(lines, LINES_PREVIEW_SIZE);

	size_t size = measure_line(lines);
	const size_t left = cursor_left(&lines->ahead);

	if (left < LINES_PREVIEW_SIZE) {
		size = left;
	} else {
		const uint8_t *last =
			memrchr(lines->ahead.at, lines->separator, LINES_PREVIEW_SIZE);

		size = last ? (size_t)(last - lines->ahead.at) + 1 : MIN(size + 1, left);
	}
	preview->input = input_over(lines->ahead.at, size, lines_name(lines));
	preview->owns_input = true;
	preview->separator = lines->separator;
	preview->ahead = cursor_over(NULL, 0);
	return preview;
}

void lines_reject(struct lines *lines, const struct line *line)
{
	if (lines->reject_count++ >= REJECTS_SHOWN)
		return;

	struct reject *reject = &lines->rejects[lines->reject_count - 1];

	reject->number = line->number;
	reject->unterminated = line->unterminated;
	snprintf(reject->excerpt, sizeof reject->excerpt, "%.*s%s",
		 (int)MIN(line->length, EXCERPT_LENGTH), line->text,
		 line->length > EXCERPT_LENGTH ? "..." : "");
}

static void describe_reject(struct lines *lines, const struct reject *reject)
{
	buffer_printf(&lines->warning, "%s: line %" PRIu64 " %s, and is left out: %s",
		      lines_name(lines), reject->number,
		      reject->unterminated ? "is not understood, or was cut short"
					   : "is not understood",
		      reject->excerpt);
}

static void describe_early_end(struct lines *lines)
{
	const struct error *failure = input_failure(lines->input);

	if (lines->too_long)
		buffer_printf(&lines->warning,
			      "%s: line %" PRIu64 " is longer than the limit of %d MB; only the "
			      "lines before it were read",
			      lines_name(lines), lines->number + 1, LINE_LENGTH_LIMIT >> 20);
	else if (failure)
		buffer_printf(&lines->warning, "%s; only its first %s lines were read",
			      failure->cause, number_format_count(lines->number).text);
}

const char *lines_next_warning(struct lines *lines)
{
	buffer_clear(&lines->warning);
	while (!lines->warning.size && lines->warning_step <= REJECTS_SHOWN + 1) {
		const unsigned step = lines->warning_step++;

		if (step < MIN(lines->reject_count, REJECTS_SHOWN))
			describe_reject(lines, &lines->rejects[step]);
		else if (step == REJECTS_SHOWN && lines->reject_count > REJECTS_SHOWN)
			buffer_printf(&lines->warning, "%s: %s lines in all are not understood",
				      lines_name(lines),
				      number_format_count(lines->reject_count).text);
		else if (step == REJECTS_SHOWN + 1)
			describe_early_end(lines);
	}
	return lines->warning.size ? buffer_text(&lines->warning) : NULL;
}

const char *lines_name(const struct lines *lines)
{
	return input_name(lines->input);
}

/* As in "$ ", "me@host:~/src$ ", "[root@host tmp]# ", "host% " and "PS C:\> ". */
static bool starts_with_prompt(const char *text, size_t length)
{
	const bool powershell = length > 3 && memcmp(text, "PS ", 3) == 0;
	bool has_place = false;
	unsigned blanks = 0;

	for (size_t i = 0; i < MIN(length, PROMPT_LENGTH_LIMIT) && text[i] != ';'; i++) {
		const bool ends_word = i + 1 == length || text[i + 1] == ' ';
		const bool is_sign = text[i] == '$' || text[i] == '#' || text[i] == '%';

		if (ends_word && is_sign && (!blanks || (has_place && blanks <= 2)))
			return true;
		if (ends_word && text[i] == '>' && (!i || powershell))
			return true;
		has_place |= text[i] == '@' || text[i] == '~' || text[i] == '/';
		blanks += text[i] == ' ';
	}
	return false;
}

bool line_is_chatter(const struct line *line)
{
	size_t start = 0;

	while (start < line->length && is_blank(line->text[start]))
		start++;
	return start == line->length || line->text[start] == '#' ||
	       starts_with_prompt(line->text, line->length);
}
