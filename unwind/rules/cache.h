/*
 * The rule cache. For each (image, exact offset, kind of pc) it holds one small step: the rule,
 * the interned frame, and for the common shape of rule all that is needed to run it.
 */
#pragma once

#include "base/map.h"
#include "unwind/rules/objects.h"

enum step_shape {
	/* The plain shapes: the return address and perhaps fp are saved below the CFA. */
	STEP_FROM_SP,
	STEP_FROM_FP,
	STEP_GENERAL,
	STEP_ROOT,
	STEP_NO_RULE,
	STEP_NO_IMAGE,
};

enum step_flag {
	STEP_IS_TRAMPOLINE = 1 << 0,
	STEP_NEEDS_CHECK = 1 << 1, /* what it finds must follow a call */
	STEP_IS_THUMB = 1 << 2,
	STEP_IS_JIT = 1 << 3,
	STEP_HAS_FRAME_RECORD = 1 << 4, /* the kernel's chain passes through this frame */
	STEP_MAY_RETRY = 1 << 5,	/* its table may be wrong, where the instructions are not */
	STEP_FROM_INSTRUCTIONS = 1 << 6, /* set for the plain shapes only */
};

struct step {
	uint64_t offset;
	uint32_t tag; /* enum step_tag */
	string_id rule;
	frame_id frame; /* as last interned, or 0 */

	int32_t cfa_offset;
	int16_t pc_at; /* from the CFA */
	int16_t fp_at; /* likewise, or 0 where fp keeps its value */

	uint8_t shape;	/* enum step_shape */
	uint8_t flags;	/* enum step_flag */
	uint8_t method; /* enum frame_method of `frame` */
	uint8_t call;	/* enum call_check */
};

struct step_slot {
	uint16_t hash;	 /* bits that the slot's position does not tell */
	uint16_t number; /* of the step, or 0 in a free slot */
};

/* A step whose rule also serves the code around it, where the next new pc is likely to fall. */
struct stretch {
	uint16_t number;
	struct reach reach;
};

enum {
	STRETCH_COUNT = 1024
};

/* Steps lie in order of arrival, so those of one stack, and the most used, share cache lines. */
struct steps {
	struct step *all; /* the first is all zero, and stands for none */
	size_t count;
	struct step_slot *slots; /* a power of two of them, at most half in use */
	size_t mask;
	struct stretch stretches[STRETCH_COUNT]; /* by hash; a newer one takes the place */
	size_t jit_count;
	uint64_t misses;
	struct string_set rules;
	struct string_set expressions;
	struct map frame_bases; /* by tag and offset; see steps_find_frame_base() */
	struct objects *objects;
	struct catalog *catalog;
};

void steps_init(struct steps *steps, struct image_store *images);
void steps_fini(struct steps *steps);

/* A tag is an image's id above these bits. */
enum step_tag {
	TAG_RETURN = 1 << 0,
	TAG_THUMB = 1 << 1,
	TAG_IGNORES_TABLES = 1 << 2,
	TAG_IMAGE_SHIFT = 3,
};

static inline uint32_t step_hash(uint32_t tag, uint64_t offset)
{
	return (uint32_t)(((offset ^ (uint64_t)tag << 24) * 0x9e3779b97f4a7c15u) >> 32);
}

/* The step, or one that is all zero. */
static inline struct step *steps_find(const struct steps *steps, uint32_t tag, uint64_t offset)
{
	const uint32_t hash = step_hash(tag, offset);

	for (size_t position = hash >> 16;; position++) {
		const struct step_slot slot = steps->slots[position & steps->mask];
		struct step *step = &steps->all[slot.number];

		if (LIKELY(slot.hash == (uint16_t)hash && step->offset == offset &&
			   step->tag == tag) ||
		    !slot.number)
			return step;
	}
}

/* Looks the point up if it is new. A step lasts until the next is added. */
struct step *steps_get(struct steps *steps, const struct code_point *point);

/* The step of the same site with its tables ignored. */
struct step *steps_get_untabled(struct steps *steps, const struct arch *arch,
				const struct step *step);

/* How far above sp the register points that the step's CFA counts from, if that is proven. */
bool steps_find_frame_base(struct steps *steps, const struct arch *arch, const struct step *step,
			   int32_t *above_sp);

/* A rule's id lasts as long as the cache. */
void steps_rule(const struct steps *steps, string_id id, struct rule *rule);

frame_id steps_intern_frame(struct steps *steps, struct step *step, enum frame_method method);

/* After catalog_forget_stacks(). */
void steps_forget_frames(struct steps *steps);

/* JIT code is overwritten with no notice, so what is known of it must not grow old. */
void steps_forget_jit(struct steps *steps);
