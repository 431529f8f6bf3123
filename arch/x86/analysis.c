/*
 * There are two ways to read a frame from code. Running forward from the site to a return shows
 * what the epilogue will undo, and needs no symbol. Running from the function's start to the site
 * shows what the prologue did, and serves code that never returns.
 */
#include "arch/x86/analysis.h"

#include "arch/x86/paths.h"

enum {
	SEARCH_BUDGET = 4000,
	ENTRY_BUDGET = 300,
	START_SCAN_SIZE = 8192,
	LEAD_IN_SIZE = 128,
	FUNCTION_ALIGNMENT = 16,
	STACK_ALIGNMENT = 16,
	PROLOGUE_REACH = 4, /* instructions */
	EXIT_64 = 60,	    /* the system call that ends a thread */
	EXIT_32 = 1,
};

struct analysis {
	const struct arch *arch;
	const struct site *site;
	struct rule *rule;
	bool ends_thread;
	bool has_fallback;
	struct rule fallback;
	bool saw_return;
};

static bool is_usable(const struct analysis *analysis, const struct effects *effects, unsigned base)
{
	return base < X86_REGISTER_COUNT &&
	       (!analysis->site->is_return || (effects_preserved(effects) >> base & 1));
}

static struct recovery recovery_of(const struct analysis *analysis, struct value value)
{
	const unsigned base = x86_dwarf_number(analysis->arch, value.base);

	if (value.kind == VALUE_SUM && value.base < FIRST_FRESH_BASE)
		return recover_sum(base, value.offset);
	if (value.kind == VALUE_LOADED && !value.offset)
		return recover_load(base, value.slot);
	return recover_nothing();
}

/* An sp that comes from elsewhere is a switch to another stack, and not a return. */
static bool is_frame_base(const struct effects *effects, struct value cfa)
{
	const unsigned argument_pointer = effects->word == 8 ? X86_R10 : X86_CX;

	if (cfa.kind == VALUE_LOADED)
		return cfa.base == X86_SP || cfa.base == X86_BP;
	return cfa.kind == VALUE_SUM && cfa.base < FIRST_FRESH_BASE &&
	       ((effects_preserved(effects) >> cfa.base & 1) ||
		(cfa.base == argument_pointer && !cfa.offset));
}

/* `pc` is where the path is about to return to, and `sp` the place from which that comes. */
static bool rule_at_return(const struct analysis *analysis, const struct effects *effects,
			   struct value pc, struct value sp)
{
	struct rule *rule = analysis->rule;
	struct value cfa = value_plus(sp, effects->word);

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	rule->pc = recover_load(RULE_CFA, -effects->word);
	/* Code that drops its own arguments moves the return address first. */
	if (pc.kind == VALUE_LOADED && !pc.offset)
		cfa = value_sum(pc.base, pc.slot + effects->word);
	else if (pc.kind == VALUE_SUM)
		rule->pc = recovery_of(analysis, pc);
	else if (sp.kind != VALUE_LOADED)
		return false;
	rule->cfa = recovery_of(analysis, cfa);
	if (!is_frame_base(effects, cfa) || rule->cfa.kind == RECOVER_NOTHING)
		return false;
	for (unsigned number = 0; number < X86_REGISTER_COUNT; number++) {
		const struct value value = effects->registers[number];

		if (number != X86_SP && (effects_preserved(effects) >> number & 1) &&
		    !value_equal(value, value_sum(number, 0)))
			rule_save(rule, x86_dwarf_number(analysis->arch, number),
				  recovery_of(analysis, value));
	}
	return true;
}

static bool is_in_function(const struct site *site, uint64_t address)
{
	return address >= site->function_start && address < site->function_end;
}

/*
 * A path that runs on from a call that never returns ends with the next function's return, and
 * looks like a function that made the call with no frame.
 */
static bool is_suspect(const struct site *site, const struct path *path)
{
	return path->calls && !is_in_function(site, path->address) &&
	       value_equal(path->call_sp, path->effects.registers[X86_SP]);
}

/* A jump through the GOT leaves the function, and so does one that follows an epilogue. */
static bool is_tail_call(const struct path *path, const struct x86_instruction *x86)
{
	const struct effects *effects = &path->effects;
	const struct value sp = effects->registers[X86_SP];

	if (x86->is_memory && !x86->has_index && x86->rm == X86_NO_BASE)
		return true;
	for (unsigned number = 0; number < X86_REGISTER_COUNT; number++) {
		const struct value value = effects->registers[number];

		if ((effects_preserved(effects) >> number & 1) && value.kind == VALUE_LOADED &&
		    sp.kind == VALUE_SUM && value.base == sp.base &&
		    value.slot == sp.offset - effects->word)
			return true;
	}
	return false;
}

static bool is_thread_exit(const struct path *path, const struct x86_instruction *x86)
{
	const struct value number = path->effects.registers[X86_AX];

	if (number.kind != VALUE_CONSTANT)
		return false;
	if (path->effects.word == 8)
		return x86->opcode == X86_MAP_0F + 0x05 && number.offset == EXIT_64;
	return x86->opcode == 0xcd && number.offset == EXIT_32;
}

static enum path_verdict seek_return(void *context, const struct path *path,
				     const struct x86_instruction *x86,
				     const struct instruction *flow)
{
	struct analysis *analysis = context;
	const struct effects *effects = &path->effects;
	const struct value sp = effects->registers[X86_SP];

	if (is_thread_exit(path, x86)) {
		analysis->ends_thread |= analysis->site->is_return && path->calls == 1;
		return PATH_ENDS;
	}
	if (flow->flow != FLOW_RETURN &&
	    (flow->flow != FLOW_JUMP || flow->has_target || !is_tail_call(path, x86)))
		return PATH_GOES_ON;
	/* No frame ends below a call that it made. */
	if ((path->calls && sp.base == path->call_sp.base && sp.offset < path->call_sp.offset) ||
	    !rule_at_return(analysis, effects, effects_load(effects, sp), sp))
		return PATH_ENDS;
	if (!is_suspect(analysis->site, path))
		return PATH_FOUND;
	if (!path->may_have_strayed && !analysis->has_fallback) {
		analysis->fallback = *analysis->rule;
		analysis->has_fallback = true;
	}
	return PATH_ENDS;
}

static bool read_forward(struct analysis *analysis)
{
	const struct site *site = analysis->site;
	struct path_search search = { site, SEARCH_BUDGET, seek_return, analysis };
	struct path start;

	path_init(&start, site->address, analysis->arch->word_size);
	if (site->is_return)
		path_cross_call(&start);
	return !(site->is_return && site->address == site->function_end) &&
	       paths_follow(&search, &start);
}

/* How the registers at the site give an address that is known in terms of the function's start. */
static struct recovery locate(const struct analysis *analysis, const struct effects *effects,
			      struct value address, enum recovery_kind kind)
{
	static const uint8_t preferred[] = { X86_SP, X86_BP, X86_BX, X86_SI, X86_DI, 12, 13, 14,
					     15,     X86_AX, X86_CX, X86_DX, 8,	     9,	 10, 11 };

	for (size_t i = 0; i < ARRAY_COUNT(preferred); i++) {
		const struct value value = effects->registers[preferred[i]];

		if (value.kind == VALUE_SUM && value.base == address.base &&
		    is_usable(analysis, effects, preferred[i]))
			return (struct recovery){
				.kind = (uint8_t)kind,
				.base = (uint8_t)x86_dwarf_number(analysis->arch, preferred[i]),
				.offset = address.offset - value.offset,
			};
	}
	return recover_nothing();
}

static struct recovery locate_copy(const struct analysis *analysis, const struct effects *effects,
				   struct value content)
{
	for (size_t i = 0; i < effects->store_count; i++)
		if (value_equal(effects->stores[i].content, content))
			return locate(analysis, effects, effects->stores[i].address, RECOVER_LOAD);
	return recover_nothing();
}

static bool rule_at_site(const struct analysis *analysis, const struct effects *effects)
{
	const struct value cfa = value_sum(X86_SP, effects->word);
	struct rule *rule = analysis->rule;

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	rule->pc = recover_load(RULE_CFA, -effects->word);
	rule->cfa = locate(analysis, effects, cfa, RECOVER_SUM);
	if (rule->cfa.kind == RECOVER_NOTHING)
		rule->cfa = locate_copy(analysis, effects, cfa);
	for (unsigned number = 0; number < X86_REGISTER_COUNT; number++)
		if (number != X86_SP && (effects_preserved(effects) >> number & 1) &&
		    !value_equal(effects->registers[number], value_sum(number, 0)))
			rule_save(rule, x86_dwarf_number(analysis->arch, number),
				  locate_copy(analysis, effects, value_sum(number, 0)));
	return rule->cfa.kind != RECOVER_NOTHING;
}

static bool is_push(const struct x86_instruction *x86)
{
	return x86->opcode >= 0x50 && x86->opcode <= 0x57;
}

static bool is_at_site(const struct site *site, const struct path *path,
		       const struct instruction *flow)
{
	if (!site->is_return)
		return path->address == site->address;
	return flow->flow == FLOW_CALL && path->address + flow->length == site->address;
}

/*
 * Whether a path from a guessed start has shown that it began inside a function, or has run into
 * the next. Either puts sp a word out of the alignment that the x86-64 ABI wants at a call.
 */
static bool betrays_false_start(const struct path *path, const struct x86_instruction *x86,
				const struct instruction *flow)
{
	const struct value sp = path->effects.registers[X86_SP];

	if (path->effects.word == 8)
		return flow->flow == FLOW_CALL && sp.kind == VALUE_SUM && sp.base == X86_SP &&
		       (path->effects.word - sp.offset) % STACK_ALIGNMENT != 0;
	return path->is_after_call && path->address % FUNCTION_ALIGNMENT == 0 && is_push(x86);
}

static enum path_verdict seek_site(void *context, const struct path *path,
				   const struct x86_instruction *x86,
				   const struct instruction *flow)
{
	struct analysis *analysis = context;
	const struct site *site = analysis->site;

	if (site->function_end ? !is_in_function(site, path->address)
			       : betrays_false_start(path, x86, flow))
		return PATH_ENDS;
	if (!is_at_site(site, path, flow))
		return PATH_GOES_ON;
	return rule_at_site(analysis, &path->effects) ? PATH_FOUND : PATH_ENDS;
}

static bool read_from(struct analysis *analysis, struct path_search *search, uint64_t address)
{
	struct path start;

	path_init(&start, address, analysis->arch->word_size);
	return paths_follow(search, &start);
}

static uint8_t byte_at(const struct code *code, uint64_t address)
{
	struct cursor cursor = code_cursor(code, address);

	return cursor_u8(&cursor);
}

/* Code built for size has no padding: a function follows the last return, jump or call. */
static bool follows_end(const struct analysis *analysis, uint64_t address)
{
	static const uint8_t padding_ends[] = { 0xc3, 0xcc, 0x90, 0x00 };
	const struct code *code = &analysis->site->code;
	const uint8_t last = byte_at(code, address - 1);

	if (address % FUNCTION_ALIGNMENT == 0 && memchr(padding_ends, last, sizeof padding_ends))
		return true;
	return analysis->arch->word_size == 8 &&
	       (last == 0xc3 || byte_at(code, address - 2) == 0xeb ||
		(byte_at(code, address - 5) & 0xfe) == 0xe8);
}

/*
 * Operands can look like the end of one function and the start of another. Decoding from well
 * before falls into step with the real instructions, and shows whether control runs into `address`.
 */
static bool is_inside_code(const struct code *code, uint64_t address, bool is_64)
{
	struct x86_instruction x86;
	uint64_t at = address - MIN(address - code->address, LEAD_IN_SIZE);
	bool runs_on = false;

	while (at < address) {
		const bool is_code =
			byte_at(code, at) && x86_decode(code_cursor(code, at), is_64, &x86);

		runs_on = is_code && !x86_is_padding(&x86) &&
			  x86_flow(&x86, at, is_64).flow == FLOW_NEXT;
		at += is_code ? x86.length : 1;
	}
	return runs_on || at != address;
}

static bool opens_frame(const struct x86_instruction *x86)
{
	return is_push(x86) || (x86->opcode == X86_MAP_0F + 0x1e && x86->repeat) ||
	       ((x86->opcode == 0x81 || x86->opcode == 0x83) && x86->reg == 5 && !x86->is_memory &&
		x86->rm == X86_SP);
}

/* Compilers move a few instructions ahead of the prologue. Only x86-64 can tell a false start. */
static bool looks_like_start(const struct analysis *analysis, uint64_t address)
{
	const bool is_64 = analysis->arch->word_size == 8;
	const struct code *code = &analysis->site->code;
	struct x86_instruction x86;
	uint64_t at = address;

	if (!follows_end(analysis, address))
		return false;
	for (unsigned left = is_64 ? PROLOGUE_REACH : 1; left; left--, at += x86.length) {
		if (!x86_decode(code_cursor(code, at), is_64, &x86) ||
		    x86_flow(&x86, at, is_64).flow != FLOW_NEXT)
			return false;
		if (opens_frame(&x86))
			return !is_inside_code(code, address, is_64);
	}
	return false;
}

static bool read_from_nearest(struct analysis *analysis, uint64_t alignment)
{
	const struct site *site = analysis->site;
	struct path_search search = { site, SEARCH_BUDGET, seek_site, analysis };

	for (uint64_t start = (site->address - site->is_return) & ~(alignment - 1);
	     site->address - start < START_SCAN_SIZE && code_contains(&site->code, start) &&
	     search.budget;
	     start -= alignment)
		if (looks_like_start(analysis, start) && read_from(analysis, &search, start))
			return true;
	return false;
}

/* Aligned starts come first, since far fewer of them are false. */
static bool read_from_start(struct analysis *analysis)
{
	const struct site *site = analysis->site;
	struct path_search search = { site, SEARCH_BUDGET, seek_site, analysis };

	if (site->function_end)
		return read_from(analysis, &search, site->function_start);
	return read_from_nearest(analysis, FUNCTION_ALIGNMENT) || read_from_nearest(analysis, 1);
}

static enum path_verdict seek_site_from_entry(void *context, const struct path *path,
					      const struct x86_instruction *x86,
					      const struct instruction *flow)
{
	struct analysis *analysis = context;

	(void)x86;
	/* A library's entry point can be any function. A real one cannot return at once. */
	analysis->saw_return |= flow->flow == FLOW_RETURN && !path->calls;
	if (analysis->saw_return)
		return PATH_ENDS;
	return is_at_site(analysis->site, path, flow) ? PATH_FOUND : PATH_GOES_ON;
}

static bool is_entry_code(struct analysis *analysis)
{
	const struct site *site = analysis->site;
	struct path_search search = { site, ENTRY_BUDGET, seek_site_from_entry, analysis };

	return site->entry && read_from(analysis, &search, site->entry);
}

void x86_frame_pointer_rule(const struct arch *arch, struct rule *rule)
{
	*rule = (struct rule){ .source = RULE_FROM_FRAME_POINTER };
	rule->cfa = recover_sum(arch->fp, 2 * arch->word_size);
	rule->pc = recover_load(arch->fp, arch->word_size);
	rule_save(rule, arch->fp, recover_load(arch->fp, 0));
}

bool x86_find_rule(const struct arch *arch, const struct site *site, struct rule *rule)
{
	struct analysis analysis = { arch, site, rule };
	const bool is_entry = is_entry_code(&analysis);

	if (!is_entry && read_forward(&analysis)) {
		const struct rule forward = *rule;

		/* Going forward cannot tell whether a prologue has stored the CFA yet. */
		if (forward.cfa.kind == RECOVER_LOAD && !site->is_return &&
		    !(read_from_start(&analysis) && rule->cfa.kind == RECOVER_SUM))
			*rule = forward;
		return true;
	}
	if (is_entry || analysis.ends_thread) {
		*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS, .flags = RULE_ROOT };
		return true;
	}
	if (!site->is_jit && read_from_start(&analysis))
		return true;
	/* JIT compilers keep fp as a rule. In a file, it could as well be some outer function's. */
	if (analysis.has_fallback)
		*rule = analysis.fallback;
	else if (site->is_jit)
		x86_frame_pointer_rule(arch, rule);
	return analysis.has_fallback || site->is_jit;
}
