#include "image/points/statements.h"

#define NO_SCOPE UINT32_MAX

/* Whether a row may be of the function that holds `line`, rather than of one inlined into it. */
static bool is_same_function(const struct routine *routine, struct position row,
			     struct position line)
{
	if (row.file != line.file)
		return false;
	vector_for_each(scope, &routine->scopes)
		if (scope->declared.file == line.file &&
		    (scope->declared.line <= line.line) != (scope->declared.line <= row.line))
			return false;
	return true;
}

static void find_by_markers(const struct routine *routine, struct position line,
			    address_list *starts)
{
	AUTO_FREE uint8_t *marks = xcalloc(routine->body.nodes.count, sizeof *marks);

	vector_for_each(row, &routine->rows) {
		const uint32_t node = body_node_at(&routine->body, row->address);

		if (!row->is_statement || node == NO_NODE)
			continue;
		if (same_line(row->position, line))
			marks[node] = (marks[node] & MARK_ENDS_BEFORE) | MARK_BELONGS;
		else if (is_same_function(routine, row->position, line))
			marks[node] |=
				marks[node] & MARK_BELONGS ? MARK_ENDS_AFTER : MARK_ENDS_BEFORE;
	}
	/* Only markers end a run here: a loop with none of another line is part of this one. */
	for (size_t node = 0; node < routine->body.nodes.count; node++)
		marks[node] |= marks[node] & MARK_BELONGS ? 0 : MARK_INNER;
	once_find_starts(&routine->body, marks, starts);
}

/* The scope in which a node is on the line: by its own row, or as part of a call inlined there. */
static uint32_t scope_on_line(const struct routine *routine, uint32_t node, struct position line)
{
	const struct row *row = routine_row_at(routine, routine->body.nodes.items[node].address);
	uint32_t scope = routine->node_scopes[node];

	if (row && same_line(row->position, line))
		return scope;
	for (; scope; scope = routine->scopes.items[scope].parent)
		if (same_line(routine->scopes.items[scope].called, line))
			return routine->scopes.items[scope].parent;
	return NO_SCOPE;
}

/* In an unrolled loop, only a call that recurs at one column shows where each round begins. */
static bool find_repeated_calls(const struct routine *routine, const uint8_t *marks,
				address_list *starts)
{
	const struct flow_node *first = NULL;
	const size_t before = starts->count;

	for (uint32_t i = 0; i < routine->body.nodes.count; i++) {
		const struct flow_node *node = &routine->body.nodes.items[i];

		if (marks[i] != MARK_BELONGS || !node->is_reached ||
		    (node->instruction.flow != FLOW_CALL && !node_jumps_out(node)))
			continue;
		first = first ? first : node;
		if (node->instruction.target == first->instruction.target &&
		    same_position(routine_row_at(routine, node->address)->position,
				  routine_row_at(routine, first->address)->position))
			vector_push(starts, node->address);
	}
	if (starts->count == before + 1)
		starts->count = before;
	return starts->count > before;
}

static void find_by_rows(const struct routine *routine, struct position line, address_list *starts)
{
	const size_t count = routine->body.nodes.count;
	AUTO_FREE uint32_t *scopes = xcalloc(count, sizeof *scopes);
	AUTO_FREE uint8_t *marks = xcalloc(count, sizeof *marks);
	AUTO_FREE bool *done = xcalloc(routine->scopes.count, sizeof *done);

	for (uint32_t node = 0; node < count; node++)
		scopes[node] = scope_on_line(routine, node, line);
	for (uint32_t first = 0; first < count; first++) {
		const uint32_t scope = scopes[first];

		if (scope == NO_SCOPE || done[scope])
			continue;
		done[scope] = true;
		for (uint32_t node = 0; node < count; node++)
			marks[node] = scopes[node] != scope ? 0
				      : routine->node_scopes[node] == scope
					      ? MARK_BELONGS
					      : MARK_BELONGS | MARK_INNER;
		if (!routine->is_optimised || !find_repeated_calls(routine, marks, starts))
			once_find_starts(&routine->body, marks, starts);
	}
}

void statements_find(const struct routine *routine, struct position line, address_list *starts)
{
	if (routine->has_markers)
		find_by_markers(routine, line, starts);
	else
		find_by_rows(routine, line, starts);
}

bool statements_is_shared(const struct routine *routine, struct position line, uint64_t start)
{
	const struct flow_node *nodes = routine->body.nodes.items;
	uint32_t node = body_node_at(&routine->body, start);

	if (!routine->has_markers || !node || !nodes[node - 1].is_reached ||
	    nodes[node - 1].edges[0].to != node ||
	    nodes[node].forward_edges_in + nodes[node].back_edges_in < 2)
		return false;
	for (; node != NO_NODE; node = nodes[node].edges[0].to) {
		if (scope_on_line(routine, node, line) != NO_SCOPE)
			return false;
		if (nodes[node].instruction.flow == FLOW_JUMP)
			break;
	}
	return true;
}

void statements_list_lines(const struct routine *routine, string_id file, line_list *lines)
{
	vector_for_each(row, &routine->rows)
		if (row->position.file == file && row->position.line &&
		    (routine->has_markers ? row->is_statement
					  : row == routine_row_at(routine, row->address)))
			vector_push(lines, row->position.line);
	vector_for_each(scope, &routine->scopes) {
		if (scope->declared.file == file)
			vector_push(lines, scope->declared.line);
		if (!routine->has_markers && scope->called.file == file && scope->ranges.count)
			vector_push(lines, scope->called.line);
	}
}

uint32_t statements_last_line(const struct routine *routine, uint32_t scope)
{
	const struct position declared = routine->scopes.items[scope].declared;
	uint32_t last = declared.line;

	for (uint32_t node = 0; node < routine->body.nodes.count; node++) {
		const struct flow_node *at = &routine->body.nodes.items[node];
		const struct row *row = routine_row_at(routine, at->address);

		if (routine->node_scopes[node] == scope && at->is_reached && row &&
		    row->position.file == declared.file)
			last = MAX(last, row->position.line);
	}
	vector_for_each(inner, &routine->scopes)
		if (inner->parent == scope && inner->called.file == declared.file)
			last = MAX(last, inner->called.line);
	return last;
}
