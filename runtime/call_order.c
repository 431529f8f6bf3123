#include "runtime/call_order.h"

enum {
	/* A loop calls a C function through a helper, and a loop that is ending calls no deeper. */
	C_CALL_DEPTH = 2,
	PAGE_OFFSET_MASK = 0xfff,
};

#define NOWHERE UINT32_MAX

/* A call is recorded before its native function starts, and erased before a loop ends. */
enum reading {
	READING_SETTLED,
	READING_CALL_NOT_RUNNING,
	READING_LOOP_ENDING,
	READING_COUNT,
};

struct placing {
	struct call_order *order;
	struct image_store *images;
	const struct runtime_process *process;
	const struct runtime_capture *capture;
	const struct walk *walk;
};

/* One state's part of the capture. */
struct state_part {
	uint64_t state;
	uint32_t first_call, end_call;
	uint32_t first_frame, end_frame;
	uint32_t entry; /* the native frame of its outermost guard, or NOWHERE */
	bool is_coroutine;
	bool is_innermost;
};

void call_order_fini(struct call_order *order)
{
	vector_fini(&order->natives);
	vector_fini(&order->places);
	vector_fini(&order->loops);
	vector_fini(&order->anchors);
}

static const struct frame *native_frame(const struct placing *placing, uint32_t index)
{
	return catalog_frame(image_store_catalog(placing->images),
			     placing->walk->frames.items[index].frame);
}

static bool is_in_image(const struct placing *placing, uint32_t index)
{
	return native_frame(placing, index)->image == placing->process->image;
}

static const struct order_native *describe(const struct placing *placing, uint32_t index)
{
	struct order_native *native = &placing->order->natives.items[index];
	const struct frame *frame = native_frame(placing, index);
	const struct runtime_build *build = placing->process->instance.build;
	uint64_t address;

	if (native->is_described)
		return native;
	native->is_described = true;
	if (!image_store_address(placing->images, frame->image, frame_code_offset(frame), &address))
		return native;

	struct binary *binary = image_store_binary(placing->images, frame->image);
	const struct symbol *symbol = symbols_find(binary_symbols(binary), address);

	native->is_named = symbol;
	if (symbol)
		native->start = symbol->address;
	else if (!binary_unnamed_start(binary, address, &native->start))
		native->start = 0;
	native->is_hidden |=
		is_in_image(placing, index) &&
		(!build->is_linked_in || (symbol && build->runtime->owns_function(symbol->name)));
	return native;
}

/* Only the interpreter's file has a known load address, but any is a whole number of pages. */
static bool runs_function(const struct placing *placing, uint32_t index,
			  const struct runtime_call *call)
{
	if (is_in_image(placing, index) != call->is_in_image)
		return false;

	const uint64_t start = describe(placing, index)->start;
	const uint64_t difference = call->function - placing->process->instance.root - start;

	return start && !(call->is_in_image ? difference : difference & PAGE_OFFSET_MASK);
}

/* The native frame of a C call, between `outer` and the next loop inward; or NOWHERE. */
static uint32_t find_function(const struct placing *placing, uint32_t outer,
			      const struct runtime_call *call)
{
	for (uint32_t i = outer; i-- && !placing->order->natives.items[i].is_loop;)
		if (runs_function(placing, i, call))
			return i;
	return NOWHERE;
}

/* The state of the nearest guard above an address, or else of the outermost; or 0. */
static uint64_t find_owner(const struct runtime_capture *capture, uint64_t address)
{
	const struct runtime_guard *nearest = NULL, *outermost = NULL;

	vector_for_each(guard, &capture->guards) {
		if (guard->address >= address && (!nearest || guard->address < nearest->address))
			nearest = guard;
		if (!outermost || guard->address > outermost->address)
			outermost = guard;
	}
	return nearest ? nearest->state : outermost ? outermost->state : 0;
}

static bool has_calls(const struct runtime_capture *capture, uint64_t state)
{
	vector_for_each(call, &capture->calls)
		if (call->state == state)
			return true;
	return false;
}

static uint32_t find_frame_at(const struct walk *walk, uint64_t address)
{
	const struct walk_frame *frames = walk->frames.items;

	for (uint32_t i = 0; i + 1 < walk->frames.count; i++)
		if (frames[i].sp <= address && address < frames[i + 1].sp)
			return i;
	return NOWHERE;
}

static struct state_part find_part(const struct placing *placing, const struct state_part *before)
{
	const struct runtime_capture *capture = placing->capture;
	const uint64_t state = capture->calls.items[before->end_call].state;
	struct state_part part = {
		.state = state,
		.first_call = before->end_call,
		.end_call = before->end_call,
		.first_frame = before->end_frame,
		.end_frame = before->end_frame,
		.is_innermost = find_owner(capture, placing->walk->frames.items[0].sp) == state,
	};
	uint64_t outermost = 0;

	while (part.end_call < capture->calls.count &&
	       capture->calls.items[part.end_call].state == state)
		part.end_call++;
	while (part.end_frame < capture->frames.count &&
	       capture->frames.items[part.end_frame].activation < part.end_call)
		part.end_frame++;
	vector_for_each(guard, &capture->guards) {
		if (guard->state == state) {
			outermost = MAX(outermost, guard->address);
			part.is_coroutine = guard->is_coroutine;
		}
	}
	part.entry = find_frame_at(placing->walk, outermost);
	return part;
}

static bool is_possible(const struct placing *placing, const struct state_part *part,
			enum reading reading)
{
	const struct call_order *order = placing->order;
	const struct runtime_frame *frames = placing->capture->frames.items + part->first_frame;

	if (reading == READING_CALL_NOT_RUNNING)
		return part->is_innermost && (part->end_frame - part->first_frame == 1 ||
					      frames[0].activation != frames[1].activation);
	return reading == READING_SETTLED ||
	       (order->loops.count && order->loops.items[0] <= C_CALL_DEPTH);
}

/*
 * Sets the anchors of a state's calls. Runs may be left over where the native stack is cut, and
 * in a coroutine, which loses its native frames when it yields.
 */
static bool pair_calls(const struct placing *placing, const struct state_part *part,
		       enum reading reading)
{
	struct call_order *order = placing->order;
	size_t next = reading == READING_LOOP_ENDING;

	if (!is_possible(placing, part, reading))
		return false;
	order->anchors.items[part->first_call] = NOWHERE;
	for (uint32_t i = part->first_call + (reading == READING_CALL_NOT_RUNNING);
	     i < part->end_call; i++) {
		const bool has_loop = next < order->loops.count;

		order->anchors.items[i] = has_loop ? order->loops.items[next] : part->entry;
		if (placing->capture->calls.items[i].function) {
			if (has_loop && order->loops.items[next] < C_CALL_DEPTH)
				return false;
		} else if (has_loop) {
			next++;
		} else if (!part->is_coroutine && placing->walk->end == STACK_ROOT) {
			return false;
		}
	}
	return next >= order->loops.count;
}

static size_t count_found_functions(const struct placing *placing, const struct state_part *part)
{
	size_t count = 0;

	for (uint32_t i = part->first_call; i < part->end_call; i++) {
		const struct runtime_call *call = &placing->capture->calls.items[i];
		const uint32_t anchor = placing->order->anchors.items[i];

		count += call->function && anchor != NOWHERE &&
			 find_function(placing, anchor, call) != NOWHERE;
	}
	return count;
}

/* Where the numbers allow several readings, the C functions decide. */
static bool pair_best(const struct placing *placing, const struct state_part *part)
{
	enum reading best = READING_COUNT;
	size_t most = 0;

	for (enum reading reading = 0; reading < READING_COUNT; reading++) {
		if (!pair_calls(placing, part, reading))
			continue;

		const size_t found = count_found_functions(placing, part);

		if (best == READING_COUNT || found > most) {
			best = reading;
			most = found;
		}
	}
	return best != READING_COUNT && pair_calls(placing, part, best);
}

static bool has_other_state_inside(const struct placing *placing, uint32_t outer, uint64_t state)
{
	const struct order_native *natives = placing->order->natives.items;

	while (outer--)
		if (natives[outer].is_loop)
			return natives[outer].state != state;
	return false;
}

/* How far inward a state's frames have been placed. */
struct position {
	uint32_t home;
	bool is_in_c;
	bool is_in_shown_c; /* whose own callees may lie before the next call */
};

/*
 * Returns its home, or NOWHERE if its native frame has a name to show, or if its place is unknown.
 * One that has jumped to another function has no native frame.
 */
static uint32_t place_c_call(const struct placing *placing, const struct runtime_call *call,
			     struct position *position)
{
	const uint32_t found = find_function(placing, position->home, call);
	const struct position before = *position;

	placing->order->natives.items[position->home].calls_c = true;
	position->is_in_c = true;
	if (found == NOWHERE) {
		position->is_in_shown_c |=
			!call->is_in_image || placing->process->instance.build->is_linked_in;
		return before.is_in_shown_c ||
				       (before.is_in_c &&
					has_other_state_inside(placing, before.home, call->state))
			       ? NOWHERE
			       : before.home;
	}

	const struct order_native *native = describe(placing, found);

	position->home = found;
	position->is_in_shown_c = !native->is_hidden;
	return native->is_named && !native->is_hidden ? NOWHERE : found + 1;
}

static void add_places(const struct placing *placing, const struct state_part *part)
{
	const struct runtime_capture *capture = placing->capture;
	struct position position = { .home = NOWHERE };

	for (uint32_t i = part->end_frame; i-- > part->first_frame;) {
		const struct runtime_frame *frame = &capture->frames.items[i];
		const struct runtime_call *call = &capture->calls.items[frame->activation];
		const uint32_t anchor = placing->order->anchors.items[frame->activation];

		if (anchor == NOWHERE)
			continue;
		position.home = MIN(position.home, anchor);
		if (!call->function)
			position = (struct position){ .home = position.home };

		const uint32_t home =
			call->function ? place_c_call(placing, call, &position) : position.home;

		if (home != NOWHERE && *runtime_capture_text(capture, frame->function))
			vector_push(&placing->order->places,
				    (struct order_place){ .frame = i, .home = home });
	}
}

/* Returns how many loops it has explained, or SIZE_MAX on doubt. */
static size_t place_state(const struct placing *placing, const struct state_part *part)
{
	struct call_order *order = placing->order;

	order->loops.count = 0;
	for (uint32_t i = 0; i < order->natives.count; i++)
		if (order->natives.items[i].is_loop && order->natives.items[i].state == part->state)
			vector_push(&order->loops, i);
	/* It is another thread's, or beyond a cut. */
	if (!order->loops.count && part->entry == NOWHERE)
		return 0;
	if (!pair_best(placing, part))
		return SIZE_MAX;
	add_places(placing, part);
	return order->loops.count;
}

/* Only the interpreter calls its loop, and the loop reaches other code only through a C call. */
static void hide_helpers(const struct placing *placing, uint32_t loop)
{
	struct order_native *natives = placing->order->natives.items;
	const uint32_t reach = natives[loop].calls_c ? MIN(loop, 1) : loop;

	natives[loop].is_hidden = true;
	if (!placing->process->instance.build->is_linked_in)
		return;
	for (uint32_t i = loop;
	     i-- > loop - reach && !natives[i].is_loop && is_in_image(placing, i);)
		natives[i].is_hidden = true;
	if (loop + 1 < placing->order->natives.count && is_in_image(placing, loop + 1) &&
	    !describe(placing, loop + 1)->is_named)
		natives[loop + 1].is_hidden = true;
}

static int compare_places(const void *left, const void *right)
{
	const struct order_place *one = left, *other = right;

	return COMPARE(one->home, other->home) ?: COMPARE(one->frame, other->frame);
}

bool call_order_place_frames(struct call_order *order, struct image_store *images,
			     const struct runtime_process *process,
			     const struct runtime_capture *capture, const struct walk *walk)
{
	const struct placing placing = { .order = order,
					 .images = images,
					 .process = process,
					 .capture = capture,
					 .walk = walk };
	size_t unexplained = 0;

	order->places.count = 0;
	vector_extend_to(&order->anchors, capture->calls.count);
	for (uint32_t i = 0; i < order->natives.count; i++) {
		struct order_native *native = &order->natives.items[i];

		if (!native->is_loop)
			continue;
		native->state = find_owner(capture, walk->frames.items[i].sp);
		/* A state's last call ends just before its loop. */
		if (i <= C_CALL_DEPTH && native->state && !has_calls(capture, native->state))
			native->state = 0;
		else
			unexplained++;
	}
	if (!unexplained)
		return true;
	for (struct state_part part = { 0 }; part.end_call < capture->calls.count;) {
		part = find_part(&placing, &part);

		const size_t explained = place_state(&placing, &part);

		if (explained > unexplained)
			return false;
		unexplained -= explained;
	}
	for (uint32_t i = 0; i < order->natives.count; i++)
		if (order->natives.items[i].is_loop)
			hide_helpers(&placing, i);
	vector_sort(&order->places, compare_places);
	return !unexplained;
}
