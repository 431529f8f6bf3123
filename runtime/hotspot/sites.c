#include "runtime/hotspot/sites.h"

#include "base/text.h"
#include "runtime/hotspot/jvm.h"
#include "runtime/hotspot/scopes.h"

enum {
	STUB_LIMIT = 2048
};

/* The words of a StubCodeDesc, which the tables do not describe. */
enum stub_word {
	STUB_NEXT,
	STUB_GROUP,
	STUB_NAME,
	STUB_START,
	STUB_END,
	STUB_WORD_COUNT,
};

/* One blob holds many routines, such as those that copy arrays. Narrows `span` to the one. */
static void find_routine(const struct jvm *jvm, uint64_t pc, struct span *span,
			 char name[BLOB_NAME_SIZE])
{
	struct snapshot *memory = jvm->sample->memory;
	const uint64_t list = jvm_symbol(jvm, SYMBOL_STUBS);
	uint64_t words[STUB_WORD_COUNT] = { [STUB_NEXT] = list ? snapshot_word(memory, list) : 0 };

	for (unsigned i = 0; i < STUB_LIMIT && words[STUB_NEXT]; i++) {
		const uint64_t stub = words[STUB_NEXT];

		for (size_t word = 0; word < STUB_WORD_COUNT; word++)
			words[word] = snapshot_word(memory, stub + word * HOTSPOT_WORD);

		const struct span routine = { words[STUB_START], words[STUB_END] };

		if (span_contains(routine, pc) && span->start <= routine.start &&
		    routine.end <= span->end) {
			*span = routine;
			hotspot_read_text(memory, words[STUB_NAME], name, BLOB_NAME_SIZE);
			return;
		}
	}
}

static void take_rule(const struct arch *arch, const struct rule *rule, struct blob_site *site)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);

	site->step = SITE_BY_RULE;
	site->cfa = rule->cfa;
	site->pc = rule->pc;
	site->fp = fp ? *fp : recover_nothing();
}

static void take_no_frame(const struct arch *arch, struct blob_site *site)
{
	site->step = SITE_BY_RULE;
	site->cfa = recover_sum(arch->sp, arch->has_link_register ? 0 : HOTSPOT_WORD);
	site->pc = arch->has_link_register ? recover_sum(arch->link, 0) : recover_load(arch->sp, 0);
}

static void take_whole_frame(const struct arch *arch, const struct blob *blob,
			     struct blob_site *site)
{
	site->step = SITE_BY_RULE;
	site->cfa = recover_sum(arch->sp, (int32_t)blob->header.frame_size);
	site->pc = recover_load(RULE_CFA, -HOTSPOT_WORD);
	site->fp = recover_load(RULE_CFA, -2 * HOTSPOT_WORD);
}

/* A frame has its stated size only between prologue and epilogue, and while nothing is pushed. */
static bool read_instructions(const struct arch *arch, const struct code *code,
			      struct span function, uint64_t pc, bool is_return,
			      struct blob_site *site)
{
	void *notes = NULL;
	const struct site query = { .address = pc,
				    .is_return = is_return,
				    .thumb = THUMB_NO,
				    .code = *code,
				    .function_start = function.start,
				    .function_end = function.end,
				    .notes = &notes };
	struct rule rule = { 0 };
	const bool is_found = arch->find_rule(&query, &rule) &&
			      rule.source == RULE_FROM_INSTRUCTIONS && !(rule.flags & RULE_ROOT);

	if (notes)
		arch->free_notes(notes);
	if (is_found)
		take_rule(arch, &rule, site);
	return is_found;
}

static bool read_code(struct jvm *jvm, struct span span, struct code *code)
{
	const size_t size = (size_t)(span.end - span.start);
	uint8_t *bytes = buffer_reserve(&jvm->code_bytes, size);

	*code = (struct code){ bytes, size, span.start };
	return span.start <= span.end && jit_read(jvm->sample, span.start, bytes, size);
}

static bool work_out_method(struct jvm *jvm, const struct blob *blob, uint64_t pc, bool is_return,
			    struct blob_site *site)
{
	const struct arch *arch = jvm->sample->arch;
	const struct blob_header *header = &blob->header;
	const bool is_described = scopes_describe(jvm, blob, pc);
	struct code code = { 0 };

	if (is_described && is_return) {
		site->step = SITE_BY_FRAME_SIZE;
	} else if (!read_code(jvm, (struct span){ header->code.start, header->stubs }, &code)) {
		return false;
	} else if (is_return && !arch->follows_call(&code, pc, false)) {
		return true;
	} else if (pc < header->entry || pc - is_return >= header->stubs) {
		take_no_frame(arch, site);
	} else if (!read_instructions(arch, &code, (struct span){ header->entry, header->stubs },
				      pc, is_return, site)) {
		site->step = SITE_UNKNOWN;
		if (pc >= header->frame_complete && header->frame_size)
			take_whole_frame(arch, blob, site);
	}
	site->place = scopes_place(jvm, blob, &code, pc, is_described && is_return);
	return true;
}

/* Its last part leads from compiled code to the interpreter, and notes sp before it moves that. */
static bool has_noted_sp(const struct jvm *jvm, const struct code *code, uint64_t pc)
{
	const struct code *setting = &jvm_sender_sp(jvm)->is_set_by;
	const size_t done = (size_t)(pc - code->address);

	return memmem(code->bytes, done, setting->bytes, setting->size) &&
	       !memmem(code->bytes + done, code->size - done, setting->bytes, setting->size);
}

/* A virtual thread resumes with its inner frames only, which return to a stub that fetches more. */
static bool is_return_barrier(const struct jvm *jvm, const struct blob *blob, uint64_t pc)
{
	struct span routine = blob->header.code;
	char name[BLOB_NAME_SIZE] = "";

	if (text_starts_with(blob->name, "StubRoutines"))
		find_routine(jvm, pc, &routine, name);
	return routine.start == pc &&
	       (strstr(name, "return barrier") || strstr(name, "returnBarrier"));
}

static bool work_out_stub(struct jvm *jvm, const struct blob *blob, uint64_t pc, bool is_return,
			  struct blob_site *site)
{
	const struct arch *arch = jvm->sample->arch;
	struct span routine = blob->header.code;
	char name[BLOB_NAME_SIZE];
	struct code code;

	if (is_return && is_return_barrier(jvm, blob, pc)) {
		site->step = SITE_IN_HEAP;
		site->place = jit_place(jvm->sample,
					&(struct jit_function){ .name = "[virtual thread]" });
		return true;
	}
	memcpy(name, blob->name, sizeof name);
	if (text_starts_with(name, "StubRoutines"))
		find_routine(jvm, pc - is_return, &routine, name);
	if (!read_code(jvm, routine, &code))
		return false;
	if (is_return && !arch->follows_call(&code, pc, false))
		return true;
	site->place = jit_place(jvm->sample, &(struct jit_function){ .name = name });
	site->step = SITE_UNKNOWN;
	if (is_return && blob->header.has_oop_maps && blob->header.frame_size)
		take_whole_frame(arch, blob, site);
	else if (blob->kind == BLOB_STUB)
		read_instructions(arch, &code, routine, pc, is_return, site);
	else if (is_return || blob->kind == BLOB_DEOPTIMISER)
		return true;
	else if (blob->kind == BLOB_HANDLE_ENTRY ||
		 (blob->kind == BLOB_ADAPTER && has_noted_sp(jvm, &code, pc)))
		site->step = SITE_BY_SENDER_SP;
	else
		take_no_frame(arch, site);
	return true;
}

bool blob_find_site(struct jvm *jvm, struct blob *blob, uint64_t pc, bool is_return,
		    struct blob_site *site)
{
	const uint64_t key = pc << 1 | is_return;
	const struct blob_site *known = map_get_pointer(&blob->sites, key);

	*site = known ? *known : (struct blob_site){ 0 };
	if (known)
		return true;
	jit_reread(jvm->sample);
	if (!(blob_is_method(blob) ? work_out_method : work_out_stub)(jvm, blob, pc, is_return,
								      site) ||
	    !blob_is_still_there(jvm, blob))
		return false;
	if (site->place) {
		map_set_pointer(&blob->sites, key,
				memcpy(xmalloc(sizeof *site), site, sizeof *site));
		jvm->code.site_count++;
	}
	return true;
}
