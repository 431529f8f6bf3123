#include "image/points/once.h"

typedef VECTOR(uint32_t) node_list;

/* A node can be reached in either state, or in both. */
enum state {
	STATE_OUTSIDE = 1 << 0,
	STATE_INSIDE = 1 << 1,
};

static bool repeats_run(const uint8_t *marks, uint32_t from, struct edge edge)
{
	return edge.is_back && !(marks[from] & marks[edge.to] & MARK_INNER);
}

static uint8_t state_after(uint8_t state, uint8_t mark)
{
	if (mark & MARK_ENDS_AFTER)
		return STATE_OUTSIDE;
	if (mark & MARK_BELONGS)
		return STATE_INSIDE;
	return mark & MARK_ENDS_BEFORE ? STATE_OUTSIDE : state;
}

static void spread_states(const struct body *body, const uint8_t *marks, uint8_t *states)
{
	CLEANUP(vector_fini) node_list changed = { 0 };

	for (uint32_t i = 0; i < body->nodes.count; i++)
		if (body->nodes.items[i].is_root && !body->nodes.items[i].forward_edges_in) {
			states[i] = STATE_OUTSIDE;
			vector_push(&changed, i);
		}
	while (changed.count) {
		const uint32_t from = changed.items[--changed.count];

		for (size_t i = 0; i < ARRAY_COUNT(body->nodes.items->edges); i++) {
			const struct edge edge = body->nodes.items[from].edges[i];

			if (edge.to == NO_NODE)
				continue;

			const uint8_t state = repeats_run(marks, from, edge)
						      ? STATE_OUTSIDE
						      : state_after(states[from], marks[from]);

			if (state & ~states[edge.to]) {
				states[edge.to] |= state;
				vector_push(&changed, edge.to);
			}
		}
	}
}

static bool begins_run(uint8_t state, uint8_t mark)
{
	return state && (mark & MARK_BELONGS) &&
	       ((state & STATE_OUTSIDE) || (mark & MARK_ENDS_BEFORE));
}

/* Whether every way on from `start` meets, within the same run, a node that counts it anyway. */
static bool is_counted_later(const struct body *body, const uint8_t *marks, const uint8_t *states,
			     uint32_t start)
{
	AUTO_FREE bool *seen = xcalloc(body->nodes.count, sizeof *seen);
	CLEANUP(vector_fini) node_list open = { 0 };

	vector_push(&open, start);
	while (open.count) {
		const uint32_t from = open.items[--open.count];
		const struct flow_node *node = &body->nodes.items[from];

		if ((marks[from] & MARK_ENDS_AFTER) || node_jumps_out(node) ||
		    (node->edges[0].to == NO_NODE && node->edges[1].to == NO_NODE))
			return false;
		for (size_t i = 0; i < ARRAY_COUNT(node->edges); i++) {
			const uint32_t to = node->edges[i].to;

			if (to == NO_NODE)
				continue;
			if (repeats_run(marks, from, node->edges[i]) ||
			    (marks[to] & MARK_ENDS_BEFORE))
				return false;
			if (!seen[to] && !begins_run(states[to], marks[to]))
				vector_push(&open, to);
			seen[to] = true;
		}
	}
	return true;
}

void once_find_starts(const struct body *body, const uint8_t *marks, address_list *starts)
{
	AUTO_FREE uint8_t *states = xcalloc(body->nodes.count, sizeof *states);

	spread_states(body, marks, states);
	for (uint32_t i = 0; i < body->nodes.count; i++)
		if (begins_run(states[i], marks[i]) && !is_counted_later(body, marks, states, i))
			vector_push(starts, body->nodes.items[i].address);
}

/* The nodes that only the run passes, grown one at a time from its start. */
struct region {
	const struct body *body;
	uint32_t *edges_in; /* by node: how many of its forward edges come from the region */
	node_list frontier; /* nodes outside that such edges lead to */
	address_list exits; /* nodes inside that leave the function */
	int64_t open_loops; /* back edges into the region, less those out of its nodes */
};

static bool is_only_ours(const struct region *region, uint32_t node)
{
	return region->edges_in[node] == region->body->nodes.items[node].forward_edges_in;
}

static void region_take(struct region *region, size_t position, bool is_start)
{
	const struct flow_node *node = &region->body->nodes.items[region->frontier.items[position]];

	region->frontier.items[position] = region->frontier.items[--region->frontier.count];
	region->open_loops += is_start ? 0 : node->back_edges_in;
	if (node->instruction.flow == FLOW_RETURN || node_jumps_out(node))
		vector_push(&region->exits, node->address);
	for (size_t i = 0; i < ARRAY_COUNT(node->edges); i++) {
		const struct edge edge = node->edges[i];

		if (edge.to != NO_NODE && edge.is_back)
			region->open_loops--;
		else if (edge.to != NO_NODE && !region->edges_in[edge.to]++)
			vector_push(&region->frontier, edge.to);
	}
}

/* Whether each run passes exactly one node of the frontier or exit, and nothing else does. */
static bool region_is_closed(const struct region *region)
{
	vector_for_each(node, &region->frontier)
		if (!is_only_ours(region, *node) || region->body->nodes.items[*node].back_edges_in)
			return false;
	return !region->open_loops && region->frontier.count + region->exits.count;
}

/* Takes a node of the piece if there is one, or else one that may lead to more of it. */
static bool region_grow(struct region *region, const uint8_t *marks, uint64_t last_address)
{
	for (int pass = 0; pass < 2; pass++)
		for (size_t i = 0; i < region->frontier.count; i++) {
			const uint32_t node = region->frontier.items[i];
			const bool wanted =
				pass ? region->body->nodes.items[node].address < last_address ||
						!region_is_closed(region)
				     : marks[node] & MARK_BELONGS;

			if (wanted && is_only_ours(region, node) && region->open_loops >= 0) {
				region_take(region, i, false);
				return true;
			}
		}
	return false;
}

void once_find_ends(const struct body *body, const uint8_t *marks, uint32_t start,
		    address_list *ends)
{
	AUTO_FREE uint32_t *edges_in = xcalloc(body->nodes.count, sizeof *edges_in);
	struct region region = { .body = body, .edges_in = edges_in };
	const size_t first = ends->count;
	uint32_t last = start;

	/* Only the stretch after the start: a piece's far blocks are found by their marks. */
	for (uint32_t i = start; i < body->nodes.count && body->nodes.items[i].is_reached; i++) {
		const struct instruction *instruction = &body->nodes.items[i].instruction;

		last = marks[i] & MARK_BELONGS ? i : last;
		if (instruction->flow == FLOW_RETURN || body->nodes.items[i].edges[0].to == NO_NODE)
			break;
	}
	vector_push(ends, body->nodes.items[start].address);
	vector_push(&region.frontier, start);
	region_take(&region, 0, true);
	do {
		if (!region_is_closed(&region))
			continue;
		ends->count = first;
		vector_for_each(exit, &region.exits)
			vector_push(ends, *exit);
		vector_for_each(node, &region.frontier)
			vector_push(ends, body->nodes.items[*node].address);
	} while (region_grow(&region, marks, body->nodes.items[last].address));
	vector_fini(&region.frontier);
	vector_fini(&region.exits);
}
