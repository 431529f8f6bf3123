/*
 * Turns the catalog's stacks into the profile's paths. First say which stacks matter, then resolve
 * their frames all at once, then ask for paths.
 */
#pragma once

#include "report/options.h"
#include "report/profile.h"

struct naming;

struct naming *naming_new(struct profile *profile, const struct options *options, unsigned details);
void naming_free(struct naming *naming);

void naming_want(struct naming *naming, stack_id stack, uint64_t samples);
void naming_resolve(struct naming *naming);

/* For a frame of a stack that was wanted. */
place_id naming_place(const struct naming *naming, frame_id frame);

/* The function that the stack's caller called, if it has since jumped to another; or 0. */
frame_id naming_tail_caller(const struct naming *naming, stack_id id);

/* With `inlines` come tail callers too. Exact counts are of real calls, and have neither. */
path_id naming_path(struct naming *naming, stack_id stack, bool inlines);

/* A function that stands for a printable name which is no code. */
function_id naming_marker(struct naming *naming, const char *name);
