#include "report/profile/comparison.h"

#include "report/profile/waiter.h"

struct row_weigher {
	struct rows *rows;
	unsigned content; /* enum rows_content */
};

static void weigh_rows(void *context, const struct profile_event *side, size_t first, size_t count,
		       weight_list *weights)
{
	const struct row_weigher *weigher = context;
	struct rows *rows = weigher->rows;
	struct profile_event run = *side;

	memset(&run.entries, 0, sizeof run.entries);
	for (size_t i = first; i < first + count; i++) {
		struct entry entry = side->entries.items[i];

		if (weigher->content == ROWS_SELF && entry.flags & ENTRY_WAITING)
			entry.path = waiter_path(rows->profile, entry.path);
		vector_push(&run.entries, entry);
	}
	rows_add_event(rows, &run, weigher->content);
	vector_fini(&run.entries);
	vector_for_each(row, &rows->all) {
		vector_push(weights, row->now.total);
		row->now = (struct row_weights){ 0 };
	}
}

static void measure_rows(struct comparison *comparison, change_list *changes, unsigned content)
{
	change_measure_each(changes, comparison->event, comparison->relative, weigh_rows,
			    &(struct row_weigher){ .rows = &comparison->rows, .content = content });
}

void comparison_init(struct comparison *comparison, const struct profile *profile,
		     const struct profile_event *event, const struct row_options *options,
		     bool relative)
{
	static const enum sort_key keys[] = { SORT_SYMBOL };

	*comparison = (struct comparison){
		.event = event,
		.relative = relative,
		.total = change_of_total(event, relative),
	};
	rows_init(&comparison->rows, profile, options, keys, ARRAY_COUNT(keys));
	measure_rows(comparison, &comparison->selves, ROWS_SELF);
	/* A sum of calls over a function's callees means nothing. */
	if (options->children == CHOICE_YES && event->unit != UNIT_CALLS)
		measure_rows(comparison, &comparison->totals, ROWS_TOTALS);
	vector_extend_to(&comparison->selves, comparison->rows.all.count);
}

void comparison_fini(struct comparison *comparison)
{
	rows_fini(&comparison->rows);
	vector_fini(&comparison->selves);
	vector_fini(&comparison->totals);
}

double comparison_percent(const struct comparison *comparison, double amount)
{
	const double whole =
		comparison->total.base > 0 ? comparison->total.base : comparison->total.now;

	return whole > 0 ? 100 * amount / whole : 0;
}
