/*
 * A precise sample's function may return and be called again before the interrupt reads the stack,
 * which then has the callers of the later call. No field of a sample tells. The code shows how many
 * instructions that would take. So a function that can return keeps its callers only once earlier
 * samples have shown that the skid is too short for that, or that its calls outlast the skid.
 */
#pragma once

#include "unwind/chains/edges.h"

/* All zero knows of no skid. */
struct reentry {
	uint32_t longest_skid; /* in instructions; some sample's was at least this */
	uint64_t sample_count;
	struct map samples; /* by function */
	struct map ended;   /* by function: samples whose call had ended by the interrupt */
	struct map paths;   /* by the ids of two frames */
};

void reentry_fini(struct reentry *reentry);

/* After catalog_forget_stacks(). */
void reentry_forget_frames(struct reentry *reentry);

/* Notes a sample whose call was not found at the interrupt, `skid` or more instructions later. */
void reentry_note_ended(struct reentry *reentry, struct function_start function, uint32_t skid);

/* The frame of an event, and the frame of the same function that the interrupt found. */
struct skid_span {
	frame_id event;
	frame_id interrupt;
	bool is_recursive; /* the stack holds the function again further out */
};

/* Whether the two frames may belong to different calls. Also notes the sample. */
bool reentry_is_possible(struct reentry *reentry, const struct edges *edges,
			 const struct arch *arch, struct skid_span span);
