/*
 * The rule cache. For each (image, exact offset, kind of pc) it holds one small entry: the rule,
 * the interned frame, and for the common shape of rule all that is needed to run it.
 */
#pragma once

#include "base/map.h"
#include "unwind/rules/objects.h"

enum entry_shape {
	/* The plain shapes: the return address and perhaps fp are saved below the CFA. */
	SHAPE_FROM_SP,
	SHAPE_FROM_FP,
	SHAPE_GENERAL,
	SHAPE_ROOT,
	SHAPE_SWITCH, /* see FOUND_SWITCH */
	SHAPE_NO_RULE,
	SHAPE_NO_IMAGE,
};

enum cache_entry_flag {
	ENTRY_IS_TRAMPOLINE = 1 << 0,
	ENTRY_NEEDS_CHECK = 1 << 1, /* what it finds must follow a call */
	ENTRY_IS_THUMB = 1 << 2,
	ENTRY_IS_JIT = 1 << 3,
	ENTRY_HAS_FRAME_RECORD = 1 << 4, /* the kernel's chain passes through this frame */
	ENTRY_MAY_RETRY = 1 << 5, /* its table may be wrong, where the instructions are not */
	ENTRY_FROM_INSTRUCTIONS = 1 << 6, /* set for the plain shapes only */
};

struct rule_entry {
	uint64_t offset;
	uint32_t tag; /* enum entry_tag */
	string_id rule;
	frame_id frame; /* as last interned, or 0 */

	int32_t cfa_offset;
	int16_t pc_at; /* from the CFA */
	int16_t fp_at; /* likewise, or 0 where fp keeps its value */

	uint8_t shape;	/* enum entry_shape */
	uint8_t flags;	/* enum cache_entry_flag */
	uint8_t method; /* enum frame_method of `frame` */
	uint8_t call;	/* enum call_check */
};

struct rule_slot {
	uint16_t hash;	 /* bits that the slot's position does not tell */
	uint16_t number; /* of the entry, or 0 in a free slot */
};

/* An entry whose rule holds for a range of code, so that a new pc in it needs no look-up. */
struct rule_range {
	uint16_t number;
	struct reach reach;
};

enum {
	RANGE_COUNT = 1024
};

/* Entries lie in order of arrival, so those of one stack, and the most used, share cache lines. */
struct rule_cache {
	struct rule_entry *all; /* the first is all zero, and stands for none */
	size_t count;
	struct rule_slot *slots; /* a power of two of them, at most half in use */
	size_t mask;
	struct rule_range ranges[RANGE_COUNT]; /* by hash; a newer one takes the place */
	size_t jit_count;
	uint64_t misses;
	struct string_set rules;
	struct string_set expressions;
	struct map frame_bases; /* by tag and offset; see rule_cache_find_frame_base() */
	struct objects *objects;
	struct catalog *catalog;
};

void rule_cache_init(struct rule_cache *cache, struct image_store *images);
void rule_cache_fini(struct rule_cache *cache);

/* A tag is an image's id above these bits. */
enum entry_tag {
	TAG_RETURN = 1 << 0,
	TAG_THUMB = 1 << 1,
	TAG_IGNORES_TABLES = 1 << 2,
	TAG_IMAGE_SHIFT = 3,
};

static inline uint32_t entry_hash(uint32_t tag, uint64_t offset)
{
	return (uint32_t)(((offset ^ (uint64_t)tag << 24) * 0x9e3779b97f4a7c15u) >> 32);
}

/* The entry, or one that is all zero. */
static inline struct rule_entry *rule_cache_find(const struct rule_cache *cache, uint32_t tag,
						 uint64_t offset)
{
	const uint32_t hash = entry_hash(tag, offset);

	for (size_t position = hash >> 16;; position++) {
		const struct rule_slot slot = cache->slots[position & cache->mask];
		struct rule_entry *entry = &cache->all[slot.number];

		if (LIKELY(slot.hash == (uint16_t)hash && entry->offset == offset &&
			   entry->tag == tag) ||
		    !slot.number)
			return entry;
	}
}

/* Looks the point up if it is new. An entry lasts until the next is added. */
struct rule_entry *rule_cache_get(struct rule_cache *cache, const struct code_point *point);

/* The entry of the same site with its tables ignored. */
struct rule_entry *rule_cache_get_untabled(struct rule_cache *cache, const struct arch *arch,
					   const struct rule_entry *entry);

/* How far above sp the register points that the entry's CFA counts from, if that is proven. */
bool rule_cache_find_frame_base(struct rule_cache *cache, const struct arch *arch,
				const struct rule_entry *entry, int32_t *above_sp);

/* A rule's id lasts as long as the cache. */
void rule_cache_rule(const struct rule_cache *cache, string_id id, struct rule *rule);

frame_id rule_cache_intern_frame(struct rule_cache *cache, struct rule_entry *entry,
				 enum frame_method method);

/* After catalog_forget_stacks(). */
void rule_cache_forget_frames(struct rule_cache *cache);

/* JIT code is overwritten with no notice, so call this often: it drops the JIT entries. */
void rule_cache_forget_jit(struct rule_cache *cache);
