#include "report/views/text_tree.h"

#include "report/format/color.h"

#include <inttypes.h>

#define MARGIN "            "
#define TRUNK_MARGIN MARGIN "   "
#define OPEN_LEVEL "|          "
#define CLOSED_LEVEL "           "

enum {
	/* Beyond this, deep recursion would make the output grow with the square of its depth. */
	MARGIN_LIMIT = 400,
	COMPACT_PERCENT = 95,
};

struct branch {
	node_id node;
	uint64_t value;
	const char *text;
	size_t margin_size;
	bool is_last;
};

struct printer {
	FILE *out;
	const struct text_tree *tree;
	const struct tree_style *style;
	VECTOR(struct branch) branches; /* still to print, last first */
	struct buffer margin;
	uint32_t chain_count;
};

void text_tree_fini(struct text_tree *tree)
{
	call_tree_fini(&tree->tree);
	string_set_fini(&tree->texts);
	vector_fini(&tree->marks);
}

void text_tree_clear(struct text_tree *tree, const struct weight *weight)
{
	call_tree_clear(&tree->tree);
	tree->tree.nodes.items[0].total = *weight;
	tree->marks.count = 0;
}

string_id text_tree_name(struct text_tree *tree, const struct profile *profile,
			 function_id function, const char *name)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_append_text(&text, name);
	buffer_append_text(&text, function_suffix(profile_function(profile, function)));
	/* Unseen behind the NUL, the id keeps apart functions that look alike. */
	buffer_append_byte(&text, 0);
	buffer_append_varint(&text, function);
	return string_set_intern_bytes(&tree->texts, text.bytes, text.size);
}

node_id text_tree_add(struct text_tree *tree, node_id parent, string_id text,
		      const struct weight *weight, unsigned marks)
{
	const node_id node = call_tree_intern_child(&tree->tree, parent, text);

	weight_add(&tree->tree.nodes.items[node].total, weight);
	vector_extend_to(&tree->marks, (size_t)node + 1);
	tree->marks.items[node] |= (uint8_t)marks;
	return node;
}

void text_tree_end_chain(struct text_tree *tree, node_id node, const struct weight *weight)
{
	weight_add(&tree->tree.nodes.items[node].self, weight);
}

static void printer_fini(struct printer *printer)
{
	vector_fini(&printer->branches);
	buffer_fini(&printer->margin);
}

static const struct call_node *node_of(const struct printer *printer, node_id id)
{
	return call_tree_node(&printer->tree->tree, id);
}

static double share_of(const struct printer *printer, const struct call_node *node,
		       const struct weight *weight)
{
	const uint64_t whole = node_of(printer, node->parent)->total.value;

	if (printer->style->options.type != TREE_FRACTAL)
		return profile_percent(printer->style->event, weight->value);
	return percent_of(weight->value, whole);
}

static void print_weight(const struct printer *printer, const struct call_node *node,
			 const struct weight *weight)
{
	const struct tree_style *style = printer->style;
	const double percent = share_of(printer, node, weight);
	const char *color = style->color ? color_of_percent(percent) : NULL;

	if (style->options.value == TREE_PERIOD)
		fprintf(printer->out, "%" PRIu64, weight->value);
	else if (style->options.value == TREE_COUNT)
		fprintf(printer->out, "%" PRIu64,
			profile_counts_calls(style->event) ? weight->calls : weight->samples);
	else
		fprintf(printer->out, "%s%.2f%%%s", color ? color : "", percent,
			color ? ANSI_END : "");
}

static void print_text(const struct printer *printer, node_id node)
{
	const unsigned marks = printer->tree->marks.items[node];

	fputs(string_set_text(&printer->tree->texts, node_of(printer, node)->function),
	      printer->out);
	if (marks)
		fprintf(printer->out, "%s%s%s%s", printer->style->color ? ANSI_FAINT : "",
			marks & MARK_RECURSIVE ? " (recursive)" : "",
			marks & MARK_CONTINUED ? " ..." : "",
			printer->style->color ? ANSI_END : "");
}

static int compare_lightest_first(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	const int order =
		a->value != b->value ? COMPARE(a->value, b->value) : strcmp(b->text, a->text);

	return order ? order : COMPARE(b->node, a->node);
}

static void push_if_heavy(struct printer *printer, node_id id, const struct weight *weight)
{
	const struct call_node *node = node_of(printer, id);

	if ((weight->value || weight->calls) &&
	    share_of(printer, node, weight) >= printer->style->options.least_percent)
		vector_push(&printer->branches,
			    (struct branch){ id, weight->value,
					     string_set_text(&printer->tree->texts, node->function),
					     printer->margin.size });
}

static size_t push_children(struct printer *printer, node_id parent)
{
	const size_t first = printer->branches.count;
	size_t count;

	for (node_id id = node_of(printer, parent)->first_child; id;
	     id = node_of(printer, id)->next_sibling)
		push_if_heavy(printer, id, &node_of(printer, id)->total);
	count = printer->branches.count - first;
	if (count) {
		qsort(printer->branches.items + first, count, sizeof(struct branch),
		      compare_lightest_first);
		printer->branches.items[first].is_last = true;
	}
	return count;
}

/* Whether the one branch just pushed is drawn straight below one of `head` weight. */
static bool goes_straight_on(const struct printer *printer, uint64_t head)
{
	const uint64_t value = vector_last(&printer->branches).value;

	return value == head || printer->margin.size > MARGIN_LIMIT ||
	       (printer->style->compact && value <= head &&
		(double)value * 100 >= (double)head * COMPACT_PERCENT);
}

/* Prints the node, and those straight below it, and leaves their branches pushed. */
static void print_run(struct printer *printer, node_id node)
{
	const uint64_t head = node_of(printer, node)->total.value;

	for (;;) {
		size_t count;

		print_text(printer, node);
		putc('\n', printer->out);
		count = push_children(printer, node);
		printer->chain_count += !count;
		if (count != 1 || !goes_straight_on(printer, head))
			return;
		node = printer->branches.items[--printer->branches.count].node;
		fputs(buffer_text(&printer->margin), printer->out);
	}
}

static bool is_at_limit(const struct printer *printer)
{
	const uint32_t limit = printer->style->options.chain_limit;

	return (limit && printer->chain_count >= limit) || ferror(printer->out);
}

static bool print_graph(struct printer *printer)
{
	struct buffer *margin = &printer->margin;
	size_t count;

	buffer_append_text(margin, MARGIN);
	count = push_children(printer, 0);
	if (count == 1 && goes_straight_on(printer, node_of(printer, 0)->total.value)) {
		fputs(MARGIN "|\n" MARGIN "---", printer->out);
		buffer_clear(margin);
		buffer_append_text(margin, TRUNK_MARGIN);
		print_run(printer, printer->branches.items[--printer->branches.count].node);
	} else if (count && printer->style->compact) {
		fputs(MARGIN "|\n", printer->out);
	}
	while (printer->branches.count && !is_at_limit(printer)) {
		const struct branch branch = printer->branches.items[--printer->branches.count];
		const struct call_node *node = node_of(printer, branch.node);

		margin->size = branch.margin_size;
		if (!printer->style->compact)
			fprintf(printer->out, "%s|\n", buffer_text(margin));
		fprintf(printer->out, "%s%c--", buffer_text(margin), branch.is_last ? ' ' : '|');
		print_weight(printer, node, &node->total);
		fputs("--", printer->out);
		buffer_append_text(margin, branch.is_last ? CLOSED_LEVEL : OPEN_LEVEL);
		print_run(printer, branch.node);
	}
	return count;
}

static void print_chain(struct printer *printer, node_id end)
{
	CLEANUP(vector_fini) VECTOR(node_id) chain = { 0 };
	const bool folded = printer->style->options.type == TREE_FOLDED;

	for (node_id id = end; id; id = node_of(printer, id)->parent)
		vector_push(&chain, id);
	if (!folded)
		fputs(printer->chain_count ? "\n" CLOSED_LEVEL : CLOSED_LEVEL, printer->out);
	print_weight(printer, node_of(printer, end), &node_of(printer, end)->self);
	for (size_t i = chain.count; i--;) {
		if (folded)
			putc(i + 1 == chain.count ? ' ' : ';', printer->out);
		else
			fputs("\n" MARGIN "    ", printer->out);
		print_text(printer, chain.items[i]);
	}
	putc('\n', printer->out);
	printer->chain_count++;
}

static bool print_chains(struct printer *printer)
{
	for (node_id id = 1; id < printer->tree->tree.nodes.count; id++)
		push_if_heavy(printer, id, &node_of(printer, id)->self);
	vector_sort(&printer->branches, compare_lightest_first);
	while (printer->branches.count && !is_at_limit(printer))
		print_chain(printer, printer->branches.items[--printer->branches.count].node);
	return printer->chain_count;
}

bool text_tree_print(FILE *out, const struct text_tree *tree, const struct tree_style *style)
{
	CLEANUP(printer_fini) struct printer printer = { out, tree, style };

	if (style->options.type == TREE_FLAT || style->options.type == TREE_FOLDED)
		return print_chains(&printer);
	return print_graph(&printer);
}
