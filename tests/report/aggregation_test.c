/* The call tree, the caller graph and the rows agree with plain counting over random profiles. */
#include "tests/support/unit.h"

#include "image/files/search.h"
#include "report/profile/call_tree.h"
#include "report/profile/caller_graph.h"
#include "report/profile/rows.h"

enum {
	FUNCTION_COUNT = 7,
	PATH_COUNT = 300,
	ENTRY_COUNT = 200,
	TRIAL_COUNT = 30,
};

static struct profile *random_profile(uint64_t seed)
{
	static const char *const names[FUNCTION_COUNT] = { "", "a", "b", "c", "d", "e", "f" };
	static const struct search search;
	struct profile *profile = profile_new(&search);
	struct profile_event event = { .name = "test" };

	for (uint32_t id = 0; id < FUNCTION_COUNT; id++) {
		vector_push(&profile->functions, (struct function){ names[id], "", names[id] });
		vector_push(&profile->locations, (struct location){ .function = id });
		vector_push(&profile->threads, (struct thread){ names[id], "", "" });
	}
	vector_extend_to(&profile->paths, 1);
	for (uint32_t id = 1; id < PATH_COUNT; id++)
		vector_push(&profile->paths,
			    (struct path){ random_below(&seed, id),
					   1 + random_below(&seed, FUNCTION_COUNT - 1) });
	for (size_t i = 0; i < ENTRY_COUNT; i++) {
		const struct weight weight = { 1, 1 + random_below(&seed, 1000),
					       random_below(&seed, 5) };

		vector_push(&event.entries,
			    (struct entry){ weight, 1 + random_below(&seed, 3),
					    1 + random_below(&seed, PATH_COUNT - 1) });
		weight_add(&event.total, &weight);
	}
	vector_push(&profile->events, event);
	return profile;
}

/* Of the entries whose path holds `callee`, called by `caller`, in `thread`; 0 stands for any. */
static struct weight count_plainly(const struct profile *profile, thread_id thread,
				   function_id caller, function_id callee)
{
	struct weight sum = { 0 };

	vector_for_each(entry, &profile->events.items[0].entries) {
		path_id path = thread && entry->thread != thread ? 0 : entry->path;

		while (path && (profile_path_function(profile, path) != callee ||
				(caller &&
				 profile_path_function(
					 profile, profile_path(profile, path)->callers) != caller)))
			path = profile_path(profile, path)->callers;
		if (path)
			weight_add(&sum, &(struct weight){ 1, entry->weight.value,
							   path == entry->path ? entry->weight.calls
									       : 0 });
	}
	return sum;
}

static void assert_weight(const struct weight *actual, struct weight expected)
{
	assert_memory_equal(actual, &expected, sizeof expected);
}

TEST(the_graph_counts_recursion_once)
{
	for (uint64_t seed = 0; seed < TRIAL_COUNT; seed++) {
		CLEANUP(profile_freep) struct profile *profile = random_profile(seed);
		CLEANUP(caller_graph_fini) struct caller_graph graph = { 0 };

		caller_graph_build(&graph, profile, profile->events.items[0].entries.items,
				   ENTRY_COUNT);
		assert_true(graph.by_caller.count > FUNCTION_COUNT);
		for (function_id id = 1; id < FUNCTION_COUNT; id++)
			assert_weight(&graph.vertices.items[id].total,
				      count_plainly(profile, 0, 0, id));
		vector_for_each(edge, &graph.by_caller)
			assert_weight(&edge->weight,
				      count_plainly(profile, 0, edge->caller, edge->callee));
	}
}

TEST(rows_count_recursion_once_for_each_command)
{
	static const enum sort_key keys[] = { SORT_COMM, SORT_SYMBOL };

	for (uint64_t seed = 0; seed < TRIAL_COUNT; seed++) {
		CLEANUP(profile_freep) struct profile *profile = random_profile(seed);
		CLEANUP(rows_fini) struct rows rows;

		rows_init(&rows, profile, &(struct row_options){ 0 }, keys, ARRAY_COUNT(keys));
		rows_add_event(&rows, &profile->events.items[0], ROWS_TOTALS);
		assert_true(rows.all.count > FUNCTION_COUNT);
		vector_for_each(row, &rows.all)
			assert_weight(&row->now.total,
				      count_plainly(profile, rows.tops.items[row->top].thread, 0,
						    rows_function(&rows, row)));
	}
}

TEST(every_shape_of_tree_keeps_its_weight_in_order)
{
	for (uint64_t seed = 0; seed < TRIAL_COUNT; seed++) {
		CLEANUP(profile_freep) struct profile *profile = random_profile(seed);
		const struct profile_event *event = &profile->events.items[0];
		const struct call_tree_shape shape = { .inverted = seed % 2,
						       .from = (function_id)(seed % 3) };
		CLEANUP(call_tree_fini) struct call_tree tree = { 0 };
		uint32_t depth = 0, visited = 1;

		call_tree_build(&tree, profile, event->entries.items, ENTRY_COUNT, shape);
		assert_int_equal(call_tree_node(&tree, 0)->total.value,
				 shape.from ? count_plainly(profile, 0, 0, shape.from).value
					    : event->total.value);
		for (node_id id = 0; (id = call_tree_next(&tree, id, true, &depth)); visited++) {
			const struct call_node *node = call_tree_node(&tree, id);

			if (node->next_sibling)
				assert_true(node->total.value >=
					    call_tree_node(&tree, node->next_sibling)->total.value);
		}
		assert_int_equal(visited, tree.nodes.count);
	}
}

/* The browser, the page and the picture draw these trees. */
TEST(every_edge_of_a_tree_is_a_call_and_children_fit_their_parent)
{
	for (uint64_t seed = 0; seed < TRIAL_COUNT; seed++) {
		CLEANUP(profile_freep) struct profile *profile = random_profile(seed);
		const struct call_tree_shape shape = { .inverted = seed % 2,
						       .from = (function_id)(seed % 3) };
		CLEANUP(call_tree_fini) struct call_tree tree = { 0 };

		call_tree_build(&tree, profile, profile->events.items[0].entries.items, ENTRY_COUNT,
				shape);
		vector_for_each(node, &tree.nodes) {
			uint64_t sum = node->self.value;

			for (node_id id = node->first_child; id;
			     id = call_tree_node(&tree, id)->next_sibling) {
				const struct call_node *child = call_tree_node(&tree, id);
				const bool is_upward = shape.inverted && node->function;
				const struct weight edge = count_plainly(
					profile, 0, is_upward ? child->function : node->function,
					is_upward ? node->function : child->function);

				assert_in_range(child->total.value, 1, edge.value);
				sum += child->total.value;
			}
			assert_int_equal(sum, node->total.value);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_graph_counts_recursion_once),
		cmocka_unit_test(rows_count_recursion_once_for_each_command),
		cmocka_unit_test(every_shape_of_tree_keeps_its_weight_in_order),
		cmocka_unit_test(every_edge_of_a_tree_is_a_call_and_children_fit_their_parent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
