#include "unwind/rules/cache.h"

enum {
	FIRST_SLOT_COUNT = 1024,
	STEP_LIMIT = 24 * 1024,
	STRETCH_SPAN = 1024,
};

static const size_t RULE_HEAD_SIZE = offsetof(struct rule, saved);

void steps_init(struct steps *steps, struct image_store *images)
{
	*steps = (struct steps){
		/* Its pages cost nothing until they are used. */
		.all = xcalloc(STEP_LIMIT, sizeof(struct step)),
		.count = 1,
		.slots = xcalloc(FIRST_SLOT_COUNT, sizeof(struct step_slot)),
		.mask = FIRST_SLOT_COUNT - 1,
		.objects = objects_new(images),
		.catalog = image_store_catalog(images),
	};
}

void steps_fini(struct steps *steps)
{
	free(steps->all);
	free(steps->slots);
	string_set_fini(&steps->rules);
	string_set_fini(&steps->expressions);
	map_fini(&steps->frame_bases);
	objects_free(steps->objects);
}

static struct step *insert(struct steps *steps, struct step step)
{
	const uint32_t hash = step_hash(step.tag, step.offset);
	size_t position = hash >> 16;

	while (steps->slots[position & steps->mask].number)
		position++;
	steps->slots[position & steps->mask] =
		(struct step_slot){ (uint16_t)hash, (uint16_t)steps->count };
	steps->jit_count += !!(step.flags & STEP_IS_JIT);
	steps->all[steps->count] = step;
	return &steps->all[steps->count++];
}

/* Keeps the first `count` steps, except those with one of the `dropped` flags. */
static void rebuild(struct steps *steps, size_t slot_count, size_t count, uint8_t dropped)
{
	const size_t old_count = steps->count;

	steps->slots = xreallocarray(steps->slots, slot_count, sizeof *steps->slots);
	memset(steps->slots, 0, slot_count * sizeof *steps->slots);
	steps->mask = slot_count - 1;
	steps->count = 1;
	steps->jit_count = 0;
	for (size_t i = 1; i < count; i++)
		if (!(steps->all[i].flags & dropped))
			insert(steps, steps->all[i]);
	if (steps->count != old_count)
		memset(steps->stretches, 0, sizeof steps->stretches);
}

static void make_room(struct steps *steps)
{
	const size_t slot_count = steps->mask + 1;

	if (steps->count == STEP_LIMIT)
		rebuild(steps, slot_count, 0, 0);
	else if (steps->count >= slot_count / 2)
		rebuild(steps, 2 * slot_count, steps->count, 0);
}

/* Where a word is saved just below the CFA, or 0. */
static int16_t slot_below_cfa(const struct arch *arch, const struct rule *rule, struct recovery how)
{
	int64_t offset = how.offset;

	if (how.kind != RECOVER_LOAD)
		return 0;
	if (how.base == rule->cfa.base && rule->cfa.kind == RECOVER_SUM)
		offset -= rule->cfa.offset;
	else if (how.base != RULE_CFA)
		return 0;
	return (int16_t)(offset >= INT16_MIN && offset <= -arch->word_size ? offset : 0);
}

static bool keeps_frame_record(const struct arch *arch, const struct rule *rule)
{
	if (arch->frame_records == RECORDS_IF_CFA_FROM_FP)
		return rule->cfa.base == arch->fp || (rule->flags & RULE_HAS_FRAME_RECORD);
	return arch->frame_records == RECORDS_ALWAYS;
}

static void summarise(const struct arch *arch, const struct rule *rule, struct step *step)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);
	const bool from_fp = rule->cfa.base == arch->fp;

	step->shape = rule->flags & RULE_ROOT ? STEP_ROOT : STEP_GENERAL;
	if (step->shape == STEP_ROOT || (rule->flags & (RULE_SIGNAL | RULE_THROWS | RULE_CLONES)) ||
	    rule->cfa.kind != RECOVER_SUM || (!from_fp && rule->cfa.base != arch->sp))
		return;
	step->cfa_offset = rule->cfa.offset;
	step->pc_at = slot_below_cfa(arch, rule, rule->pc);
	if (fp)
		step->fp_at = slot_below_cfa(arch, rule, *fp);
	if (!step->pc_at || (fp && !step->fp_at) || rule_find_saved(rule, arch->sp))
		return;
	if (step->fp_at == step->pc_at - arch->word_size && keeps_frame_record(arch, rule))
		step->flags |= STEP_HAS_FRAME_RECORD;
	if (rule->source == RULE_FROM_INSTRUCTIONS)
		step->flags |= STEP_FROM_INSTRUCTIONS;
	if (rule->source != RULE_FROM_FRAME_POINTER)
		step->shape = from_fp ? STEP_FROM_FP : STEP_FROM_SP;
}

static void look_up(struct steps *steps, const struct code_point *point, struct step *step,
		    struct reach *reach)
{
	struct rule rule;
	const enum finding finding =
		objects_find_rule(steps->objects, point, &steps->expressions, &rule, reach);

	steps->misses++;
	if (point->is_thumb)
		step->flags |= STEP_IS_THUMB;
	if (catalog_image(steps->catalog, point->image)->kind == IMAGE_JIT)
		step->flags |= STEP_IS_JIT;
	if (finding == FOUND_NO_RULE || finding == FOUND_NO_IMAGE) {
		step->shape = finding == FOUND_NO_RULE ? STEP_NO_RULE : STEP_NO_IMAGE;
		return;
	}
	if (rule.flags & RULE_THUMB)
		step->flags |= STEP_IS_THUMB;
	if (finding == FOUND_TRAMPOLINE)
		step->flags |= STEP_IS_TRAMPOLINE;
	if (finding == FOUND_UNSURE_TABLE || rule.source != RULE_FROM_TABLE ||
	    (rule.flags & RULE_THROWS))
		step->flags |= STEP_NEEDS_CHECK;
	/* Hand-written tables miss a push here and there, and Go's ignore its switches of stack. */
	if (rule.source == RULE_FROM_TABLE && !(rule.flags & RULE_THROWS) &&
	    !point->ignores_tables &&
	    (finding == FOUND_UNSURE_TABLE || (finding == FOUND_RULE && !point->is_return)))
		step->flags |= STEP_MAY_RETRY;
	step->rule = string_set_intern_bytes(
		&steps->rules, &rule, RULE_HEAD_SIZE + rule.saved_count * sizeof *rule.saved);
	summarise(point->arch, &rule, step);
}

static struct step *add_step(struct steps *steps, const struct code_point *point, uint32_t tag)
{
	make_room(steps);

	struct stretch *stretch =
		&steps->stretches[(step_hash(tag, point->offset / STRETCH_SPAN) >> 16) %
				  STRETCH_COUNT];
	const struct step *near = &steps->all[stretch->number];
	struct step step = { .offset = point->offset, .tag = tag };
	struct reach reach = { 0 };

	if (near->tag == tag && point->offset - (near->offset - stretch->reach.before) <=
					(uint64_t)stretch->reach.before + stretch->reach.after) {
		step = *near;
		step.offset = point->offset;
		step.frame = 0;
		step.call = CALL_UNCHECKED;
	} else {
		look_up(steps, point, &step, &reach);
	}
	if (reach.before || reach.after)
		*stretch = (struct stretch){ (uint16_t)steps->count, reach };
	return insert(steps, step);
}

struct step *steps_get(struct steps *steps, const struct code_point *point)
{
	const uint32_t tag = point->image << TAG_IMAGE_SHIFT |
			     (point->is_return ? TAG_RETURN : 0u) |
			     (point->is_thumb ? TAG_THUMB : 0u) |
			     (point->ignores_tables ? TAG_IGNORES_TABLES : 0u);
	struct step *known = steps_find(steps, tag, point->offset);

	return known->tag ? known : add_step(steps, point, tag);
}

static struct code_point point_of(const struct arch *arch, const struct step *step)
{
	return (struct code_point){
		.arch = arch,
		.image = step->tag >> TAG_IMAGE_SHIFT,
		.offset = step->offset,
		.is_return = step->tag & TAG_RETURN,
		.is_thumb = step->tag & TAG_THUMB,
	};
}

struct step *steps_get_untabled(struct steps *steps, const struct arch *arch,
				const struct step *step)
{
	struct code_point point = point_of(arch, step);

	point.ignores_tables = true;
	return steps_get(steps, &point);
}

bool steps_find_frame_base(struct steps *steps, const struct arch *arch, const struct step *step,
			   int32_t *above_sp)
{
	enum {
		UNPROVEN = 1,
		FIRST_OFFSET
	};
	const uint64_t key = (uint64_t)step->tag << 32 | step->offset;

	if (step->offset > UINT32_MAX)
		return false;
	if (!map_get(&steps->frame_bases, key)) {
		const struct code_point point = point_of(arch, step);
		struct site site;
		struct rule rule;

		steps_rule(steps, step->rule, &rule);

		const bool is_proven = objects_find_site(steps->objects, &point, &site) &&
				       arch->find_frame_base(&site, &rule, above_sp) &&
				       *above_sp >= 0;

		map_set(&steps->frame_bases, key,
			is_proven ? FIRST_OFFSET + (uint64_t)*above_sp : UNPROVEN);
	}
	*above_sp = (int32_t)(map_get(&steps->frame_bases, key) - FIRST_OFFSET);
	return *above_sp >= 0;
}

void steps_rule(const struct steps *steps, string_id id, struct rule *rule)
{
	memcpy(rule, string_set_text(&steps->rules, id), string_set_length(&steps->rules, id));
}

frame_id steps_intern_frame(struct steps *steps, struct step *step, enum frame_method method)
{
	if (step->frame && step->method == method)
		return step->frame;

	const bool is_return = (step->tag & TAG_RETURN) && !(step->flags & STEP_IS_TRAMPOLINE);
	const struct frame frame = {
		.offset = step->offset,
		.image = step->tag >> TAG_IMAGE_SHIFT,
		.method = method,
		.flags = (is_return ? FRAME_IS_RETURN : 0u) |
			 (step->flags & STEP_IS_THUMB ? FRAME_IS_THUMB : 0u),
	};

	step->method = (uint8_t)method;
	return step->frame = catalog_intern_frame(steps->catalog, &frame);
}

void steps_forget_frames(struct steps *steps)
{
	for (size_t i = 1; i < steps->count; i++)
		steps->all[i].frame = 0;
}

void steps_forget_jit(struct steps *steps)
{
	if (steps->jit_count)
		rebuild(steps, steps->mask + 1, steps->count, STEP_IS_JIT);
}
