#include "report/load/path_builder.h"

#include "base/text.h"
#include "image/naming/symbolize.h"
#include "report/profile/source_files.h"

#include <ctype.h>
#include <inttypes.h>

/* A frame's locations are consecutive, outermost first. */
struct frame_locations {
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

struct path_builder {
	struct profile *profile;
	struct stack_symbolizer *symbolizer;
	unsigned details;
	bool inlines;
	uint32_t hidden_flags; /* a frame with any of these is left out */
	VECTOR(struct frame_locations) frames;
	path_id *paths[2];		/* by stack: without inlined functions, and with them */
	VECTOR(const char *) libraries; /* by image */
	struct key_set functions;
	struct key_set symbols;
	VECTOR(function_id) symbol_functions;
	VECTOR(stack_id) pending;
	struct buffer name;
};

static function_id intern_function(struct path_builder *builder, const struct function *function,
				   uint64_t start)
{
	const struct function_key key = { (uintptr_t)function->name,
					  builder->details & DETAIL_JOINED_LIBRARIES
						  ? 0
						  : (uintptr_t)function->library,
					  function->flags, start };
	const function_id id = key_set_intern(&builder->functions, &key, sizeof key);

	if (id == builder->profile->functions.count)
		vector_push(&builder->profile->functions, *function);
	return id;
}

function_id path_builder_marker(struct path_builder *builder, const char *name)
{
	return intern_function(builder, &(struct function){ name, "", name, FUNCTION_MARKER }, 0);
}

struct path_builder *path_builder_new(struct profile *profile, struct stack_symbolizer *symbolizer,
				      const struct naming_options *options, unsigned details)
{
	struct path_builder *builder = xmalloc(sizeof *builder);

	*builder = (struct path_builder){
		.profile = profile,
		.symbolizer = symbolizer,
		.details = details,
		.inlines = naming_has_inlines(options, details),
		.hidden_flags = options->runtime_frames ? 0 : FRAME_IS_INTERPRETER,
	};
	intern_function(builder, &(struct function){ .name = "", .library = "", .symbol = "" }, 0);
	profile->name_style = options->style;
	profile->cut_marker =
		path_builder_marker(builder, profile_intern_printable(profile, "[cut]"));
	path_builder_restart(builder);
	return builder;
}

void path_builder_restart(struct path_builder *builder)
{
	struct profile *profile = builder->profile;

	for (size_t i = 0; i < ARRAY_COUNT(builder->paths); i++) {
		free(builder->paths[i]);
		builder->paths[i] = xcalloc(profile->catalog->stacks.count, sizeof(path_id));
	}
	vector_for_each(function, &profile->functions)
		function->first = 0;
	builder->frames.count = profile->locations.count = profile->paths.count = 0;
	vector_extend_to(&profile->locations, 1);
	vector_extend_to(&profile->paths, 1);
}

void path_builder_free(struct path_builder *builder)
{
	if (!builder)
		return;
	vector_fini(&builder->frames);
	for (size_t i = 0; i < ARRAY_COUNT(builder->paths); i++)
		free(builder->paths[i]);
	vector_fini(&builder->libraries);
	key_set_fini(&builder->functions);
	key_set_fini(&builder->symbols);
	vector_fini(&builder->symbol_functions);
	vector_fini(&builder->pending);
	buffer_fini(&builder->name);
	free(builder);
}

static const char *library_name(struct path_builder *builder, image_id image)
{
	vector_extend_to(&builder->libraries, (size_t)image + 1);

	const char **name = &builder->libraries.items[image];

	if (!*name) {
		buffer_clear(&builder->name);
		symbolize_append_image_name(&builder->name, builder->profile->catalog, image);
		*name = profile_intern_printable(builder->profile, buffer_text(&builder->name));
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
static void label_namesake(struct path_builder *builder, const struct frame *frame,
			   const struct place *place)
{
	const struct catalog *catalog = builder->profile->catalog;
	const uint64_t start = stack_symbolizer_namesake_start(builder->symbolizer, frame, place);

	if (place->unit && stack_symbolizer_has_namesakes(builder->symbolizer,
							  catalog_text(catalog, place->function)))
		buffer_printf(&builder->name, " (%s)", catalog_text(catalog, place->unit));
	else if (start && !place->has_namesakes)
		buffer_printf(&builder->name, " (0x%" PRIx64 ")", start);
}

/*
 * What tells a function from others of its name and library. Many interpreted files share a base
 * name, and an edit moves their functions, so those have no label that holds across builds.
 */
static uint64_t distinction(const struct path_builder *builder, const struct frame *frame,
			    const struct place *place)
{
	const uint64_t start = stack_symbolizer_namesake_start(builder->symbolizer, frame, place);

	if (builder->details & DETAIL_UNIQUE_NAMES)
		return 0;
	if (frame_is_interpreted(builder->profile->catalog, frame) &&
	    !(builder->details & DETAIL_JOINED_LIBRARIES))
		return (uint64_t)frame->image << 32 | (uint32_t)place->function_offset;
	return start;
}

static function_id make_function(struct path_builder *builder, const struct frame *frame,
				 const struct place *place, uint32_t flags)
{
	struct profile *profile = builder->profile;
	const bool is_compiled = !frame_is_interpreted(profile->catalog, frame);
	struct function function = {
		.library = library_name(builder, frame->image),
		.symbol = catalog_text(profile->catalog, place->function),
		.flags = flags,
	};

	buffer_clear(&builder->name);
	symbolize_append_name(&builder->name, profile->catalog, frame, place,
			      builder->profile->name_style);
	if (is_compiled && builder->details & DETAIL_JOINED_CLONES)
		drop_clone_suffix(&builder->name);
	if (is_compiled && builder->details & DETAIL_UNIQUE_NAMES)
		label_namesake(builder, frame, place);
	function.name = profile_intern_printable(profile, buffer_text(&builder->name));
	if (!place->function)
		function.symbol = function.name;
	return intern_function(builder, &function, distinction(builder, frame, place));
}

static function_id find_function(struct path_builder *builder, const struct frame *frame,
				 const struct place *place)
{
	const uint32_t flags = (frame->flags & FRAME_IN_KERNEL ? FUNCTION_IN_KERNEL : 0) |
			       (place->inlined_into && !(builder->details & DETAIL_JOINED_INLINES)
					? FUNCTION_INLINED
					: 0);
	const struct symbol_key key = { place->function, frame->image, flags,
					frame_is_interpreted(builder->profile->catalog, frame)
						? place->function_offset
						: stack_symbolizer_namesake_start(
							  builder->symbolizer, frame, place) };
	uint32_t index;

	if (!place->function)
		return make_function(builder, frame, place, flags | FUNCTION_UNNAMED);
	index = key_set_intern(&builder->symbols, &key, sizeof key);
	if (index == builder->symbol_functions.count)
		vector_push(&builder->symbol_functions,
			    make_function(builder, frame, place, flags));
	return builder->symbol_functions.items[index];
}

/* Code with no known source is not taken for the user's. */
static bool passes_self(const struct path_builder *builder, const struct frame *frame,
			const struct place *place)
{
	const struct catalog *catalog = builder->profile->catalog;

	return place->inlined_into &&
	       (builder->details & DETAIL_SELF_BY_SYMBOL || !place->file ||
		frame->flags & FRAME_IN_KERNEL || symbolize_is_system(catalog, frame->image) ||
		source_file_is_library(catalog_text(catalog, place->file)));
}

static void make_locations(struct path_builder *builder, frame_id id)
{
	struct profile *profile = builder->profile;
	const bool is_source =
		frame_is_interpreted(profile->catalog, catalog_frame(profile->catalog, id));
	struct frame_locations *named = &builder->frames.items[id];
	const place_id innermost = stack_symbolizer_place(builder->symbolizer, id);
	place_id place_at = innermost;

	named->outermost = (location_id)profile->locations.count;
	named->location_count = 1;
	while ((place_at = catalog_place(profile->catalog, place_at)->inlined_into))
		named->location_count++;
	vector_extend_to(&profile->locations, profile->locations.count + named->location_count);
	place_at = innermost;
	for (uint32_t i = named->location_count; i--;) {
		if (is_source && named->location_count > 1)
			id = stack_symbolizer_source_frame(builder->symbolizer, place_at);

		const struct frame *frame = catalog_frame(profile->catalog, id);
		const struct place *place = catalog_place(profile->catalog, place_at);
		const function_id function = find_function(builder, frame, place);

		profile->locations.items[named->outermost + i] = (struct location){
			.function = function,
			.frame = id,
			.file = place->file,
			.line = place->line,
			.start_line =
				is_source ? (uint32_t)place->function_offset : place->start_line,
			.passes_self = passes_self(builder, frame, place),
		};
		if (!profile->functions.items[function].first)
			profile->functions.items[function].first = named->outermost + i;
		place_at = place->inlined_into;
	}
}

static path_id push_frame(struct path_builder *builder, path_id path, frame_id frame, bool inlines)
{
	vector_extend_to(&builder->frames, (size_t)frame + 1);

	const struct frame_locations *named = &builder->frames.items[frame];
	const uint32_t flags = catalog_frame(builder->profile->catalog, frame)->flags;

	/* A packed recording stores tail callers. */
	if (flags & builder->hidden_flags || (!inlines && flags & FRAME_IS_TAIL_CALLER))
		return path;
	if (!named->outermost)
		make_locations(builder, frame);
	for (uint32_t i = 0; i < (inlines ? named->location_count : 1); i++) {
		vector_push(&builder->profile->paths, (struct path){ path, named->outermost + i });
		path = (path_id)builder->profile->paths.count - 1;
	}
	return path;
}

path_id path_builder_path(struct path_builder *builder, stack_id stack, bool inlines)
{
	const struct catalog *catalog = builder->profile->catalog;
	path_id *paths, path;

	inlines &= builder->inlines;
	paths = builder->paths[inlines];
	for (; stack && !paths[stack]; stack = catalog_stack(catalog, stack)->callers)
		vector_push(&builder->pending, stack);
	path = paths[stack];
	while (builder->pending.count) {
		stack = builder->pending.items[--builder->pending.count];

		const frame_id tail_caller =
			inlines ? stack_symbolizer_tail_caller(builder->symbolizer, stack) : 0;

		if (tail_caller)
			path = push_frame(builder, path, tail_caller, inlines);
		path = push_frame(builder, path, stack_symbolizer_frame(builder->symbolizer, stack),
				  inlines);
		paths[stack] = path;
	}
	return path;
}
