#include "unwind/rules/cache.h"

enum {
	FIRST_SLOT_COUNT = 1024,
	ENTRY_LIMIT = 24 * 1024,
	RANGE_SPAN = 1024,
};

static const size_t RULE_HEAD_SIZE = offsetof(struct rule, saved);

void rule_cache_init(struct rule_cache *cache, struct image_store *images)
{
	*cache = (struct rule_cache){
		/* Its pages cost nothing until they are used. */
		.all = xcalloc(ENTRY_LIMIT, sizeof(struct rule_entry)),
		.count = 1,
		.slots = xcalloc(FIRST_SLOT_COUNT, sizeof(struct rule_slot)),
		.mask = FIRST_SLOT_COUNT - 1,
		.objects = objects_new(images),
		.catalog = image_store_catalog(images),
	};
}

void rule_cache_fini(struct rule_cache *cache)
{
	free(cache->all);
	free(cache->slots);
	string_set_fini(&cache->rules);
	string_set_fini(&cache->expressions);
	map_fini(&cache->frame_bases);
	objects_free(cache->objects);
}

static struct rule_entry *insert(struct rule_cache *cache, struct rule_entry entry)
{
	const uint32_t hash = entry_hash(entry.tag, entry.offset);
	size_t position = hash >> 16;

	while (cache->slots[position & cache->mask].number)
		position++;
	cache->slots[position & cache->mask] =
		(struct rule_slot){ (uint16_t)hash, (uint16_t)cache->count };
	cache->jit_count += !!(entry.flags & ENTRY_IS_JIT);
	cache->all[cache->count] = entry;
	return &cache->all[cache->count++];
}

/* Keeps the first `count` entries, except those with one of the `dropped` flags. */
static void rebuild(struct rule_cache *cache, size_t slot_count, size_t count, uint8_t dropped)
{
	const size_t old_count = cache->count;

	cache->slots = xreallocarray(cache->slots, slot_count, sizeof *cache->slots);
	memset(cache->slots, 0, slot_count * sizeof *cache->slots);
	cache->mask = slot_count - 1;
	cache->count = 1;
	cache->jit_count = 0;
	for (size_t i = 1; i < count; i++)
		if (!(cache->all[i].flags & dropped))
			insert(cache, cache->all[i]);
	if (cache->count != old_count)
		memset(cache->ranges, 0, sizeof cache->ranges);
}

static void make_room(struct rule_cache *cache)
{
	const size_t slot_count = cache->mask + 1;

	if (cache->count == ENTRY_LIMIT)
		rebuild(cache, slot_count, 0, 0);
	else if (cache->count >= slot_count / 2)
		rebuild(cache, 2 * slot_count, cache->count, 0);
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

static void summarise(const struct arch *arch, const struct rule *rule, struct rule_entry *entry)
{
	const struct recovery *fp = rule_find_saved(rule, arch->fp);
	const bool from_fp = rule->cfa.base == arch->fp;

	entry->shape = rule->flags & RULE_ROOT ? SHAPE_ROOT : SHAPE_GENERAL;
	if (entry->shape == SHAPE_ROOT ||
	    (rule->flags & (RULE_SIGNAL | RULE_THROWS | RULE_CLONES)) ||
	    rule->cfa.kind != RECOVER_SUM || (!from_fp && rule->cfa.base != arch->sp))
		return;
	entry->cfa_offset = rule->cfa.offset;
	entry->pc_at = slot_below_cfa(arch, rule, rule->pc);
	if (fp)
		entry->fp_at = slot_below_cfa(arch, rule, *fp);
	if (!entry->pc_at || (fp && !entry->fp_at) || rule_find_saved(rule, arch->sp))
		return;
	if (entry->fp_at == entry->pc_at - arch->word_size && keeps_frame_record(arch, rule))
		entry->flags |= ENTRY_HAS_FRAME_RECORD;
	if (rule->source == RULE_FROM_INSTRUCTIONS)
		entry->flags |= ENTRY_FROM_INSTRUCTIONS;
	if (rule->source != RULE_FROM_FRAME_POINTER)
		entry->shape = from_fp ? SHAPE_FROM_FP : SHAPE_FROM_SP;
}

static void look_up(struct rule_cache *cache, const struct code_point *point,
		    struct rule_entry *entry, struct reach *reach)
{
	struct rule rule;
	const enum finding finding =
		objects_find_rule(cache->objects, point, &cache->expressions, &rule, reach);

	cache->misses++;
	if (point->is_thumb)
		entry->flags |= ENTRY_IS_THUMB;
	if (catalog_image(cache->catalog, point->image)->kind == IMAGE_JIT)
		entry->flags |= ENTRY_IS_JIT;
	if (finding == FOUND_NO_RULE || finding == FOUND_NO_IMAGE) {
		entry->shape = finding == FOUND_NO_RULE ? SHAPE_NO_RULE : SHAPE_NO_IMAGE;
		return;
	}
	if (rule.flags & RULE_THUMB)
		entry->flags |= ENTRY_IS_THUMB;
	if (finding == FOUND_TRAMPOLINE)
		entry->flags |= ENTRY_IS_TRAMPOLINE;
	if (finding == FOUND_UNSURE_TABLE || rule.source != RULE_FROM_TABLE ||
	    (rule.flags & RULE_THROWS))
		entry->flags |= ENTRY_NEEDS_CHECK;
	/* Hand-written tables miss a push here and there, and Go's ignore its switches of stack. */
	if (rule.source == RULE_FROM_TABLE && !(rule.flags & RULE_THROWS) &&
	    !point->ignores_tables &&
	    (finding == FOUND_UNSURE_TABLE || (finding == FOUND_RULE && !point->is_return)))
		entry->flags |= ENTRY_MAY_RETRY;
	entry->rule = string_set_intern_bytes(
		&cache->rules, &rule, RULE_HEAD_SIZE + rule.saved_count * sizeof *rule.saved);
	if (finding == FOUND_SWITCH)
		entry->shape = rule.flags & RULE_ROOT ? SHAPE_ROOT : SHAPE_SWITCH;
	else
		summarise(point->arch, &rule, entry);
}

static struct rule_entry *add_entry(struct rule_cache *cache, const struct code_point *point,
				    uint32_t tag)
{
	make_room(cache);

	struct rule_range *range =
		&cache->ranges[(entry_hash(tag, point->offset / RANGE_SPAN) >> 16) % RANGE_COUNT];
	const struct rule_entry *near = &cache->all[range->number];
	struct rule_entry entry = { .offset = point->offset, .tag = tag };
	struct reach reach = { 0 };

	if (near->tag == tag && point->offset - (near->offset - range->reach.before) <=
					(uint64_t)range->reach.before + range->reach.after) {
		entry = *near;
		entry.offset = point->offset;
		entry.frame = 0;
		entry.call = CALL_UNCHECKED;
	} else {
		look_up(cache, point, &entry, &reach);
	}
	if (reach.before || reach.after)
		*range = (struct rule_range){ (uint16_t)cache->count, reach };
	return insert(cache, entry);
}

struct rule_entry *rule_cache_get(struct rule_cache *cache, const struct code_point *point)
{
	const uint32_t tag = point->image << TAG_IMAGE_SHIFT |
			     (point->is_return ? TAG_RETURN : 0u) |
			     (point->is_thumb ? TAG_THUMB : 0u) |
			     (point->ignores_tables ? TAG_IGNORES_TABLES : 0u);
	struct rule_entry *known = rule_cache_find(cache, tag, point->offset);

	return known->tag ? known : add_entry(cache, point, tag);
}

static struct code_point point_of(const struct arch *arch, const struct rule_entry *entry)
{
	return (struct code_point){
		.arch = arch,
		.image = entry->tag >> TAG_IMAGE_SHIFT,
		.offset = entry->offset,
		.is_return = entry->tag & TAG_RETURN,
		.is_thumb = entry->tag & TAG_THUMB,
	};
}

struct rule_entry *rule_cache_get_untabled(struct rule_cache *cache, const struct arch *arch,
					   const struct rule_entry *entry)
{
	struct code_point point = point_of(arch, entry);

	point.ignores_tables = true;
	return rule_cache_get(cache, &point);
}

bool rule_cache_find_frame_base(struct rule_cache *cache, const struct arch *arch,
				const struct rule_entry *entry, int32_t *above_sp)
{
	enum {
		UNPROVEN = 1,
		FIRST_OFFSET
	};
	const uint64_t key = (uint64_t)entry->tag << 32 | entry->offset;

	if (entry->offset > UINT32_MAX)
		return false;
	if (!map_get(&cache->frame_bases, key)) {
		const struct code_point point = point_of(arch, entry);
		struct site site;
		struct rule rule;

		rule_cache_rule(cache, entry->rule, &rule);

		const bool is_proven =
			objects_find_site(cache->objects, &point, &site) && arch->find_frame_base &&
			arch->find_frame_base(&site, &rule, above_sp) && *above_sp >= 0;

		map_set(&cache->frame_bases, key,
			is_proven ? FIRST_OFFSET + (uint64_t)*above_sp : UNPROVEN);
	}
	*above_sp = (int32_t)(map_get(&cache->frame_bases, key) - FIRST_OFFSET);
	return *above_sp >= 0;
}

void rule_cache_rule(const struct rule_cache *cache, string_id id, struct rule *rule)
{
	memcpy(rule, string_set_text(&cache->rules, id), string_set_length(&cache->rules, id));
}

frame_id rule_cache_intern_frame(struct rule_cache *cache, struct rule_entry *entry,
				 enum frame_method method)
{
	if (entry->frame && entry->method == method)
		return entry->frame;

	const bool is_return = (entry->tag & TAG_RETURN) && !(entry->flags & ENTRY_IS_TRAMPOLINE);
	const struct frame frame = {
		.offset = entry->offset,
		.image = entry->tag >> TAG_IMAGE_SHIFT,
		.method = method,
		.flags = (is_return ? FRAME_IS_RETURN : 0u) |
			 (entry->flags & ENTRY_IS_THUMB ? FRAME_IS_THUMB : 0u),
	};

	entry->method = (uint8_t)method;
	return entry->frame = catalog_intern_frame(cache->catalog, &frame);
}

void rule_cache_forget_frames(struct rule_cache *cache)
{
	for (size_t i = 1; i < cache->count; i++)
		cache->all[i].frame = 0;
}

void rule_cache_forget_jit(struct rule_cache *cache)
{
	if (cache->jit_count)
		rebuild(cache, cache->mask + 1, cache->count, ENTRY_IS_JIT);
}
