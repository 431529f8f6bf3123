#include "runtime/interleave.h"

enum {
	/* A loop that has yet to link its frame, or has unlinked it, makes only shallow calls. */
	UNLINKED_DEPTH_LIMIT = 2,
	SEARCHED_SIZE_LIMIT = 16 * 1024,
	/* The catalog never forgets a name, and a program can make up new ones for ever. */
	NAME_BYTES_LIMIT = 64 * 1024 * 1024,
};

/* The sample that is being interleaved. */
struct interleaving {
	struct interleaver *interleaver;
	struct catalog *catalog;
	const struct runtime_process *process;
	const struct runtime_build *build;
	const struct runtime_capture *capture;
	const struct user_state *user;
	struct walk *walk;
	size_t bounded; /* so many native frames have a known start and end */
};

void interleaver_fini(struct interleaver *interleaver)
{
	vector_fini(&interleaver->loops);
	vector_fini(&interleaver->activated);
	vector_fini(&interleaver->homes);
	vector_fini(&interleaver->frames);
	call_order_fini(&interleaver->order);
}

static const struct frame *native_frame(const struct interleaving *current, size_t index)
{
	return catalog_frame(current->catalog, current->walk->frames.items[index].frame);
}

static bool is_in_loop(const struct interleaving *current, const struct frame *frame)
{
	return frame->image == current->process->image &&
	       runtime_build_loops_at(current->build, frame_code_offset(frame));
}

/* Returns how many there are. */
static size_t find_loops(struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;
	const struct walk *walk = current->walk;
	size_t count = 0;

	interleaver->loops.count = 0;
	for (size_t i = 0; i < walk->frames.count; i++) {
		const bool is_loop = is_in_loop(current, native_frame(current, i));

		vector_push(&interleaver->loops, is_loop ? LOOP_FOUND : LOOP_NONE);
		count += is_loop;
	}
	while (current->bounded + 1 < walk->frames.count &&
	       walk->frames.items[current->bounded + 1].sp)
		current->bounded++;
	return count;
}

/* This finds the parts of the loop that have no symbol, too. */
static void locate_activations(const struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;
	const struct runtime_capture *capture = current->capture;
	const struct walk_frame *frames = current->walk->frames.items;

	interleaver->activated.count = 0;
	for (uint32_t i = 0;
	     i < current->bounded && interleaver->activated.count < capture->activations.count;
	     i++) {
		const uint64_t address = capture->activations.items[interleaver->activated.count];

		if (frames[i].sp <= address && address < frames[i + 1].sp &&
		    native_frame(current, i)->image == current->process->image) {
			vector_push(&interleaver->activated, i);
			interleaver->loops.items[i] = LOOP_FOUND;
		}
	}
}

static void place_by_activation(const struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;

	vector_for_each(index, &interleaver->activated)
		interleaver->loops.items[*index] = LOOP_EXPLAINED;
	vector_for_each(frame, &current->capture->frames) {
		if (frame->activation >= interleaver->activated.count)
			break;
		vector_push(&interleaver->homes, interleaver->activated.items[frame->activation]);
	}
}

static bool view_has_word(struct stack_view view, uint64_t start, uint64_t end, uint64_t word,
			  uint8_t word_size)
{
	struct cursor words = cursor_over(view.bytes, view.size);

	start = MAX(start, view.address);
	if (start >= end)
		return false;
	cursor_skip(&words, start - view.address);
	words = cursor_take(&words,
			    MIN(MIN(end - start, SEARCHED_SIZE_LIMIT), cursor_left(&words)));
	while (cursor_left(&words) >= word_size)
		if (cursor_word(&words, word_size) == word)
			return true;
	return false;
}

/* The caller needs it after the call: on its own stack, or in a register that the loop saved. */
static bool call_holds(const struct interleaving *current, size_t loop, uint64_t address)
{
	const struct walk_frame *frames = current->walk->frames.items;
	const uint64_t start = frames[loop].sp, end = frames[loop + 2].sp;
	const uint8_t word_size = current->build->word_size;

	return view_has_word(user_stack_view(current->user), start, end, address, word_size) ||
	       view_has_word(current->user->outer, start, end, address, word_size);
}

/* Gives each loop from `first` on a frame. False if one does not hold its frame's address. */
static bool pair_from(const struct interleaving *current, uint32_t first)
{
	struct interleaver *interleaver = current->interleaver;
	const struct runtime_capture *capture = current->capture;

	interleaver->homes.count = 0;
	for (uint32_t i = first;
	     i + 1 < current->bounded && interleaver->homes.count < capture->frames.count; i++) {
		if (!interleaver->loops.items[i])
			continue;
		if (!call_holds(current, i,
				capture->frames.items[interleaver->homes.count].address))
			return false;
		vector_push(&interleaver->homes, i);
	}
	return current->walk->end != STACK_ROOT ||
	       interleaver->homes.count == capture->frames.count;
}

/* The innermost loop may have no frame yet. Where both readings fit, the numbers must decide. */
static void place_by_pointer(const struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;
	uint32_t innermost = 0;
	size_t count = 0;

	for (uint32_t i = 0; i < interleaver->loops.count; i++)
		if (interleaver->loops.items[i] && !count++)
			innermost = i;

	const bool fits_linked = pair_from(current, innermost);
	const bool fits_unlinked =
		innermost <= UNLINKED_DEPTH_LIMIT && pair_from(current, innermost + 1);
	const bool has_one_more =
		current->walk->end == STACK_ROOT && count == current->capture->frames.count + 1;

	if (fits_linked && !fits_unlinked)
		pair_from(current, innermost);
	else if (!fits_unlinked || (fits_linked && !has_one_more))
		interleaver->homes.count = 0;
	vector_for_each(home, &interleaver->homes)
		interleaver->loops.items[*home] = LOOP_EXPLAINED;
}

static bool has_room(const struct interleaving *current)
{
	return current->walk->frames.count + current->interleaver->homes.count <=
		       WALK_DEPTH_LIMIT &&
	       current->interleaver->name_bytes < NAME_BYTES_LIMIT;
}

static bool place_by_order(const struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;
	struct call_order *order = &interleaver->order;

	order->natives.count = 0;
	vector_for_each(loop, &interleaver->loops)
		vector_push(&order->natives, (struct order_native){ .is_loop = *loop });
	if (!call_order_place_frames(order, interleaver->images, current->process, current->capture,
				     current->walk))
		return false;
	for (size_t i = 0; i < order->natives.count; i++)
		if (order->natives.items[i].is_hidden)
			interleaver->loops.items[i] =
				order->natives.items[i].is_loop ? LOOP_EXPLAINED : LOOP_HELPER;
	vector_for_each(place, &order->places)
		vector_push(&interleaver->homes, place->home);
	return has_room(current);
}

/* The frame that `homes` has at that index. */
static const struct runtime_frame *placed_frame(const struct interleaving *current, size_t index)
{
	if (current->build->placement == PLACEMENT_BY_ORDER)
		index = current->interleaver->order.places.items[index].frame;
	return &current->capture->frames.items[index];
}

/*
 * Loops outside the outermost frame may be unexplained, as those of a greenlet's parent are, which
 * cuts the stack. Frames may be left over only where the native stack is cut.
 */
static bool stacks_agree(const struct interleaving *current)
{
	const struct interleaver *interleaver = current->interleaver;
	const size_t placed = interleaver->homes.count;
	const size_t end = placed ? vector_last(&interleaver->homes) : interleaver->loops.count;
	bool is_innermost = true;

	if (placed < current->capture->frames.count && current->walk->end == STACK_ROOT)
		return false;
	for (size_t i = 0; i < end; i++) {
		if (interleaver->loops.items[i] == LOOP_FOUND &&
		    (!is_innermost || i > UNLINKED_DEPTH_LIMIT))
			return false;
		is_innermost = is_innermost && !interleaver->loops.items[i];
	}
	return has_room(current);
}

static frame_id intern_language_frame(const struct interleaving *current,
				      const struct runtime_frame *frame)
{
	struct catalog *catalog = current->catalog;
	const char *function = runtime_capture_text(current->capture, frame->function);
	const char *file = runtime_capture_text(current->capture, frame->file);
	const uint32_t known_places = key_set_count(&catalog->places);
	const struct place place = { .function = catalog_intern_text(catalog, function),
				     .file = catalog_intern_text(catalog, file),
				     .line = frame->line,
				     .function_offset = frame->first_line };
	const struct image source = { .kind = IMAGE_SOURCE, .path = place.file };
	const struct frame made = { .offset = frame->line,
				    .image = catalog_intern_image(catalog, &source),
				    .place = catalog_intern_place(catalog, &place) };

	if (made.place >= known_places)
		current->interleaver->name_bytes += sizeof place + strlen(function) + strlen(file);
	return catalog_intern_frame(catalog, &made);
}

static bool is_interpreter_code(const struct interleaving *current, const struct frame *frame)
{
	struct image_store *images = current->interleaver->images;
	uint64_t address;

	if (frame->image != current->process->image)
		return false;
	if (!current->build->is_linked_in)
		return true;
	if (!image_store_address(images, frame->image, frame_code_offset(frame), &address))
		return false;

	const struct symbol *symbol =
		symbols_find(binary_symbols(image_store_binary(images, frame->image)), address);

	return symbol && current->build->runtime->owns_function(symbol->name);
}

/* Generated code that only enters the loop, as under python -X perf, would repeat each name. */
static bool is_trampoline(const struct interleaving *current, size_t index)
{
	const image_id image = native_frame(current, index)->image;

	return index && current->interleaver->loops.items[index - 1] &&
	       catalog_image(current->catalog, image)->kind == IMAGE_JIT;
}

/* Whether it is a loop outside the language's outermost frame, whose own frames are unknown. */
static bool is_gap(const struct interleaver *interleaver, size_t index)
{
	return interleaver->loops.items[index] == LOOP_FOUND &&
	       index > vector_last(&interleaver->homes);
}

/* The root stays, as all stacks share it. So does an unexplained loop, as a sign of the gap. */
static struct walk_frame mark_if_interpreter(const struct interleaving *current, size_t index)
{
	const struct interleaver *interleaver = current->interleaver;
	struct walk_frame marked = current->walk->frames.items[index];
	struct frame frame = *native_frame(current, index);

	if (!is_gap(interleaver, index) && index + 1 < current->walk->frames.count &&
	    (interleaver->loops.items[index] || is_trampoline(current, index) ||
	     is_interpreter_code(current, &frame))) {
		frame.flags |= FRAME_IS_INTERPRETER;
		marked.frame = catalog_intern_frame(current->catalog, &frame);
	}
	return marked;
}

static void rewrite_walk(const struct interleaving *current)
{
	struct interleaver *interleaver = current->interleaver;
	struct walk *walk = current->walk;
	size_t next = 0;

	interleaver->frames.count = 0;
	for (size_t i = 0; i < walk->frames.count; i++) {
		for (; next < interleaver->homes.count && interleaver->homes.items[next] == i;
		     next++) {
			const frame_id frame =
				intern_language_frame(current, placed_frame(current, next));

			vector_push(&interleaver->frames, (struct walk_frame){ .frame = frame });
		}
		vector_push(&interleaver->frames, mark_if_interpreter(current, i));
		if (walk->end == STACK_ROOT && is_gap(interleaver, i))
			walk->end = STACK_RUNTIME_UNLINKED;
	}
	walk->frames.count = 0;
	vector_for_each(frame, &interleaver->frames)
		vector_push(&walk->frames, *frame);
	/* A later walk from there would replace the language's frames with native ones. */
	walk->has_guess = false;
}

static bool place_frames(const struct interleaving *current)
{
	current->interleaver->homes.count = 0;
	if (current->build->placement == PLACEMENT_BY_ORDER)
		return place_by_order(current);
	locate_activations(current);
	if (current->build->placement == PLACEMENT_BY_ACTIVATION)
		place_by_activation(current);
	else
		place_by_pointer(current);
	return stacks_agree(current);
}

bool interleaver_add_frames(struct interleaver *interleaver, const struct runtime_process *process,
			    const struct user_state *user, struct walk *walk)
{
	struct interleaving current = { .interleaver = interleaver,
					.catalog = image_store_catalog(interleaver->images),
					.process = process,
					.build = process->instance.build,
					.capture = user->runtime,
					.user = user,
					.walk = walk };
	const bool has_loops = find_loops(&current);
	const bool was_held = runtime_capture_is_of(current.capture, &process->instance);

	if (!was_held || !current.capture->is_sound || !place_frames(&current)) {
		if (has_loops && walk->end == STACK_ROOT) {
			walk->end = was_held ? STACK_RUNTIME_DOUBTED : STACK_RUNTIME_NOT_HELD;
			walk->has_guess = false;
		}
		return has_loops;
	}
	if (interleaver->homes.count)
		rewrite_walk(&current);
	return has_loops || interleaver->homes.count;
}
