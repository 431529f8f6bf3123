#include "report/views/row_trees.h"

#include "report/profile/start_up.h"

/* Each function of a deep stack would draw most of it again, so such trees have a budget. */
enum {
	DEEP_STACK = 512,
	DEEP_FRAME_BUDGET = 100000,
};

typedef VECTOR(uint32_t) entry_indexes;

/* What a chain has beyond DEEP_STACK frames. */
struct deep_part {
	node_id first;
	size_t frame_count;
};

struct link {
	string_id text;
	unsigned marks;
};

/* Where a text was last put. */
struct sighting {
	uint64_t chain_number;
	size_t position;
};

struct row_trees {
	struct rows *rows;
	const struct tree_style *style;
	bool children;
	bool callers_first;
	bool folding;
	struct start_up start_up;
	VECTOR(entry_indexes) entries; /* by row; empty for one that is too light for a tree */
	struct text_tree tree;
	string_id *texts; /* by location, once needed */
	location_list locations;
	VECTOR(struct link) chain; /* in the order in which it is drawn */
	size_t newest;		   /* where in the chain the last function that was new to it is */
	uint64_t chain_number;
	VECTOR(struct sighting) sightings;   /* by text */
	VECTOR(struct deep_part) deep_parts; /* of the tree */
	size_t deep_frames;		     /* that were drawn */
	uint32_t *depths;		     /* by path, once the budget is spent */
};

static void note_entry(struct row_trees *trees, const struct map *numbers, uint64_t key,
		       uint32_t entry)
{
	const uint64_t number = map_get(numbers, key);
	entry_indexes *entries = number ? &trees->entries.items[number - 1] : NULL;

	if (entries && (!entries->count || vector_last(entries) != entry))
		vector_push(entries, entry);
}

static void find_entries(struct row_trees *trees)
{
	struct rows *rows = trees->rows;
	const struct profile_event *event = trees->style->event;
	CLEANUP(map_fini) struct map numbers = { 0 };

	for (size_t i = 0; i < trees->entries.count; i++) {
		const struct row *row = &rows->all.items[i];

		if (trees->style->options.type == TREE_FRACTAL ||
		    profile_percent(event, row->now.total.value) >=
			    trees->style->options.least_percent)
			map_set(&numbers, (uint64_t)row->top << 32 | row->label, i + 1);
	}
	for (uint32_t i = 0; numbers.count && i < event->entries.count; i++) {
		const struct entry *entry = &event->entries.items[i];
		const uint64_t top = (uint64_t)rows_top(rows, entry) << 32;

		note_entry(trees, &numbers, top | rows_self_label(rows, entry), i);
		for (path_id path = entry->path; trees->children && path;
		     path = profile_path(rows->profile, path)->callers)
			note_entry(trees, &numbers,
				   top | rows->labels[profile_path(rows->profile, path)->location],
				   i);
	}
}

struct row_trees *row_trees_new(struct rows *rows, size_t count, const struct tree_style *style,
				bool children)
{
	struct row_trees *trees = xmalloc(sizeof *trees);
	const enum choice order = style->options.callers_first;

	*trees = (struct row_trees){
		.rows = rows,
		.style = style,
		.children = children,
		.callers_first = order ? order == CHOICE_YES : children,
		.folding = !style->options.given,
		.texts = xcalloc(rows->profile->locations.count, sizeof *trees->texts),
	};
	start_up_init(&trees->start_up, rows->profile);
	vector_extend_to(&trees->entries, count);
	find_entries(trees);
	return trees;
}

void row_trees_free(struct row_trees *trees)
{
	if (!trees)
		return;
	start_up_fini(&trees->start_up);
	vector_for_each(entries, &trees->entries)
		vector_fini(entries);
	vector_fini(&trees->entries);
	text_tree_fini(&trees->tree);
	free(trees->texts);
	vector_fini(&trees->locations);
	vector_fini(&trees->chain);
	vector_fini(&trees->sightings);
	vector_fini(&trees->deep_parts);
	free(trees->depths);
	free(trees);
}

static string_id name_location(struct row_trees *trees, location_id id)
{
	const struct profile *profile = trees->rows->profile;
	const function_id function = profile_location(profile, id)->function;
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	buffer_append_text(&name, profile_function(profile, function)->name);
	if (trees->style->options.by_line) {
		buffer_append_byte(&name, ' ');
		rows_append_source_line(&name, profile, id);
	}
	return text_tree_name(&trees->tree, profile, function, buffer_text(&name));
}

/* When folding, a loop that brought no new function takes the chain back to where it began. */
static void extend_chain(struct row_trees *trees, location_id location, bool folding)
{
	if (!trees->texts[location])
		trees->texts[location] = name_location(trees, location);

	const string_id text = trees->texts[location];

	vector_extend_to(&trees->sightings, (size_t)text + 1);

	struct sighting *last = &trees->sightings.items[text];

	if (last->chain_number != trees->chain_number) {
		trees->newest = trees->chain.count;
	} else if (last->position >= trees->newest && last->position < trees->chain.count &&
		   trees->chain.items[last->position].text == text) {
		trees->chain.count = last->position + 1;
		vector_last(&trees->chain).marks = MARK_RECURSIVE;
		return;
	}
	if (folding)
		*last = (struct sighting){ .chain_number = trees->chain_number,
					   .position = trees->chain.count };
	vector_push(&trees->chain, (struct link){ .text = text });
}

/*
 * How many of the innermost locations stay as they are. A tree of callers starts with the sampled
 * frame's inlined functions, and where it counts, a function that calls itself is a caller too.
 */
static size_t unfolded_count(const struct row_trees *trees, const struct entry *entry)
{
	const struct profile *profile = trees->rows->profile;
	const path_id physical = profile_physical_path(profile, entry->path);
	size_t count = trees->style->options.value == TREE_COUNT;

	for (path_id path = entry->path; path != physical;
	     path = profile_path(profile, path)->callers)
		count++;
	return trees->callers_first ? 0 : count;
}

/* A row's own samples show their whole stack; its callees' show the part from the row onward. */
static void make_chain(struct row_trees *trees, const struct row *row, const struct entry *entry)
{
	const struct profile *profile = trees->rows->profile;
	const bool is_own = rows_self_label(trees->rows, entry) == row->label;
	location_list *locations = &trees->locations;
	const size_t unfolded = unfolded_count(trees, entry);
	size_t first = 0;

	locations->count = 0;
	for (path_id path = entry->path; path; path = profile_path(profile, path)->callers) {
		if (trees->folding && trees->start_up.paths[path] && locations->count > unfolded)
			break;
		vector_push(locations, profile_path(profile, path)->location);
	}
	if (trees->callers_first && (!is_own || (trees->folding && trees->children)))
		while (locations->count &&
		       trees->rows->labels[vector_last(locations)] != row->label)
			locations->count--;
	else if (!is_own || trees->folding)
		while (first < locations->count &&
		       trees->rows->labels[locations->items[first]] != row->label)
			first++;
	trees->chain.count = 0;
	trees->chain_number++;
	for (size_t i = first; i < locations->count; i++) {
		const size_t index = trees->callers_first ? locations->count - 1 - (i - first) : i;

		extend_chain(trees, locations->items[index], trees->folding && index >= unfolded);
	}
}

static void add_chain(struct row_trees *trees, const struct entry *entry)
{
	node_id node = 0;

	for (size_t i = 0; i < trees->chain.count; i++) {
		const struct link *link = &trees->chain.items[i];

		node = text_tree_add(&trees->tree, node, link->text, &entry->weight, link->marks);
		if (i == DEEP_STACK)
			vector_push(&trees->deep_parts,
				    (struct deep_part){ node, trees->chain.count - i });
	}
	text_tree_end_chain(&trees->tree, node, &entry->weight);
}

static void count_deep_frames(struct row_trees *trees)
{
	const struct tree_style *style = trees->style;

	vector_for_each(part, &trees->deep_parts) {
		const uint64_t value = call_tree_node(&trees->tree.tree, part->first)->total.value;

		if (style->options.type == TREE_FRACTAL ||
		    profile_percent(style->event, value) >= style->options.least_percent)
			trees->deep_frames += part->frame_count;
	}
	trees->deep_parts.count = 0;
}

static void end_deep_trees(FILE *out, struct row_trees *trees)
{
	const struct profile *profile = trees->rows->profile;

	trees->depths = xcalloc(profile->paths.count, sizeof *trees->depths);
	for (path_id path = 1; path < profile->paths.count; path++)
		trees->depths[path] = trees->depths[profile_path(profile, path)->callers] + 1;
	fprintf(out,
		"\n# From here on, rows with stacks of over %d frames have no tree; --max-stack %d "
		"gives them one\n",
		DEEP_STACK, DEEP_STACK);
}

static bool has_deep_stack(const struct row_trees *trees, const entry_indexes *entries)
{
	vector_for_each(number, entries)
		if (trees->depths[trees->style->event->entries.items[*number].path] > DEEP_STACK)
			return true;
	return false;
}

bool row_trees_print(FILE *out, struct row_trees *trees, size_t index)
{
	const struct row *row = &trees->rows->all.items[index];
	const entry_indexes *entries = &trees->entries.items[index];

	if (!entries->count || (trees->depths && has_deep_stack(trees, entries)))
		return false;
	text_tree_clear(&trees->tree, &row->now.total);
	vector_for_each(number, entries) {
		const struct entry *entry = &trees->style->event->entries.items[*number];

		make_chain(trees, row, entry);
		add_chain(trees, entry);
	}
	const bool is_drawn = text_tree_print(out, &trees->tree, trees->style);

	count_deep_frames(trees);
	if (trees->deep_frames > DEEP_FRAME_BUDGET && !trees->depths)
		end_deep_trees(out, trees);
	return is_drawn;
}
