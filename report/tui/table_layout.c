#include "report/tui/table_layout.h"

#include "base/number.h"
#include "report/tui/browser.h"
#include "report/tui/glyph.h"
#include "report/views/overhead.h"

enum {
	KEY_WIDTH_LIMIT = 20, /* of each column but the last */
	COUNT_WIDTH = 12,
	PERCENT_WIDTH = 10,
	GAP = 2,
	SYMBOL_PREFIX_WIDTH = 4, /* "[.] " */
};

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
		.counts = profile_counts_calls(event) || options->show_samples ||
			  event->unit == UNIT_BYTES,
	};
	overhead_make_rows(&layout->rows, profile, event, options);
	for (size_t i = 0; i < layout->rows.key_count; i++) {
		widen(layout, i, sort_key_headings[layout->rows.keys[i]]);
		vector_for_each(row, &layout->rows.all) {
			buffer_clear(&value);
			rows_append_field(&value, &layout->rows, row, layout->rows.keys[i], true);
			widen(layout, i, buffer_text(&value));
		}
	}
}

void table_layout_fini(struct table_layout *layout)
{
	rows_fini(&layout->rows);
}

/* The columns before the last share what its name leaves of the screen. */
static size_t key_width(const struct table_layout *layout, size_t column, size_t width)
{
	const size_t others = layout->rows.key_count - 1;
	const size_t taken = PERCENT_WIDTH * (layout->children ? 2u : 1u) +
			     (size_t)(layout->counts ? COUNT_WIDTH : 0) +
			     GAP * layout->rows.key_count + SYMBOL_PREFIX_WIDTH + LEAST_NAME_WIDTH;
	const size_t room = width - MIN(width, taken);
	size_t wanted = 0;

	for (size_t i = 0; i < others; i++)
		wanted += layout->widths[i];
	return wanted <= room ? layout->widths[column] : layout->widths[column] * room / wanted;
}

static void append_key(const struct table_layout *layout, size_t column, const char *value,
		       size_t width, struct buffer *text)
{
	const bool is_last = column + 1 == layout->rows.key_count;
	const size_t limit = is_last ? SIZE_MAX : key_width(layout, column, width);
	const char *end;
	const size_t used = glyph_fit(value, limit, &end);

	if (limit)
		buffer_printf(text, "%*s%.*s%*s", GAP, "", (int)(end - value), value,
			      is_last ? 0 : (int)(limit - used), "");
}

void table_layout_append_heading(const struct table_layout *layout, size_t width,
				 struct buffer *text)
{
	buffer_append_text(text, layout->children ? "  Children      Self" : "  Overhead");
	if (layout->counts)
		buffer_printf(text, "%*s", COUNT_WIDTH,
			      layout->event->unit == UNIT_BYTES
				      ? "Self size"
				      : profile_traits(layout->event)->count_name);
	for (size_t i = 0; i < layout->rows.key_count; i++)
		append_key(layout, i, sort_key_headings[layout->rows.keys[i]], width, text);
}

/* As rows_append_field(), but a function's name is fitted into its column. */
static void append_value(const struct table_layout *layout, const struct row *row, size_t column,
			 size_t room, struct buffer *value)
{
	struct rows rows = layout->rows;
	const struct function *function = profile_function(rows.profile, rows_function(&rows, row));
	const size_t suffix = strlen(function_suffix(function));

	room -= MIN(room, SYMBOL_PREFIX_WIDTH);
	rows.name_width = MAX(
		room >= LEAST_NAME_WIDTH + suffix ? room - suffix : MIN(room, LEAST_NAME_WIDTH), 1);
	rows_append_field(value, &rows, row, rows.keys[column], true);
}

void table_layout_append_row(const struct table_layout *layout, const struct row *row, size_t width,
			     struct buffer *text)
{
	const struct weight *self = &row->now.self;
	CLEANUP(buffer_fini) struct buffer value = { 0 };

	buffer_printf(text, "%8.2f%%", profile_percent(layout->event, row->now.total.value));
	if (layout->children)
		buffer_printf(text, "%9.2f%%", profile_percent(layout->event, self->value));
	if (layout->counts && layout->event->unit == UNIT_BYTES)
		buffer_printf(text, "%*s", COUNT_WIDTH, number_format_size(self->value).text);
	else if (layout->counts)
		buffer_printf(text, "%*s", COUNT_WIDTH,
			      number_format_count(profile_counts_calls(layout->event)
							  ? self->calls
							  : self->samples)
				      .text);
	for (size_t i = 0; i < layout->rows.key_count; i++) {
		const char *end;
		const size_t used = glyph_fit(buffer_text(text), SIZE_MAX, &end) + GAP;
		const size_t room = i + 1 < layout->rows.key_count ? key_width(layout, i, width)
								   : width - MIN(width, used);

		buffer_clear(&value);
		append_value(layout, row, i, room, &value);
		append_key(layout, i, buffer_text(&value), width, text);
	}
}
