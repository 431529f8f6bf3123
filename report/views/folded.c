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

struct folded_writer {
	const struct profile_event *event;
	struct string_set names;
	struct call_tree tree;
	VECTOR(struct part) parts; /* still to write, last first */
	struct buffer line;
	uint64_t carry;
};

static void folded_writer_fini(struct folded_writer *writer)
{
	string_set_fini(&writer->names);
	call_tree_fini(&writer->tree);
	vector_fini(&writer->parts);
	buffer_fini(&writer->line);
}

static string_id fold_name(struct folded_writer *writer, const struct function *function)
{
	struct buffer *name = &writer->line;

	buffer_clear(name);
	for (const char *at = function->name; *at; at++)
		buffer_append_byte(name, *at == ';' ? ':' : (uint8_t)*at);
	/* Flame graph tools read one suffix, so inlined kernel code is marked only as inlined. */
	if (function->flags & FUNCTION_INLINED)
		buffer_append_text(name, "_[i]");
	else if (function->flags & FUNCTION_IN_KERNEL)
		buffer_append_text(name, "_[k]");
	return string_set_intern(&writer->names, buffer_text(name));
}

static void build_tree(struct folded_writer *writer, const struct profile *profile)
{
	const struct profile_event *event = writer->event;
	AUTO_FREE string_id *of_functions = xcalloc(profile->functions.count, sizeof(string_id));
	AUTO_FREE string_id *of_locations = xcalloc(profile->locations.count, sizeof(string_id));
	AUTO_FREE string_id *of_entries = xcalloc(event->entries.count, sizeof(string_id));

	for (function_id id = 0; id < profile->functions.count; id++)
		of_functions[id] = fold_name(writer, profile_function(profile, id));
	for (location_id id = 0; id < profile->locations.count; id++)
		of_locations[id] = of_functions[profile_location(profile, id)->function];
	for (size_t i = 0; i < event->entries.count; i++)
		of_entries[i] = of_functions[profile_thread(profile, event->entries.items[i].thread)
						     ->marker];
	call_tree_build_labelled(&writer->tree, profile, event->entries.items, event->entries.count,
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

static void push_children(struct folded_writer *writer, node_id parent)
{
	const size_t first = writer->parts.count;
	const struct call_node *node;

	for (node_id id = call_tree_node(&writer->tree, parent)->first_child; id;
	     id = node->next_sibling) {
		node = call_tree_node(&writer->tree, id);

		struct part part = { string_set_text(&writer->names, node->function),
				     string_set_length(&writer->names, node->function), ";",
				     writer->line.size, id };

		if (node->first_child) {
			call_tree_prefetch(&writer->tree, node->first_child);
			vector_push(&writer->parts, part);
		}
		if (node->self.samples || node->self.value || node->self.calls) {
			snprintf(part.ending, sizeof part.ending, " %" PRIu64,
				 profile_amount(writer->event, &node->self));
			vector_push(&writer->parts, part);
		}
	}
	if (writer->parts.count > first + 1)
		qsort(writer->parts.items + first, writer->parts.count - first, sizeof(struct part),
		      compare_parts_backwards);
}

/* The lines under a function are neighbours, so its total is right to within one. False for 0. */
static bool round_count(struct folded_writer *writer, struct part *part)
{
	const uint64_t count = profile_next_amount(
		writer->event, &call_tree_node(&writer->tree, part->node)->self, &writer->carry);

	snprintf(part->ending, sizeof part->ending, " %" PRIu64, count);
	return count;
}

bool folded_write(FILE *out, const struct profile *profile, struct error *error)
{
	CLEANUP(folded_writer_fini)
	struct folded_writer writer = { .event = &profile->events.items[0] };
	struct buffer *line = &writer.line;

	(void)error;
	build_tree(&writer, profile);
	buffer_clear(line);
	push_children(&writer, 0);
	while (writer.parts.count && !ferror(out)) {
		struct part part = writer.parts.items[--writer.parts.count];

		if (part.ending[0] != ';' && writer.event->nominal_period &&
		    !round_count(&writer, &part))
			continue;
		line->size = part.prefix_length;
		buffer_append(line, part.name, part.name_length);
		/* Stacks that came with no command get none. */
		if (line->size)
			buffer_append_text(line, part.ending);
		if (part.ending[0] == ';') {
			push_children(&writer, part.node);
		} else {
			buffer_append_byte(line, '\n');
			fwrite(line->bytes, 1, line->size, out);
		}
	}
	return true;
}
