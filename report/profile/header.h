/*
 * What a reader must know before the numbers, as plain printable sentences. Text reports put "# "
 * before each; other views show them as they like.
 */
#pragma once

#include "report/profile/profile.h"

#include <stdio.h>

enum header_topic {
	HEADER_RECORDING, /* what was profiled, and on which machine */
	HEADER_EVENT,	  /* how many samples of what */
	HEADER_QUALITY,	  /* the share of whole stacks */
	HEADER_PROBLEM,	  /* something lost, cut or unseen, with its remedy */
	HEADER_NOTE,
};

struct header_line {
	enum header_topic topic;
	char *text;
};

/* All zero is an empty header. */
struct header {
	VECTOR(struct header_line) lines;
};

void header_fini(struct header *header);

/* Adds the lines that hold for every event. */
void header_add_recording(struct header *header, const struct profile *profile);

void header_add_event(struct header *header, const struct profile *profile,
		      const struct profile_event *event);

/* Prints the recording's lines as comments. */
void header_print_recording(FILE *out, const struct profile *profile);

/* Prints the event's lines as comments, with what is missing as a table: all, or the few that
 * matter. */
void header_print_event(FILE *out, const struct profile *profile, const struct profile_event *event,
			bool lists_all);

/* For formats that have no header: says on stderr if there are no samples, or if some were lost. */
void header_warn(const struct profile *profile);
void header_warn_of_loss(const struct profile *profile);
