/* Reads the inputs that the options name, and makes the profile of them. */
#pragma once

#include "report/load/stack_symbolizer.h"
#include "report/profile/profile.h"
#include "report/trace/trace.h"

struct load_options {
	text_list inputs;
	text_list bases; /* of a comparison */
	bool sum_files;	 /* the files of each side are one run, and not one each */
	const struct filter_options *filter;
	const struct trace_options *trace;
	struct naming_options naming;
	unsigned required_details; /* enum detail: kept however many hosts there are */
	bool keep_arguments;	   /* of the profiled commands */
	bool stitch;
	bool single_waits; /* waiting time is made of whole waits, each a sample */
	bool latency;
	uint64_t time_quantum; /* threads are listed anew for each slice of this many ns; or 0 */
	uint64_t max_stack;    /* how many frames of a stack are kept, or 0 for all */
	bool use_libunwind;
	/* An option that lacks its value, which a missing input may have been meant as; or NULL. */
	const char *bare_option;
};

/* `details` is a set of enum detail. */
bool load_profile(struct profile *profile, const struct load_options *options, unsigned details,
		  struct error *error);

/* Frees a profile that was given to load_profile(), whether or not that succeeded. */
void loaded_profile_free(struct profile *profile);

static inline void loaded_profile_freep(struct profile **profile)
{
	loaded_profile_free(*profile);
}
