#include "report/profile/call_tree.h"

/* Where a path led, below the node `top`. */
struct placed_path {
	node_id top;
	node_id node; /* 0 until it is placed */
};

struct builder {
	struct call_tree *tree;
	const struct profile *profile;
	const struct call_tree_labels *labels; /* NULL for functions */
	struct placed_path *placed;
	VECTOR(uint32_t) pending;
};

void call_tree_fini(struct call_tree *tree)
{
	vector_fini(&tree->nodes);
	vector_fini(&tree->leaves);
	map_fini(&tree->later_children);
}

void call_tree_clear(struct call_tree *tree)
{
	map_fini(&tree->later_children);
	tree->nodes.count = tree->leaves.count = 0;
	vector_extend_to(&tree->nodes, 1);
}

static void builder_init(struct builder *builder, struct call_tree *tree,
			 const struct profile *profile, size_t count,
			 const struct call_tree_labels *labels)
{
	*builder = (struct builder){
		.tree = tree,
		.profile = profile,
		.labels = labels,
		.placed = xcalloc(profile->paths.count, sizeof *builder->placed),
	};
	call_tree_clear(tree);
	vector_extend_to(&tree->leaves, count);
}

static void builder_fini(struct builder *builder)
{
	map_fini(&builder->tree->later_children);
	free(builder->placed);
	vector_fini(&builder->pending);
}

/* The first child stays first. */
static node_id add_child(struct call_tree *tree, node_id parent, uint32_t label)
{
	const node_id child = (node_id)tree->nodes.count;

	vector_push(&tree->nodes, (struct call_node){ .function = label, .parent = parent });

	struct call_node *nodes = tree->nodes.items;
	node_id *link = nodes[parent].first_child ? &nodes[nodes[parent].first_child].next_sibling
						  : &nodes[parent].first_child;

	nodes[child].next_sibling = *link;
	return *link = child;
}

/* Most nodes have one child, which is found without hashing. */
node_id call_tree_intern_child(struct call_tree *tree, node_id parent, uint32_t label)
{
	const node_id first = call_tree_node(tree, parent)->first_child;
	const uint64_t key = (uint64_t)parent << 32 | label;
	node_id child;

	if (!first)
		return add_child(tree, parent, label);
	if (call_tree_node(tree, first)->function == label)
		return first;
	child = (node_id)map_get(&tree->later_children, key);
	if (!child) {
		child = add_child(tree, parent, label);
		map_set(&tree->later_children, key, child);
	}
	return child;
}

static uint32_t path_label(const struct builder *builder, path_id path)
{
	return builder->labels
		       ? builder->labels
				 ->of_locations[profile_path(builder->profile, path)->location]
		       : profile_path_function(builder->profile, path);
}

/* Visits only the part of the path that is new below `top`, so shared callers cost nothing. */
static node_id place_path(struct builder *builder, node_id top, path_id path)
{
	struct placed_path *placed = builder->placed;
	node_id node;

	for (; path && !(placed[path].node && placed[path].top == top);
	     path = profile_path(builder->profile, path)->callers)
		vector_push(&builder->pending, path);
	node = path ? placed[path].node : top;
	while (builder->pending.count) {
		path = builder->pending.items[--builder->pending.count];
		if (!builder->labels || builder->labels->merged)
			node = call_tree_intern_child(builder->tree, node,
						      path_label(builder, path));
		else
			node = add_child(builder->tree, node, path_label(builder, path));
		placed[path] = (struct placed_path){ top, node };
	}
	return node;
}

static node_id add_weight(struct builder *builder, node_id node, const struct weight *weight)
{
	weight_add(&builder->tree->nodes.items[node].self, weight);
	return node;
}

static void sum_totals(struct call_tree *tree)
{
	for (size_t id = tree->nodes.count; id--;) {
		struct call_node *node = &tree->nodes.items[id];
		struct call_node *parent = &tree->nodes.items[node->parent];

		weight_add(&node->total, &node->self);
		if (id) {
			parent->total.samples += node->total.samples;
			parent->total.value += node->total.value;
		}
	}
}

/* Lists the functions that the shape keeps of an entry, innermost first, in `pending`. */
static void list_functions(struct builder *builder, const struct entry *entry,
			   struct call_tree_shape shape)
{
	const struct profile *profile = builder->profile;
	bool reached = !shape.from;
	size_t through_outermost = 0;

	builder->pending.count = 0;
	for (path_id path = entry->path; path; path = profile_path(profile, path)->callers) {
		const function_id function = profile_path_function(profile, path);

		reached |= function == shape.from;
		if (reached || !shape.inverted)
			vector_push(&builder->pending, function);
		if (function == shape.from)
			through_outermost = builder->pending.count;
	}
	if (!reached || !shape.inverted) {
		builder->pending.count = through_outermost;
		return;
	}
	if (shape.mark_cut && entry->flags & ENTRY_CUT)
		vector_push(&builder->pending, profile->cut_marker);
	if (shape.by_command && *profile_thread(profile, entry->thread)->comm)
		vector_push(&builder->pending, profile_thread(profile, entry->thread)->marker);
}

static node_id add_reshaped(struct builder *builder, const struct entry *entry,
			    struct call_tree_shape shape)
{
	struct weight weight = entry->weight;
	node_id node = 0;
	size_t count;

	list_functions(builder, entry, shape);
	count = builder->pending.count;
	for (size_t i = 0; i < count; i++) {
		const function_id function =
			builder->pending.items[shape.inverted ? i : count - 1 - i];

		node = call_tree_intern_child(builder->tree, node, function);
		/* Inverted, each node counts the calls that came by its way. */
		if (shape.inverted && builder->pending.items[0] ==
					      profile_path_function(builder->profile, entry->path))
			builder->tree->nodes.items[node].total.calls += weight.calls;
	}
	if (shape.inverted)
		weight.calls = 0;
	return count ? add_weight(builder, node, &weight) : 0;
}

static node_id add_whole(struct builder *builder, const struct entry *entry,
			 struct call_tree_shape shape)
{
	const struct profile *profile = builder->profile;
	node_id top = 0;

	if (shape.by_command && *profile_thread(profile, entry->thread)->comm)
		top = call_tree_intern_child(builder->tree, top,
					     profile_thread(profile, entry->thread)->marker);
	if (shape.mark_cut && entry->flags & ENTRY_CUT)
		top = call_tree_intern_child(builder->tree, top, profile->cut_marker);
	return add_weight(builder, place_path(builder, top, entry->path), &entry->weight);
}

struct ranked_child {
	uint64_t value;
	const char *name;
	node_id node;
};

static int compare_children(const void *left, const void *right)
{
	const struct ranked_child *a = left, *b = right;

	if (a->value != b->value)
		return COMPARE(b->value, a->value);
	return a->name == b->name ? COMPARE(a->node, b->node) : strcmp(a->name, b->name);
}

static void order_children(struct call_tree *tree, const struct profile *profile)
{
	CLEANUP(vector_fini) VECTOR(struct ranked_child) children = { 0 };
	struct call_node *nodes = tree->nodes.items;

	vector_for_each(parent, &tree->nodes) {
		node_id *link = &parent->first_child;

		if (!*link || !nodes[*link].next_sibling)
			continue;
		children.count = 0;
		for (node_id id = *link; id; id = nodes[id].next_sibling)
			vector_push(&children,
				    (struct ranked_child){
					    nodes[id].total.value,
					    profile_function(profile, nodes[id].function)->name,
					    id });
		vector_sort(&children, compare_children);
		vector_for_each(child, &children) {
			*link = child->node;
			link = &nodes[child->node].next_sibling;
		}
		*link = 0;
	}
}

void call_tree_build(struct call_tree *tree, const struct profile *profile,
		     const struct entry *entries, size_t count, struct call_tree_shape shape)
{
	CLEANUP(builder_fini) struct builder builder;

	builder_init(&builder, tree, profile, count, NULL);
	for (size_t i = 0; i < count; i++)
		tree->leaves.items[i] = shape.inverted || shape.from
						? add_reshaped(&builder, &entries[i], shape)
						: add_whole(&builder, &entries[i], shape);
	sum_totals(tree);
	order_children(tree, profile);
}

/* The entries' indexes, with those of one label together, so that they share their callers. */
static uint32_t *group_entries(const uint32_t *labels, size_t count)
{
	CLEANUP(vector_fini) VECTOR(uint32_t) starts = { 0 };
	uint32_t *order = xcalloc(count, sizeof *order);

	for (size_t i = 0; i < count; i++) {
		vector_extend_to(&starts, (size_t)labels[i] + 2);
		starts.items[labels[i] + 1]++;
	}
	for (size_t label = 1; label < starts.count; label++)
		starts.items[label] += starts.items[label - 1];
	for (uint32_t i = 0; i < count; i++)
		order[starts.items[labels[i]]++] = i;
	return order;
}

void call_tree_build_labelled(struct call_tree *tree, const struct profile *profile,
			      const struct entry *entries, size_t count,
			      const struct call_tree_labels *labels)
{
	AUTO_FREE uint32_t *order =
		labels->of_entries ? group_entries(labels->of_entries, count) : NULL;
	CLEANUP(builder_fini) struct builder builder;

	builder_init(&builder, tree, profile, count, labels);
	for (size_t i = 0; i < count; i++) {
		const size_t index = order ? order[i] : i;
		const struct entry *entry = &entries[index];
		node_id top =
			order ? call_tree_intern_child(tree, 0, labels->of_entries[index]) : 0;

		if (labels->of_cut && entry->flags & ENTRY_CUT)
			top = call_tree_intern_child(tree, top, labels->of_cut);
		tree->leaves.items[index] = add_weight(
			&builder, place_path(&builder, top, entry->path), &entry->weight);
	}
	sum_totals(tree);
}
