#include "report/load/stack_symbolizer.h"

#include "base/text.h"
#include "image/naming/symbolize.h"
#include "image/symbols/shared_name.h"

struct named_frame {
	place_id place;
	frame_id called;  /* stands for the function that it called directly, or 0 */
	string_id callee; /* the one that its source calls, if that has shared code; or 0 */
	bool is_resolved;
	bool knows_callee;
};

/* In `starts`, for a symbol that several functions of an image have. */
#define SEVERAL_STARTS UINT64_MAX

struct stack_symbolizer {
	struct profile *profile;
	struct symbolize_options options;
	bool is_hurried;
	uint32_t stack_count;
	uint32_t *samples; /* by stack, until they are resolved */
	VECTOR(struct named_frame) frames;
	struct map starts;	 /* by image and symbol */
	struct map namesakes;	 /* hashes of the names that several functions of an image have */
	struct map exact_frames; /* by the frame of shared code and a callee */
};

struct stack_symbolizer *stack_symbolizer_new(struct profile *profile,
					      const struct naming_options *options,
					      unsigned details)
{
	struct stack_symbolizer *symbolizer = xcalloc(1, sizeof *symbolizer);

	symbolizer->profile = profile;
	symbolizer->options = (struct symbolize_options){
		.inlines = naming_has_inlines(options, details),
		.lines = details & DETAIL_LINES,
		.no_system_inlines = details & DETAIL_SELF_INLINES,
		.units = details & (DETAIL_UNIQUE_NAMES | DETAIL_UNITS),
		.debuginfod = !options->no_debuginfod,
		.progress = !options->quiet,
	};
	stack_symbolizer_restart(symbolizer);
	return symbolizer;
}

void stack_symbolizer_restart(struct stack_symbolizer *symbolizer)
{
	const struct catalog *catalog = symbolizer->profile->catalog;

	symbolizer->stack_count = (uint32_t)catalog->stacks.count;
	symbolizer->samples = xcalloc(symbolizer->stack_count, sizeof *symbolizer->samples);
	vector_extend_to(&symbolizer->frames, key_set_count(&catalog->frames));
}

void stack_symbolizer_hurry(struct stack_symbolizer *symbolizer, bool is_hurried)
{
	symbolizer->is_hurried = is_hurried;
}

void stack_symbolizer_free(struct stack_symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	free(symbolizer->samples);
	vector_fini(&symbolizer->frames);
	map_fini(&symbolizer->starts);
	map_fini(&symbolizer->namesakes);
	map_fini(&symbolizer->exact_frames);
	free(symbolizer);
}

void stack_symbolizer_want(struct stack_symbolizer *symbolizer, stack_id stack, uint64_t samples)
{
	const uint64_t sum = symbolizer->samples[stack] + MIN(MAX(samples, 1), UINT32_MAX);

	symbolizer->samples[stack] = (uint32_t)MIN(sum, UINT32_MAX);
}

static uint64_t start_key(const struct frame *frame, const struct place *place)
{
	return (uint64_t)frame->image << 32 | place->function;
}

/* A JIT compiles one function many times, so its namesakes are not told apart. */
static void note_start(struct stack_symbolizer *symbolizer, frame_id id)
{
	const struct catalog *catalog = symbolizer->profile->catalog;
	const struct frame *frame = catalog_frame(catalog, id);
	const struct place *place =
		catalog_outermost_place(catalog, stack_symbolizer_place(symbolizer, id));
	uint64_t known;

	if (!place->function || !place->function_offset ||
	    catalog_image(catalog, frame->image)->kind == IMAGE_JIT)
		return;
	if (place->has_namesakes)
		map_set(&symbolizer->namesakes,
			symbol_hash_stem(catalog_text(catalog, place->function)), true);
	known = map_get(&symbolizer->starts, start_key(frame, place));
	if (known != place->function_offset)
		map_set(&symbolizer->starts, start_key(frame, place),
			known ? SEVERAL_STARTS : place->function_offset);
}

uint64_t stack_symbolizer_namesake_start(const struct stack_symbolizer *symbolizer,
					 const struct frame *frame, const struct place *place)
{
	if (place->inlined_into ||
	    map_get(&symbolizer->starts, start_key(frame, place)) != SEVERAL_STARTS)
		return 0;
	return place->function_offset;
}

bool stack_symbolizer_has_namesakes(const struct stack_symbolizer *symbolizer, const char *symbol)
{
	return map_get(&symbolizer->namesakes, symbol_hash_stem(symbol));
}

static frame_id name_by_place(struct stack_symbolizer *symbolizer, frame_id id)
{
	vector_extend_to(&symbolizer->frames, (size_t)id + 1);
	symbolizer->frames.items[id].place = catalog_frame(symbolizer->profile->catalog, id)->place;
	note_start(symbolizer, id);
	return id;
}

static frame_id add_named_frame(struct stack_symbolizer *symbolizer, const struct frame *frame)
{
	return name_by_place(symbolizer, catalog_intern_frame(symbolizer->profile->catalog, frame));
}

frame_id stack_symbolizer_source_frame(struct stack_symbolizer *symbolizer, place_id place)
{
	struct catalog *catalog = symbolizer->profile->catalog;

	return name_by_place(symbolizer, catalog_intern_source_frame(
						 catalog, place, catalog_place(catalog, place)));
}

static void note_called(struct stack_symbolizer *symbolizer, const struct frame_query *query)
{
	struct catalog *catalog = symbolizer->profile->catalog;
	const struct frame frame = {
		.offset = catalog_place(catalog, query->called)->function_offset,
		.image = catalog_frame(catalog, query->frame)->image,
		.place = query->called,
		.method = FRAME_BY_INSTRUCTIONS,
		.flags = FRAME_IS_TAIL_CALLER |
			 (catalog_frame(catalog, query->frame)->flags & FRAME_IS_INTERPRETER),
	};
	const frame_id id = add_named_frame(symbolizer, &frame);

	symbolizer->frames.items[query->frame].called = id;
}

static const char *frame_symbol(const struct stack_symbolizer *symbolizer, frame_id frame)
{
	const struct catalog *catalog = symbolizer->profile->catalog;

	return catalog_text(
		catalog,
		catalog_place(catalog, stack_symbolizer_place(symbolizer, frame))->function);
}

static frame_id caller_frame(const struct catalog *catalog, stack_id stack)
{
	return catalog_stack(catalog, catalog_stack(catalog, stack)->callers)->frame;
}

/* Only the callers of shared code are worth a second look into the debug data. */
static void resolve_callees(struct stack_symbolizer *symbolizer)
{
	const struct catalog *catalog = symbolizer->profile->catalog;
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	AUTO_FREE bool *is_shared = xcalloc(symbolizer->frames.count, sizeof *is_shared);
	AUTO_FREE bool *calls_shared = xcalloc(symbolizer->frames.count, sizeof *calls_shared);
	bool has_shared = false;

	for (frame_id id = 0; id < symbolizer->frames.count; id++)
		has_shared |= is_shared[id] = name_is_shared(frame_symbol(symbolizer, id));
	for (stack_id id = 1; has_shared && id < symbolizer->stack_count; id++)
		if (symbolizer->samples[id] && is_shared[catalog_stack(catalog, id)->frame])
			calls_shared[caller_frame(catalog, id)] = true;
	for (frame_id id = 1; has_shared && id < symbolizer->frames.count; id++)
		if ((calls_shared[id] || is_shared[symbolizer->frames.items[id].called]) &&
		    !symbolizer->frames.items[id].knows_callee)
			vector_push(&queries, (struct frame_query){ .frame = id });
	symbolize_frames(symbolizer->profile->images,
			 &(struct symbolize_options){ .callees = true }, queries.items,
			 queries.count);
	vector_for_each(query, &queries) {
		symbolizer->frames.items[query->frame].callee = query->callee;
		symbolizer->frames.items[query->frame].knows_callee = true;
	}
}

/* A frame of shared code, with the one name that its caller's call site gives it, if any. */
static frame_id exact_frame(struct stack_symbolizer *symbolizer, frame_id id, frame_id caller)
{
	struct catalog *catalog = symbolizer->profile->catalog;
	const string_id callee = symbolizer->frames.items[caller].callee;
	const uint64_t key = (uint64_t)id << 32 | callee;

	if (!callee || !name_is_shared(frame_symbol(symbolizer, id)))
		return id;
	if (map_get(&symbolizer->exact_frames, key))
		return (frame_id)map_get(&symbolizer->exact_frames, key);

	CLEANUP(buffer_fini) struct buffer member = { 0 };
	struct frame frame = *catalog_frame(catalog, id);
	struct place place = *catalog_place(catalog, stack_symbolizer_place(symbolizer, id));

	if (shared_name_find(frame_symbol(symbolizer, id), catalog_text(catalog, callee),
			     &member)) {
		place.function = catalog_intern_text(catalog, buffer_text(&member));
		frame.place = catalog_intern_place(catalog, &place);
		id = add_named_frame(symbolizer, &frame);
	}
	map_set(&symbolizer->exact_frames, key, id);
	return id;
}

frame_id stack_symbolizer_frame(struct stack_symbolizer *symbolizer, stack_id stack)
{
	const struct catalog *catalog = symbolizer->profile->catalog;

	return exact_frame(symbolizer, catalog_stack(catalog, stack)->frame,
			   caller_frame(catalog, stack));
}

/* A growing recording stores the kernel's names a little after the samples that need them. */
static bool may_get_name(const struct stack_symbolizer *symbolizer, frame_id id)
{
	return catalog_frame(symbolizer->profile->catalog, id)->flags & FRAME_IN_KERNEL &&
	       !*frame_symbol(symbolizer, id);
}

void stack_symbolizer_resolve(struct stack_symbolizer *symbolizer)
{
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	AUTO_FREE uint64_t *weights = xcalloc(symbolizer->frames.count, sizeof *weights);

	for (stack_id id = symbolizer->stack_count - 1; id; id--) {
		const struct stack *stack = catalog_stack(symbolizer->profile->catalog, id);

		if (symbolizer->samples[id]) {
			stack_symbolizer_want(symbolizer, stack->callers, symbolizer->samples[id]);
			weights[stack->frame] += symbolizer->samples[id];
		}
	}
	for (frame_id id = 0; id < symbolizer->frames.count; id++)
		if (weights[id] && !symbolizer->frames.items[id].is_resolved)
			vector_push(&queries, (struct frame_query){ id, weights[id] });
	symbolize_frames(symbolizer->profile->images,
			 symbolizer->is_hurried ? &(struct symbolize_options){ 0 }
						: &symbolizer->options,
			 queries.items, queries.count);
	vector_for_each(query, &queries) {
		symbolizer->frames.items[query->frame].place = query->place;
		symbolizer->frames.items[query->frame].is_resolved =
			!symbolizer->is_hurried && !may_get_name(symbolizer, query->frame);
		note_start(symbolizer, query->frame);
		if (query->called)
			note_called(symbolizer, query);
	}
	if (!symbolizer->is_hurried)
		resolve_callees(symbolizer);
	free(symbolizer->samples);
	symbolizer->samples = NULL;
}

place_id stack_symbolizer_place(const struct stack_symbolizer *symbolizer, frame_id frame)
{
	return symbolizer->frames.items[frame].place;
}

/* Compilers name what they split off a function after it: parse.cold, parse.part.0. */
static bool is_part_of(const char *symbol, const char *function)
{
	const size_t length = strcspn(function, ".");

	return strncmp(symbol, function, length) == 0 && symbol[length] == '.' &&
	       (strstr(symbol, ".cold") || strstr(symbol, ".part."));
}

/* Go makes these look as if the interrupted instruction had called them. */
static bool is_injected(const char *symbol)
{
	return text_starts_with(symbol, "runtime.asyncPreempt") ||
	       text_starts_with(symbol, "runtime.sigpanic");
}

frame_id stack_symbolizer_tail_caller(struct stack_symbolizer *symbolizer, stack_id id)
{
	const struct catalog *catalog = symbolizer->profile->catalog;
	const struct stack *stack = catalog_stack(catalog, id);
	const frame_id caller = caller_frame(catalog, id);
	const frame_id called = symbolizer->frames.items[caller].called;

	if (!called || frame_is_interpreted(catalog, catalog_frame(catalog, stack->frame)))
		return 0;

	const struct frame *expected = catalog_frame(catalog, called);
	const struct frame *found = catalog_frame(catalog, stack->frame);
	const struct place *place =
		catalog_outermost_place(catalog, stack_symbolizer_place(symbolizer, stack->frame));
	const string_id name = catalog_place(catalog, expected->place)->function;

	if (found->image != expected->image)
		return found->flags & FRAME_IN_KERNEL ? 0 : exact_frame(symbolizer, called, caller);
	const char *symbol = catalog_text(catalog, place->function);

	if (place->function_offset == expected->offset ||
	    (strchr(symbol, '.') &&
	     (is_part_of(symbol, catalog_text(catalog, name)) || is_injected(symbol))))
		return 0;
	return exact_frame(symbolizer, called, caller);
}
