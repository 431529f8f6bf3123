/* Small helpers for C strings, above all for showing untrusted ones. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

static inline bool text_equal(const char *left, const char *right)
{
	return strcmp(left, right) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An ASCII letter, digit or underscore. */
static inline bool text_is_name_part(char character)
{
	return (unsigned char)((character | 0x20) - 'a') < 26 || character == '_' ||
	       (unsigned char)(character - '0') < 10;
}

bool text_ends_with(const char *text, const char *suffix);

/* What follows the last slash. */
const char *text_base_name(const char *path);

/* The length of the character at `text`, or 0 at the end and where it is not valid UTF-8. */
size_t text_decode_utf8(const char *text, uint32_t *code_point);

/* Of valid UTF-8. */
size_t text_count_characters(const char *text);

/* Whether a terminal would act on it: C0 and C1 controls, and marks that reorder or break lines. */
bool text_is_control(uint32_t code_point);

/* Appends a character as UTF-8; U+FFFD in place of NUL and of a number that is no character. */
void text_append_character(struct buffer *out, uint32_t character);

/* Appends valid UTF-8, with each byte of a control character or of invalid input as "\xNN". */
void text_append_printable(struct buffer *out, const char *text);

/* Appends one word that a POSIX shell reads back unchanged. */
void text_append_shell_word(struct buffer *out, const char *word);

/* Appends two lower-case digits a byte. */
void text_append_hex(struct buffer *out, const uint8_t *bytes, size_t size);
