#include "image/points/calls.h"

#include "arch/arch.h"
#include "image/symbols/demangle.h"

#include <inttypes.h>

static bool is_within(const struct routine *routine, uint32_t scope, uint32_t outer)
{
	while (scope > outer)
		scope = routine->scopes.items[scope].parent;
	return scope == outer;
}

/* To be freed. */
static uint8_t *mark_nodes_within(struct copy copy)
{
	const struct routine *routine = copy.routine;
	uint8_t *marks = xcalloc(routine->body.nodes.count, sizeof *marks);

	for (size_t node = 0; node < routine->body.nodes.count; node++)
		if (is_within(routine, routine->node_scopes[node], copy.scope))
			marks[node] = MARK_BELONGS | MARK_INNER;
	return marks;
}

static uint64_t distance_to(const struct scope *scope, uint64_t address)
{
	uint64_t least = scope->entry == address ? 0 : UINT64_MAX;

	vector_for_each(range, &scope->ranges) {
		const uint64_t gap = address < range->address ? range->address - address
				     : address < range->end   ? 0
							      : address - range->end + 1;

		least = MIN(least, gap + 1);
	}
	return least;
}

/* A marker may lie outside its copy's ranges, and other copies' markers look the same. */
static bool is_nearest_copy(struct copy copy, uint64_t address)
{
	const struct scope *own = copy_scope(copy);
	const uint64_t distance = distance_to(own, address);

	for (uint32_t i = 1; i < copy.routine->scopes.count; i++) {
		const struct scope *other = &copy.routine->scopes.items[i];

		if (same_position(other->declared, own->declared) &&
		    distance_to(other, address) < distance)
			return false;
	}
	return true;
}

void calls_find_entries(struct copy copy, address_list *entries)
{
	const struct scope *scope = copy_scope(copy);
	const size_t before = entries->count;

	if (scope->is_part)
		return;
	/* Unrolling and threading duplicate a copy; gcc marks each entry with its declaration. */
	vector_for_each(row, &copy.routine->rows)
		if (copy.scope && copy.routine->has_markers && row->is_statement &&
		    same_position(row->position, scope->declared) &&
		    body_node_at(&copy.routine->body, row->address) != NO_NODE &&
		    is_nearest_copy(copy, row->address))
			vector_push(entries, row->address);
	if (entries->count > before)
		return;
	if (body_node_at(&copy.routine->body, scope->entry) != NO_NODE) {
		vector_push(entries, scope->entry);
		return;
	}

	AUTO_FREE uint8_t *marks = mark_nodes_within(copy);

	once_find_starts(&copy.routine->body, marks, entries);
}

static const struct call_site *call_site_of(const struct routine *routine,
					    const struct flow_node *node)
{
	vector_for_each(call, &routine->calls)
		if (call->address ==
		    node->address + (call->address_is_return ? node->instruction.length : 0))
			return call;
	return NULL;
}

static bool is_indirect_tail_call(const struct routine *routine, const struct flow_node *node)
{
	if (node->instruction.flow != FLOW_JUMP || node->instruction.has_target ||
	    node->outside_target)
		return false;

	const struct call_site *call = call_site_of(routine, node);

	/* With no code that only such a jump could reach, it is not that of a switch. */
	return (call && call->is_tail) || routine->body.root_count == 1;
}

/* The names by which the target of a call or tail call goes; either may be NULL. */
struct callee {
	const char *by_debug_data;
	const char *by_symbol;
};

static struct callee callee_of(struct binary *binary, struct copy copy, uint32_t index)
{
	const struct flow_node *node = &copy.routine->body.nodes.items[index];

	if (copy.routine->node_scopes[index] != copy.scope || !node->is_reached ||
	    (node->instruction.flow != FLOW_CALL && !node_jumps_out(node) &&
	     !is_indirect_tail_call(copy.routine, node)))
		return (struct callee){ 0 };

	const struct call_site *call = call_site_of(copy.routine, node);
	const struct symbol *symbol =
		node->instruction.has_target
			? symbols_find(binary_symbols(binary), node->instruction.target)
			: NULL;

	/* The call to a split function began in its first statements, which were inlined here. */
	if (symbol && symbol_role_of(symbol->name) != SYMBOL_ENTRY && copy.routine->rows.count)
		return (struct callee){ 0 };
	return (struct callee){ call ? call->callee : NULL,
				symbol ? symbol->name : node->outside_target };
}

static bool is_inlined_callee(struct copy copy, uint32_t scope, struct buffer *name)
{
	const struct scope *inner = &copy.routine->scopes.items[scope];

	buffer_clear(name);
	if (inner->parent == copy.scope)
		survey_append_name(copy.routine, inner, name);
	return name->size;
}

void calls_find_callee(struct binary *binary, struct copy copy, const struct typed_name *callee,
		       call_list *calls)
{
	struct routine *routine = copy.routine;
	CLEANUP(vector_fini) address_list entries = { 0 };
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (uint32_t node = 0; node < routine->body.nodes.count; node++) {
		const struct callee names = callee_of(binary, copy, node);
		const uint64_t address = routine->body.nodes.items[node].address;

		if ((names.by_debug_data && typed_name_match(callee, names.by_debug_data)) ||
		    (names.by_symbol && typed_name_match(callee, names.by_symbol)))
			vector_push(calls, (struct call){ address,
							  routine_position_at(routine, address) });
	}
	for (uint32_t scope = copy.scope + 1; scope < routine->scopes.count; scope++) {
		entries.count = 0;
		if (is_inlined_callee(copy, scope, &name) &&
		    typed_name_match(callee, buffer_text(&name)))
			calls_find_entries((struct copy){ routine, scope }, &entries);
		vector_for_each(entry, &entries)
			vector_push(calls,
				    (struct call){ *entry, routine->scopes.items[scope].called });
	}
}

static void add_short_name(struct string_set *names, const char *symbol)
{
	AUTO_FREE char *stem = xstrndup(symbol, symbol_stem_length(symbol));
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	demangle_append(&name, stem, NAME_SHORT);
	string_set_intern(names, buffer_text(&name));
}

void calls_list_callees(struct binary *binary, struct copy copy, struct string_set *names)
{
	CLEANUP(buffer_fini) struct buffer name = { 0 };

	for (uint32_t node = 0; node < copy.routine->body.nodes.count; node++) {
		const struct callee callee = callee_of(binary, copy, node);

		if (callee.by_symbol || callee.by_debug_data)
			add_short_name(names,
				       callee.by_symbol ? callee.by_symbol : callee.by_debug_data);
	}
	for (uint32_t scope = copy.scope + 1; scope < copy.routine->scopes.count; scope++)
		if (is_inlined_callee(copy, scope, &name))
			add_short_name(names, buffer_text(&name));
}

static void find_inlined_returns(struct copy copy, address_list *returns)
{
	CLEANUP(vector_fini) address_list entries = { 0 };
	AUTO_FREE uint8_t *marks = mark_nodes_within(copy);

	calls_find_entries(copy, &entries);
	vector_for_each(entry, &entries)
		once_find_ends(&copy.routine->body, marks,
			       body_node_at(&copy.routine->body, *entry), returns);
}

bool calls_find_returns(const struct binary *binary, struct copy copy, address_list *returns,
			struct error *error)
{
	if (copy.scope) {
		find_inlined_returns(copy, returns);
		return true;
	}
	vector_for_each(node, &copy.routine->body.nodes) {
		if (copy_scope(copy)->is_part || !node->is_reached ||
		    (node->instruction.flow != FLOW_RETURN && !node_jumps_out(node) &&
		     !is_indirect_tail_call(copy.routine, node)))
			continue;
		if (node->instruction.conditional &&
		    !arch_traits(binary_file(binary)->arch)->kernel.has_conditional_probes) {
			error_set(error,
				  "it leaves by a conditional jump at 0x%" PRIx64
				  ", where a probe would also count the times that it stays",
				  node->address);
			return error_remedy(error, "probe its entry, or the line of a return");
		}
		vector_push(returns, node->address);
	}
	return true;
}
