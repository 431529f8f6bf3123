/*
 * The lines of `perf script`. Any of its fields may be missing, and names may hold blanks, so a
 * line is read outward from the fields that cannot be mistaken: the time, the event, or an address
 * in its column of 16.
 */
#pragma once

#include "base/scan.h"

/* "ADDRESS SYMBOL+0xOFFSET (IMAGE)". A part that is missing is empty. */
struct script_frame {
	uint64_t address;
	struct scan symbol;
	struct scan image;
	bool inlined;
};

/* "COMM PID/TID [CPU] TIME: PERIOD EVENT: ... FRAME". */
struct script_header {
	bool certain;	    /* else it is a header only if it has a frame, or frames follow */
	bool has_full_time; /* with as many digits as perf gives it */
	struct scan comm;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;
	uint64_t time;
	uint64_t period; /* 0 where there is none */
	struct scan event;
	struct scan record; /* "PERF_RECORD_...": the line is not a sample */
	struct scan frame;
};

/* "FILE:LINE", under a frame. */
struct script_source {
	struct scan file; /* empty where perf did not know */
	uint32_t line;
	bool inlined;
};

void script_parse_header(struct scan text, struct script_header *header);
bool script_parse_frame(struct scan text, struct script_frame *frame);
bool script_parse_source(struct scan text, struct script_source *source);
