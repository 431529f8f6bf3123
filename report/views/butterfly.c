#include "report/views/butterfly.h"

#include "base/number.h"
#include "report/format/csv.h"
#include "report/format/json.h"
#include "report/profile/caller_graph.h"
#include "report/profile/facts.h"
#include "report/profile/filter.h"
#include "report/profile/header.h"

#include <inttypes.h>
#include <math.h>

#define RULE "==================================================\n"

struct butterfly {
	const struct profile *profile;
	const struct profile_event *event;
	struct caller_graph graph;
	VECTOR(function_id) blocks;
	bool *has_block; /* by function */
};

static void butterfly_fini(struct butterfly *butterfly)
{
	caller_graph_fini(&butterfly->graph);
	vector_fini(&butterfly->blocks);
	free(butterfly->has_block);
}

static const char *name_of(const struct butterfly *butterfly, function_id function)
{
	return profile_function(butterfly->profile, function)->name;
}

static const char *unit_of(const struct profile_event *event)
{
	if (profile_counts_calls(event))
		return "calls";
	return event->unit == UNIT_MICROSECONDS || profile_traits(event)->is_heap
		       ? profile_unit_name(event)
		       : "samples";
}

static uint64_t count_of(const struct profile_event *event, const struct weight *weight)
{
	if (profile_counts_calls(event))
		return weight->calls;
	if (event->unit != UNIT_PERIODS)
		return profile_amount(event, weight);
	/* The periods vary, so these are the samples that the mean period would have given. */
	return (uint64_t)llround(percent_of(weight->value, event->total.value) / 100 *
				 (double)event->total.samples);
}

/* For exact counts a function's total is that of its callees as well, which means nothing. */
static const struct weight *weight_of(const struct butterfly *butterfly, function_id function)
{
	const struct vertex *vertex = &butterfly->graph.vertices.items[function];

	return butterfly->event->unit == UNIT_CALLS ? &vertex->self : &vertex->total;
}

static int compare_blocks(const void *left, const void *right, void *context)
{
	const struct butterfly *butterfly = context;
	const function_id a = *(const function_id *)left, b = *(const function_id *)right;
	const int order = COMPARE(weight_of(butterfly, b)->value, weight_of(butterfly, a)->value);

	return order ? order : strcmp(name_of(butterfly, a), name_of(butterfly, b));
}

static bool choose_blocks(struct butterfly *butterfly, const struct butterfly_options *options,
			  struct error *error)
{
	const char *pattern = options->pattern ? options->pattern : "^";
	bool matched = !options->pattern;
	regex_t regex;

	if (!filter_compile(&regex, pattern, error))
		return false;
	vector_for_each(function, &butterfly->graph.ranked) {
		if (regexec(&regex, name_of(butterfly, *function), 0, NULL, 0) != 0)
			continue;
		matched = true;
		if (profile_percent(butterfly->event, weight_of(butterfly, *function)->value) <
		    options->rows->percent_limit)
			continue;
		vector_push(&butterfly->blocks, *function);
		butterfly->has_block[*function] = true;
	}
	regfree(&regex);
	if (butterfly->event->unit == UNIT_CALLS)
		vector_sort_with(&butterfly->blocks, compare_blocks, butterfly);
	if (matched)
		return true;
	error_set(error, "--butterfly: no function matches '%s'", pattern);
	return filter_suggest_function(butterfly->profile, pattern, error);
}

static void print_edges(FILE *out, const struct butterfly *butterfly, struct edge_range edges,
			bool callers)
{
	for (const struct edge *edge = edges.items; edges.count--; edge++) {
		fprintf(out, "%13" PRIu64 " %s", count_of(butterfly->event, &edge->weight),
			name_of(butterfly, callers ? edge->caller : edge->callee));
		if (profile_times_calls(butterfly->event))
			fprintf(out, "  (%s)", number_format_duration(edge->weight.value).text);
		putc('\n', out);
	}
}

static void write_text(FILE *out, const struct butterfly *butterfly,
		       const struct butterfly_options *options)
{
	const struct profile_event *event = butterfly->event;

	if (!options->output->quiet) {
		header_print_recording(out, butterfly->profile);
		header_print_event(out, butterfly->profile, event, false);
		fprintf(out,
			"#\n# Callers stand above each function and callees below. The numbers are "
			"%s%s.\n",
			profile_counts_calls(event) &&
					facts_are_complete(&butterfly->profile->facts)
				? "exact "
				: "",
			unit_of(event));
	}
	fputs(RULE, out);
	vector_for_each(function, &butterfly->blocks) {
		const struct vertex *vertex = &butterfly->graph.vertices.items[*function];

		print_edges(out, butterfly, vertex->callers, true);
		fprintf(out, "%s\n", name_of(butterfly, *function));
		print_edges(out, butterfly, vertex->callees, false);
		fputs(RULE, out);
	}
}

static void write_csv_edge(struct csv *csv, const struct butterfly *butterfly,
			   const struct edge *edge)
{
	csv_text(csv, name_of(butterfly, edge->caller));
	csv_text(csv, name_of(butterfly, edge->callee));
	csv_unsigned(csv, count_of(butterfly->event, &edge->weight));
	csv_end_row(csv);
}

static void write_csv(FILE *out, const struct butterfly *butterfly)
{
	struct csv csv = { out };

	fputs("caller,callee,count\n", out);
	vector_for_each(function, &butterfly->blocks) {
		const struct vertex *vertex = &butterfly->graph.vertices.items[*function];

		for (size_t i = 0; i < vertex->callers.count; i++)
			write_csv_edge(&csv, butterfly, &vertex->callers.items[i]);
		for (size_t i = 0; i < vertex->callees.count; i++)
			if (!butterfly->has_block[vertex->callees.items[i].callee])
				write_csv_edge(&csv, butterfly, &vertex->callees.items[i]);
	}
}

static void write_json_function(struct json *json, const struct butterfly *butterfly,
				function_id function, const struct weight *weight)
{
	json_string(json, "symbol", name_of(butterfly, function));
	json_string(json, "dso", profile_function(butterfly->profile, function)->library);
	json_unsigned(json, "count", count_of(butterfly->event, weight));
	json_unsigned(json, "period", weight->value);
}

static void write_json_edges(struct json *json, const struct butterfly *butterfly,
			     struct edge_range edges, bool callers)
{
	json_begin_array(json, callers ? "callers" : "callees");
	for (const struct edge *edge = edges.items; edges.count--; edge++) {
		json_begin_object(json, NULL);
		write_json_function(json, butterfly, callers ? edge->caller : edge->callee,
				    &edge->weight);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_json(FILE *out, const struct butterfly *butterfly)
{
	struct json json = { out, .line_depth = 2 };

	json_begin_object(&json, NULL);
	json_string(&json, "event", butterfly->event->name);
	json_string(&json, "unit", unit_of(butterfly->event));
	json_bool(&json, "complete", facts_are_complete(&butterfly->profile->facts));
	json_begin_array(&json, "functions");
	vector_for_each(function, &butterfly->blocks) {
		const struct vertex *vertex = &butterfly->graph.vertices.items[*function];

		json_begin_object(&json, NULL);
		write_json_function(&json, butterfly, *function, weight_of(butterfly, *function));
		json_unsigned(&json, "self_period", vertex->self.value);
		write_json_edges(&json, butterfly, vertex->callers, true);
		write_json_edges(&json, butterfly, vertex->callees, false);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

bool butterfly_write(FILE *out, const struct profile *profile,
		     const struct butterfly_options *options, struct error *error)
{
	const struct profile_event *event = &profile->events.items[0];
	CLEANUP(butterfly_fini)
	struct butterfly butterfly = {
		.profile = profile,
		.event = event,
		.has_block = xcalloc(profile->functions.count, sizeof(bool)),
	};

	caller_graph_build(&butterfly.graph, profile, event->entries.items, event->entries.count);
	if (!choose_blocks(&butterfly, options, error))
		return false;
	if (options->output->format == FORMAT_CSV)
		write_csv(out, &butterfly);
	else if (options->output->format == FORMAT_JSON)
		write_json(out, &butterfly);
	else
		write_text(out, &butterfly, options);
	return true;
}
