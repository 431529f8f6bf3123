/*
 * Proves that a function's frame has one size at a site, whichever way led there. While the frame
 * register is set up, every instruction must have one known sp. So alloca, a realigned stack and
 * a loop that probes the stack all fail.
 */
#include "arch/x86/analysis.h"

#include "arch/symbolic/paths.h"
#include "arch/x86/isa.h"

enum {
	FUNCTION_SIZE_LIMIT = 256 * 1024,
	NO_FRAME = 1, /* in place of a depth */
};

struct survey {
	const struct site *site;
	unsigned base;	    /* the frame register */
	unsigned budget;    /* in instructions */
	struct map depths;  /* address -> depth_of() the paths that come to it */
	struct map visited; /* addresses */
	bool varies;

	bool has_body;
	struct machine body; /* the shallowest at a call or indirect jump */
	bool reached;
	struct machine at_site;
};

static int32_t sp_of(const struct machine *machine)
{
	return machine_sp(machine).offset;
}

static uint64_t depth_of(const struct survey *survey, const struct machine *machine)
{
	return machine_counts_from_sp(machine, survey->base)
		       ? (uint64_t)(uint32_t)sp_of(machine) << 1 | UINT64_C(1) << 63
		       : NO_FRAME;
}

/* False where paths disagree. One that has no frame met one that ran on from a call of abort. */
static bool arrive(struct survey *survey, uint64_t address, uint64_t depth)
{
	const uint64_t known = map_get(&survey->depths, address);

	if (!known)
		map_set(&survey->depths, address, depth);
	else if (known != depth && known != NO_FRAME && depth != NO_FRAME)
		survey->varies = true;
	return !known || known == depth;
}

/* Returns whether the path goes on. */
static bool visit(struct survey *survey, const struct paths *paths)
{
	const struct site *site = survey->site;
	const struct machine *machine = &paths->path.machine;
	const struct op *op = &paths->op;
	const uint64_t address = paths->path.address, depth = depth_of(survey, machine);
	const bool is_outside = address < site->function_start || address >= site->function_end;
	const bool is_call = op->kind == OP_CALL;
	const bool is_switch = op->kind == OP_JUMP || op->kind == OP_STUB_JUMP;

	survey->varies |= !machine_counts_from_sp(machine, machine->arch->sp);
	/* A cold part lies outside, and what follows a call there may be another function's. */
	if (survey->varies || !arrive(survey, address, depth) ||
	    map_get(&survey->visited, address) || (is_outside && (depth == NO_FRAME || is_call)))
		return false;
	map_set(&survey->visited, address, true);
	if (paths_are_at_site(paths)) {
		survey->reached = true;
		survey->at_site = *machine;
	}
	if (depth != NO_FRAME && (is_call || is_switch) &&
	    (!survey->has_body || sp_of(machine) > sp_of(&survey->body))) {
		survey->has_body = true;
		survey->body = *machine;
	}
	/* The explorer drops a path that comes to the start of a block for the second time. */
	if (op->kind == OP_BRANCH)
		arrive(survey, op->target, depth);
	if (is_call || op->condition != CONDITION_ALWAYS)
		arrive(survey, address + op->length, depth);
	return true;
}

static void explore(struct survey *survey, uint64_t start, const struct machine *machine)
{
	CLEANUP(paths_fini) struct paths paths;

	paths_init(&paths, survey->site, machine->isa, start, survey->budget);
	paths.path.machine = *machine;
	while (!survey->varies && paths_next(&paths))
		if (visit(survey, &paths))
			paths_run(&paths);
	survey->budget = paths.budget;
}

/* The cases of a switch and landing pads, to which no branch leads, start with the body's frame. */
static void explore_rest(struct survey *survey, const struct isa *isa)
{
	const struct site *site = survey->site;
	struct op op;

	for (uint64_t at = site->function_start; at < site->function_end && !survey->varies;
	     at += op.length) {
		if (!op_decode(isa, &site->code, at, &op)) {
			survey->varies = true;
			return;
		}
		if (map_get(&survey->visited, at) || op.is_padding || op.kind == OP_TRAP)
			continue;
		if (survey->has_body)
			explore(survey, at, &survey->body);
		else
			survey->varies = true;
	}
}

bool x86_find_frame_base(const struct arch *arch, const struct site *site, const struct rule *rule,
			 int32_t *above_sp)
{
	struct survey survey = { .site = site,
				 .base = rule->cfa.base,
				 .budget = FUNCTION_SIZE_LIMIT };
	struct machine first;

	if (survey.base >= arch->pc || rule->cfa.kind != RECOVER_SUM || !site->function_end ||
	    site->function_end - site->function_start > FUNCTION_SIZE_LIMIT)
		return false;
	machine_init(&first, x86_isa(arch));
	explore(&survey, site->function_start, &first);
	explore_rest(&survey, first.isa);
	map_fini(&survey.depths);
	map_fini(&survey.visited);
	if (!survey.reached || survey.varies || !survey.budget)
		return false;

	const struct value base = survey.at_site.registers[survey.base];

	*above_sp = offset_difference(base.offset, sp_of(&survey.at_site));
	/* The rule must agree about where the function began. */
	return machine_counts_from_sp(&survey.at_site, survey.base) &&
	       (int64_t)base.offset + rule->cfa.offset == arch->word_size;
}
