#include "report/naming.h"

#include "base/text.h"
#include "image/symbolize.h"

#include <ctype.h>

/* A frame's locations are consecutive, outermost first. */
struct named_frame {
	place_id place;
	frame_id called;       /* stands for the function that it called directly, or 0 */
	location_id outermost; /* 0 until it is first used */
	uint32_t location_count;
};

/* Demangling is slow, and many frames share a function. */
struct symbol_key {
	string_id symbol;
	image_id image;
	uint64_t flags;
	uint64_t start;
};

struct function_key {
	uint64_t name;
	uint64_t library;
	uint64_t flags;
	uint64_t start; /* 0 unless it has a namesake */
};

/* In `starts`, for a symbol that several functions of an image have. */
#define SEVERAL_STARTS UINT64_MAX

struct naming {
	struct profile *profile;
	const struct options *options;
	unsigned details;
	bool inlines;
	bool across_libraries; /* two builds of a program often have two names */
	uint32_t stack_count;
	uint32_t *samples; /* by stack, until they are resolved */
	VECTOR(struct named_frame) frames;
	path_id *paths[2];		/* by stack: without inlined functions, and with them */
	VECTOR(const char *) libraries; /* by image */
	struct key_set functions;
	struct key_set symbols;
	struct map starts; /* by image and symbol */
	VECTOR(function_id) symbol_functions;
	VECTOR(stack_id) pending;
	struct buffer name;
};

static function_id intern_function(struct naming *naming, const struct function *function,
				   uint64_t start)
{
	const struct function_key key = { (uintptr_t)function->name,
					  naming->across_libraries ? 0
								   : (uintptr_t)function->library,
					  function->flags, start };
	const function_id id = key_set_intern(&naming->functions, &key, sizeof key);

	if (id == naming->profile->functions.count)
		vector_push(&naming->profile->functions, *function);
	return id;
}

function_id naming_marker(struct naming *naming, const char *name)
{
	return intern_function(naming, &(struct function){ name, "", name, FUNCTION_MARKER }, 0);
}

struct naming *naming_new(struct profile *profile, const struct options *options, unsigned details)
{
	struct naming *naming = xcalloc(1, sizeof *naming);

	naming->profile = profile;
	naming->options = options;
	naming->details = details;
	naming->inlines = !options->no_inline && !(details & DETAIL_NO_INLINES);
	naming->across_libraries = options->view == VIEW_DIFF && !options->filter.dsos.count &&
				   !options_sort_by(options, SORT_DSO);
	naming->stack_count = (uint32_t)profile->catalog->stacks.count;
	naming->samples = xcalloc(naming->stack_count, sizeof *naming->samples);
	vector_extend_to(&naming->frames, key_set_count(&profile->catalog->frames));
	for (size_t i = 0; i < ARRAY_COUNT(naming->paths); i++)
		naming->paths[i] = xcalloc(naming->stack_count, sizeof(path_id));
	vector_extend_to(&naming->libraries, key_set_count(&profile->catalog->images));
	intern_function(naming, &(struct function){ "", "", "" }, 0);
	profile->cut_marker = naming_marker(naming, profile_intern_printable(profile, "[cut]"));
	vector_extend_to(&profile->locations, 1);
	vector_extend_to(&profile->paths, 1);
	return naming;
}

void naming_free(struct naming *naming)
{
	if (!naming)
		return;
	free(naming->samples);
	vector_fini(&naming->frames);
	for (size_t i = 0; i < ARRAY_COUNT(naming->paths); i++)
		free(naming->paths[i]);
	vector_fini(&naming->libraries);
	key_set_fini(&naming->functions);
	key_set_fini(&naming->symbols);
	map_fini(&naming->starts);
	vector_fini(&naming->symbol_functions);
	vector_fini(&naming->pending);
	buffer_fini(&naming->name);
	free(naming);
}

void naming_want(struct naming *naming, stack_id stack, uint64_t samples)
{
	const uint64_t sum = naming->samples[stack] + MIN(MAX(samples, 1), UINT32_MAX);

	naming->samples[stack] = (uint32_t)MIN(sum, UINT32_MAX);
}

static uint64_t start_key(const struct frame *frame, const struct place *place)
{
	return (uint64_t)frame->image << 32 | place->function;
}

static const struct place *outermost_place(const struct catalog *catalog, place_id id)
{
	const struct place *place = catalog_place(catalog, id);

	while (place->inlined_into)
		place = catalog_place(catalog, place->inlined_into);
	return place;
}

/* A JIT compiles one function many times, so its namesakes are not told apart. */
static void note_start(struct naming *naming, frame_id id)
{
	const struct catalog *catalog = naming->profile->catalog;
	const struct frame *frame = catalog_frame(catalog, id);
	const struct place *place = outermost_place(catalog, naming_place(naming, id));
	const enum view view = naming->options->view;
	uint64_t known;

	if (view == VIEW_DIFF || view == VIEW_BUTTERFLY || !place->function ||
	    !place->function_offset || catalog_image(catalog, frame->image)->kind == IMAGE_JIT)
		return;
	known = map_get(&naming->starts, start_key(frame, place));
	if (known != place->function_offset)
		map_set(&naming->starts, start_key(frame, place),
			known ? SEVERAL_STARTS : place->function_offset);
}

/* Where a function starts, if only that tells it from another of its image; or else 0. */
static uint64_t distinguishing_start(const struct naming *naming, const struct frame *frame,
				     const struct place *place)
{
	if (place->inlined_into ||
	    map_get(&naming->starts, start_key(frame, place)) != SEVERAL_STARTS)
		return 0;
	return place->function_offset;
}

static void note_called(struct naming *naming, const struct frame_query *query)
{
	struct catalog *catalog = naming->profile->catalog;
	const struct frame frame = {
		.offset = catalog_place(catalog, query->called)->function_offset,
		.image = catalog_frame(catalog, query->frame)->image,
		.place = query->called,
		.method = FRAME_BY_INSTRUCTIONS,
		.flags = FRAME_IS_TAIL_CALLER,
	};
	const frame_id id = catalog_intern_frame(catalog, &frame);

	vector_extend_to(&naming->frames, (size_t)id + 1);
	naming->frames.items[id].place = query->called;
	naming->frames.items[query->frame].called = id;
	note_start(naming, id);
}

void naming_resolve(struct naming *naming)
{
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	AUTO_FREE uint64_t *weights = xcalloc(naming->frames.count, sizeof *weights);
	const struct options *options = naming->options;
	const struct symbolize_options wanted = {
		.inlines = naming->inlines,
		.lines = naming->details & DETAIL_LINES,
		.debuginfod = !options->no_debuginfod,
		.progress = !options->quiet,
	};

	for (stack_id id = naming->stack_count - 1; id; id--) {
		const struct stack *stack = catalog_stack(naming->profile->catalog, id);

		if (naming->samples[id]) {
			naming_want(naming, stack->callers, naming->samples[id]);
			weights[stack->frame] += naming->samples[id];
		}
	}
	for (frame_id id = 0; id < naming->frames.count; id++)
		if (weights[id])
			vector_push(&queries, (struct frame_query){ id, weights[id] });
	free(naming->samples);
	naming->samples = NULL;
	symbolize_frames(naming->profile->images, &wanted, queries.items, queries.count);
	vector_for_each(query, &queries) {
		naming->frames.items[query->frame].place = query->place;
		note_start(naming, query->frame);
		if (query->called)
			note_called(naming, query);
	}
}

place_id naming_place(const struct naming *naming, frame_id frame)
{
	return naming->frames.items[frame].place;
}

/* Compilers name what they split off a function after it: parse.cold, parse.part.0. */
static bool is_part_of(const char *symbol, const char *function)
{
	const size_t length = strcspn(function, ".");

	return strncmp(symbol, function, length) == 0 && symbol[length] == '.' &&
	       (strstr(symbol, ".cold") || strstr(symbol, ".part."));
}

frame_id naming_tail_caller(const struct naming *naming, stack_id id)
{
	const struct catalog *catalog = naming->profile->catalog;
	const struct stack *stack = catalog_stack(catalog, id);
	const frame_id called =
		naming->frames.items[catalog_stack(catalog, stack->callers)->frame].called;

	if (!called)
		return 0;

	const struct frame *expected = catalog_frame(catalog, called);
	const struct frame *found = catalog_frame(catalog, stack->frame);
	const struct place *place = outermost_place(catalog, naming_place(naming, stack->frame));
	const string_id name = catalog_place(catalog, expected->place)->function;

	if (found->image != expected->image)
		return found->flags & FRAME_IN_KERNEL ? 0 : called;
	if (place->function_offset == expected->offset ||
	    is_part_of(catalog_text(catalog, place->function), catalog_text(catalog, name)))
		return 0;
	return called;
}

static const char *library_name(struct naming *naming, image_id image)
{
	const char **name = &naming->libraries.items[image];

	if (!*name) {
		buffer_clear(&naming->name);
		symbolize_append_image_name(&naming->name, naming->profile->catalog, image);
		*name = profile_intern_printable(naming->profile, buffer_text(&naming->name));
	}
	return *name;
}

/* Compilers split and specialise functions differently from build to build. */
static void drop_clone_suffix(struct buffer *name)
{
	static const char *const starts[] = { " [clone .", ".part.",	 ".isra.", ".constprop.",
					      ".cold.",	   ".lto_priv.", ".llvm.", ".__uniq." };

	for (size_t i = 0; i < ARRAY_COUNT(starts); i++) {
		const char *start = strstr(buffer_text(name), starts[i]);

		if (start &&
		    (starts[i][0] == ' ' || isdigit((unsigned char)start[strlen(starts[i])])))
			name->size = (size_t)(start - buffer_text(name));
	}
	if (text_ends_with(buffer_text(name), ".cold"))
		name->size -= strlen(".cold");
}

static function_id make_function(struct naming *naming, const struct frame *frame,
				 const struct place *place, uint32_t flags)
{
	struct profile *profile = naming->profile;
	struct function function = {
		.library = library_name(naming, frame->image),
		.symbol = catalog_text(profile->catalog, place->function),
		.flags = flags,
	};

	buffer_clear(&naming->name);
	symbolize_append_name(&naming->name, profile->catalog, frame, place,
			      options_name_style(naming->options));
	if (naming->options->view == VIEW_DIFF)
		drop_clone_suffix(&naming->name);
	function.name = profile_intern_printable(profile, buffer_text(&naming->name));
	if (!place->function)
		function.symbol = function.name;
	return intern_function(naming, &function, distinguishing_start(naming, frame, place));
}

static function_id find_function(struct naming *naming, const struct frame *frame,
				 const struct place *place)
{
	const uint32_t flags = (frame->flags & FRAME_IN_KERNEL ? FUNCTION_IN_KERNEL : 0) |
			       (place->inlined_into && !(naming->details & DETAIL_JOINED_INLINES)
					? FUNCTION_INLINED
					: 0);
	const struct symbol_key key = { place->function, frame->image, flags,
					distinguishing_start(naming, frame, place) };
	uint32_t index;

	if (!place->function)
		return make_function(naming, frame, place, flags | FUNCTION_UNNAMED);
	index = key_set_intern(&naming->symbols, &key, sizeof key);
	if (index == naming->symbol_functions.count)
		vector_push(&naming->symbol_functions, make_function(naming, frame, place, flags));
	return naming->symbol_functions.items[index];
}

static void make_locations(struct naming *naming, frame_id id)
{
	struct profile *profile = naming->profile;
	const struct frame *frame = catalog_frame(profile->catalog, id);
	struct named_frame *named = &naming->frames.items[id];
	place_id place_at = named->place;

	named->outermost = (location_id)profile->locations.count;
	named->location_count = 1;
	while ((place_at = catalog_place(profile->catalog, place_at)->inlined_into))
		named->location_count++;
	vector_extend_to(&profile->locations, profile->locations.count + named->location_count);
	place_at = named->place;
	for (uint32_t i = named->location_count; i--;) {
		const struct place *place = catalog_place(profile->catalog, place_at);
		const function_id function = find_function(naming, frame, place);

		profile->locations.items[named->outermost + i] =
			(struct location){ function, id, place->file, place->line };
		if (!profile->functions.items[function].first)
			profile->functions.items[function].first = named->outermost + i;
		place_at = place->inlined_into;
	}
}

static path_id push_frame(struct naming *naming, path_id path, frame_id frame, bool inlines)
{
	const struct named_frame *named = &naming->frames.items[frame];

	/* A packed recording stores them. */
	if (!inlines &&
	    catalog_frame(naming->profile->catalog, frame)->flags & FRAME_IS_TAIL_CALLER)
		return path;
	if (!named->outermost)
		make_locations(naming, frame);
	for (uint32_t i = 0; i < (inlines ? named->location_count : 1); i++) {
		vector_push(&naming->profile->paths, (struct path){ path, named->outermost + i });
		path = (path_id)naming->profile->paths.count - 1;
	}
	return path;
}

path_id naming_path(struct naming *naming, stack_id stack, bool inlines)
{
	const struct catalog *catalog = naming->profile->catalog;
	path_id *paths, path;

	inlines &= naming->inlines;
	paths = naming->paths[inlines];
	for (; stack && !paths[stack]; stack = catalog_stack(catalog, stack)->callers)
		vector_push(&naming->pending, stack);
	path = paths[stack];
	while (naming->pending.count) {
		stack = naming->pending.items[--naming->pending.count];

		const frame_id tail_caller = inlines ? naming_tail_caller(naming, stack) : 0;

		if (tail_caller)
			path = push_frame(naming, path, tail_caller, inlines);
		path = push_frame(naming, path, catalog_stack(catalog, stack)->frame, inlines);
		paths[stack] = path;
	}
	return path;
}
