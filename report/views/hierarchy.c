#include "report/views/hierarchy.h"

#include "report/profile/header.h"

#include <inttypes.h>

enum {
	INDENT = 3
};

struct node {
	uint32_t parent; /* its index plus 1, or 0 at the top */
	string_id text;
	struct weight weight;
};

struct hierarchy {
	const struct profile_event *event;
	const struct overhead_options *options;
	VECTOR(struct node) nodes;
	struct string_set texts;
	VECTOR(uint32_t) order;		 /* of the nodes: by parent, and then heaviest first */
	VECTOR(uint32_t) first_children; /* by `parent`: where they start in `order` */
};

static void hierarchy_fini(struct hierarchy *hierarchy)
{
	vector_fini(&hierarchy->nodes);
	string_set_fini(&hierarchy->texts);
	vector_fini(&hierarchy->order);
	vector_fini(&hierarchy->first_children);
}

static void add_rows(struct hierarchy *hierarchy, const struct rows *rows)
{
	CLEANUP(key_set_fini) struct key_set keys = { 0 };
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	vector_for_each(row, &rows->all) {
		uint32_t parent = 0;

		for (size_t i = 0; i < rows->key_count; i++) {
			buffer_clear(&text);
			rows_append_field(&text, rows, row, rows->keys[i], true);

			const uint32_t key[] = { parent, string_set_intern(&hierarchy->texts,
									   buffer_text(&text)) };
			const uint32_t index = key_set_intern(&keys, key, sizeof key);

			if (index == hierarchy->nodes.count)
				vector_push(&hierarchy->nodes,
					    (struct node){ .parent = parent, .text = key[1] });
			weight_add(&hierarchy->nodes.items[index].weight, &row->now.self);
			parent = index + 1;
		}
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct node *nodes = context;
	const struct node *a = &nodes[*(const uint32_t *)left],
			  *b = &nodes[*(const uint32_t *)right];

	return COMPARE(a->parent, b->parent) ?: COMPARE(b->weight.value, a->weight.value) ?: COMPARE(a, b);
}

static void sort_nodes(struct hierarchy *hierarchy)
{
	const struct node *nodes = hierarchy->nodes.items;

	for (uint32_t i = 0; i < hierarchy->nodes.count; i++)
		vector_push(&hierarchy->order, i);
	vector_sort_with(&hierarchy->order, compare_nodes, nodes);
	vector_extend_to(&hierarchy->first_children, hierarchy->nodes.count + 1);
	for (uint32_t i = (uint32_t)hierarchy->order.count; i--;)
		hierarchy->first_children.items[nodes[hierarchy->order.items[i]].parent] = i;
}

/* It recurses once for each sort key. */
static void print_children(FILE *out, const struct hierarchy *hierarchy, uint32_t parent,
			   int indent)
{
	const struct overhead_options *options = hierarchy->options;

	for (size_t i = hierarchy->first_children.items[parent]; i < hierarchy->order.count; i++) {
		const uint32_t index = hierarchy->order.items[i];
		const struct node *node = &hierarchy->nodes.items[index];
		const double percent = profile_percent(hierarchy->event, node->weight.value);

		if (node->parent != parent || percent < options->rows->percent_limit)
			return;
		fprintf(out, "%*.2f%%", indent + 9, percent);
		if (options->show_samples)
			fprintf(out, "  %10" PRIu64, node->weight.samples);
		if (options->show_period)
			fprintf(out, "  %14" PRIu64, node->weight.value);
		fprintf(out, "  %s\n", string_set_text(&hierarchy->texts, node->text));
		print_children(out, hierarchy, index + 1, indent + INDENT);
	}
}

static void print_event(FILE *out, const struct profile *profile, const struct profile_event *event,
			const struct overhead_options *options)
{
	CLEANUP(hierarchy_fini) struct hierarchy hierarchy = { .event = event, .options = options };
	CLEANUP(rows_fini) struct rows rows;

	overhead_init_rows(&rows, profile, options->rows);
	rows_add_event(&rows, event, ROWS_SELF);
	rows_sort(&rows);
	add_rows(&hierarchy, &rows);
	sort_nodes(&hierarchy);
	if (!options->output->quiet) {
		header_print_event(out, profile, event, false);
		fprintf(out, "# Overhead%s%s", options->show_samples ? "     Samples" : "",
			options->show_period ? "          Period" : "");
		for (size_t i = 0; i < rows.key_count; i++)
			fprintf(out, "%s%s", i ? " / " : "  ", sort_key_headings[rows.keys[i]]);
		fputs("\n#\n", out);
	}
	print_children(out, &hierarchy, 0, 0);
}

void hierarchy_write(FILE *out, const struct profile *profile,
		     const struct overhead_options *options)
{
	if (!options->output->quiet)
		header_print_recording(out, profile);
	vector_for_each(event, &profile->events) {
		if (event != profile->events.items)
			putc('\n', out);
		print_event(out, profile, event, options);
	}
}
