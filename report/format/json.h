/*
 * Writes JSON as it goes, and places the commas. Start with `struct json json = { out };`. Each
 * value takes its key, which is NULL in an array and at the top.
 *
 * Any bytes are safe in a string: what is not UTF-8 becomes U+FFFD, and '<', '>', '&' and control
 * characters are escaped, so the text can stand in a script element or go to a terminal.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
	FILE *out;
	unsigned line_depth; /* values nested this deep or less get a line of their own */
	unsigned depth;
	bool after_value;
};

void json_begin_object(struct json *json, const char *key);
void json_begin_array(struct json *json, const char *key);

/* The outermost end also ends the line. */
void json_end_object(struct json *json);
void json_end_array(struct json *json);

/* NULL is written as null, and so is a real that is not finite. */
void json_string(struct json *json, const char *key, const char *text);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);
void json_real(struct json *json, const char *key, double value, int decimals);
void json_bool(struct json *json, const char *key, bool value);

/* A string for people to read, which spells control characters and stray bytes as "\xNN". */
void json_printable(struct json *json, const char *key, const char *text);
