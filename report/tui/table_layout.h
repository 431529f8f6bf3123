/* The overhead table's rows as lines of text, in columns that are narrow enough for a screen. */
#pragma once

#include "report/views/overhead.h"

struct table_layout {
	const struct profile_event *event;
	struct rows rows;
	bool children;
	bool counts; /* a column of exact calls or of bytes, or of samples for -n */
	size_t widths[SORT_KEY_COUNT];
};

/* Borrows its arguments. */
void table_layout_init(struct table_layout *layout, const struct profile *profile,
		       const struct profile_event *event, const struct overhead_options *options);
void table_layout_fini(struct table_layout *layout);

/* These fit a line into `width` columns. A row follows a mark of one character in `text`. */
void table_layout_append_heading(const struct table_layout *layout, size_t width,
				 struct buffer *text);
void table_layout_append_row(const struct table_layout *layout, const struct row *row, size_t width,
			     struct buffer *text);
