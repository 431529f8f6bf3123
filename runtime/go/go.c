#include "runtime/go/go.h"

#include "image/symbols/go_table.h"

#include <stdio.h>

enum {
	WORD = 8,
	RETURN_DISTANCE = 24, /* from the call's end to the way back */
	/* Calls nest through callbacks, and an earlier one may have left its words behind. */
	SWITCH_LIMIT = 4,
	COPY_SIZE_LIMIT = 128 * 1024,
};

/* How runtime.asmcgocall finds the goroutine's sp again: g->stack.hi less a depth. */
static const struct way_back {
	char code[16];
	uint8_t goroutine_at, depth_at;
} ways_back[] = {
	{ "\x48\x8b\x7c\x24\x30\x48\x8b\x77\x08\x48\x2b\x74\x24\x28", 48, 40 },
	{ "\x48\x8b\x7c\x24\x08\x48\x8b\x77\x08\x48\x2b\x34\x24", 8, 0 },
};

static bool owns_file(const char *base_name)
{
	(void)base_name;
	return false;
}

static bool find_way_back(const struct elf_file *file, struct function_bounds function,
			  struct go_layout *layout)
{
	const struct cursor code = elf_file_at_address(file, function.start);
	const size_t size = (size_t)MIN(function.end - function.start, cursor_left(&code));

	for (const struct way_back *way = ways_back;
	     size && way < ways_back + ARRAY_COUNT(ways_back); way++) {
		const uint8_t *found = memmem(code.at, size, way->code, strlen(way->code));

		if (found && found - code.at >= RETURN_DISTANCE) {
			layout->goroutine_at = way->goroutine_at;
			layout->depth_at = way->depth_at;
			layout->way_address = function.start + (uint64_t)(found - code.at);
			return true;
		}
	}
	return false;
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	struct go_layout layout = { .arch = arch_by_id(file->arch) };
	struct go_table table;

	if (!layout.arch || file->word_size != WORD || !go_table_open(&table, file) ||
	    !find_way_back(file, go_table_find_function(&table, "runtime.asmcgocall"), &layout) ||
	    !go_table_frame_size(&table, layout.way_address, &layout.frame_size) ||
	    !elf_file_address_to_offset(file, layout.way_address - RETURN_DISTANCE,
					&build->loops[0].offset))
		return false;
	layout.text = go_table_bounds(&table);
	snprintf(build->title, sizeof build->title, "Go");
	build->loops[0].size = RETURN_DISTANCE;
	build->placement = PLACEMENT_NONE;
	build->is_held_on_demand = !go_table_has_callbacks(&table);
	build->layout = memcpy(xmalloc(sizeof layout), &layout, sizeof layout);
	return true;
}

/* `sp` is that of asmcgocall, if the word below it is no leftover. A g opens with its bounds. */
static void add_switch(const struct go_layout *layout, struct snapshot *memory, uint64_t sp,
		       struct runtime_capture *capture)
{
	const uint64_t goroutine = snapshot_word(memory, sp + layout->goroutine_at);
	const uint64_t depth = snapshot_word(memory, sp + layout->depth_at);
	const uint64_t low = snapshot_word(memory, goroutine);
	const uint64_t high = snapshot_word(memory, goroutine + WORD);
	const struct runtime_switch found = {
		.from = sp,
		.to = high - depth + layout->frame_size,
		.offset = (uint32_t)capture->text.size,
		.size = (uint32_t)MIN(depth - layout->frame_size, COPY_SIZE_LIMIT),
	};

	if (low < high && depth <= high - low && depth > layout->frame_size &&
	    snapshot_copy(memory, found.to, buffer_reserve(&capture->text, found.size),
			  found.size)) {
		capture->text.size += found.size;
		vector_push(&capture->switches, found);
	}
	memory->failed = false;
}

static bool runs_go(const struct go_layout *layout, uint64_t bias, const struct held_thread *thread)
{
	return thread->registers.value[layout->arch->pc] - bias - layout->text.start <
	       layout->text.end - layout->text.start;
}

static bool read_switches(const struct runtime_instance *instance, const struct held_thread *thread,
			  struct snapshot *memory, struct runtime_memo *memo,
			  struct runtime_capture *capture)
{
	const struct go_layout *layout = instance->build->layout;
	const uint64_t way = instance->root + layout->way_address;

	(void)memo;
	if (runs_go(layout, instance->root, thread))
		return true;
	for (uint64_t at = thread->sp; at - thread->sp + WORD <= thread->stack_size &&
				       !memory->failed && capture->switches.count < SWITCH_LIMIT;
	     at += WORD)
		if (way - snapshot_word(memory, at) < RETURN_DISTANCE)
			add_switch(layout, memory, at + WORD, capture);
	return true;
}

const struct runtime runtime_go = {
	.is_secondary = true,
	.owns_file = owns_file,
	.recognise = recognise,
	.read = read_switches,
};
