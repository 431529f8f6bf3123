/*
 * Tests the edges of a stack against the code: can this call have led to that function? This is for
 * stacks whose parts were taken at different instants.
 */
#pragma once

#include "base/map.h"
#include "image/binary.h"
#include "unwind/walk/walk.h"

enum edge_verdict {
	EDGE_PROVEN = 1, /* a direct call, perhaps by way of jumps or the PLT */
	EDGE_OPEN,	 /* an indirect call or jump, or code that cannot be read */
	EDGE_REFUTED,
};

struct edges {
	struct image_store *images;
	struct map verdicts; /* by the ids of the two frames */
	struct map between;  /* likewise: a frame's id + 1 */
};

/* Also after catalog_forget_stacks(). */
static inline void edges_clear(struct edges *edges)
{
	map_fini(&edges->verdicts);
	map_fini(&edges->between);
	edges->verdicts = edges->between = (struct map){ 0 };
}

enum edge_verdict edges_judge(struct edges *edges, const struct arch *arch, frame_id caller,
			      frame_id callee);

/*
 * A rule that was misread from instructions can pick a stale return address, and the walk then
 * fails only further out. So a refused walk keeps such steps only as far as their calls prove them.
 */
void edges_cut_unproven(struct edges *edges, const struct arch *arch, struct walk *walk);

/*
 * The one frame between two others: the caller calls its function directly, and that has a direct
 * call of the callee's. If it has several, the frame is the function's start. 0 if there is none.
 */
frame_id edges_find_between(struct edges *edges, const struct arch *arch, frame_id caller,
			    frame_id callee);

/* A function: its image and its ELF address, which is 0 where the function is unknown. */
struct function_start {
	image_id image;
	uint64_t address;
};

static inline bool same_function(struct function_start left, struct function_start right)
{
	return left.address && left.address == right.address && left.image == right.image;
}

struct function_start edges_function(const struct edges *edges, frame_id id);

/* The binary of a frame, or NULL, and an ELF address inside the frame's instruction. */
struct binary *edges_locate(const struct edges *edges, frame_id id, uint64_t *address);

/* The instruction that starts at an offset of an image. False if it cannot be read. */
bool edges_decode(const struct edges *edges, const struct arch *arch, image_id image,
		  uint64_t offset, struct instruction *instruction);
