/*
 * Writes CSV, quoted as RFC 4180 says, with lines that end in a line feed. Start with
 * `struct csv csv = { out };`.
 *
 * Any bytes are safe in a text: control characters and what is not UTF-8 become "\xNN", and a text
 * that a spreadsheet would take for a formula gets a leading apostrophe.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct csv {
	FILE *out;
	bool after_field;
};

void csv_text(struct csv *csv, const char *text);
void csv_unsigned(struct csv *csv, uint64_t value);
void csv_signed(struct csv *csv, int64_t value);
void csv_real(struct csv *csv, double value, int decimals);
void csv_end_row(struct csv *csv);
