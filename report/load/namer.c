#include "report/load/namer.h"

#include "base/text.h"
#include "image/naming/symbolize.h"
#include "image/symbols/shared_name.h"
#include "report/profile/source_files.h"

#include <ctype.h>
#include <inttypes.h>

/* A frame's locations are consecutive, outermost first. */
struct named_frame {
	place_id place;
	frame_id called;       /* stands for the function that it called directly, or 0 */
	string_id callee;      /* the one that its source calls, if that has shared code; or 0 */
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

struct namer {
	struct profile *profile;
	const struct naming_options *options;
	unsigned details;
	bool inlines;
	uint32_t stack_count;
	uint32_t *samples; /* by stack, until they are resolved */
	VECTOR(struct named_frame) frames;
	path_id *paths[2];		/* by stack: without inlined functions, and with them */
	VECTOR(const char *) libraries; /* by image */
	struct key_set functions;
	struct key_set symbols;
	struct map starts; /* by image and symbol */
	struct map
		namesakes; /* the hashes of the names that several functions of some image have */
	struct map exact_frames; /* by the frame of shared code and a callee */
	VECTOR(function_id) symbol_functions;
	VECTOR(stack_id) pending;
	struct buffer name;
};

static function_id intern_function(struct namer *namer, const struct function *function,
				   uint64_t start)
{
	const struct function_key key = { (uintptr_t)function->name,
					  namer->details & DETAIL_JOINED_LIBRARIES
						  ? 0
						  : (uintptr_t)function->library,
					  function->flags, start };
	const function_id id = key_set_intern(&namer->functions, &key, sizeof key);

	if (id == namer->profile->functions.count)
		vector_push(&namer->profile->functions, *function);
	return id;
}

function_id namer_marker(struct namer *namer, const char *name)
{
	return intern_function(namer, &(struct function){ name, "", name, FUNCTION_MARKER }, 0);
}

struct namer *namer_new(struct profile *profile, const struct naming_options *options,
			unsigned details)
{
	struct namer *namer = xcalloc(1, sizeof *namer);

	namer->profile = profile;
	namer->options = options;
	namer->details = details;
	profile->name_style = options->style;
	namer->inlines = !options->no_inline && !(details & DETAIL_NO_INLINES);
	namer->stack_count = (uint32_t)profile->catalog->stacks.count;
	namer->samples = xcalloc(namer->stack_count, sizeof *namer->samples);
	vector_extend_to(&namer->frames, key_set_count(&profile->catalog->frames));
	for (size_t i = 0; i < ARRAY_COUNT(namer->paths); i++)
		namer->paths[i] = xcalloc(namer->stack_count, sizeof(path_id));
	vector_extend_to(&namer->libraries, key_set_count(&profile->catalog->images));
	intern_function(namer, &(struct function){ "", "", "" }, 0);
	profile->cut_marker = namer_marker(namer, profile_intern_printable(profile, "[cut]"));
	vector_extend_to(&profile->locations, 1);
	vector_extend_to(&profile->paths, 1);
	return namer;
}

void namer_free(struct namer *namer)
{
	if (!namer)
		return;
	free(namer->samples);
	vector_fini(&namer->frames);
	for (size_t i = 0; i < ARRAY_COUNT(namer->paths); i++)
		free(namer->paths[i]);
	vector_fini(&namer->libraries);
	key_set_fini(&namer->functions);
	key_set_fini(&namer->symbols);
	map_fini(&namer->starts);
	map_fini(&namer->namesakes);
	map_fini(&namer->exact_frames);
	vector_fini(&namer->symbol_functions);
	vector_fini(&namer->pending);
	buffer_fini(&namer->name);
	free(namer);
}

void namer_want(struct namer *namer, stack_id stack, uint64_t samples)
{
	const uint64_t sum = namer->samples[stack] + MIN(MAX(samples, 1), UINT32_MAX);

	namer->samples[stack] = (uint32_t)MIN(sum, UINT32_MAX);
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
static void note_start(struct namer *namer, frame_id id)
{
	const struct catalog *catalog = namer->profile->catalog;
	const struct frame *frame = catalog_frame(catalog, id);
	const struct place *place = outermost_place(catalog, namer_place(namer, id));
	uint64_t known;

	if (!place->function || !place->function_offset ||
	    catalog_image(catalog, frame->image)->kind == IMAGE_JIT)
		return;
	if (place->has_namesakes)
		map_set(&namer->namesakes, symbol_hash_stem(catalog_text(catalog, place->function)),
			true);
	known = map_get(&namer->starts, start_key(frame, place));
	if (known != place->function_offset)
		map_set(&namer->starts, start_key(frame, place),
			known ? SEVERAL_STARTS : place->function_offset);
}

/* Where a function starts, if only that tells it from another of its image; or else 0. */
static uint64_t distinguishing_start(const struct namer *namer, const struct frame *frame,
				     const struct place *place)
{
	if (place->inlined_into ||
	    map_get(&namer->starts, start_key(frame, place)) != SEVERAL_STARTS)
		return 0;
	return place->function_offset;
}

static frame_id add_named_frame(struct namer *namer, const struct frame *frame)
{
	const frame_id id = catalog_intern_frame(namer->profile->catalog, frame);

	vector_extend_to(&namer->frames, (size_t)id + 1);
	namer->frames.items[id].place = frame->place;
	note_start(namer, id);
	return id;
}

static void note_called(struct namer *namer, const struct frame_query *query)
{
	struct catalog *catalog = namer->profile->catalog;
	const struct frame frame = {
		.offset = catalog_place(catalog, query->called)->function_offset,
		.image = catalog_frame(catalog, query->frame)->image,
		.place = query->called,
		.method = FRAME_BY_INSTRUCTIONS,
		.flags = FRAME_IS_TAIL_CALLER,
	};
	const frame_id id = add_named_frame(namer, &frame);

	namer->frames.items[query->frame].called = id;
}

static const char *frame_symbol(const struct namer *namer, frame_id frame)
{
	const struct catalog *catalog = namer->profile->catalog;

	return catalog_text(catalog, catalog_place(catalog, namer_place(namer, frame))->function);
}

static frame_id caller_frame(const struct catalog *catalog, stack_id stack)
{
	return catalog_stack(catalog, catalog_stack(catalog, stack)->callers)->frame;
}

/* Only the callers of shared code are worth a second look into the debug data. */
static void resolve_callees(struct namer *namer)
{
	const struct catalog *catalog = namer->profile->catalog;
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	AUTO_FREE bool *is_shared = xcalloc(namer->frames.count, sizeof *is_shared);
	AUTO_FREE bool *calls_shared = xcalloc(namer->frames.count, sizeof *calls_shared);
	bool has_shared = false;

	for (frame_id id = 0; id < namer->frames.count; id++)
		has_shared |= is_shared[id] = name_is_shared(frame_symbol(namer, id));
	for (stack_id id = 1; has_shared && id < namer->stack_count; id++)
		if (namer->samples[id] && is_shared[catalog_stack(catalog, id)->frame])
			calls_shared[caller_frame(catalog, id)] = true;
	for (frame_id id = 1; has_shared && id < namer->frames.count; id++)
		if (calls_shared[id] || is_shared[namer->frames.items[id].called])
			vector_push(&queries, (struct frame_query){ .frame = id });
	symbolize_frames(namer->profile->images, &(struct symbolize_options){ .callees = true },
			 queries.items, queries.count);
	vector_for_each(query, &queries)
		namer->frames.items[query->frame].callee = query->callee;
}

/* A frame of shared code, with the one name that its caller's call site gives it, if any. */
static frame_id exact_frame(struct namer *namer, frame_id id, frame_id caller)
{
	struct catalog *catalog = namer->profile->catalog;
	const string_id callee = namer->frames.items[caller].callee;
	const uint64_t key = (uint64_t)id << 32 | callee;

	if (!callee || !name_is_shared(frame_symbol(namer, id)))
		return id;
	if (map_get(&namer->exact_frames, key))
		return (frame_id)map_get(&namer->exact_frames, key);

	CLEANUP(buffer_fini) struct buffer member = { 0 };
	struct frame frame = *catalog_frame(catalog, id);
	struct place place = *catalog_place(catalog, namer_place(namer, id));

	if (shared_name_find(frame_symbol(namer, id), catalog_text(catalog, callee), &member)) {
		place.function = catalog_intern_text(catalog, buffer_text(&member));
		frame.place = catalog_intern_place(catalog, &place);
		id = add_named_frame(namer, &frame);
	}
	map_set(&namer->exact_frames, key, id);
	return id;
}

frame_id namer_frame(struct namer *namer, stack_id stack)
{
	const struct catalog *catalog = namer->profile->catalog;

	return exact_frame(namer, catalog_stack(catalog, stack)->frame,
			   caller_frame(catalog, stack));
}

void namer_resolve(struct namer *namer)
{
	CLEANUP(vector_fini) VECTOR(struct frame_query) queries = { 0 };
	AUTO_FREE uint64_t *weights = xcalloc(namer->frames.count, sizeof *weights);
	const struct naming_options *options = namer->options;
	const struct symbolize_options wanted = {
		.inlines = namer->inlines,
		.lines = namer->details & DETAIL_LINES,
		.units = namer->details & (DETAIL_UNIQUE_NAMES | DETAIL_UNITS),
		.debuginfod = !options->no_debuginfod,
		.progress = !options->quiet,
	};

	for (stack_id id = namer->stack_count - 1; id; id--) {
		const struct stack *stack = catalog_stack(namer->profile->catalog, id);

		if (namer->samples[id]) {
			namer_want(namer, stack->callers, namer->samples[id]);
			weights[stack->frame] += namer->samples[id];
		}
	}
	for (frame_id id = 0; id < namer->frames.count; id++)
		if (weights[id])
			vector_push(&queries, (struct frame_query){ id, weights[id] });
	symbolize_frames(namer->profile->images, &wanted, queries.items, queries.count);
	vector_for_each(query, &queries) {
		namer->frames.items[query->frame].place = query->place;
		note_start(namer, query->frame);
		if (query->called)
			note_called(namer, query);
	}
	resolve_callees(namer);
	free(namer->samples);
	namer->samples = NULL;
}

place_id namer_place(const struct namer *namer, frame_id frame)
{
	return namer->frames.items[frame].place;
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

frame_id namer_tail_caller(struct namer *namer, stack_id id)
{
	const struct catalog *catalog = namer->profile->catalog;
	const struct stack *stack = catalog_stack(catalog, id);
	const frame_id caller = caller_frame(catalog, id);
	const frame_id called = namer->frames.items[caller].called;

	if (!called)
		return 0;

	const struct frame *expected = catalog_frame(catalog, called);
	const struct frame *found = catalog_frame(catalog, stack->frame);
	const struct place *place = outermost_place(catalog, namer_place(namer, stack->frame));
	const string_id name = catalog_place(catalog, expected->place)->function;

	if (found->image != expected->image)
		return found->flags & FRAME_IN_KERNEL ? 0 : exact_frame(namer, called, caller);
	const char *symbol = catalog_text(catalog, place->function);

	if (place->function_offset == expected->offset ||
	    is_part_of(symbol, catalog_text(catalog, name)) || is_injected(symbol))
		return 0;
	return exact_frame(namer, called, caller);
}

static const char *library_name(struct namer *namer, image_id image)
{
	const char **name = &namer->libraries.items[image];

	if (!*name) {
		buffer_clear(&namer->name);
		symbolize_append_image_name(&namer->name, namer->profile->catalog, image);
		*name = profile_intern_printable(namer->profile, buffer_text(&namer->name));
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

/* Its source file stays the same from build to build. Where that is unknown, its start must do. */
static void label_namesake(struct namer *namer, const struct frame *frame,
			   const struct place *place)
{
	const struct catalog *catalog = namer->profile->catalog;
	const uint64_t start = distinguishing_start(namer, frame, place);

	if (place->unit &&
	    map_get(&namer->namesakes, symbol_hash_stem(catalog_text(catalog, place->function))))
		buffer_printf(&namer->name, " (%s)", catalog_text(catalog, place->unit));
	else if (start && !place->has_namesakes)
		buffer_printf(&namer->name, " (0x%" PRIx64 ")", start);
}

static function_id make_function(struct namer *namer, const struct frame *frame,
				 const struct place *place, uint32_t flags)
{
	struct profile *profile = namer->profile;
	struct function function = {
		.library = library_name(namer, frame->image),
		.symbol = catalog_text(profile->catalog, place->function),
		.flags = flags,
	};

	buffer_clear(&namer->name);
	symbolize_append_name(&namer->name, profile->catalog, frame, place, namer->options->style);
	if (namer->details & DETAIL_JOINED_CLONES)
		drop_clone_suffix(&namer->name);
	if (namer->details & DETAIL_UNIQUE_NAMES)
		label_namesake(namer, frame, place);
	function.name = profile_intern_printable(profile, buffer_text(&namer->name));
	if (!place->function)
		function.symbol = function.name;
	return intern_function(namer, &function,
			       namer->details & DETAIL_UNIQUE_NAMES
				       ? 0
				       : distinguishing_start(namer, frame, place));
}

static function_id find_function(struct namer *namer, const struct frame *frame,
				 const struct place *place)
{
	const uint32_t flags =
		(frame->flags & FRAME_IN_KERNEL ? FUNCTION_IN_KERNEL : 0) |
		(place->inlined_into && !(namer->details & DETAIL_JOINED_INLINES) ? FUNCTION_INLINED
										  : 0);
	const struct symbol_key key = { place->function, frame->image, flags,
					distinguishing_start(namer, frame, place) };
	uint32_t index;

	if (!place->function)
		return make_function(namer, frame, place, flags | FUNCTION_UNNAMED);
	index = key_set_intern(&namer->symbols, &key, sizeof key);
	if (index == namer->symbol_functions.count)
		vector_push(&namer->symbol_functions, make_function(namer, frame, place, flags));
	return namer->symbol_functions.items[index];
}

static bool is_system_image(const struct catalog *catalog, const struct frame *frame)
{
	const struct image *image = catalog_image(catalog, frame->image);
	const char *path = catalog_text(catalog, image->path);

	return frame->flags & FRAME_IN_KERNEL || image->kind == IMAGE_VDSO ||
	       text_starts_with(path, "/usr/lib") || text_starts_with(path, "/lib");
}

/* Code with no known source is not taken for the user's. */
static bool passes_self(const struct namer *namer, const struct frame *frame,
			const struct place *place)
{
	const struct catalog *catalog = namer->profile->catalog;

	return place->inlined_into && (namer->details & DETAIL_SELF_BY_SYMBOL || !place->file ||
				       is_system_image(catalog, frame) ||
				       source_file_is_library(catalog_text(catalog, place->file)));
}

static void make_locations(struct namer *namer, frame_id id)
{
	struct profile *profile = namer->profile;
	const struct frame *frame = catalog_frame(profile->catalog, id);
	struct named_frame *named = &namer->frames.items[id];
	place_id place_at = named->place;

	named->outermost = (location_id)profile->locations.count;
	named->location_count = 1;
	while ((place_at = catalog_place(profile->catalog, place_at)->inlined_into))
		named->location_count++;
	vector_extend_to(&profile->locations, profile->locations.count + named->location_count);
	place_at = named->place;
	for (uint32_t i = named->location_count; i--;) {
		const struct place *place = catalog_place(profile->catalog, place_at);
		const function_id function = find_function(namer, frame, place);

		profile->locations.items[named->outermost + i] = (struct location){
			.function = function,
			.frame = id,
			.file = place->file,
			.line = place->line,
			.start_line = place->start_line,
			.passes_self = passes_self(namer, frame, place),
		};
		if (!profile->functions.items[function].first)
			profile->functions.items[function].first = named->outermost + i;
		place_at = place->inlined_into;
	}
}

static path_id push_frame(struct namer *namer, path_id path, frame_id frame, bool inlines)
{
	const struct named_frame *named = &namer->frames.items[frame];

	/* A packed recording stores them. */
	if (!inlines && catalog_frame(namer->profile->catalog, frame)->flags & FRAME_IS_TAIL_CALLER)
		return path;
	if (!named->outermost)
		make_locations(namer, frame);
	for (uint32_t i = 0; i < (inlines ? named->location_count : 1); i++) {
		vector_push(&namer->profile->paths, (struct path){ path, named->outermost + i });
		path = (path_id)namer->profile->paths.count - 1;
	}
	return path;
}

path_id namer_path(struct namer *namer, stack_id stack, bool inlines)
{
	const struct catalog *catalog = namer->profile->catalog;
	path_id *paths, path;

	inlines &= namer->inlines;
	paths = namer->paths[inlines];
	for (; stack && !paths[stack]; stack = catalog_stack(catalog, stack)->callers)
		vector_push(&namer->pending, stack);
	path = paths[stack];
	while (namer->pending.count) {
		stack = namer->pending.items[--namer->pending.count];

		const frame_id tail_caller = inlines ? namer_tail_caller(namer, stack) : 0;

		if (tail_caller)
			path = push_frame(namer, path, tail_caller, inlines);
		path = push_frame(namer, path, namer_frame(namer, stack), inlines);
		paths[stack] = path;
	}
	return path;
}
