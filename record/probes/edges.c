#include "record/probes/edges.h"

void edges_fini(struct edges *edges)
{
	key_set_fini(&edges->keys);
	vector_fini(&edges->calls);
}

void edges_add(struct edges *edges, const struct counted_edge *edge, uint64_t calls)
{
	const uint32_t index = key_set_intern(&edges->keys, edge, sizeof *edge);

	vector_extend_to(&edges->calls, index + 1u);
	edges->calls.items[index] += calls;
}

bool edges_take(struct edges *edges, struct catalog *catalog, struct event *event)
{
	if (edges->taken == edges->calls.count) {
		edges_fini(edges);
		*edges = (struct edges){ 0 };
		return false;
	}

	const struct counted_edge *edge = key_set_at(&edges->keys, edges->taken, sizeof *edge);
	const uint64_t calls = edges->calls.items[edges->taken++];
	stack_id stack = 0;

	if (edge->caller.image)
		stack = catalog_push_frame(catalog, 0,
					   catalog_intern_frame(catalog, &edge->caller));
	stack = catalog_push_frame(catalog, stack, catalog_intern_frame(catalog, &edge->callee));
	*event = (struct event){
		.kind = EVENT_SAMPLE,
		.cpu = CPU_UNKNOWN,
		.task = { edge->pid, edge->pid, edge->comm },
		.sample = { edge->counter, .count = calls, .period = calls, .calls = calls,
			    .stack = stack },
	};
	return true;
}

counter_id edges_intern_counter(struct catalog *catalog, const char *name)
{
	const struct counter counter = { catalog_intern_text(catalog, name), COUNTER_CALLS,
					 .period = 1, .call_graph = CALL_GRAPH_GIVEN };

	return catalog_intern_counter(catalog, &counter);
}
