#include "base/lines.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"

#include <iconv.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	REJECTS_SHOWN = 5,
	EXCERPT_LENGTH = 60,
	SEARCH_SIZE = 256,
	LINE_END_SIZE_LIMIT = 3,
	UTF16_UNIT_SIZE = 2,
};

static const char utf8_mark[] = "\xef\xbb\xbf";
static const char replacement_character[] = "\xef\xbf\xbd";

struct reject {
	uint64_t number;
	bool unterminated;
	char excerpt[EXCERPT_LENGTH + sizeof "..."];
};

struct lines {
	struct input *input;
	bool owns_input;
	bool is_utf16;
	iconv_t converter;
	struct buffer converted; /* from UTF-16 */
	struct cursor ahead;	 /* UTF-8 text that is read and not yet given */
	uint64_t number;
	bool too_long;
	uint64_t reject_count;
	struct reject rejects[REJECTS_SHOWN];
	unsigned warning_step;
	struct buffer warning;
};

/* Searches a little at a time, or text with only CRs would be searched to its end for each line. */
static inline const uint8_t *find_end(const uint8_t *at, const uint8_t *end)
{
	for (size_t size; (size = MIN((size_t)(end - at), SEARCH_SIZE)); at += size) {
		const uint8_t *feed = memchr(at, '\n', size);
		const uint8_t *back = memchr(at, '\r', feed ? (size_t)(feed - at) : size);

		if (LIKELY(back || feed))
			return back ? back : feed;
	}
	return end;
}

/* A terminal, as that of adb shell, turns CRLF into CR CR LF. */
static inline size_t measure_end(const uint8_t *at, const uint8_t *end)
{
	for (size_t size = 0; size < LINE_END_SIZE_LIMIT && at + size < end; size++) {
		if (at[size] == '\n')
			return size + 1;
		if (at[size] != '\r')
			break;
	}
	return at < end;
}

/* Files that were joined have a mark in the middle too. */
static inline struct cursor take_until(struct cursor *text, const uint8_t *end)
{
	const size_t mark_size = sizeof utf8_mark - 1;
	struct cursor line = { .at = text->at, .end = end };

	text->at = end + measure_end(end, text->end);
	if (cursor_left(&line) >= mark_size && UNLIKELY(!memcmp(line.at, utf8_mark, mark_size)))
		line.at += mark_size;
	return line;
}

struct cursor lines_whole(struct cursor piece)
{
	while (piece.end > piece.at && piece.end[-1] != '\n' && piece.end[-1] != '\r')
		piece.end--;
	return piece;
}

struct cursor line_take(struct cursor *text)
{
	return take_until(text, find_end(text->at, text->end));
}

/* Converts what the input has at hand. False at its end. */
static bool convert_some(struct lines *lines)
{
	const struct cursor units = input_peek(lines->input, 2 * UTF16_UNIT_SIZE);
	const size_t size = MIN(cursor_left(&units), LINES_PREVIEW_SIZE);
	size_t left = size, room = 2 * size;

	if (!size)
		return false;

	char *from = (char *)units.at, *to = (char *)buffer_reserve(&lines->converted, room);

	iconv(lines->converter, &from, &left, &to, &room);
	lines->converted.size += 2 * size - room;
	if (left == size) { /* half of a character */
		buffer_append_text(&lines->converted, replacement_character);
		left -= MIN(size, UTF16_UNIT_SIZE);
	}
	input_consume(lines->input, size - left);
	return true;
}

static void convert_more(struct lines *lines, size_t wanted)
{
	struct buffer *out = &lines->converted;

	out->size = cursor_left(&lines->ahead);
	if (out->size)
		memmove(out->bytes, lines->ahead.at, out->size);
	while (out->size < wanted && convert_some(lines))
		;
	lines->ahead = cursor_over(out->bytes, out->size);
}

/* Makes `ahead` at least this long, unless the input ends first. */
static void look_ahead(struct lines *lines, size_t wanted)
{
	if (cursor_left(&lines->ahead) >= wanted)
		return;
	if (lines->is_utf16)
		convert_more(lines, wanted);
	else
		lines->ahead = input_peek(lines->input, wanted);
}

struct lines *lines_new(struct input *input, struct error *error)
{
	struct cursor start = input_peek(input, UTF16_UNIT_SIZE);
	const uint16_t mark = cursor_u16(&start);
	struct lines lines = { .input = input,
			       .is_utf16 = mark == 0xfeff || mark == 0xfffe,
			       .ahead = cursor_over(NULL, 0) };

	/* A static program finds no modules for iconv on a board. */
	if (lines.is_utf16 && (intptr_t)(lines.converter = iconv_open("UTF-8", "UTF-16")) == -1) {
		error_set(error, "%s is in UTF-16, which the C library here cannot convert",
			  input_name(input));
		error_remedy(error, "convert it elsewhere with: iconv -f UTF-16 -t UTF-8");
		return NULL;
	}
	return xmemdup(&lines, sizeof lines);
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	if (lines->owns_input)
		input_free(lines->input);
	if (lines->is_utf16)
		iconv_close(lines->converter);
	buffer_fini(&lines->converted);
	buffer_fini(&lines->warning);
	free(lines);
}

/* The length of the next line, which is all that is left if it has no end. */
static inline size_t measure_line(struct lines *lines)
{
	for (size_t length = 0;;) {
		const struct cursor ahead = lines->ahead;
		const size_t size = cursor_left(&ahead);

		length = (size_t)(find_end(ahead.at + length, ahead.end) - ahead.at);
		if (LIKELY(size - length >= LINE_END_SIZE_LIMIT) || length > LINE_LENGTH_LIMIT)
			return length;
		look_ahead(lines, size + 1);
		if (cursor_left(&lines->ahead) == size)
			return length;
	}
}

static bool is_blank(char character)
{
	return character == ' ' || character == '\t';
}

bool lines_next(struct lines *lines, struct line *line)
{
	const size_t length = measure_line(lines);
	const size_t left = cursor_left(&lines->ahead);

	lines->too_long = length > LINE_LENGTH_LIMIT;
	if (!left || lines->too_long)
		return false;

	struct cursor text = take_until(&lines->ahead, lines->ahead.at + length);

	if (!lines->is_utf16)
		input_consume(lines->input, left - cursor_left(&lines->ahead));
	while (cursor_left(&text) && is_blank((char)text.end[-1]))
		text.end--;
	*line = (struct line){ .text = (const char *)text.at,
			       .length = cursor_left(&text),
			       .number = ++lines->number,
			       .unterminated = length == left };
	return true;
}

struct lines *lines_preview(struct lines *lines)
{
	struct lines *preview = xcalloc(1, sizeof *preview);

	look_ahead(lines, LINES_PREVIEW_SIZE);

	const size_t least = measure_line(lines) + 1;
	const uint8_t *text = lines->ahead.at;
	size_t size = cursor_left(&lines->ahead);

	if (size >= LINES_PREVIEW_SIZE && size > least)
		for (size = MAX(least, LINES_PREVIEW_SIZE);
		     size > least && text[size - 1] != '\n' && text[size - 1] != '\r';)
			size--;
	preview->input = input_over(lines->ahead.at, size, lines_name(lines));
	preview->owns_input = true;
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

uint64_t lines_count_rejects(const struct lines *lines)
{
	return lines->reject_count;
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

bool line_is_comment(const struct line *line)
{
	size_t start = 0;

	while (start < line->length && is_blank(line->text[start]))
		start++;
	return start == line->length || line->text[start] == '#';
}
