#include "arch/x86/paths.h"

enum {
	WAITING_LIMIT = 48,
	VISIT_SLOTS = 2048, /* only the starts of blocks are remembered */
	PROBE_LOOP_SIZE = 32,
};

struct explorer {
	struct path_search *search;
	size_t waiting_count;
	size_t visit_count;
	struct path waiting[WAITING_LIMIT];
	uint32_t visits[VISIT_SLOTS]; /* a position in the code plus one, or 0 */
};

void path_init(struct path *path, uint64_t address, unsigned word)
{
	*path = (struct path){ .address = address };
	effects_init(&path->effects, word);
}

void path_cross_call(struct path *path)
{
	const struct value sp = path->effects.registers[X86_SP];

	if (!path->calls++ || (sp.base == path->call_sp.base && sp.offset > path->call_sp.offset)) {
		path->call_sp = sp;
		path->may_have_strayed = false;
	}
	path->is_after_call = true;
	effects_clobber(&path->effects, ~effects_preserved(&path->effects));
}

/* False if some path has been to the address before, or there is no room to remember it. */
static bool visit_first(struct explorer *explorer, uint64_t address)
{
	const struct code *code = &explorer->search->site->code;
	const uint32_t position = (uint32_t)(address - code->address) + 1;
	size_t slot = position * 2654435761u >> 16;

	if (!code_contains(code, address) || explorer->visit_count >= VISIT_SLOTS * 3 / 4)
		return false;
	for (; explorer->visits[slot % VISIT_SLOTS]; slot++)
		if (explorer->visits[slot % VISIT_SLOTS] == position)
			return false;
	explorer->visits[slot % VISIT_SLOTS] = position;
	explorer->visit_count++;
	return true;
}

static void put_off(struct explorer *explorer, const struct path *path, uint64_t address)
{
	if (explorer->waiting_count == WAITING_LIMIT)
		return;
	explorer->waiting[explorer->waiting_count] = *path;
	explorer->waiting[explorer->waiting_count++].address = address;
}

static void take_best(struct explorer *explorer, struct path *path)
{
	size_t best = explorer->waiting_count - 1;

	for (size_t i = best; i--;)
		if (explorer->waiting[i].calls < explorer->waiting[best].calls)
			best = i;
	*path = explorer->waiting[best];
	explorer->waiting[best] = explorer->waiting[--explorer->waiting_count];
}

bool x86_is_padding(const struct x86_instruction *x86)
{
	return x86->opcode == 0x90 || x86->opcode == X86_MAP_0F + 0x1f ||
	       x86->opcode == X86_MAP_0F + 0x1e ||
	       (x86->opcode == 0x8d && x86->rm == x86->reg && !x86->displacement);
}

static void run_straight(struct path *path, const struct x86_instruction *x86)
{
	effects_apply(&path->effects, x86);

	const struct value sp = path->effects.registers[X86_SP];

	if ((path->is_after_call && x86_is_padding(x86)) ||
	    (sp.base == path->call_sp.base && sp.offset < path->call_sp.offset))
		path->may_have_strayed = true;
}

/* A short loop that moves sp probes a large frame, and how often it runs is not known. */
static bool loops_over_sp(const struct code *code, const struct path *path,
			  const struct instruction *branch)
{
	struct x86_instruction x86;
	struct effects effects;

	if (path->address - branch->target > PROBE_LOOP_SIZE)
		return false;
	effects_init(&effects, path->effects.word);
	for (uint64_t at = branch->target; at < path->address; at += x86.length) {
		if (!x86_decode(code_cursor(code, at), effects.word == 8, &x86) ||
		    x86_flow(&x86, at, effects.word == 8).flow != FLOW_NEXT)
			return false;
		effects_apply(&effects, &x86);
	}
	return !value_equal(effects.registers[X86_SP], value_sum(X86_SP, 0));
}

/* Moves the path over one instruction. False where it ends, or was put off. */
static bool advance(struct explorer *explorer, struct path *path, const struct x86_instruction *x86,
		    const struct instruction *flow)
{
	const struct site *site = explorer->search->site;
	const uint64_t next = path->address + flow->length;

	if (flow->flow == FLOW_NEXT) {
		run_straight(path, x86);
	} else if (flow->flow == FLOW_CALL && flow->has_target && flow->target == next) {
		effects_push(&path->effects, (struct value){ 0 }); /* how i386 code finds itself */
	} else if (flow->flow == FLOW_CALL) {
		path_cross_call(path);
		if (next != site->function_end)
			put_off(explorer, path, next);
		return false;
	} else if (flow->flow != FLOW_JUMP || !flow->has_target) {
		return false;
	} else if (!flow->conditional) {
		put_off(explorer, path, flow->target);
		return false;
	} else if (loops_over_sp(&site->code, path, flow)) {
		effects_clobber(&path->effects, 1 << X86_SP);
	} else {
		put_off(explorer, path, flow->target);
		put_off(explorer, path, next);
		return false;
	}
	path->address = next;
	path->is_after_call = false;
	return true;
}

static bool follow(struct explorer *explorer, struct path *path)
{
	struct path_search *search = explorer->search;
	const bool is_64 = path->effects.word == 8;
	struct x86_instruction x86;

	while (search->budget &&
	       x86_decode(code_cursor(&search->site->code, path->address), is_64, &x86)) {
		const struct instruction flow = x86_flow(&x86, path->address, is_64);
		const enum path_verdict verdict = search->visit(search->context, path, &x86, &flow);

		search->budget--;
		if (verdict != PATH_GOES_ON || !advance(explorer, path, &x86, &flow))
			return verdict == PATH_FOUND;
	}
	return false;
}

bool paths_follow(struct path_search *search, const struct path *start)
{
	struct explorer explorer;
	struct path path;

	explorer.search = search;
	explorer.waiting_count = explorer.visit_count = 0;
	memset(explorer.visits, 0, sizeof explorer.visits);
	put_off(&explorer, start, start->address);
	while (explorer.waiting_count && search->budget) {
		take_best(&explorer, &path);
		if (visit_first(&explorer, path.address) && follow(&explorer, &path))
			return true;
	}
	return false;
}
