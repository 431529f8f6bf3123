/*
 * The flame graph as a picture that is whole without its script, which adds zoom and search. Its
 * root is at the top, as in the page, so that it opens on its wide frames however deep it is.
 */
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "report/format/name.h"
#include "report/profile/call_tree.h"
#include "report/profile/change.h"
#include "report/profile/header.h"
#include "report/profile/measure.h"
#include "report/web/assets.h"
#include "report/web/heading.h"
#include "report/web/name_forms.h"

#include <inttypes.h>
#include <math.h>

/* Lengths are in pixels. svg/flame.js repeats those that it needs to draw a box anew. */
enum {
	WIDTH = 1200,
	MARGIN = 10,
	LABEL_PADDING = 4,
	ROW_HEIGHT = 17,
	TITLE_HEIGHT = 28,
	LINE_HEIGHT = 17,
	BASELINE = 12,	  /* of a row or a line */
	ROW_LIMIT = 1000, /* browsers draw no picture much taller */
	TITLE_LETTERS = 80,
	FEWEST_LETTERS = 3,
	LINE_LETTERS = 175,
	NARROWEST_PARTED = 3, /* a narrower box leaves no gap to the next */
};

#define LETTER_WIDTH 6.7
#define NARROWEST_BOX 0.1

/* The root's width in a comparison, whose scaled weights are no whole numbers. */
#define COMPARED_WIDTH 1e12

struct box {
	node_id node;
	uint32_t depth;
	uint64_t start;
	uint64_t width;
	uint32_t merged; /* if not 0, it stands for so many narrow siblings, from `node` on */
};

struct graph {
	const struct profile *profile;
	const struct profile_event *event;
	bool relative;
	struct call_tree tree; /* of the event and its base together; values are widths */
	uint64_t *measures;    /* by node: the event's own part in its total */
	change_list changes;   /* by node, in a comparison */
	VECTOR(struct box) boxes;
	VECTOR(char *) lines; /* below the title */
	bool *is_named;	      /* by function: a box has given its shorter names */
	uint32_t rows;
	bool too_deep;
	bool lacks_boxes;
};

static void graph_fini(struct graph *graph)
{
	call_tree_fini(&graph->tree);
	free(graph->measures);
	free(graph->is_named);
	vector_fini(&graph->changes);
	vector_fini(&graph->boxes);
	vector_for_each(line, &graph->lines)
		free(*line);
	vector_fini(&graph->lines);
}

static void scale_widths(const struct graph *graph, struct entry *entries, size_t count)
{
	const struct profile_event *event = graph->event;
	const double base_scale = measure_base_scale(event, graph->relative);
	const double whole = (double)measure_of(event, &event->total) +
			     (double)measure_of(event, &event->base->total) * base_scale;

	for (size_t i = 0; i < count && whole > 0; i++)
		entries[i].weight.value =
			(uint64_t)((double)entries[i].weight.value / whole * COMPARED_WIDTH *
				   (i < event->entries.count ? 1 : base_scale));
}

static void build_tree(struct graph *graph)
{
	CLEANUP(vector_fini) VECTOR(struct entry) entries = { 0 };
	const struct profile_event *event = graph->event;
	const struct call_tree *tree = &graph->tree;
	/* The base's commands may have other names. */
	const struct call_tree_shape shape = { .by_command = !event->base, .mark_cut = true };

	for (const struct profile_event *side = event; side; side = side->base)
		vector_for_each(entry, &side->entries) {
			vector_push(&entries, *entry);
			vector_last(&entries).weight.value = measure_of(event, &entry->weight);
		}
	if (event->base)
		scale_widths(graph, entries.items, entries.count);
	call_tree_build(&graph->tree, graph->profile, entries.items, entries.count, shape);
	if (event->base)
		change_of_nodes(&graph->changes, event, graph->relative, tree);
	graph->is_named = xcalloc(graph->profile->functions.count, sizeof *graph->is_named);
	graph->measures = xcalloc(tree->nodes.count, sizeof *graph->measures);
	for (size_t i = 0; i < event->entries.count; i++)
		graph->measures[tree->leaves.items[i]] +=
			measure_of(event, &event->entries.items[i].weight);
	for (node_id id = (node_id)tree->nodes.count - 1; id; id--)
		graph->measures[call_tree_node(tree, id)->parent] += graph->measures[id];
}

static uint64_t node_value(const struct graph *graph, node_id node)
{
	return call_tree_node(&graph->tree, node)->total.value;
}

static double to_pixels(const struct graph *graph, uint64_t value)
{
	return (WIDTH - 2 * MARGIN) * (double)value / (double)MAX(node_value(graph, 0), 1);
}

/* Siblings are linked heaviest first, so all that follow a narrow one are narrow. Gives the last.
 */
static node_id merge_siblings(const struct graph *graph, struct box *box)
{
	node_id last = box->node;

	box->width = 0;
	for (node_id id = last; id; id = call_tree_node(&graph->tree, id)->next_sibling) {
		box->width += node_value(graph, id);
		box->merged++;
		last = id;
	}
	return last;
}

static void lay_out(struct graph *graph)
{
	uint64_t next_start[ROW_LIMIT + 1] = { 0 }; /* by depth */
	uint32_t depth = 0;
	node_id node = 0;
	bool descend;

	do {
		struct box box = { .node = node,
				   .depth = depth,
				   .start = next_start[depth],
				   .width = node_value(graph, node) };

		if (node && to_pixels(graph, box.width) < NARROWEST_BOX)
			node = merge_siblings(graph, &box);

		const bool is_wide = !node || to_pixels(graph, box.width) >= NARROWEST_BOX;

		descend = !box.merged && depth < ROW_LIMIT;
		graph->too_deep |= is_wide && depth == ROW_LIMIT;
		graph->lacks_boxes |= !descend;
		next_start[depth] += box.width;
		if (is_wide && depth < ROW_LIMIT) {
			vector_push(&graph->boxes, box);
			graph->rows = MAX(graph->rows, depth + 1);
			next_start[depth + 1] = box.start;
		}
	} while ((node = call_tree_next(&graph->tree, node, descend, &depth)));
}

/* The title, its lines, and the line that the script writes to. */
static uint32_t heading_height(const struct graph *graph)
{
	return TITLE_HEIGHT + ((uint32_t)graph->lines.count + 1) * LINE_HEIGHT + MARGIN / 2;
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

static void write_change_color(FILE *out, const struct change *change)
{
	const double larger = MAX(change->now, change->base);
	const double pale = 200 - (larger > 0 ? 90 * fabs(change->now - change->base) / larger : 0);

	if (change->verdict == VERDICT_SLOWER)
		write_rgb(out, 250, pale, pale);
	else if (change->verdict == VERDICT_FASTER)
		write_rgb(out, pale, (pale + 235) / 2, 250);
	else
		write_rgb(out, 223, 227, 234);
}

static uint64_t measure_box(const struct graph *graph, const struct box *box)
{
	uint64_t measure = 0;
	node_id id = box->node;

	for (uint32_t i = 0; i < MAX(box->merged, 1); i++) {
		measure += graph->measures[id];
		id = call_tree_node(&graph->tree, id)->next_sibling;
	}
	return measure;
}

/* The first line is the name, which the script searches. */
static void write_tooltip(FILE *out, const struct graph *graph, const struct box *box,
			  const struct function *function)
{
	const struct profile_event *event = graph->event;
	const uint64_t measure = measure_box(graph, box);

	fputs("<title>", out);
	write_text(out, function->name, SIZE_MAX);
	fputs("&#10;(", out);
	if (!event->base)
		fprintf(out, "%s, ",
			measure_format(event,
				       &(struct weight){ .samples = measure, .value = measure })
				.text);
	fprintf(out, "%.2f%%",
		profile_percent(event, event->total.value) * (double)measure /
			(double)MAX(graph->measures[0], 1));
	if (event->base && !box->merged) {
		const struct change *change = &graph->changes.items[box->node];

		fprintf(out, "; %s before, %s now: %s, %s",
			change_format_amount(event, change->base).text,
			change_format_amount(event, change->now).text,
			change_format_ratio(change).text, change_verdict_name(event, change));
	}
	fputs(") ", out);
	write_text(out, function->library, SIZE_MAX);
	fprintf(out, "%s</title>", function_suffix(function));
}

static void write_label(FILE *out, const char *name, double x, uint32_t y, double width)
{
	const double letters = (width - 2 * LABEL_PADDING) / LETTER_WIDTH;
	CLEANUP(buffer_fini) struct buffer label = { 0 };

	if (letters >= FEWEST_LETTERS)
		name_append_fitted(&label, name, (size_t)letters);
	fprintf(out, "<text x=\"%.1f\" y=\"%" PRIu32 "\">", x + LABEL_PADDING, y + BASELINE);
	write_text(out, buffer_text(&label), SIZE_MAX);
	fputs("</text>", out);
}

/* For the script, which labels each box anew after a zoom. */
static void write_shorter_names(FILE *out, const char *name)
{
	CLEANUP(name_forms_fini) struct name_forms forms;

	name_forms_init(&forms, name);
	vector_for_each(form, &forms.list) {
		fputs(form == forms.list.items ? "<desc>" : "&#10;", out);
		write_text(out, *form, SIZE_MAX);
	}
	fputs(forms.list.count ? "</desc>" : "", out);
}

static void write_box(FILE *out, struct graph *graph, const struct box *box)
{
	AUTO_FREE char *label =
		box->merged ? xasprintf("%s narrow boxes", number_format_count(box->merged).text)
			    : xstrdup("all");
	const struct function stand_in = { .name = label, .library = "", .flags = FUNCTION_MARKER };
	const function_id id = box->merged ? 0 : call_tree_node(&graph->tree, box->node)->function;
	const struct function *function = id ? profile_function(graph->profile, id) : &stand_in;
	const double x = MARGIN + to_pixels(graph, box->start);
	const double width = to_pixels(graph, box->width);
	const uint32_t y = heading_height(graph) + box->depth * ROW_HEIGHT;

	fprintf(out, "<g%s data-box=\"%" PRIu32 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\">",
		box->merged ? " data-merged=\"\"" : "", box->depth, box->start, box->width,
		measure_box(graph, box));
	write_tooltip(out, graph, box, function);
	fprintf(out,
		"<rect x=\"%.2f\" y=\"%" PRIu32 "\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"",
		x, y, width > NARROWEST_PARTED ? width - 1 : width, ROW_HEIGHT - 1);
	if (box->merged)
		write_rgb(out, 205, 196, 182);
	else if (graph->event->base)
		write_change_color(out, &graph->changes.items[box->node]);
	else
		write_function_color(out, function);
	fputs("\"/>", out);
	write_label(out, function->name, x, y, width);
	if (id && !graph->is_named[id])
		write_shorter_names(out, function->name);
	graph->is_named[id] = true;
	fputs("</g>\n", out);
}

/* Starts a new line where the sentence does not fit the last. */
PRINTF_LIKE(2, 3) static void add_sentence(struct graph *graph, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer sentence = { 0 };
	AUTO_FREE char *begun = NULL;
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&sentence, format, arguments);
	va_end(arguments);
	if (graph->lines.count && strlen(vector_last(&graph->lines)) + sentence.size < LINE_LETTERS)
		begun = graph->lines.items[--graph->lines.count];
	vector_push(&graph->lines,
		    xasprintf("%s%s%s ", begun ? begun : "", buffer_text(&sentence),
			      text_ends_with(buffer_text(&sentence), ".") ? "" : "."));
}

static void describe(struct graph *graph, const struct web_options *options)
{
	CLEANUP(header_fini) struct header header = { 0 };
	AUTO_FREE char *filter = heading_filter(options->filter);
	AUTO_FREE char *gaps = heading_gaps(graph->profile);
	const uint64_t not_sampled = profile_value_with(graph->event, ENTRY_NOT_SAMPLED);

	header_add_event(&header, graph->profile, graph->event);
	if (graph->event->base)
		add_sentence(graph, "Red is more than in the base, blue is less and grey is within "
				    "noise; widths add both profiles");
	if (graph->event->base && options->filter->relative)
		add_sentence(graph,
			     "The base is scaled to the new total, so only shares are compared");
	if (*filter)
		add_sentence(graph, "Filtered by %s", filter);
	vector_for_each(line, &header.lines)
		if (line->topic == HEADER_EVENT || line->topic == HEADER_QUALITY)
			add_sentence(graph, "%s", line->text);
	if (not_sampled)
		add_sentence(graph, "Not sampled: %.2f%%",
			     profile_percent(graph->event, not_sampled));
	if (*gaps)
		add_sentence(graph, "Incomplete: %s", gaps);
	if (graph->too_deep)
		add_sentence(graph, "Only the outermost %d frames are drawn", ROW_LIMIT);
}

/* It is drawn last, since the script keeps it over the boxes as they scroll. */
static void write_heading(FILE *out, const struct graph *graph, const struct web_options *options)
{
	AUTO_FREE char *title = heading_title(graph->profile, options);
	const int title_y = TITLE_HEIGHT - MARGIN / 2;
	int y = TITLE_HEIGHT + BASELINE;

	fprintf(out,
		"<g id=\"heading\"><rect class=\"paper\" width=\"100%%\" height=\"%" PRIu32
		"\" fill=\"#ffffff\"/>\n<text id=\"title\" x=\"%d\" y=\"%d\">",
		heading_height(graph), MARGIN, title_y);
	write_text(out, title, TITLE_LETTERS);
	fputs("</text>\n<g id=\"subtitle\">", out);
	vector_for_each(line, &graph->lines) {
		fprintf(out, "<text x=\"%d\" y=\"%d\">", MARGIN, y);
		write_text(out, *line, LINE_LETTERS + 1);
		fputs("</text>", out);
		y += LINE_HEIGHT;
	}
	fprintf(out,
		"</g>\n<text id=\"status\" x=\"%d\" y=\"%d\"/>\n"
		"<g id=\"controls\" transform=\"translate(%d %d)\"><text id=\"unzoom\" x=\"-310\"/>"
		"<text id=\"next\" x=\"-175\"/><text id=\"search\"/></g></g>\n",
		MARGIN, y, WIDTH - MARGIN, title_y);
}

bool svg_write(FILE *out, const struct profile *profile, const struct web_options *options,
	       struct error *error)
{
	CLEANUP(graph_fini)
	struct graph graph = { .profile = profile,
			       .event = &profile->events.items[0],
			       .relative = options->filter->relative };
	uint32_t height;

	(void)error;
	build_tree(&graph);
	lay_out(&graph);
	describe(&graph, options);
	height = heading_height(&graph) + graph.rows * ROW_HEIGHT + MARGIN;
	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
		"\" viewBox=\"0 0 %d %" PRIu32 "\" data-percent=\"%f\" font-family=\"monospace\" "
		"font-size=\"11\">\n<style><![CDATA[\n%s]]></style>\n"
		"<rect class=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n"
		"<g id=\"boxes\"%s>\n",
		WIDTH, height, WIDTH, height,
		profile_percent(graph.event, graph.event->total.value), asset_svg_style,
		graph.lacks_boxes ? " data-partial=\"\"" : "");
	vector_for_each(box, &graph.boxes)
		write_box(out, &graph, box);
	fputs("</g>\n", out);
	write_heading(out, &graph, options);
	fprintf(out,
		"<script><![CDATA[\n(() => {\n\"use strict\";\n%s})();\n]]></script>\n</svg>\n",
		asset_svg_script);
	return true;
}
