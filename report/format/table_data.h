/* Tables for programs: CSV and JSON, with the columns' keys for names. */
#pragma once

#include "report/format/json.h"
#include "report/format/table.h"

/* A share in percent, as the profile's views give it. */
#define SHARE_COLUMN(name)                                                                         \
	{                                                                                          \
		.key = (name), .kind = COLUMN_REAL, .decimals = 4                                  \
	}

void table_write_csv(FILE *out, const struct table *table);

/* An array with an object for each row. */
void table_write_json(struct json *json, const char *key, const struct table *table);

void table_write_json_row(struct json *json, const char *key, const struct table *table,
			  size_t row);
