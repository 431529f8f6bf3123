#include "libsample/stack_sweep.h"

enum {
	LEAST_GROWTH = 16 * 1024
};

void stack_sweep_init(struct stack_sweep *sweep, struct catalog *catalog)
{
	*sweep = (struct stack_sweep){
		.catalog = catalog,
		.old = xmemdup(catalog->stacks.items, catalog->stacks.count * sizeof *sweep->old),
		.new_ids = xcalloc(catalog->stacks.count, sizeof *sweep->new_ids),
	};
	catalog->stacks.count = 1;
	id_index_fini(&catalog->stack_index);
	catalog->stack_index = (struct id_index){ 0 };
	catalog->generation++;
}

void stack_sweep_fini(struct stack_sweep *sweep)
{
	free(sweep->old);
	free(sweep->new_ids);
	vector_fini(&sweep->pending);
}

stack_id stack_sweep_keep(struct stack_sweep *sweep, stack_id id)
{
	for (; id && !sweep->new_ids[id]; id = sweep->old[id].callers)
		vector_push(&sweep->pending, id);

	stack_id kept = sweep->new_ids[id];

	while (sweep->pending.count) {
		id = sweep->pending.items[--sweep->pending.count];
		kept = catalog_push_frame(sweep->catalog, kept, sweep->old[id].frame);
		sweep->new_ids[id] = kept;
	}
	return kept;
}

bool stack_sweep_is_due(const struct catalog *catalog, size_t kept)
{
	return catalog->stacks.count > kept + kept / 2 + LEAST_GROWTH;
}
