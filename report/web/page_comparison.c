/* Every change that a differential page can show, so that its script judges none. */
#include "report/profile/comparison.h"
#include "report/profile/measure.h"
#include "report/web/box_tree.h"
#include "report/web/page_data.h"

enum {
	AMOUNT_DECIMALS = 3,
	SCALE_DECIMALS = 12,
};

/* The script's sums are exact up to here. */
#define MAX_SAFE_INTEGER ((UINT64_C(1) << 53) - 1)

/* What the page shows of a change. Many boxes have the same. */
struct shown_change {
	double base;
	double now;
	uint64_t verdict; /* enum verdict, as wide as leaves no padding in the key */
};

/* A box's weights over all runs, as the script adds them up. */
struct sums {
	uint64_t base;
	uint64_t now;
};

/* Boxes with equal sums have one change, unless their runs or their samples differ. */
struct usual_change {
	struct sums sums;
	uint32_t change;
};

struct writer {
	struct json *json;
	const struct profile *profile;
	const struct profile_event *event;
	bool relative;
	struct key_set changes; /* change 0 is that of what neither side has */
	struct key_set sums;
	VECTOR(struct usual_change) usual; /* by id in `sums` */
};

static uint32_t intern_change(struct writer *writer, const struct change *change)
{
	const struct shown_change shown = { .base = change->base,
					    .now = change->now,
					    .verdict = change->verdict };

	return key_set_intern(&writer->changes, &shown, sizeof shown);
}

static void write_by_function(struct writer *writer, const char *key, const struct rows *rows,
			      const change_list *changes)
{
	AUTO_FREE uint32_t *ids = xcalloc(writer->profile->functions.count, sizeof *ids);

	for (size_t i = 0; i < changes->count; i++)
		ids[rows_function(rows, &rows->all.items[i])] =
			intern_change(writer, &changes->items[i]);
	json_begin_array(writer->json, key);
	for (size_t i = 0; i < writer->profile->functions.count; i++)
		json_unsigned(writer->json, NULL, ids[i]);
	json_end_array(writer->json);
}

static void write_functions(struct writer *writer)
{
	static const struct row_options options = { .children = CHOICE_YES };
	CLEANUP(comparison_fini) struct comparison comparison;

	comparison_init(&comparison, writer->profile, writer->event, &options, writer->relative);
	json_unsigned(writer->json, "whole", intern_change(writer, &comparison.total));
	write_by_function(writer, "self", &comparison.rows, &comparison.selves);
	if (comparison.totals.count)
		write_by_function(writer, "total", &comparison.rows, &comparison.totals);
}

static struct sums sums_of(const struct writer *writer, const struct change *change)
{
	return (struct sums){ .base = measure_of(writer->event, &change->base_sum),
			      .now = measure_of(writer->event, &change->now_sum) };
}

/* Whether the script finds this change from the box's sums, as Comparison.ofBox() does. */
static bool follows_from_sums(struct writer *writer, const struct change *change,
			      const struct change *above)
{
	const struct sums sums = sums_of(writer, change), sums_above = sums_of(writer, above);
	const uint32_t shown = intern_change(writer, change);

	if (MAX(sums.base, sums.now) > MAX_SAFE_INTEGER)
		return false;

	const uint32_t id = key_set_intern(&writer->sums, &sums, sizeof sums);

	if (id == writer->usual.count)
		vector_push(&writer->usual, (struct usual_change){ .sums = sums, .change = shown });
	if (sums.base == sums_above.base && sums.now == sums_above.now)
		return shown == intern_change(writer, above);
	return shown == writer->usual.items[id].change;
}

/* Writes only the root, the boxes whose change does not follow, and those on the way to them. */
static void write_boxes(struct writer *writer, const char *key, const struct box_tree *tree)
{
	struct row {
		struct box box;
		uint32_t change;
	};
	CLEANUP(vector_fini) change_list changes = { 0 };
	CLEANUP(vector_fini) VECTOR(struct row) rows = { 0 };
	const struct box *boxes = tree->boxes.items;
	AUTO_FREE bool *is_written = xcalloc(tree->boxes.count, sizeof *is_written);
	AUTO_FREE uint32_t *row_of = xcalloc(tree->boxes.count, sizeof *row_of);

	box_tree_measure(&changes, tree, writer->event, writer->relative);
	is_written[0] = true;
	for (size_t i = tree->boxes.count; i--;) {
		is_written[i] |= !follows_from_sums(writer, &changes.items[i],
						    &changes.items[boxes[i].above]);
		is_written[boxes[i].above] |= is_written[i];
	}
	for (size_t i = 0; i < tree->boxes.count; i++) {
		if (!is_written[i])
			continue;
		row_of[i] = (uint32_t)rows.count;
		vector_push(&rows,
			    (struct row){ .box = boxes[i],
					  .change = intern_change(writer, &changes.items[i]) });
		vector_last(&rows).box.above = row_of[boxes[i].above];
	}
	json_begin_object(writer->json, key);
	page_write_column(writer->json, "above", &rows, box.above);
	page_write_column(writer->json, "depth", &rows, box.depth);
	page_write_column(writer->json, "function", &rows, box.function);
	page_write_column(writer->json, "change", &rows, change);
	json_end_object(writer->json);
}

static void write_trees(struct writer *writer)
{
	CLEANUP(box_tree_fini) struct box_tree top_down = { 0 };
	CLEANUP(box_tree_fini) struct box_tree inverted = { 0 };

	box_trees_build(&top_down, &inverted, writer->profile, writer->event);
	write_boxes(writer, "topDown", &top_down);
	write_boxes(writer, "inverted", &inverted);
	json_begin_object(writer->json, "usual");
	page_write_column(writer->json, "base", &writer->usual, sums.base);
	page_write_column(writer->json, "now", &writer->usual, sums.now);
	page_write_column(writer->json, "change", &writer->usual, change);
	json_end_object(writer->json);
}

/* As `changes` in page/data.js. */
static void write_changes(struct writer *writer)
{
	struct json *json = writer->json;

	json_begin_array(json, "changes");
	for (uint32_t id = 0; id < key_set_count(&writer->changes); id++) {
		const struct shown_change *shown = key_set_at(&writer->changes, id, sizeof *shown);
		const struct change change = { .base = shown->base,
					       .now = shown->now,
					       .verdict = (enum verdict)shown->verdict };

		json_begin_array(json, NULL);
		json_real(json, NULL, change.base, AMOUNT_DECIMALS);
		json_real(json, NULL, change.now, AMOUNT_DECIMALS);
		json_bool(json, NULL, change.verdict != VERDICT_NOISE);
		json_string(json, NULL, change_verdict_name(writer->event, &change));
		json_string(json, NULL, change_format_amount(writer->event, change.base).text);
		json_string(json, NULL, change_format_amount(writer->event, change.now).text);
		json_string(json, NULL, change_format_ratio(&change).text);
		json_end_array(json);
	}
	json_end_array(json);
}

void page_write_comparison(struct json *json, const struct page *page,
			   const struct profile_event *event)
{
	struct writer writer = { .json = json,
				 .profile = page->profile,
				 .event = event,
				 .relative = page->options->filter->relative };

	intern_change(&writer, &(struct change){ 0 });
	json_real(json, "scale", measure_base_scale(event, writer.relative), SCALE_DECIMALS);
	json_bool(json, "relative", writer.relative);
	write_functions(&writer);
	write_trees(&writer);
	write_changes(&writer);
	key_set_fini(&writer.changes);
	key_set_fini(&writer.sums);
	vector_fini(&writer.usual);
}
