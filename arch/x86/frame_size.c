/*
 * Proves that a function's frame has one size at a site, whichever way led there. While the frame
 * register is set up, every instruction must have one known sp. So alloca, a realigned stack and
 * a loop that probes the stack all fail.
 */
#include "arch/x86/analysis.h"

#include "arch/x86/paths.h"
#include "base/map.h"

enum {
	FUNCTION_SIZE_LIMIT = 256 * 1024,
	NO_FRAME = 1, /* in place of a depth */
};

struct survey {
	const struct site *site;
	unsigned base;	    /* the frame register, as instructions number it */
	struct map depths;  /* address -> depth_of() the paths that come to it */
	struct map visited; /* addresses */
	bool varies;

	bool has_body;
	struct effects body; /* the shallowest at a call or indirect jump */
	bool reached;
	struct effects at_site;
};

static bool is_from_first_sp(struct value value)
{
	return value.kind == VALUE_SUM && value.base == X86_SP;
}

static int32_t sp_of(const struct effects *effects)
{
	return effects->registers[X86_SP].offset;
}

static uint64_t depth_of(const struct survey *survey, const struct effects *effects)
{
	return is_from_first_sp(effects->registers[survey->base])
		       ? (uint64_t)(uint32_t)sp_of(effects) << 1 | UINT64_C(1) << 63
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

static enum path_verdict visit(void *context, const struct path *path,
			       const struct x86_instruction *x86, const struct instruction *flow)
{
	struct survey *survey = context;
	const struct site *site = survey->site;
	const struct effects *effects = &path->effects;
	const uint64_t depth = depth_of(survey, effects), next = path->address + flow->length;
	const bool is_outside =
		path->address < site->function_start || path->address >= site->function_end;
	const bool is_call = flow->flow == FLOW_CALL && !(flow->has_target && flow->target == next);
	const bool is_switch = flow->flow == FLOW_JUMP && !flow->has_target;

	(void)x86;
	survey->varies |= !is_from_first_sp(effects->registers[X86_SP]);
	if (survey->varies)
		return PATH_FOUND;
	/* A cold part lies outside, and what follows a call there may be another function's. */
	if (!arrive(survey, path->address, depth) || map_get(&survey->visited, path->address) ||
	    (is_outside && (depth == NO_FRAME || is_call)))
		return PATH_ENDS;
	map_set(&survey->visited, path->address, true);
	if (site->is_return ? is_call && next == site->address : path->address == site->address) {
		survey->reached = true;
		survey->at_site = *effects;
	}
	if (depth != NO_FRAME && (is_call || is_switch) &&
	    (!survey->has_body || sp_of(effects) > sp_of(&survey->body))) {
		survey->has_body = true;
		survey->body = *effects;
	}
	/* The explorer drops a path that comes to the start of a block for the second time. */
	if (flow->flow == FLOW_JUMP && flow->has_target)
		arrive(survey, flow->target, depth);
	if (is_call || flow->conditional)
		arrive(survey, next, depth);
	return PATH_GOES_ON;
}

/* The cases of a switch and landing pads, to which no branch leads, start with the body's frame. */
static void explore_rest(struct survey *survey, struct path_search *search, bool is_64)
{
	const struct site *site = survey->site;
	struct x86_instruction x86;

	for (uint64_t at = site->function_start; at < site->function_end && !survey->varies;
	     at += x86.length) {
		if (!x86_decode(code_cursor(&site->code, at), is_64, &x86)) {
			survey->varies = true;
			return;
		}
		if (map_get(&survey->visited, at) || x86_is_padding(&x86) ||
		    x86_flow(&x86, at, is_64).flow == FLOW_TRAP)
			continue;
		if (survey->has_body)
			paths_follow(search,
				     &(struct path){ .address = at, .effects = survey->body });
		else
			survey->varies = true;
	}
}

bool x86_find_frame_base(const struct arch *arch, const struct site *site, const struct rule *rule,
			 int32_t *above_sp)
{
	struct survey survey = { .site = site };
	struct path_search search = {
		.site = site, .budget = FUNCTION_SIZE_LIMIT, .visit = visit, .context = &survey
	};
	struct path start;

	while (survey.base < X86_REGISTER_COUNT &&
	       x86_dwarf_number(arch, survey.base) != rule->cfa.base)
		survey.base++;
	if (survey.base == X86_REGISTER_COUNT || rule->cfa.kind != RECOVER_SUM ||
	    !site->function_end || site->function_end - site->function_start > FUNCTION_SIZE_LIMIT)
		return false;
	path_init(&start, site->function_start, arch->word_size);
	paths_follow(&search, &start);
	explore_rest(&survey, &search, arch->word_size == 8);
	map_fini(&survey.depths);
	map_fini(&survey.visited);

	const struct value base = survey.at_site.registers[survey.base];

	*above_sp = base.offset - sp_of(&survey.at_site);
	/* The rule must agree about where the function began. */
	return survey.reached && !survey.varies && search.budget && is_from_first_sp(base) &&
	       (int64_t)base.offset + rule->cfa.offset == arch->word_size;
}
