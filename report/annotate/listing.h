/* The instructions of the function that holds an address, each with its place in the source. */
#pragma once

#include "report/profile/profile.h"

struct listed_instruction {
	uint64_t offset; /* in the image, as frames count */
	uint64_t address;
	uint32_t length;
	string_id text; /* printable, in the listing's strings */
	place_id place;
};

/* All zero is empty. */
struct listing {
	VECTOR(struct listed_instruction) instructions;
	struct string_set strings;
};

void listing_fini(struct listing *listing);

/* Lists the function that holds `frame`'s offset, or says why it cannot. */
bool listing_build(struct listing *listing, const struct profile *profile, struct frame frame,
		   struct error *error);
