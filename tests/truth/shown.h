/*
 * Checks what a user sees. Each distinct walk goes into a recording, which is then loaded as
 * cgreport does with no option. Its stacks must have the walk's frames, and only true tail callers
 * between.
 */
#pragma once

#include "tests/truth/visits.h"
#include "unwind/walk/walk.h"

/* All zero is empty. */
struct shown {
	struct key_set keys;
	VECTOR(uint64_t) counts; /* of instructions, by key */
	struct string_set visit_lists;
	visit_list left;
};

/* In instructions. */
struct shown_scores {
	uint64_t wrong_whole; /* those that the report has wrong, though the walk was right */
	uint64_t wrong_cut;
	uint64_t restored; /* those that are right, and have a tail caller */
};

void shown_fini(struct shown *shown);

/* For a walk with no false frame, while `depth` calls are open. */
void shown_add(struct shown *shown, struct catalog *catalog, const struct walk *walk,
	       const struct visits *visits, uint32_t depth);

/* Describes up to `faults` wrong stacks on stderr. Ends the program if there is no report. */
struct shown_scores shown_check(const struct shown *shown, struct catalog *catalog,
				unsigned faults);
