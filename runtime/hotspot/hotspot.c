#include "runtime/hotspot/hotspot.h"

#include "base/text.h"
#include "runtime/hotspot/frames.h"

#include <stdio.h>

#define SUPPORTED "HotSpot 11, 17, 21 or 25 on x86-64 or ARM64"

static bool owns_file(const char *base_name)
{
	return text_starts_with(base_name, "libjvm.so");
}

static bool recognise(const struct elf_file *file, struct runtime_build *build)
{
	struct hotspot_symbols symbols;

	if (build->is_linked_in || !hotspot_find_symbols(file, &symbols))
		return false;
	snprintf(build->title, sizeof build->title, "Java");
	build->layout = memcpy(xmalloc(sizeof symbols), &symbols, sizeof symbols);
	vector_for_each(segment, &file->segments)
		if (segment->type == PT_LOAD && (segment->flags & PF_X))
			build->anchor = segment->offset;
	if (file->big_endian || !arch_traits(file->arch)->hotspot)
		build->obstacle = "its architecture is not known";
	return true;
}

static void *new_state(const struct runtime_instance *instance)
{
	struct jvm *jvm = xmalloc(sizeof *jvm);

	*jvm = (struct jvm){ .symbols = instance->build->layout,
			     .bias = instance->root,
			     .state = LAYOUT_TOO_EARLY };
	return jvm;
}

static void free_state(void *state)
{
	struct jvm *jvm = state;

	code_cache_clear(&jvm->code);
	vector_fini(&jvm->code.blobs);
	vector_fini(&jvm->interpreter.codelets);
	methods_fini(&jvm->methods);
	buffer_fini(&jvm->code_bytes);
	free(jvm);
}

/* Each try follows the sample, so it serves all the samples before it too. */
static void try_to_start(struct jvm *jvm)
{
	struct jit_sample *sample = jvm->sample;
	const uint64_t debugs = jvm_symbol(jvm, SYMBOL_DEBUGS_EVERYWHERE);

	if (sample->time < jvm->tried_at)
		return;
	jvm->tried_at = sample->now();
	if (jvm->state == LAYOUT_TOO_EARLY)
		jvm->state = hotspot_layout_read(&jvm->layout, sample, jvm->symbols, jvm->bias);
	if (jvm->state != LAYOUT_READ)
		return;
	jit_reread(sample);
	jvm->call_stub_return = jvm_field(jvm, 0, VM_CALL_STUB_RETURN);
	jvm->debugs_everywhere = debugs && snapshot_number(sample->memory, debugs, 1);
	jvm->has_started = interpreter_read(jvm) && code_cache_read_heaps(jvm) && epochs_poll(jvm);
}

static const char *begin(void *state, struct jit_sample *sample)
{
	struct jvm *jvm = state;

	jvm->sample = sample;
	if (!jvm->tried_at)
		try_to_start(jvm);
	else if (jvm->has_started && sample->time > jvm->epochs.polled_at)
		epochs_poll(jvm);
	return jvm->state == LAYOUT_UNKNOWN ? "its version is not known; use " SUPPORTED : NULL;
}

static enum jit_step step(void *state, struct jit_sample *sample, struct jit_frame *frame,
			  struct jit_caller *caller)
{
	struct jvm *jvm = state;

	jvm->sample = sample;
	if (frame->code != JIT_CODE_GENERATED)
		return JIT_PASS;
	if (!jvm->has_started)
		try_to_start(jvm);
	if (!jvm->has_started || !code_cache_contains(&jvm->code, frame->pc))
		return JIT_PASS;
	return jvm_step(jvm, frame, caller) ? JIT_STEPPED : JIT_CUT;
}

static const struct jit_reader reader = {
	.new_state = new_state,
	.free_state = free_state,
	.begin = begin,
	.step = step,
};

const struct runtime runtime_hotspot = {
	.supported = SUPPORTED,
	.owns_file = owns_file,
	.recognise = recognise,
	.jit = &reader,
};
