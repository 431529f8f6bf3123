/*
 * Callgrind's format: for each function, the cost of its lines and of the calls that they make.
 * As in callgrind itself, inlined code belongs to the function that holds it, unless its calls
 * were counted.
 */
#include "base/text.h"
#include "report/export/export.h"
#include "report/profile/call_tree.h"
#include "report/profile/measure.h"

#include <config.h>
#include <inttypes.h>

/* A line's own cost, where `callee` is 0, or that of its calls to one function. */
struct cost_key {
	function_id function;
	uint32_t line;
	function_id callee;
};

struct cost {
	struct cost_key key;
	struct weight weight;
};

struct costs {
	const struct profile *profile;
	const struct profile_event *event;
	struct key_set keys;
	VECTOR(struct cost) list;
	uint32_t *open_calls; /* by callee: how many the walk is inside */
};

/* A node on the walk's path. */
struct open_node {
	location_id owner;  /* the innermost location that is a function of its own here */
	function_id callee; /* of the call that it opened, or 0 */
};

static void costs_fini(struct costs *costs)
{
	key_set_fini(&costs->keys);
	vector_fini(&costs->list);
	free(costs->open_calls);
}

static string_id function_file(const struct profile *profile, function_id function)
{
	return profile_location(profile, profile_function(profile, function)->first)->file;
}

static struct cost *find_cost(struct costs *costs, location_id at, function_id callee)
{
	const struct location *location = profile_location(costs->profile, at);
	const bool in_own_file =
		location->file == function_file(costs->profile, location->function);
	const struct cost_key key = { location->function, in_own_file ? location->line : 0,
				      callee };
	const uint32_t id = key_set_intern(&costs->keys, &key, sizeof key);

	if (id == costs->list.count)
		vector_push(&costs->list, (struct cost){ key });
	return &costs->list.items[id];
}

static struct open_node add_node(struct costs *costs, const struct call_node *node,
				 location_id caller)
{
	const function_id function = profile_location(costs->profile, node->function)->function;
	const bool inlined = profile_function(costs->profile, function)->flags & FUNCTION_INLINED;
	struct open_node step = { node->function };

	if (caller && inlined && !profile_counts_calls(costs->event)) {
		step.owner = caller;
	} else if (caller) {
		struct cost *call = find_cost(costs, caller, function);

		call->weight.calls += node->self.calls;
		/* Readers add up the calls into a function, so only the outermost has a cost. */
		if (!costs->open_calls[function]++)
			weight_add(&call->weight,
				   &(struct weight){ node->total.samples, node->total.value });
		step.callee = function;
	}
	weight_add(&find_cost(costs, step.owner, 0)->weight, &node->self);
	return step;
}

static void add_costs(struct costs *costs)
{
	const struct profile *profile = costs->profile;
	AUTO_FREE uint32_t *labels = xcalloc(profile->locations.count, sizeof *labels);
	CLEANUP(call_tree_fini) struct call_tree tree = { 0 };
	CLEANUP(vector_fini) VECTOR(struct open_node) path = { 0 };
	uint32_t depth = 0;

	for (location_id id = 0; id < profile->locations.count; id++)
		labels[id] = id;
	call_tree_build_labelled(&tree, profile, costs->event->entries.items,
				 costs->event->entries.count,
				 &(struct call_tree_labels){ .of_locations = labels });
	for (node_id id = 0; (id = call_tree_next(&tree, id, true, &depth));) {
		for (; path.count && path.count >= depth; path.count--)
			if (vector_last(&path).callee)
				costs->open_calls[vector_last(&path).callee]--;

		const struct open_node step = add_node(costs, call_tree_node(&tree, id),
						       path.count ? vector_last(&path).owner : 0);

		vector_push(&path, step);
	}
}

static int compare_costs(const void *left, const void *right)
{
	const struct cost_key *a = left, *b = right;

	if (a->function != b->function)
		return COMPARE(a->function, b->function);
	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->callee, b->callee);
}

/* Objects, files and functions are numbered apart, and spelled out only the first time. */
struct names {
	struct string_set objects, files, functions;
};

static void write_name(FILE *out, const char *prefix, const char *key, struct string_set *known,
		       const char *name)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	const uint32_t count = string_set_count(known);
	string_id id;

	text_append_printable(&text, name + strspn(name, " "));
	id = string_set_intern(known, text.size ? buffer_text(&text) : "???");
	fprintf(out, "%s%s=(%" PRIu32 ")%s%s\n", prefix, key, id, id == count ? " " : "",
		id == count ? string_set_text(known, id) : "");
}

/* callgrind_annotate shortens only callers' paths, so a callee names no file that they share. */
static void write_function(FILE *out, struct names *names, const struct profile *profile,
			   function_id id, function_id caller)
{
	const struct function *function = profile_function(profile, id);
	const string_id file = function_file(profile, id);
	const char *prefix = caller ? "c" : "";

	write_name(out, prefix, "ob", &names->objects, function->library);
	if (!caller || file != function_file(profile, caller))
		write_name(out, prefix, caller ? "fi" : "fl", &names->files,
			   catalog_text(profile->catalog, file));
	write_name(out, prefix, "fn", &names->functions, function->name);
}

/* A reader takes the cost of 0 calls for the caller's own, so 0 means that the call is left out. */
static uint64_t call_count(const struct profile_event *event, const struct weight *weight)
{
	if (event->unit == UNIT_CALLS)
		return weight->calls;
	/* A call that was under way when a trace began was still made once. */
	return MAX(profile_counts_calls(event) ? weight->calls : weight->samples, 1);
}

static void write_heading(FILE *out, const struct profile *profile,
			  const struct profile_event *event)
{
	const char *measure = measure_names[measure_for_export(event)];

	fputs("# callgrind format\nversion: 1\ncreator: " PACKAGE_STRING "\n", out);
	if (*profile->facts.command)
		fprintf(out, "cmd: %s\n", profile->facts.command);
	fprintf(out, "desc: Event: %s\ndesc: Call counts: %s\n", event->name,
		profile_counts_calls(event)
			? "exact"
			: "not counted; calls= gives the samples inside each call");
	fprintf(out, "positions: line\nevents: %s\nsummary: %" PRIu64 "\n", measure,
		measure_of_export(event, &event->total));
}

bool callgrind_write(FILE *out, const struct profile *profile, struct error *error)
{
	const struct profile_event *event = &profile->events.items[0];
	CLEANUP(costs_fini)
	struct costs costs = {
		profile,
		event,
		.open_calls = xcalloc(profile->functions.count, sizeof(uint32_t)),
	};
	struct names names = { 0 };
	function_id current = 0;

	(void)error;
	add_costs(&costs);
	vector_sort(&costs.list, compare_costs);
	write_heading(out, profile, event);
	vector_for_each(cost, &costs.list) {
		const uint64_t calls = call_count(event, &cost->weight);

		if (cost->key.function != current) {
			putc('\n', out);
			write_function(out, &names, profile, current = cost->key.function, 0);
		}
		if (cost->key.callee && !calls)
			continue;
		if (cost->key.callee) {
			write_function(out, &names, profile, cost->key.callee, current);
			fprintf(out, "calls=%" PRIu64 " 0\n", calls);
		}
		fprintf(out, "%" PRIu32 " %" PRIu64 "\n", cost->key.line,
			measure_of_export(event, &cost->weight));
	}
	fprintf(out, "\ntotals: %" PRIu64 "\n", measure_of_export(event, &event->total));
	string_set_fini(&names.objects);
	string_set_fini(&names.files);
	string_set_fini(&names.functions);
	return true;
}
