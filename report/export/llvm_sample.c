/*
 * LLVM's sample profile, as text. A function has a count for each of its lines, and at a line where
 * another was inlined, the same again for that one.
 */
#include "base/text.h"
#include "image/naming/positions.h"
#include "image/naming/symbolize.h"
#include "report/export/export.h"

#include <inttypes.h>

struct hit {
	uint64_t address;
	image_id image;
	uint64_t count;
};

/* A function at the top, one that is inlined at a line of its parent, or with no name, just a line.
 */
struct node_key {
	uint32_t parent; /* its index plus 1, or 0 */
	uint32_t line_offset;
	uint32_t discriminator;
	string_id name;
};

struct node {
	struct node_key key;
	uint64_t count;
	size_t first_child; /* in `order` */
};

struct tree {
	struct key_set keys;
	struct string_set names;
	VECTOR(struct node) nodes;
	VECTOR(uint32_t) order; /* indexes, by parent and then as they are written */
	uint64_t placed, unplaced;
	bool has_other_compiler;
};

typedef VECTOR(struct hit) hit_list;

static void tree_fini(struct tree *tree)
{
	key_set_fini(&tree->keys);
	string_set_fini(&tree->names);
	vector_fini(&tree->nodes);
	vector_fini(&tree->order);
}

static int compare_hits(const void *left, const void *right)
{
	const struct hit *a = left, *b = right;

	return a->image != b->image ? COMPARE(a->image, b->image) : COMPARE(a->address, b->address);
}

static void find_hits(const struct profile *profile, bool in_system, hit_list *hits)
{
	const struct profile_event *event = profile->events.items;
	uint64_t carry = 0, address;

	vector_for_each(entry, &event->entries) {
		const struct location *location =
			profile_location(profile, profile_path(profile, entry->path)->location);
		const struct frame *frame = catalog_frame(profile->catalog, location->frame);
		const uint64_t period = event->nominal_period ?: MAX(event->mean_period, 1);

		if (frame->flags & FRAME_IS_RETURN ||
		    symbolize_is_system(profile->catalog, frame->image) != in_system ||
		    !image_store_address(profile->images, frame->image, frame->offset, &address))
			continue;
		carry += entry->weight.value;
		if (carry >= period)
			vector_push(hits, (struct hit){ address, frame->image, carry / period });
		carry %= period;
	}
	vector_sort(hits, compare_hits);
}

static uint32_t add_node(struct tree *tree, struct node_key key, uint64_t count)
{
	const uint32_t index = key_set_intern(&tree->keys, &key, sizeof key);

	if (index == tree->nodes.count)
		vector_push(&tree->nodes, (struct node){ .key = key });
	tree->nodes.items[index].count += count;
	return index + 1;
}

/* The format has no way to quote, and tells a name from a count by its first character. */
static bool can_write(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!text_is_name_part(*at) && !strchr("$.", *at))
			return false;
	return *name && (*name < '0' || *name > '9');
}

static bool add_positions(struct tree *tree, const position_list *positions, uint64_t count)
{
	struct node_key key = { 0 };

	vector_for_each(position, positions)
		if (!can_write(position->function))
			return false;
	vector_for_each(position, positions) {
		key.name = string_set_intern(&tree->names, position->function);
		key = (struct node_key){ add_node(tree, key, count), position->line_offset,
					 position->discriminator };
	}
	add_node(tree, key, count);
	return true;
}

static void add_hits(struct tree *tree, const struct profile *profile, const hit_list *hits)
{
	CLEANUP(vector_fini) position_list positions = { 0 };
	struct position_finder finder = { 0 };

	vector_for_each(hit, hits) {
		struct binary *binary = image_store_binary(profile->images, hit->image);

		if (binary != finder.binary)
			finder = (struct position_finder){ .binary = binary };
		if (binary && positions_find(&finder, hit->address, &positions) &&
		    add_positions(tree, &positions, hit->count)) {
			tree->placed += hit->count;
			tree->has_other_compiler |= !finder.is_from_clang;
		} else {
			tree->unplaced += hit->count;
		}
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct node *nodes = context, *a = &nodes[*(const uint32_t *)left],
			  *b = &nodes[*(const uint32_t *)right];

	if (a->key.parent != b->key.parent)
		return COMPARE(a->key.parent, b->key.parent);
	if (!a->key.parent && a->count != b->count)
		return COMPARE(b->count, a->count);
	if (a->key.line_offset != b->key.line_offset)
		return COMPARE(a->key.line_offset, b->key.line_offset);
	if (a->key.discriminator != b->key.discriminator)
		return COMPARE(a->key.discriminator, b->key.discriminator);
	return COMPARE(a->key.name, b->key.name);
}

static const struct node *node_in_order(const struct tree *tree, size_t at)
{
	return &tree->nodes.items[tree->order.items[at]];
}

static void order_nodes(struct tree *tree)
{
	for (uint32_t index = 0; index < tree->nodes.count; index++)
		vector_push(&tree->order, index);
	vector_sort_with(&tree->order, compare_nodes, tree->nodes.items);
	for (size_t at = tree->order.count; at--;)
		if (node_in_order(tree, at)->key.parent)
			tree->nodes.items[node_in_order(tree, at)->key.parent - 1].first_child = at;
}

static void write_body(FILE *out, const struct tree *tree, const struct node *function, int depth)
{
	const uint32_t number = (uint32_t)(function - tree->nodes.items) + 1;

	for (size_t at = function->first_child;
	     at < tree->order.count && node_in_order(tree, at)->key.parent == number; at++) {
		const struct node *node = node_in_order(tree, at);

		fprintf(out, "%*s%" PRIu32, depth, "", node->key.line_offset);
		if (node->key.discriminator)
			fprintf(out, ".%" PRIu32, node->key.discriminator);
		fprintf(out, ": %s%s%" PRIu64 "\n", string_set_text(&tree->names, node->key.name),
			node->key.name ? ":" : "", node->count);
		if (node->key.name)
			write_body(out, tree, node, depth + 1);
	}
}

/* Samples do not count calls. LLVM scales a function by its entries, so its first line stands in.
 */
static uint64_t estimate_entries(const struct tree *tree, const struct node *function)
{
	while (function->key.name)
		function = node_in_order(tree, function->first_child);
	return function->count;
}

bool llvm_sample_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(tree_fini) struct tree tree = { 0 };
	CLEANUP(vector_fini) hit_list hits = { 0 };

	if (!profile_traits(profile->events.items)->is_periodic) {
		error_set(error, "a compiler needs samples of running code, and '%s' has none",
			  profile->events.items[0].name);
		return error_remedy(error, "pick cycles or cpu-clock with --event");
	}
	/* The system's libraries and kernel are not what is being compiled, unless only they are
	 * there. */
	find_hits(profile, false, &hits);
	if (!hits.count)
		find_hits(profile, true, &hits);
	add_hits(&tree, profile, &hits);
	if (!tree.placed) {
		error_set(error,
			  "no sample lies in a binary that is here and has its functions' lines");
		return error_remedy(error, "build with clang -g -fdebug-info-for-profiling, and "
					   "export the recording itself, not a --pack file");
	}
	if (tree.unplaced > tree.placed / 4)
		print_notice("%.0f%% of the program's samples have no line, and are left out; "
			     "build all of it with -g -fdebug-info-for-profiling",
			     percent_of(tree.unplaced, tree.placed + tree.unplaced));
	if (tree.has_other_compiler)
		print_notice("some of the code was not built by clang, so the profile fits clang's "
			     "less well");
	order_nodes(&tree);
	for (size_t at = 0; at < tree.order.count && !node_in_order(&tree, at)->key.parent; at++) {
		const struct node *function = node_in_order(&tree, at);

		fprintf(out, "%s:%" PRIu64 ":%" PRIu64 "\n",
			string_set_text(&tree.names, function->key.name), function->count,
			estimate_entries(&tree, function));
		write_body(out, &tree, function, 1);
	}
	return true;
}
