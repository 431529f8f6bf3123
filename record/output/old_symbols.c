#include "record/output/old_symbols.h"

#include "base/sorted.h"

static void add_other(struct old_symbols *old, image_id image, uint32_t index)
{
	symbol_indexes *indexes = map_get_pointer(&old->others, image);

	if (!indexes) {
		indexes = xcalloc(1, sizeof *indexes);
		map_set_pointer(&old->others, image, indexes);
	}
	vector_push(indexes, index);
}

void old_symbols_init(struct old_symbols *old, const struct catalog *catalog, struct writer *writer)
{
	*old = (struct old_symbols){ catalog, writer,
				     .seen_symbols = key_set_count(&catalog->symbols),
				     .generation = catalog->generation };
	writer_skip_symbols(writer);
	for (uint32_t index = 0; index < old->seen_symbols; index++) {
		const struct stored_symbol *symbol = catalog_symbol(catalog, index);

		if (catalog_image(catalog, symbol->image)->kind == IMAGE_KERNEL)
			vector_push(&old->kernel,
				    (struct old_kernel_symbol){ symbol->offset, index });
		else
			add_other(old, symbol->image, index);
	}
	sorted_sort(&old->kernel);
}

static void indexes_free(symbol_indexes *indexes)
{
	vector_fini(indexes);
	free(indexes);
}

void old_symbols_fini(struct old_symbols *old)
{
	const struct map_entry *entry;

	for (size_t at = 0; (entry = map_next(&old->others, &at));)
		indexes_free(map_entry_pointer(entry));
	map_fini(&old->others);
	vector_fini(&old->kernel);
	vector_fini(&old->seen_stacks);
}

static void provide_image(struct old_symbols *old, image_id image)
{
	symbol_indexes *indexes = map_get_pointer(&old->others, image);

	if (!indexes)
		return;
	vector_for_each(index, indexes)
		writer_repeat_symbol(old->writer, *index);
	indexes_free(indexes);
	map_set(&old->others, image, 0);
}

static void provide_frame(struct old_symbols *old, const struct frame *frame)
{
	if (catalog_image(old->catalog, frame->image)->kind != IMAGE_KERNEL) {
		provide_image(old, frame->image);
		return;
	}

	const uint64_t offset = frame->offset - (frame->flags & FRAME_IS_RETURN ? 1 : 0);
	const size_t count = sorted_count_through(&old->kernel, offset);

	if (!count || old->kernel.items[count - 1].is_written)
		return;
	old->kernel.items[count - 1].is_written = true;
	writer_repeat_symbol(old->writer, old->kernel.items[count - 1].index);
}

static void provide_stack(struct old_symbols *old, stack_id id)
{
	if (old->generation != old->catalog->generation)
		old->seen_stacks.count = 0;
	old->generation = old->catalog->generation;
	vector_extend_to(&old->seen_stacks, (size_t)id + 1);
	while (id && !old->seen_stacks.items[id]) {
		const struct stack *stack = catalog_stack(old->catalog, id);

		old->seen_stacks.items[id] = true;
		provide_frame(old, catalog_frame(old->catalog, stack->frame));
		id = stack->callers;
	}
}

void old_symbols_catch_up(struct old_symbols *old)
{
	while (old->others.count && old->seen_symbols < key_set_count(&old->catalog->symbols))
		provide_image(old, catalog_symbol(old->catalog, old->seen_symbols++)->image);
}

void old_symbols_provide(struct old_symbols *old, const struct event *event)
{
	if (!old->kernel.count && !old->others.count)
		return;
	old_symbols_catch_up(old);
	if (event->kind == EVENT_SAMPLE)
		provide_stack(old, event->sample.stack);
	else if (event->kind == EVENT_MAP)
		provide_image(old, event->mapping.image);
}
