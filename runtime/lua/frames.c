#include "runtime/lua/frames.h"

#include "base/text.h"
#include "runtime/lua/bytecode.h"
#include "runtime/lua/calls.h"
#include "runtime/lua/loaded.h"
#include "runtime/lua/states.h"

struct namer {
	const struct lua_process *process;
	struct runtime_capture *capture;
	struct map named;   /* so that recursion is named once: a frame's index plus 1 */
	struct map sources; /* by TString: the text's offset plus 1 */
};

/* Ends a name that was tried: keeps it if it is whole, or else takes it back. */
static bool keep_name(const struct namer *namer, size_t start, bool is_found)
{
	struct buffer *text = &namer->capture->text;

	if (lua_recover(namer->process) && is_found && text->size > start)
		return true;
	text->size = start;
	return false;
}

static bool append_name_from_caller(const struct namer *namer, const struct lua_call *call,
				    const struct lua_call *caller)
{
	struct buffer *text = &namer->capture->text;
	uint32_t slot;

	if (!caller || call->is_tail || caller->runs_hook)
		return false;
	if (caller->runs_finalizer) {
		buffer_append_text(text, "__gc");
		return true;
	}
	/* What a call instruction did not call is an error handler, a hook or a finalizer. */
	return !caller->c_function && caller->has_begun &&
	       call->is_direct ==
		       lua_bytecode_is_call(namer->process, &caller->proto, caller->index, &slot) &&
	       lua_bytecode_append_callee(namer->process, &caller->proto, caller->index, text);
}

/* In a traceback's order of preference. A C function may be left with none. */
static void append_name(const struct namer *namer, const struct lua_call *call,
			const struct lua_call *caller, const struct runtime_frame *frame)
{
	struct buffer *text = &namer->capture->text;
	const size_t start = text->size;

	if (keep_name(namer, start, lua_loaded_append_name(namer->process, call->function, text)))
		return;
	if (!call->c_function && !call->proto.first_line) {
		buffer_append_text(text, "main chunk");
		return;
	}
	if (keep_name(namer, start, append_name_from_caller(namer, call, caller)) ||
	    call->c_function)
		return;

	const char *file = runtime_capture_text(namer->capture, frame->file);
	CLEANUP(buffer_fini) struct buffer place = { 0 };

	buffer_printf(&place, "%s:%u", *file == '[' ? file : text_base_name(file),
		      frame->first_line);
	buffer_append(text, place.bytes, place.size);
}

static bool find_file(struct namer *namer, const struct lua_call *call, uint32_t *file)
{
	const struct lua_process *process = namer->process;
	struct buffer *text = &namer->capture->text;
	const uint64_t source = call->c_function
					? UINT64_MAX
					: lua_word(process, call->proto.address, LUA_PROTO_SOURCE);
	const uint64_t known = map_get(&namer->sources, source);

	*file = (uint32_t)(known ? known - 1 : text->size);
	if (known)
		return true;
	if (call->c_function)
		buffer_append_text(text, "[C]");
	else if (!lua_proto_append_source(process, &call->proto, text))
		return false;
	buffer_append_byte(text, 0);
	map_set(&namer->sources, source, *file + 1);
	return true;
}

static uint64_t hash_call(uint64_t hash, const struct lua_call *call)
{
	const uint64_t flags =
		(uint64_t)(call->is_direct | call->is_tail << 1 | call->runs_hook << 2 |
			   call->runs_finalizer << 3 | call->has_begun << 4);

	return hash_u64(hash_u64(hash ^ call->function) ^ call->index ^ flags << 32);
}

static bool add_frame(struct namer *namer, const struct lua_call *call,
		      const struct lua_call *caller)
{
	const struct lua_process *process = namer->process;
	struct runtime_capture *capture = namer->capture;
	const uint64_t key = hash_call(caller ? hash_call(0, caller) : 0, call);
	const size_t known = (size_t)map_get(&namer->named, key);
	struct runtime_frame frame = { .first_line = call->proto.first_line };

	if (known) {
		frame = capture->frames.items[known - 1];
	} else {
		if (!call->c_function)
			frame.line = call->has_begun || !frame.first_line
					     ? lua_proto_line(process, &call->proto, call->index)
					     : frame.first_line;
		if (!find_file(namer, call, &frame.file) || process->memory->failed)
			return false;
		frame.function = (uint32_t)capture->text.size;
		append_name(namer, call, caller, &frame);
		buffer_append_byte(&capture->text, 0);
		map_set(&namer->named, key, capture->frames.count + 1);
	}
	frame.address = call->record;
	frame.activation = (uint32_t)capture->calls.count;
	vector_push(&capture->frames, frame);
	return capture->text.size < CAPTURE_TEXT_LIMIT &&
	       capture->frames.count <= CAPTURE_FRAME_LIMIT;
}

static bool add_state(struct namer *namer, uint64_t state, const lua_call_list *calls)
{
	const struct lua_process *process = namer->process;

	for (size_t i = 0; i < calls->count; i++) {
		const struct lua_call *call = &calls->items[i];
		const struct runtime_call native = {
			.state = state,
			.function = arch_code_address(process->layout->arch, call->c_function),
			.is_in_image =
				lua_span_has(process, process->layout->text, call->c_function),
		};

		if (!add_frame(namer, call, i + 1 < calls->count ? call + 1 : NULL))
			return false;
		if (call->c_function || !call->is_direct)
			vector_push(&namer->capture->calls, native);
	}
	return true;
}

bool lua_read_frames(const struct runtime_instance *instance, const struct held_thread *thread,
		     struct snapshot *memory, struct runtime_memo *memo,
		     struct runtime_capture *capture)
{
	const struct lua_layout *layout = instance->build->layout;
	const struct lua_process process = { .layout = layout,
					     .minor = layout->minor,
					     .bias = instance->root,
					     .memory = memory,
					     .memo = memo };
	struct namer namer = { .process = &process, .capture = capture };
	CLEANUP(vector_fini) address_list states = { 0 };
	CLEANUP(vector_fini) lua_call_list calls = { 0 };
	bool is_sound = true;

	lua_find_states(&process, thread, &states, capture);
	if (states.count)
		lua_loaded_prepare(&process, lua_word(&process, states.items[0], LUA_STATE_GLOBAL));
	for (size_t i = 0; is_sound && i < states.count; i++)
		is_sound = lua_read_calls(&process, thread, states.items[i], &calls) &&
			   add_state(&namer, states.items[i], &calls);
	map_fini(&namer.named);
	map_fini(&namer.sources);
	return is_sound;
}
