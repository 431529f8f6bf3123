/* Records with named fields, written alike as rows of CSV or as objects in a JSON array. */
#pragma once

#include "report/format/csv.h"
#include "report/format/json.h"
#include "report/profile/rows.h"

/* Set either `csv` or `json`. */
struct fields {
	struct csv csv;
	struct json *json;
	bool has_headings;
	bool in_headings;
};

/* True once for CSV: then write any record, and its names are written in place of its values. */
bool fields_begin_headings(struct fields *fields);

void fields_begin(struct fields *fields);
void fields_end(struct fields *fields);

void fields_text(struct fields *fields, const char *name, const char *text);
void fields_number(struct fields *fields, const char *name, uint64_t number);
void fields_percent(struct fields *fields, const char *name, double percent);
void fields_bool(struct fields *fields, const char *name, bool value);

/* A field for each sort key. `row` is NULL in the headings. */
void fields_keys(struct fields *fields, const struct rows *rows, const struct row *row);

/* An array with the name, unit and totals of each event. */
void fields_write_events(struct json *json, const char *key, const struct profile *profile);
