/*
 * The one reader of lines. LF, CRLF and CR all end a line. Text is UTF-8, which is not copied, or
 * UTF-16 that starts with its byte-order mark. This also counts the lines that a parser could not
 * understand, so that every text format reports them alike.
 */
#pragma once

#include "base/input.h"
#include "base/scan.h"

enum {
	LINE_LENGTH_LIMIT = 16 * 1024 * 1024,
	/* How much text lines_preview() sees, unless one line is longer. */
	LINES_PREVIEW_SIZE = 256 * 1024,
};

/* Not ended by a NUL, and it may hold some. It has no line end and no blanks at its end. */
struct line {
	const char *text;
	size_t length;
	uint64_t number;   /* from 1 */
	bool unterminated; /* the input ended inside it, so it may be cut */
};

static inline struct scan line_scan(const struct line *line)
{
	return scan_over(line->text, line->length);
}

/* The whole lines at the start of a piece of a file. */
struct cursor lines_whole(struct cursor piece);

/* Consumes the first line of text in memory, and gives it without its end or a byte-order mark. */
struct cursor line_take(struct cursor *text);

struct lines;

/* Borrows the input, which stands at the start of the text. NULL if iconv cannot read it. */
struct lines *lines_new(struct input *input, struct error *error);
void lines_free(struct lines *lines);
DEFINE_FREEP(lines);

/* The line lasts until the next call. False at the end, or at a line over the limit. */
bool lines_next(struct lines *lines, struct line *line);

/* A reader of its own over the first whole lines, which consumes nothing of `lines`. */
struct lines *lines_preview(struct lines *lines);

/* Notes a line that could not be understood. */
void lines_reject(struct lines *lines, const struct line *line);
uint64_t lines_count_rejects(const struct lines *lines);

/*
 * After the last line, call this until it returns NULL. It gives the text for an EVENT_WARNING
 * about each of the first rejected lines, the number of the others, and an early end.
 */
const char *lines_next_warning(struct lines *lines);

/* For messages. */
const char *lines_name(const struct lines *lines);

/* Whether it is blank or starts with #. A name can start so too: try it as data first. */
bool line_is_comment(const struct line *line);
