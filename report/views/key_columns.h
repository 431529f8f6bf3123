/* The sort keys of rows as columns of a table. */
#pragma once

#include "report/format/table.h"
#include "report/profile/rows.h"

/* As perf shows them. */
void key_column_add(struct table *table, enum sort_key key);
void key_column_put(struct table *table, const struct rows *rows, const struct row *row,
		    enum sort_key key);
void key_columns_add(struct table *table, const struct rows *rows);
void key_columns_put(struct table *table, const struct rows *rows, const struct row *row);

/* For CSV and JSON: plain values, and with the symbol come "kernel" and "inlined". */
void key_fields_add(struct table *table, const struct rows *rows);
void key_fields_put(struct table *table, const struct rows *rows, const struct row *row);
