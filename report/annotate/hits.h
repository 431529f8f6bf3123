/* The addresses within one function at which samples were taken, or calls were under way. */
#pragma once

#include "report/profile/profile.h"

struct hit {
	struct frame frame; /* a return address is moved back into its call instruction */
	string_id file;	    /* of the innermost inlined code there */
	uint32_t line;
	struct weight self;
	struct weight total;
};

typedef VECTOR(struct hit) hit_list;

/* Fills an empty list, in order of image and offset. */
void hits_find(hit_list *hits, const struct profile *profile, const struct profile_event *event,
	       function_id function);
