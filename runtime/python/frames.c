#include "runtime/python/frames.h"

#include "runtime/python/code.h"
#include "runtime/python/threads.h"

enum {
	OWNER_GENERATOR = 1,
	/* From 3.12, each call of the loop links an entry frame that lies on the C stack. */
	OWNER_ENTRY = 3,
	LINK_LIMIT = 3 * CAPTURE_FRAME_LIMIT, /* ends a chain that goes in a circle */
	RESUME_AFTER_DELEGATION = 2,	      /* a bit of RESUME's argument: yield from, or await */
};

struct chain_reader {
	const struct python_process *process;
	struct runtime_capture *capture;
	struct python_namer namer;
	size_t links;
};

static bool is_entry(const struct python_process *process, uint64_t frame)
{
	return process->minor >= 12 && python_byte(process, frame, PY_FRAME_OWNER) >= OWNER_ENTRY;
}

static bool may_follow_link(struct chain_reader *reader)
{
	return reader->links++ < LINK_LIMIT && !reader->process->memory->failed;
}

/* The frames before `end`, for the activation that is added next. */
static bool read_until(struct chain_reader *reader, uint64_t frame, uint64_t end)
{
	const struct python_process *process = reader->process;
	const uint32_t activation = (uint32_t)reader->capture->activations.count;

	for (; frame != end; frame = python_word(process, frame, PY_FRAME_PREVIOUS))
		if (!frame || !may_follow_link(reader) ||
		    (!is_entry(process, frame) &&
		     !python_namer_add_frame(&reader->namer, frame, activation)))
			return false;
	return true;
}

/*
 * The loop links its _PyCFrame before it fills it in, so that can still point to a frame which an
 * earlier call has popped.
 */
static bool is_popped(const struct python_process *process, uint64_t state, uint64_t frame)
{
	return frame >= python_word(process, state, PY_THREAD_TOP) &&
	       frame < python_word(process, state, PY_THREAD_LIMIT);
}

/* 3.10 to 3.12. The last _PyCFrame lies in the thread's state, and belongs to no call. */
static bool read_cframes(struct chain_reader *reader, uint64_t state)
{
	const struct python_process *process = reader->process;
	const bool has_frames = python_keeps_frame_in_cframe(process);
	const uint64_t root = python_address(process, state, PY_THREAD_ROOT_CFRAME);
	uint64_t cframe = python_word(process, state, PY_THREAD_CFRAME);

	if (has_frames && is_popped(process, state, python_word(process, cframe, PY_CFRAME_FRAME)))
		return false;
	while (cframe != root) {
		const uint64_t previous = python_word(process, cframe, PY_CFRAME_PREVIOUS);

		if (!may_follow_link(reader) ||
		    (has_frames &&
		     !read_until(reader, python_word(process, cframe, PY_CFRAME_FRAME),
				 python_word(process, previous, PY_CFRAME_FRAME))))
			return false;
		vector_push(&reader->capture->activations, cframe);
		cframe = previous;
	}
	return !has_frames || !python_word(process, cframe, PY_CFRAME_FRAME);
}

/* From 3.13. A chain that does not end in an entry frame is being relinked. */
static bool read_entries(struct chain_reader *reader, uint64_t frame)
{
	const struct python_process *process = reader->process;
	struct runtime_capture *capture = reader->capture;
	bool is_closed = true;

	for (; frame; frame = python_word(process, frame, PY_FRAME_PREVIOUS)) {
		if (!may_follow_link(reader))
			return false;
		is_closed = is_entry(process, frame);
		if (is_closed)
			vector_push(&capture->activations, frame);
		else if (!python_namer_add_frame(&reader->namer, frame,
						 (uint32_t)capture->activations.count))
			return false;
	}
	return is_closed;
}

static bool read_chain(struct chain_reader *reader, uint64_t state)
{
	const struct python_process *process = reader->process;

	if (python_keeps_frame_in_cframe(process))
		return read_cframes(reader, state);

	const uint64_t frame = python_word(process, state, PY_THREAD_FRAME);

	if (process->minor >= 13)
		return read_entries(reader, frame);
	return read_until(reader, frame, 0) && (process->minor == 9 || read_cframes(reader, state));
}

/* From 3.11. It points at its YIELD_VALUE, or from 3.13 at the RESUME or RESUME_CHECK after it. */
static bool is_suspended(const struct python_process *process, uint64_t frame)
{
	static const uint8_t opcodes[][2] = {
		[11] = { 86, 86 }, [12] = { 150, 150 }, [13] = { 149, 207 }, [14] = { 128, 196 }
	};
	_Static_assert(sizeof opcodes / sizeof *opcodes == PYTHON_NEWEST + 1,
		       "a version is missing");

	if (python_byte(process, frame, PY_FRAME_OWNER) != OWNER_GENERATOR)
		return false;

	const uint64_t instruction = snapshot_number(
		process->memory, python_word(process, frame, PY_FRAME_INSTRUCTION), 2);
	const uint8_t opcode = (uint8_t)instruction, argument = (uint8_t)(instruction >> 8);

	return (opcode == opcodes[process->minor][0] || opcode == opcodes[process->minor][1]) &&
	       (process->minor < 13 || argument & RESUME_AFTER_DELEGATION);
}

/*
 * throw() links the generators that pass an exception on, but runs no loop for them. They belong
 * with the frame that receives it, or they would seem to call the C code that called throw().
 */
static void move_delegators(const struct python_process *process, struct runtime_capture *capture)
{
	struct runtime_frame *frames = capture->frames.items;

	for (size_t i = 1; i + 1 < capture->frames.count; i++)
		if (frames[i].activation != frames[i - 1].activation &&
		    frames[i].activation == frames[i + 1].activation &&
		    is_suspended(process, frames[i].address))
			frames[i].activation = frames[i - 1].activation;
}

bool python_read_frames(const struct runtime_instance *instance, const struct held_thread *thread,
			struct snapshot *memory, struct runtime_memo *memo,
			struct runtime_capture *capture)
{
	const struct python_layout *layout = instance->build->layout;
	const struct python_process process = {
		.layout = layout, .minor = layout->minor, .memory = memory, .memo = memo->words
	};
	struct chain_reader reader = { .process = &process,
				       .capture = capture,
				       .namer = { .process = &process, .capture = capture } };
	const uint64_t state = python_find_thread(&process, instance->root, thread);
	const bool is_sound = !state || read_chain(&reader, state);

	if (is_sound && process.minor >= 11)
		move_delegators(&process, capture);
	python_namer_fini(&reader.namer);
	return is_sound;
}
