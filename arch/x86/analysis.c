/*
 * There are two ways to read a frame from code. Running forward from the site to a return shows
 * what the epilogue will undo, and needs no symbol. Running from the function's start to the site
 * shows what the prologue did, and serves code that never returns.
 */
#include "arch/x86/analysis.h"

#include "arch/symbolic/paths.h"
#include "arch/x86/isa.h"

enum {
	SEARCH_BUDGET = 4000,
	ENTRY_BUDGET = 300,
	START_SCAN_SIZE = 8192,
	LEAD_IN_SIZE = 128,
	FUNCTION_ALIGNMENT = 16,
	STACK_ALIGNMENT = 16,
	DIRECT_CALL_SIZE = 5,
	PROLOGUE_REACH = 4, /* instructions */
};

struct analysis {
	const struct arch *arch;
	const struct site *site;
	struct rule *rule;
	bool ends_thread;
	bool may_have_strayed; /* the path that gave the rule, into another function */
	bool has_fallback;
	struct rule fallback;
};

static bool is_preserved(const struct arch *arch, unsigned number)
{
	return number == arch->sp ||
	       (number < arch->pc && arch->callee_saved & REGISTER_BIT(number));
}

/* An sp that comes from elsewhere is a switch to another stack, and not a return. */
static bool is_frame_base(const struct arch *arch, struct value cfa)
{
	const unsigned argument_pointer = arch->word_size == 8 ? X86_R10 : X86_CX;

	if (cfa.kind == VALUE_LOADED)
		return cfa.base == arch->sp || cfa.base == arch->fp;
	return cfa.kind == VALUE_SUM &&
	       (is_preserved(arch, cfa.base) ||
		value_is_first(cfa, x86_dwarf_number(arch, argument_pointer)));
}

/* The rule for where the run started, if it now returns to the word at sp. */
static bool rule_at_return(const struct machine *machine, struct rule *rule)
{
	const struct arch *arch = machine->arch;
	const struct value sp = machine_sp(machine), pc = machine_load(machine, sp);
	struct value cfa = machine_add(machine, sp, arch->word_size);

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	rule->pc = recover_load(RULE_CFA, -arch->word_size);
	/* Code that drops its own arguments moves the return address first. */
	if (pc.kind == VALUE_LOADED && !pc.addend)
		cfa = value_sum(pc.base, offset_sum(pc.offset, arch->word_size));
	else if (pc.kind == VALUE_SUM)
		rule->pc = value_recovery(pc);
	else if (sp.kind != VALUE_LOADED)
		return false;
	rule->cfa = value_recovery(cfa);
	if (!is_frame_base(arch, cfa) || rule->cfa.kind == RECOVER_NOTHING)
		return false;
	for (unsigned number = 0; number < arch->pc; number++)
		if (arch->callee_saved & REGISTER_BIT(number) && !machine_keeps(machine, number))
			rule_save(rule, number, value_recovery(machine->registers[number]));
	return true;
}

static bool is_in_function(const struct site *site, uint64_t address)
{
	return address >= site->function_start && address < site->function_end;
}

/* False for addresses that cannot be compared. */
static bool is_below(struct value left, struct value right)
{
	return left.base == right.base &&
	       (left.kind == VALUE_LOADED ? left.addend : left.offset) <
		       (right.kind == VALUE_LOADED ? right.addend : right.offset);
}

/*
 * A path that runs on from a call that never returns ends with the next function's return, and
 * looks like a function that made the call with no frame.
 */
static bool is_suspect(const struct paths *paths)
{
	const struct path *path = &paths->path;

	return paths->calls && !is_in_function(paths->site, path->address) &&
	       value_equal(path->call_sp, machine_sp(&path->machine));
}

/* Whether the word just popped went to a register that a function must restore. */
static bool follows_epilogue(const struct machine *machine)
{
	const struct arch *arch = machine->arch;
	const struct value sp = machine_sp(machine);

	for (unsigned number = 0; sp.kind == VALUE_SUM && number < arch->pc; number++) {
		const struct value value = machine->registers[number];

		if (is_preserved(arch, number) && value.kind == VALUE_LOADED &&
		    value.base == sp.base &&
		    value.offset == offset_difference(sp.offset, arch->word_size))
			return true;
	}
	return false;
}

/* Whether the path is about to return or to make a tail call, and its rule can be trusted. */
static bool judge_exit(struct analysis *analysis, const struct paths *paths)
{
	const struct path *path = &paths->path;

	if (paths->op.kind == OP_JUMP &&
	    (path->has_lowered_sp || !follows_epilogue(&path->machine)))
		return false;
	/* No frame ends below a call that it made. */
	if ((paths->calls && is_below(machine_sp(&path->machine), path->call_sp)) ||
	    !rule_at_return(&path->machine, analysis->rule))
		return false;
	analysis->may_have_strayed =
		path->may_have_strayed && !is_in_function(paths->site, path->address);
	if (!is_suspect(paths))
		return true;
	if (!path->may_have_strayed && !analysis->has_fallback) {
		analysis->fallback = *analysis->rule;
		analysis->has_fallback = true;
	}
	return false;
}

static void note_call(struct path *path, bool is_first)
{
	const struct value sp = machine_sp(&path->machine);

	if (is_first || is_below(path->call_sp, sp)) {
		path->call_sp = sp;
		path->may_have_strayed = false;
	}
}

/*
 * Padding, another call, or arguments that are left on the stack suggest that the call before never
 * returns, and that this is other code. Such a path is put off until no other is left.
 */
static bool postpone_if_doubtful(struct paths *paths)
{
	struct path *path = &paths->path;
	const struct op *op = &paths->op;
	const bool leaves_arguments = path->has_just_pushed && !op_moves_sp(op, path->machine.arch);

	if (paths->follows_call && (op->is_padding || op->kind == OP_CALL || leaves_arguments)) {
		path->may_have_strayed |= op->is_padding;
		paths_postpone(paths);
		return true;
	}
	if (op->kind != OP_CALL)
		path->has_just_pushed = op->writeback < 0;
	return false;
}

static bool read_forward(struct analysis *analysis)
{
	const struct site *site = analysis->site;
	CLEANUP(paths_fini) struct paths paths;
	struct path *path = &paths.path;
	const struct op *op = &paths.op;

	paths_init(&paths, site, x86_isa(analysis->arch), site->address, SEARCH_BUDGET);
	if (site->is_return) {
		note_call(path, true);
		paths_start_after_call(&paths);
	}
	while (paths_next(&paths)) {
		if (op->kind == OP_SYSTEM_CALL && machine_asks_exit(&path->machine)) {
			analysis->ends_thread |= site->is_return && paths.calls == 1;
			continue;
		}
		if ((op->kind == OP_RETURN || op->kind == OP_STUB_JUMP || op->kind == OP_JUMP) &&
		    judge_exit(analysis, &paths))
			return true;
		if (postpone_if_doubtful(&paths))
			continue;
		if (op->kind == OP_CALL)
			note_call(path, !paths.calls);

		const struct value sp = machine_sp(&path->machine);

		paths_run(&paths);
		if (!value_equal(sp, machine_sp(&path->machine)))
			path->has_lowered_sp = is_below(machine_sp(&path->machine), sp);
		if (is_below(machine_sp(&path->machine), path->call_sp))
			path->may_have_strayed = true;
	}
	return false;
}

/* How the registers at the site give an address that is known in terms of the function's start. */
static struct recovery locate(const struct site *site, const struct machine *machine,
			      struct value address, enum recovery_kind kind)
{
	static const uint8_t preferred[] = { X86_SP, X86_BP, X86_BX, X86_SI, X86_DI, 12, 13, 14,
					     15,     X86_AX, X86_CX, X86_DX, 8,	     9,	 10, 11 };

	for (size_t i = 0; i < ARRAY_COUNT(preferred); i++) {
		const unsigned number = x86_dwarf_number(machine->arch, preferred[i]);
		const struct value value = machine->registers[number];

		if (value.kind == VALUE_SUM && value.base == address.base &&
		    (!site->is_return || is_preserved(machine->arch, number)))
			return (struct recovery){
				.kind = (uint8_t)kind,
				.base = (uint8_t)number,
				.offset = offset_difference(address.offset, value.offset),
			};
	}
	return recover_nothing();
}

static struct recovery locate_copy(const struct site *site, const struct machine *machine,
				   struct value content)
{
	for (uint64_t left = machine->saved; left; left &= left - 1) {
		const struct slot *slot = &machine->slots[__builtin_ctzll(left)];

		if (value_equal(slot->value, content))
			return locate(site, machine, slot->address, RECOVER_LOAD);
	}
	return recover_nothing();
}

static bool rule_at_site(const struct site *site, const struct machine *machine, struct rule *rule)
{
	const struct arch *arch = machine->arch;
	const struct value cfa = value_sum(arch->sp, arch->word_size);

	*rule = (struct rule){ .source = RULE_FROM_INSTRUCTIONS };
	rule->pc = recover_load(RULE_CFA, -arch->word_size);
	rule->cfa = locate(site, machine, cfa, RECOVER_SUM);
	if (rule->cfa.kind == RECOVER_NOTHING)
		rule->cfa = locate_copy(site, machine, cfa);
	for (unsigned number = 0; number < arch->pc; number++)
		if (arch->callee_saved & REGISTER_BIT(number) && !machine_keeps(machine, number))
			rule_save(rule, number, locate_copy(site, machine, value_sum(number, 0)));
	return rule->cfa.kind != RECOVER_NOTHING;
}

static bool calls_pc_thunk(const struct arch *arch, const struct code *code, uint64_t address)
{
	struct instruction call;
	unsigned reg;

	return arch->word_size == 4 && arch->decode(code, address, false, &call) &&
	       call.flow == FLOW_CALL && call.has_target && call.length == DIRECT_CALL_SIZE &&
	       x86_is_pc_thunk(code, call.target, &reg);
}

static bool pushes_register(const struct op *op)
{
	return op->kind == OP_STORE && op->writeback && op->count == 1 &&
	       op->list[0] != NO_REGISTER;
}

/*
 * Whether a path from a guessed start has shown that it began inside a function, or has run into
 * the next. Either puts sp a word out of the alignment that the x86-64 ABI wants at a call.
 */
static bool betrays_false_start(const struct paths *paths)
{
	const struct arch *arch = paths->path.machine.arch;
	const struct value sp = machine_sp(&paths->path.machine);

	if (arch->word_size == 8)
		return op_is_call(&paths->op) && sp.kind == VALUE_SUM && sp.base == arch->sp &&
		       offset_difference(arch->word_size, sp.offset) % STACK_ALIGNMENT != 0;
	return paths->follows_call && paths->path.address % FUNCTION_ALIGNMENT == 0 &&
	       (pushes_register(&paths->op) ||
		calls_pc_thunk(arch, &paths->site->code, paths->path.address));
}

/* Runs from a function's start to the site, and takes what it has used from `budget`. */
static bool read_from(struct analysis *analysis, uint64_t start, unsigned *budget)
{
	const struct site *site = analysis->site;
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, x86_isa(analysis->arch), start, *budget);
	while (paths_next(&paths)) {
		if (site->function_end ? !is_in_function(site, paths.path.address)
				       : betrays_false_start(&paths))
			continue;
		if (postpone_if_doubtful(&paths))
			continue;
		if (!paths_are_at_site(&paths))
			paths_run(&paths);
		else if (rule_at_site(site, &paths.path.machine, analysis->rule))
			return true;
	}
	*budget = paths.budget;
	return false;
}

static uint8_t byte_at(const struct code *code, uint64_t address)
{
	return code_contains(code, address) ? code->bytes[address - code->address] : 0;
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
static bool is_inside_code(const struct isa *isa, const struct code *code, uint64_t address)
{
	uint64_t at = address - MIN(address - code->address, LEAD_IN_SIZE);
	bool runs_on = false;
	struct op op;

	while (at < address) {
		const bool is_code = byte_at(code, at) && op_decode(isa, code, at, &op);

		runs_on = is_code && !op.is_padding && op.kind < OP_CALL_NEXT;
		at += is_code ? op.length : 1;
	}
	return runs_on || at != address;
}

/* lea 4(%esp), %ecx: i386 code notes where its arguments are before it realigns sp. */
static bool saves_argument_pointer(const struct x86_instruction *x86)
{
	return x86->opcode == 0x8d && x86->reg == X86_CX && x86->rm == X86_SP && !x86->has_index &&
	       x86->displacement == 4;
}

/* push, endbr, or sub from sp */
static bool opens_frame(const struct x86_instruction *x86)
{
	return (x86->opcode >= 0x50 && x86->opcode <= 0x57) ||
	       (x86->opcode == X86_MAP_0F + 0x1e && x86->repeat) ||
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
	if (calls_pc_thunk(analysis->arch, code, address))
		return !is_inside_code(x86_isa(analysis->arch), code, address);
	for (unsigned left = is_64 ? PROLOGUE_REACH : 1; left; left--, at += x86.length) {
		if (!x86_decode(code_cursor(code, at), is_64, &x86) ||
		    x86_flow(&x86, at, is_64).flow != FLOW_NEXT)
			return false;
		if (opens_frame(&x86) || (!is_64 && saves_argument_pointer(&x86)))
			return !is_inside_code(x86_isa(analysis->arch), code, address);
	}
	return false;
}

static bool read_from_nearest(struct analysis *analysis, uint64_t alignment)
{
	const struct site *site = analysis->site;
	unsigned budget = SEARCH_BUDGET;

	for (uint64_t start = (site->address - site->is_return) & ~(alignment - 1);
	     site->address - start < START_SCAN_SIZE && code_contains(&site->code, start) && budget;
	     start -= alignment)
		if (looks_like_start(analysis, start) && read_from(analysis, start, &budget))
			return true;
	return false;
}

/* Aligned starts come first, since far fewer of them are false. */
static bool read_from_start(struct analysis *analysis)
{
	const struct site *site = analysis->site;
	unsigned budget = SEARCH_BUDGET;

	if (site->function_end)
		return read_from(analysis, site->function_start, &budget);
	return read_from_nearest(analysis, FUNCTION_ALIGNMENT) || read_from_nearest(analysis, 1);
}

static bool is_entry_code(const struct arch *arch, const struct site *site)
{
	if (!site->entry)
		return false;

	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, site, x86_isa(arch), site->entry, ENTRY_BUDGET);
	/* A library's entry point can be any function. A real one cannot return at once. */
	while (paths_next(&paths) && (paths.op.kind != OP_RETURN || paths.calls)) {
		if (paths_are_at_site(&paths))
			return true;
		paths_run(&paths);
	}
	return false;
}

void x86_frame_pointer_rule(const struct arch *arch, struct rule *rule)
{
	*rule = (struct rule){ .source = RULE_FROM_FRAME_POINTER };
	rule->cfa = recover_sum(arch->fp, 2 * arch->word_size);
	rule->pc = recover_load(arch->fp, arch->word_size);
	rule_save(rule, arch->fp, recover_load(arch->fp, 0));
}

static bool contradicts(const struct rule *left, const struct rule *right)
{
	return left->cfa.base == right->cfa.base && left->cfa.offset != right->cfa.offset;
}

bool x86_find_rule(const struct arch *arch, const struct site *given, struct rule *rule)
{
	struct site plain = *given;
	const struct site *site = &plain;

	plain.is_return &= !calls_pc_thunk(arch, &site->code, site->address - DIRECT_CALL_SIZE);

	struct analysis analysis = { .arch = arch, .site = site, .rule = rule };
	const bool is_entry = is_entry_code(arch, site);

	if (!is_entry && read_forward(&analysis)) {
		const struct rule forward = *rule;

		if (analysis.may_have_strayed && !site->is_jit && read_from_start(&analysis) &&
		    contradicts(rule, &forward))
			return site->function_end;
		*rule = forward;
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
	/* On i386 nothing else shows that a guessed start is false. */
	if (!site->is_jit && read_from_start(&analysis))
		return site->function_end || arch->word_size == 8 || !analysis.has_fallback ||
		       !contradicts(rule, &analysis.fallback);
	/* JIT compilers keep fp as a rule. In a file, it could as well be some outer function's. */
	if (analysis.has_fallback)
		*rule = analysis.fallback;
	else if (site->is_jit)
		x86_frame_pointer_rule(arch, rule);
	return analysis.has_fallback || site->is_jit;
}
