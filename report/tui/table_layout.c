#include "report/tui/table_layout.h"

#include "base/number.h"
#include "report/tui/glyph.h"
#include "report/views/overhead.h"

enum {
	KEY_WIDTH_LIMIT = 20, /* of each column but the last */
	COUNT_WIDTH = 12,
};

static void append_key(const struct table_layout *layout, size_t column, const char *value,
		       struct buffer *text)
{
	const bool is_last = column + 1 == layout->rows.key_count;
	const char *end;
	const size_t width = glyph_fit(value, is_last ? SIZE_MAX : layout->widths[column], &end);

	buffer_printf(text, "  %.*s%*s", (int)(end - value), value,
		      is_last ? 0 : (int)(layout->widths[column] - width), "");
}

static void widen(struct table_layout *layout, size_t column, const char *value)
{
	const char *end;
	const size_t width = glyph_fit(value, KEY_WIDTH_LIMIT, &end);

	layout->widths[column] = MAX(layout->widths[column], width);
}

void table_layout_init(struct table_layout *layout, const struct profile *profile,
		       const struct profile_event *event, const struct overhead_options *options)
{
	CLEANUP(buffer_fini) struct buffer value = { 0 };

	*layout = (struct table_layout){
		.event = event,
		.children = overhead_has_children(profile, event, options),
		.counts = profile_counts_calls(event) || options->show_samples,
	};
	overhead_make_rows(&layout->rows, profile, event, options);
	buffer_append_text(&layout->heading,
			   layout->children ? "  Children      Self" : "  Overhead");
	if (layout->counts)
		buffer_printf(&layout->heading, "%*s", COUNT_WIDTH,
			      profile_counts_calls(event) ? "Calls" : "Samples");
	for (size_t i = 0; i < layout->rows.key_count; i++) {
		const char *heading = sort_key_headings[layout->rows.keys[i]];

		widen(layout, i, heading);
		vector_for_each(row, &layout->rows.all) {
			buffer_clear(&value);
			rows_append_field(&value, &layout->rows, row, layout->rows.keys[i], true);
			widen(layout, i, buffer_text(&value));
		}
		append_key(layout, i, heading, &layout->heading);
	}
}

void table_layout_fini(struct table_layout *layout)
{
	rows_fini(&layout->rows);
	buffer_fini(&layout->heading);
}

void table_layout_append_row(const struct table_layout *layout, const struct row *row,
			     struct buffer *text)
{
	const struct weight *self = &row->now.self;
	CLEANUP(buffer_fini) struct buffer value = { 0 };

	buffer_printf(text, "%8.2f%%", profile_percent(layout->event, row->now.total.value));
	if (layout->children)
		buffer_printf(text, "%9.2f%%", profile_percent(layout->event, self->value));
	if (layout->counts)
		buffer_printf(text, "%*s", COUNT_WIDTH,
			      number_format_count(profile_counts_calls(layout->event)
							  ? self->calls
							  : self->samples)
				      .text);
	for (size_t i = 0; i < layout->rows.key_count; i++) {
		buffer_clear(&value);
		rows_append_field(&value, &layout->rows, row, layout->rows.keys[i], true);
		append_key(layout, i, buffer_text(&value), text);
	}
}
