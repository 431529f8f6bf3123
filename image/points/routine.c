#include "image/points/routine.h"

#include "base/sorted.h"
#include "base/text.h"

void routine_free(struct routine *routine)
{
	if (!routine)
		return;
	vector_for_each(scope, &routine->scopes)
		vector_fini(&scope->ranges);
	vector_fini(&routine->scopes);
	vector_fini(&routine->rows);
	vector_fini(&routine->calls);
	body_fini(&routine->body);
	free(routine->node_scopes);
	free(routine);
}

static struct address_range range_of(const struct symbol *symbol)
{
	return (struct address_range){ symbol->address, symbol->address + symbol->size };
}

struct routine *routine_of_symbol(struct binary *binary, const struct symbol *symbol)
{
	struct routine *routine = xcalloc(1, sizeof *routine);
	const size_t length = strlen(symbol->name);
	struct scope scope = { .entry = symbol->address,
			       .is_part = symbol_role_of(symbol->name) == SYMBOL_PART };

	vector_push(&scope.ranges, range_of(symbol));
	vector_for_each(other, &binary_symbols(binary)->all)
		if (strncmp(other->name, symbol->name, length) == 0 &&
		    text_starts_with(other->name + length, ".cold"))
			vector_push(&scope.ranges, range_of(other));
	routine->symbol = symbol->name;
	vector_push(&routine->scopes, scope);
	return routine;
}

bool routine_decode(struct routine *routine, struct binary *binary, struct error *error)
{
	struct body *body = &routine->body;

	if (routine->node_scopes)
		return true;
	body_fini(body);
	if (!body_init(body, binary, &routine->scopes.items[0].ranges, error))
		return false;
	routine->node_scopes = xcalloc(body->nodes.count, sizeof *routine->node_scopes);
	for (uint32_t scope = 1; scope < routine->scopes.count; scope++)
		vector_for_each(range, &routine->scopes.items[scope].ranges)
			for (size_t i = sorted_count_below(&body->nodes, range->address);
			     i < body->nodes.count && body->nodes.items[i].address < range->end;
			     i++)
				routine->node_scopes[i] = scope;
	return true;
}

const struct row *routine_row_at(const struct routine *routine, uint64_t address)
{
	const size_t through = sorted_count_through(&routine->rows, address);

	return through ? &routine->rows.items[through - 1] : NULL;
}
