#include "report/web/box_tree.h"

#include "report/profile/call_tree.h"

/* An entry on its way from its innermost function to the root. */
struct climb {
	uint32_t entry;
	node_id rest; /* in the top-down tree: the callers that are still to come */
};

typedef VECTOR(struct climb) climb_list;

/* Takes each entry one caller further, and drops those whose box cannot fork any more. */
static void climb_once(struct call_tree *inverted, const struct call_tree *top_down,
		       climb_list *climbs)
{
	struct arrival {
		bool is_reached;
		bool forks;
		node_id rest;
	};
	const size_t first = inverted->nodes.count;
	AUTO_FREE struct arrival *boxes = xcalloc(climbs->count, sizeof *boxes);
	size_t kept = 0;

	vector_for_each(climb, climbs) {
		const struct call_node *caller = call_tree_node(top_down, climb->rest);
		node_id *leaf = &inverted->leaves.items[climb->entry];

		*leaf = call_tree_intern_child(inverted, *leaf, caller->function);
		climb->rest = caller->parent;

		struct arrival *box = &boxes[*leaf - first];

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

static void condense(struct box_tree *tree, const struct call_tree *calls)
{
	AUTO_FREE uint32_t *box_of = xcalloc(calls->nodes.count, sizeof *box_of);
	AUTO_FREE bool *is_leaf = xcalloc(calls->nodes.count, sizeof *is_leaf);
	uint32_t depth = 0;

	vector_for_each(leaf, &calls->leaves)
		is_leaf[*leaf] = true;
	vector_extend_to(&tree->boxes, 1);
	for (node_id id = 0; (id = call_tree_next(calls, id, true, &depth));) {
		const struct call_node *node = call_tree_node(calls, id);
		const bool is_only_child = call_tree_node(calls, node->parent)->first_child == id &&
					   !node->next_sibling;

		box_of[id] = box_of[node->parent];
		if (is_only_child && !is_leaf[node->parent])
			continue;
		box_of[id] = (uint32_t)tree->boxes.count;
		vector_push(&tree->boxes, (struct box){ .above = box_of[node->parent],
							.depth = depth,
							.function = node->function });
	}
	vector_for_each(leaf, &calls->leaves)
		vector_push(&tree->leaves, box_of[*leaf]);
}

static void build_both_sides(struct call_tree *calls, const struct profile *profile,
			     const struct profile_event *event)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };

	for (const struct profile_event *side = event; side; side = side->base)
		vector_for_each(entry, &side->entries)
			vector_push(&entries, *entry);
	call_tree_build(calls, profile, entries.items, entries.count,
			(struct call_tree_shape){ .mark_cut = true });
}

void box_trees_build(struct box_tree *top_down, struct box_tree *inverted,
		     const struct profile *profile, const struct profile_event *event)
{
	CLEANUP(call_tree_fini) struct call_tree callees = { 0 };
	CLEANUP(call_tree_fini) struct call_tree callers = { 0 };

	build_both_sides(&callees, profile, event);
	condense(top_down, &callees);
	invert(&callers, &callees);
	condense(inverted, &callers);
}

void box_tree_fini(struct box_tree *tree)
{
	vector_fini(&tree->boxes);
	vector_fini(&tree->leaves);
}

struct weigher {
	const struct profile_event *event;
	const struct box_tree *tree;
};

static void weigh_boxes(void *context, const struct profile_event *side, size_t first, size_t count,
			weight_list *weights)
{
	const struct weigher *weigher = context;
	const struct box_tree *tree = weigher->tree;
	const size_t offset = side == weigher->event ? 0 : weigher->event->entries.count;

	vector_extend_to(weights, tree->boxes.count);
	for (size_t i = first; i < first + count; i++)
		weight_add(&weights->items[tree->leaves.items[offset + i]],
			   &side->entries.items[i].weight);
	for (size_t id = tree->boxes.count - 1; id; id--)
		weight_add(&weights->items[tree->boxes.items[id].above], &weights->items[id]);
}

void box_tree_measure(change_list *changes, const struct box_tree *tree,
		      const struct profile_event *event, bool relative)
{
	change_measure_each(changes, event, relative, weigh_boxes,
			    &(struct weigher){ .event = event, .tree = tree });
	vector_extend_to(changes, tree->boxes.count);
}
