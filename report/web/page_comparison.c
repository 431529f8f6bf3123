/* Every change that a differential page can show, so that its script judges none. */
#include "report/profile/call_tree.h"
#include "report/profile/comparison.h"
#include "report/profile/measure.h"
#include "report/web/page_data.h"

enum {
	AMOUNT_DECIMALS = 3,
	SCALE_DECIMALS = 12,
};

/* What the page shows of a change. Many boxes have the same. */
struct shown_change {
	double base;
	double now;
	uint64_t verdict; /* enum verdict, as wide as leaves no padding in the key */
};

struct writer {
	struct json *json;
	const struct profile *profile;
	const struct profile_event *event;
	bool relative;
	struct key_set changes; /* change 0 is that of what neither side has */
};

/* An entry on its way from its innermost function to the root. */
struct climb {
	uint32_t entry;
	node_id rest; /* in the top-down tree: the callers that are still to come */
};

typedef VECTOR(struct climb) climb_list;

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

/* Most boxes are an only child with the change of their parent, and those are left out. */
static void write_boxes(struct writer *writer, const char *key, const struct call_tree *tree)
{
	struct box {
		uint32_t above; /* the nearest box that is written */
		uint32_t depth;
		function_id function;
		uint32_t change;
	};
	CLEANUP(vector_fini) change_list changes = { 0 };
	CLEANUP(vector_fini) VECTOR(struct box) boxes = { 0 };
	AUTO_FREE uint32_t *box_of = xcalloc(tree->nodes.count, sizeof *box_of);
	uint32_t depth = 0;

	change_of_nodes(&changes, writer->event, writer->relative, tree);
	vector_push(&boxes, (struct box){ .change = intern_change(writer, changes.items) });
	for (node_id id = 0; (id = call_tree_next(tree, id, true, &depth));) {
		const struct call_node *node = call_tree_node(tree, id);
		const struct box box = { .above = box_of[node->parent],
					 .depth = depth,
					 .function = node->function,
					 .change = intern_change(writer, &changes.items[id]) };
		const bool is_only_child = call_tree_node(tree, node->parent)->first_child == id &&
					   !node->next_sibling;

		box_of[id] = box.above;
		if (is_only_child && box.change == boxes.items[box.above].change)
			continue;
		box_of[id] = (uint32_t)boxes.count;
		vector_push(&boxes, box);
	}
	json_begin_object(writer->json, key);
	page_write_column(writer->json, "above", &boxes, above);
	page_write_column(writer->json, "depth", &boxes, depth);
	page_write_column(writer->json, "function", &boxes, function);
	page_write_column(writer->json, "change", &boxes, change);
	json_end_object(writer->json);
}

/* Takes each entry one caller further, and drops those whose box cannot fork any more. */
static void climb_once(struct call_tree *inverted, const struct call_tree *top_down,
		       climb_list *climbs)
{
	struct box {
		bool is_reached;
		bool forks;
		node_id rest;
	};
	const size_t first = inverted->nodes.count;
	AUTO_FREE struct box *boxes = xcalloc(climbs->count, sizeof *boxes);
	size_t kept = 0;

	vector_for_each(climb, climbs) {
		const struct call_node *caller = call_tree_node(top_down, climb->rest);
		node_id *leaf = &inverted->leaves.items[climb->entry];

		*leaf = call_tree_intern_child(inverted, *leaf, caller->function);
		climb->rest = caller->parent;

		struct box *box = &boxes[*leaf - first];

		box->forks |= box->is_reached && box->rest != climb->rest;
		box->is_reached = true;
		box->rest = climb->rest;
	}
	vector_for_each(climb, climbs)
		if (climb->rest && boxes[inverted->leaves.items[climb->entry] - first].forks)
			climbs->items[kept++] = *climb;
	climbs->count = kept;
}

/*
 * A whole inverted tree has a node for nearly every frame of every stack. This one ends where a
 * box holds only one stack, since all boxes beyond that have the same change.
 */
static void invert(struct call_tree *inverted, const struct call_tree *top_down)
{
	CLEANUP(vector_fini) climb_list climbs = { 0 };

	call_tree_clear(inverted);
	vector_extend_to(&inverted->leaves, top_down->leaves.count);
	for (uint32_t i = 0; i < top_down->leaves.count; i++)
		vector_push(&climbs,
			    (struct climb){ .entry = i, .rest = top_down->leaves.items[i] });
	while (climbs.count)
		climb_once(inverted, top_down, &climbs);
}

static void write_trees(struct writer *writer)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	CLEANUP(call_tree_fini) struct call_tree top_down = { 0 };
	CLEANUP(call_tree_fini) struct call_tree inverted = { 0 };

	for (const struct profile_event *side = writer->event; side; side = side->base)
		vector_for_each(entry, &side->entries)
			vector_push(&entries, *entry);
	call_tree_build(&top_down, writer->profile, entries.items, entries.count,
			(struct call_tree_shape){ .mark_cut = true });
	invert(&inverted, &top_down);
	write_boxes(writer, "topDown", &top_down);
	write_boxes(writer, "inverted", &inverted);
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
	write_functions(&writer);
	write_trees(&writer);
	write_changes(&writer);
	key_set_fini(&writer.changes);
}
