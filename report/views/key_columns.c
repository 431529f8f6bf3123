#include "report/views/key_columns.h"

void key_column_add(struct table *table, enum sort_key key)
{
	table_add_column(table,
			 (struct column){ .heading = sort_key_headings[key], .kind = COLUMN_TEXT });
}

void key_column_put(struct table *table, const struct rows *rows, const struct row *row,
		    enum sort_key key)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	rows_append_field(&text, rows, row, key, true);
	table_put_text(table, buffer_text(&text));
}

void key_columns_add(struct table *table, const struct rows *rows)
{
	for (size_t i = 0; i < rows->key_count; i++)
		key_column_add(table, rows->keys[i]);
}

void key_columns_put(struct table *table, const struct rows *rows, const struct row *row)
{
	for (size_t i = 0; i < rows->key_count; i++)
		key_column_put(table, rows, row, rows->keys[i]);
}

static bool is_number(enum sort_key key)
{
	return key == SORT_PID || key == SORT_TID || key == SORT_CPU;
}

void key_fields_add(struct table *table, const struct rows *rows)
{
	static const struct column flags[] = {
		{ .key = "kernel", .kind = COLUMN_BOOL },
		{ .key = "inlined", .kind = COLUMN_BOOL },
	};

	for (size_t i = 0; i < rows->key_count; i++)
		table_add_column(table,
				 (struct column){ .key = sort_key_names[rows->keys[i]],
						  .kind = is_number(rows->keys[i]) ? COLUMN_ID
										   : COLUMN_TEXT });
	if (rows_use_key(rows, SORT_SYMBOL))
		table_add_columns(table, flags, ARRAY_COUNT(flags));
}

void key_fields_put(struct table *table, const struct rows *rows, const struct row *row)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	const uint32_t flags = profile_function(rows->profile, rows_function(rows, row))->flags;

	for (size_t i = 0; i < rows->key_count; i++) {
		buffer_clear(&text);
		rows_append_field(&text, rows, row, rows->keys[i], false);
		if (is_number(rows->keys[i]))
			table_put(table, (uint64_t)strtoll(buffer_text(&text), NULL, 10));
		else
			table_put_text(table, buffer_text(&text));
	}
	if (rows_use_key(rows, SORT_SYMBOL)) {
		table_put(table, !!(flags & FUNCTION_IN_KERNEL));
		table_put(table, !!(flags & FUNCTION_INLINED));
	}
}
