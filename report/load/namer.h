/*
 * Turns the catalog's stacks into the profile's paths. First say which stacks matter, then resolve
 * their frames all at once, then ask for paths.
 */
#pragma once

#include "report/profile/profile.h"

struct naming_options {
	enum name_style style;
	bool no_inline;
	bool no_debuginfod;
	bool quiet;
};

struct namer;

struct namer *namer_new(struct profile *profile, const struct naming_options *options,
			unsigned details);
void namer_free(struct namer *namer);

void namer_want(struct namer *namer, stack_id stack, uint64_t samples);
void namer_resolve(struct namer *namer);

/* The stack's innermost frame; for shared code, a copy with the name that its caller gives it. */
frame_id namer_frame(struct namer *namer, stack_id stack);

/* For a frame of a stack that was wanted. */
place_id namer_place(const struct namer *namer, frame_id frame);

/* The function that the stack's caller called, if it has since jumped to another; or 0. */
frame_id namer_tail_caller(struct namer *namer, stack_id id);

/* With `inlines` come tail callers too. Exact counts are of real calls, and have neither. */
path_id namer_path(struct namer *namer, stack_id stack, bool inlines);

/* A function that stands for a printable name which is no code. */
function_id namer_marker(struct namer *namer, const char *name);
