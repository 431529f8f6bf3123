#include "report/views/folded.h"

#include "report/profile/call_tree.h"

#include <inttypes.h>

/*
 * Lines come from a tree of names, so they are never all in memory. A node gives up to two parts,
 * its own line and the lines below it, and sorting siblings' parts sorts the whole output.
 */
struct part {
	const char *name;
	size_t name_length;
	char ending[24];      /* " COUNT", or ";" for the lines below */
	size_t prefix_length; /* of the line so far */
	node_id node;
};

struct folder {
	const struct profile_event *event;
	struct string_set names;
	struct call_tree tree;
	VECTOR(struct part) parts; /* still to write, last first */
	struct buffer line;
	uint64_t carry;
};

static void folder_fini(struct folder *folder)
{
	string_set_fini(&folder->names);
	call_tree_fini(&folder->tree);
	vector_fini(&folder->parts);
	buffer_fini(&folder->line);
}

static string_id fold_name(struct folder *folder, const struct function *function)
{
	struct buffer *name = &folder->line;

	buffer_clear(name);
	for (const char *at = function->name; *at; at++)
		buffer_append_byte(name, *at == ';' ? ':' : (uint8_t)*at);
	/* Flame graph tools read one suffix, so inlined kernel code is marked only as inlined. */
	if (function->flags & FUNCTION_INLINED)
		buffer_append_text(name, "_[i]");
	else if (function->flags & FUNCTION_IN_KERNEL)
		buffer_append_text(name, "_[k]");
	return string_set_intern(&folder->names, buffer_text(name));
}

static void build_tree(struct folder *folder, const struct profile *profile)
{
	const struct profile_event *event = folder->event;
	AUTO_FREE string_id *of_functions = xcalloc(profile->functions.count, sizeof(string_id));
	AUTO_FREE string_id *of_locations = xcalloc(profile->locations.count, sizeof(string_id));
	AUTO_FREE string_id *of_entries = xcalloc(event->entries.count, sizeof(string_id));

	for (function_id id = 0; id < profile->functions.count; id++)
		of_functions[id] = fold_name(folder, profile_function(profile, id));
	for (location_id id = 0; id < profile->locations.count; id++)
		of_locations[id] = of_functions[profile_location(profile, id)->function];
	for (size_t i = 0; i < event->entries.count; i++)
		of_entries[i] = of_functions[profile_thread(profile, event->entries.items[i].thread)
						     ->marker];
	call_tree_build_labelled(&folder->tree, profile, event->entries.items, event->entries.count,
				 &(struct call_tree_labels){
					 .of_entries = of_entries,
					 .of_locations = of_locations,
					 .of_cut = of_functions[profile->cut_marker],
					 .merged = true,
				 });
}

static int part_byte(const struct part *part, size_t at)
{
	return (uint8_t)(at < part->name_length ? part->name[at]
						: part->ending[at - part->name_length]);
}

static int compare_parts_backwards(const void *left, const void *right)
{
	const struct part *a = left, *b = right;
	size_t at = MIN(a->name_length, b->name_length);
	const int order = memcmp(b->name, a->name, at);

	if (order)
		return order;
	while (part_byte(a, at) && part_byte(a, at) == part_byte(b, at))
		at++;
	return part_byte(b, at) - part_byte(a, at);
}

static void push_children(struct folder *folder, node_id parent)
{
	const size_t first = folder->parts.count;
	const struct call_node *node;

	for (node_id id = call_tree_node(&folder->tree, parent)->first_child; id;
	     id = node->next_sibling) {
		node = call_tree_node(&folder->tree, id);

		struct part part = { string_set_text(&folder->names, node->function),
				     string_set_length(&folder->names, node->function), ";",
				     folder->line.size, id };

		if (node->first_child) {
			call_tree_prefetch(&folder->tree, node->first_child);
			vector_push(&folder->parts, part);
		}
		if (node->self.samples || node->self.value || node->self.calls) {
			snprintf(part.ending, sizeof part.ending, " %" PRIu64,
				 profile_amount(folder->event, &node->self));
			vector_push(&folder->parts, part);
		}
	}
	if (folder->parts.count > first + 1)
		qsort(folder->parts.items + first, folder->parts.count - first, sizeof(struct part),
		      compare_parts_backwards);
}

/* The lines under a function are neighbours, so its total is right to within one. False for 0. */
static bool round_count(struct folder *folder, struct part *part)
{
	const uint64_t count = profile_next_amount(
		folder->event, &call_tree_node(&folder->tree, part->node)->self, &folder->carry);

	snprintf(part->ending, sizeof part->ending, " %" PRIu64, count);
	return count;
}

bool folded_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(folder_fini) struct folder folder = { .event = &profile->events.items[0] };
	struct buffer *line = &folder.line;

	(void)error;
	build_tree(&folder, profile);
	buffer_clear(line);
	push_children(&folder, 0);
	while (folder.parts.count && !ferror(out)) {
		struct part part = folder.parts.items[--folder.parts.count];

		if (part.ending[0] != ';' && folder.event->nominal_period &&
		    !round_count(&folder, &part))
			continue;
		line->size = part.prefix_length;
		buffer_append(line, part.name, part.name_length);
		/* Stacks that came with no command get none. */
		if (line->size)
			buffer_append_text(line, part.ending);
		if (part.ending[0] == ';') {
			push_children(&folder, part.node);
		} else {
			buffer_append_byte(line, '\n');
			fwrite(line->bytes, 1, line->size, out);
		}
	}
	return true;
}
