/* The flame graph as a picture that is whole without its script, which adds zoom and search. */
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "report/profile/call_tree.h"
#include "report/profile/change.h"
#include "report/profile/header.h"
#include "report/profile/measure.h"
#include "report/web/assets.h"
#include "report/web/web.h"

#include <inttypes.h>
#include <math.h>

/* In pixels. svg/flame.js has the same MARGIN, LABEL_PADDING and LETTER_WIDTH. */
enum {
	WIDTH = 1200,
	MARGIN = 10,
	LABEL_PADDING = 4,
	ROW_HEIGHT = 17,
	TOP = 58,
	BOTTOM = 32,
	ROW_LIMIT = 1000, /* browsers draw no picture much taller */
	TITLE_LETTERS = 110,
};

#define LETTER_WIDTH 6.7
#define NARROWEST_BOX 0.1

struct box {
	node_id node;
	uint32_t depth;
	uint64_t start;
};

struct graph {
	const struct profile *profile;
	const struct profile_event *event;
	bool relative;
	struct call_tree tree; /* of the event and its base together; values are measures */
	struct weight *bases;  /* the base's part in each node's total */
	VECTOR(struct box) boxes;
	uint32_t rows;
	bool too_deep;
	bool lacks_boxes;
};

static void graph_fini(struct graph *graph)
{
	call_tree_fini(&graph->tree);
	free(graph->bases);
	vector_fini(&graph->boxes);
}

static void build_tree(struct graph *graph)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	const struct call_tree *tree = &graph->tree;
	/* The base's commands may have other names. */
	const struct call_tree_shape shape = { .by_command = !graph->event->base,
					       .mark_cut = true };

	for (const struct profile_event *side = graph->event; side; side = side->base)
		vector_for_each(entry, &side->entries) {
			vector_push(&entries, *entry);
			vector_last(&entries).weight.value =
				measure_of(graph->event, &entry->weight);
		}
	call_tree_build(&graph->tree, graph->profile, entries.items, entries.count, shape);
	graph->bases = xcalloc(tree->nodes.count, sizeof *graph->bases);
	for (size_t i = graph->event->entries.count; i < entries.count; i++)
		weight_add(&graph->bases[tree->leaves.items[i]], &entries.items[i].weight);
	for (node_id id = (node_id)tree->nodes.count - 1; id; id--)
		weight_add(&graph->bases[call_tree_node(tree, id)->parent], &graph->bases[id]);
}

static uint64_t node_value(const struct graph *graph, node_id node)
{
	return call_tree_node(&graph->tree, node)->total.value;
}

static double to_pixels(const struct graph *graph, uint64_t value)
{
	return (WIDTH - 2 * MARGIN) * (double)value / (double)MAX(node_value(graph, 0), 1);
}

static void lay_out(struct graph *graph)
{
	uint64_t next_start[ROW_LIMIT + 1] = { 0 }; /* by depth */
	uint32_t depth = 0;
	node_id node = 0;
	bool shown;

	do {
		const uint64_t start = next_start[depth];

		shown = !node || to_pixels(graph, node_value(graph, node)) >= NARROWEST_BOX;
		graph->too_deep |= shown && depth == ROW_LIMIT;
		shown &= depth < ROW_LIMIT;
		graph->lacks_boxes |= !shown;
		next_start[depth] += node_value(graph, node);
		if (shown) {
			vector_push(&graph->boxes, (struct box){ node, depth, start });
			graph->rows = MAX(graph->rows, depth + 1);
			next_start[depth + 1] = start;
		}
	} while ((node = call_tree_next(&graph->tree, node, shown, &depth)));
}

/* Writes printable text as XML, shortened to a number of letters. */
static void write_text(FILE *out, const char *text, size_t letters)
{
	for (size_t length; *text && letters; text += length, letters--) {
		uint32_t letter;

		length = text_decode_utf8(text, &letter);
		if (!length || (letters == 1 && text[length])) {
			fputs("&#8230;", out);
			return;
		}
		if (letter == 0xfffe || letter == 0xffff) /* XML has no way to spell these */
			fputs("&#65533;", out);
		else if (letter == '<' || letter == '>' || letter == '&')
			fprintf(out, "&#%" PRIu32 ";", letter);
		else
			fwrite(text, 1, length, out);
	}
}

static void write_rgb(FILE *out, double red, double green, double blue)
{
	fprintf(out, "#%02x%02x%02x", (unsigned)red, (unsigned)green, (unsigned)blue);
}

static void write_function_color(FILE *out, const struct function *function)
{
	const double shade = (double)(hash_bytes(function->name, strlen(function->name)) % 32);

	if (function->flags & (FUNCTION_MARKER | FUNCTION_NOT_SAMPLED))
		write_rgb(out, 223, 227, 234);
	else if (function->flags & FUNCTION_IN_KERNEL)
		write_rgb(out, 244, 135 + shade, 168);
	else if (strstr(function->library, ".so") || function->library[0] == '[')
		write_rgb(out, 140, 180 + shade, 243);
	else
		write_rgb(out, 248, 165 + shade, 120);
}

static void write_change_color(FILE *out, struct change measured)
{
	const double change =
		(measured.now - measured.base) / MAX(MAX(measured.now, measured.base), 1);
	const double pale = 200 - 90 * fabs(change);

	if (!change_exceeds_noise(measured))
		write_rgb(out, 223, 227, 234);
	else if (change > 0)
		write_rgb(out, 250, pale, pale);
	else
		write_rgb(out, pale, (pale + 235) / 2, 250);
}

static void write_box(FILE *out, const struct graph *graph, const struct box *box)
{
	static const struct function root = { "all", "", .flags = FUNCTION_MARKER };
	const struct profile_event *event = graph->event;
	const struct call_node *node = call_tree_node(&graph->tree, box->node);
	const struct function *function =
		box->node ? profile_function(graph->profile, node->function) : &root;
	const struct weight *base = &graph->bases[box->node];
	const struct weight now = { node->total.samples - base->samples,
				    node->total.value - base->value };
	const struct change change = event->base
					     ? change_measure(event, base, &now, graph->relative)
					     : (struct change){ 0 };
	const double x = MARGIN + to_pixels(graph, box->start);
	const double width = to_pixels(graph, node->total.value);
	const double letters = (width - 2 * LABEL_PADDING) / LETTER_WIDTH;
	const uint32_t y = TOP + (graph->rows - 1 - box->depth) * ROW_HEIGHT;

	fprintf(out, "<g data-box=\"%" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\"><title>",
		box->depth, box->start, node->total.value, now.value);
	write_text(out, function->name, SIZE_MAX);
	fprintf(out, "&#10;(%s, %.2f%%", measure_format(event, &now).text,
		profile_percent(event, event->total.value) * (double)now.value /
			(double)MAX(measure_of(event, &event->total), 1));
	if (event->base)
		fprintf(out, "; was %s%s", measure_format(event, base).text,
			change_exceeds_noise(change) ? "" : ", within noise");
	fputs(") ", out);
	write_text(out, function->library, SIZE_MAX);
	fprintf(out,
		"%s</title><rect x=\"%.1f\" y=\"%" PRIu32
		"\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"",
		function_suffix(function), x, y, width, ROW_HEIGHT - 1);
	if (event->base)
		write_change_color(out, change);
	else
		write_function_color(out, function);
	fprintf(out, "\"/><text x=\"%.1f\" y=\"%" PRIu32 "\">", x + LABEL_PADDING,
		y + ROW_HEIGHT - 5);
	write_text(out, function->name, letters < 3 ? 0 : (size_t)letters);
	fputs("</text></g>\n", out);
}

static void write_headings(FILE *out, const struct graph *graph, const struct web_options *options)
{
	AUTO_FREE char *title = web_title(graph->profile, options);
	CLEANUP(header_fini) struct header header = { 0 };
	CLEANUP(buffer_fini) struct buffer subtitle = { 0 };
	const uint64_t not_sampled = profile_value_with(graph->event, ENTRY_NOT_SAMPLED);

	header_add_event(&header, graph->profile, graph->event);
	if (graph->too_deep)
		buffer_printf(&subtitle, "Only the outermost %d frames are drawn. ", ROW_LIMIT);
	if (graph->event->base)
		buffer_append_text(&subtitle, "Red is more than in the base, blue is less and grey "
					      "is within noise; widths add both profiles. ");
	vector_for_each(line, &header.lines)
		if (line->topic == HEADER_EVENT || line->topic == HEADER_QUALITY)
			buffer_printf(&subtitle, "%s%s ", line->text,
				      text_ends_with(line->text, ".") ? "" : ".");
	if (not_sampled)
		buffer_printf(&subtitle, "Not sampled: %.2f%%.",
			      profile_percent(graph->event, not_sampled));
	fprintf(out, "<text id=\"title\" x=\"%d\" y=\"24\">", MARGIN);
	write_text(out, title, TITLE_LETTERS);
	fprintf(out, "</text>\n<text id=\"subtitle\" x=\"%d\" y=\"43\">", MARGIN);
	write_text(out, buffer_text(&subtitle), SIZE_MAX);
	fprintf(out,
		"</text>\n<text id=\"unzoom\" x=\"%d\" y=\"24\"/>\n"
		"<text id=\"search\" x=\"%d\" y=\"24\"/>\n",
		WIDTH - 130, WIDTH - MARGIN);
}

bool svg_write(FILE *out, const struct profile *profile, const struct web_options *options,
	       struct error *error)
{
	CLEANUP(graph_fini)
	struct graph graph = { profile, &profile->events.items[0], options->filter->relative };
	uint32_t height;

	(void)error;
	build_tree(&graph);
	lay_out(&graph);
	height = TOP + graph.rows * ROW_HEIGHT + BOTTOM;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
		"\" viewBox=\"0 0 %d %" PRIu32 "\" data-width=\"%d\" font-family=\"monospace\" "
		"font-size=\"11\">\n<style><![CDATA[\n%s]]></style>\n"
		"<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
		WIDTH, height, WIDTH, height, WIDTH, asset_svg_style);
	write_headings(out, &graph, options);
	fprintf(out, "<g id=\"boxes\"%s>\n", graph.lacks_boxes ? " data-partial=\"\"" : "");
	vector_for_each(box, &graph.boxes)
		write_box(out, &graph, box);
	fprintf(out,
		"</g>\n<text id=\"status\" x=\"%d\" y=\"%" PRIu32 "\"/>\n"
		"<script><![CDATA[\n(() => {\n\"use strict\";\n%s})();\n]]></script>\n</svg>\n",
		MARGIN, height - BOTTOM / 3, asset_svg_script);
	return true;
}
