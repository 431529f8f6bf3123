#include "runtime/hotspot/frames.h"

#include "runtime/hotspot/sites.h"
#include "unwind/rules/execute.h"

/* Both architectures keep the return address and fp at the top of a frame. */
static bool step_to(const struct jvm *jvm, uint64_t cfa, struct jit_caller *caller)
{
	caller->sp = cfa;
	return jit_stack_word(jvm->sample, cfa - HOTSPOT_WORD, &caller->pc) &&
	       jit_stack_word(jvm->sample, cfa - 2 * (uint64_t)HOTSPOT_WORD, &caller->fp);
}

static bool step_by_rule(const struct jvm *jvm, const struct blob_site *site,
			 struct jit_caller *caller)
{
	struct jit_sample *sample = jvm->sample;
	const struct arch *arch = sample->arch;
	struct machine machine = { .arch = arch,
				   .stack = sample->stacks[0],
				   .other = sample->stacks[1] };
	struct rule rule = { .cfa = site->cfa, .pc = site->pc };
	struct registers registers;

	if (site->fp.kind != RECOVER_NOTHING)
		rule_save(&rule, arch->fp, site->fp);
	if (rule_execute(&machine, &rule, sample->stepped, &registers) != EXECUTE_DONE) {
		sample->missing = machine.missing;
		return false;
	}
	*caller = (struct jit_caller){
		.pc = jit_code_address(sample, registers.value[arch->pc]),
		.sp = registers.value[arch->sp],
		.fp = registers_has(&registers, arch->fp) ? registers.value[arch->fp] : 0,
	};
	return true;
}

/* To deoptimise a frame, the VM makes it return to a handler, and keeps the real pc in it. */
static struct blob *find_site(struct jvm *jvm, uint64_t pc, uint64_t sp, bool is_return,
			      struct blob_site *site)
{
	struct blob *blob = code_cache_find(jvm, pc - is_return);

	if (!blob)
		return NULL;

	const struct blob_header *header = &blob->header;

	if (is_return && blob->kind == BLOB_METHOD &&
	    (pc == header->deopt_handlers[0] || pc == header->deopt_handlers[1]) &&
	    (!jit_stack_word(jvm->sample, sp + header->original_pc, &pc) ||
	     !span_contains(header->code, pc)))
		return NULL;
	return blob_find_site(jvm, blob, pc, is_return, site) && site->step != SITE_UNREACHED
		       ? blob
		       : NULL;
}

static bool follows_native_call(const struct jvm *jvm, uint64_t pc)
{
	uint8_t bytes[2 * LONGEST_PLAIN_CALL];
	const struct code code = { bytes, sizeof bytes, pc - sizeof bytes };

	return jit_read(jvm->sample, code.address, bytes, sizeof bytes) &&
	       jvm->sample->arch->follows_call(&code, pc, false);
}

/* The check of a caller that was worked out, and not stated by the VM. */
static bool can_have_called(struct jvm *jvm, enum blob_kind callee, const struct jit_caller *caller)
{
	struct blob_site site;

	if (!code_cache_contains(&jvm->code, caller->pc))
		return callee == BLOB_STUB && follows_native_call(jvm, caller->pc);
	/* The interpreter's frames that a deoptimiser has made are empty at first. */
	if (span_contains(jvm->interpreter.code, caller->pc) || caller->pc == jvm->call_stub_return)
		return callee != BLOB_DEOPTIMISER && caller->fp >= caller->sp;
	return find_site(jvm, caller->pc, caller->sp, true, &site);
}

static bool step_from_blob(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller)
{
	struct blob_site site;
	const struct blob *blob = find_site(jvm, frame->pc, frame->sp, frame->is_return, &site);

	if (!blob)
		return false;

	const enum blob_kind kind = blob->kind;

	frame->role = blob_is_method(blob) ? JIT_FUNCTION : JIT_STUB;
	frame->place = site.place;
	if (site.step == SITE_IN_HEAP)
		frame->role = JIT_UNLINKED;
	if (site.step == SITE_BY_FRAME_SIZE)
		return step_to(jvm, frame->sp + blob->header.frame_size, caller);
	if (site.step == SITE_BY_SENDER_SP)
		return interpreter_find_entrant(jvm, frame, true, caller) &&
		       can_have_called(jvm, kind, caller);
	if (kind == BLOB_ADAPTER && site.step == SITE_BY_RULE &&
	    interpreter_find_entrant(jvm, frame, false, caller))
		return true;
	return site.step == SITE_BY_RULE && step_by_rule(jvm, &site, caller) &&
	       can_have_called(jvm, kind, caller);
}

static place_id stub_place(const struct jvm *jvm, const char *name)
{
	return jit_place(jvm->sample, &(struct jit_function){ .name = name });
}

static bool step(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller)
{
	if (frame->is_return && frame->pc == jvm->call_stub_return) {
		frame->role = JIT_HIDDEN;
		frame->place = stub_place(jvm, "call_stub");
		return frame->fp >= frame->sp &&
		       step_to(jvm, frame->fp + 2 * (uint64_t)HOTSPOT_WORD, caller);
	}
	if (!span_contains(jvm->interpreter.code, frame->pc))
		return step_from_blob(jvm, frame, caller);

	const bool has_caller = interpreter_step(jvm, frame, caller);

	if (frame->role == JIT_FUNCTION && has_caller)
		return true;
	if (frame->place)
		return false;

	const bool is_entering = has_caller && can_have_called(jvm, BLOB_METHOD, caller);

	frame->role = is_entering ? JIT_HIDDEN : JIT_STUB;
	frame->place = stub_place(jvm, "Interpreter");
	return is_entering;
}

bool jvm_step(struct jvm *jvm, struct jit_frame *frame, struct jit_caller *caller)
{
	const bool has_caller = step(jvm, frame, caller);

	if (!frame->place) {
		frame->role = JIT_DOUBTED;
		frame->place = stub_place(jvm, "[unknown Java code]");
	}
	return has_caller;
}
