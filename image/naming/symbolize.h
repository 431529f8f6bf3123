/*
 * Names frames. A frame's answer is a `struct place` in the catalog: the innermost function with
 * its file and line, then through `inlined_into` each function outward with the line of its call.
 * That is also what a packed recording stores.
 */
#pragma once

#include "image/store/store.h"
#include "image/symbols/demangle.h"

struct symbolize_options {
	bool inlines; /* with neither of these, DWARF is seldom read */
	bool lines;
	bool no_system_inlines; /* not those of an image for which symbolize_is_system() holds */
	bool units;	 /* what tells static functions of one name apart, across builds too */
	bool callees;	 /* in place of inlines and lines */
	bool debuginfod; /* ask the servers in DEBUGINFOD_URLS for what is missing */
	bool progress;
};

struct frame_query {
	frame_id frame;
	uint64_t weight;  /* any measure of how much it matters; only heavy images are downloaded */
	place_id place;	  /* the answer; never 0 unless nothing at all is known */
	place_id called;  /* with `inlines`: the function that the frame called directly, or 0 */
	string_id callee; /* with `callees`: the one that its source calls there, or 0 */
};

/*
 * Ask for all frames in one call, after reading the input: images are read in parallel. Debug data
 * that is there but cannot be used, and a failed download, each get one line on stderr.
 */
void symbolize_frames(struct image_store *store, const struct symbolize_options *options,
		      struct frame_query *queries, size_t count);

/* Appends the name to show for one place of a frame: "LIBRARY+0xSTART" if the code has none. */
void symbolize_append_name(struct buffer *out, const struct catalog *catalog,
			   const struct frame *frame, const struct place *place,
			   enum name_style style);

/* What a report calls the image: "libc.so.6", "[vdso]", "[JIT] tid 123", "[unknown]". */
void symbolize_append_image_name(struct buffer *out, const struct catalog *catalog, image_id image);

/* Whether the image is the kernel's or an installed library, and so holds none of the user's code.
 */
bool symbolize_is_system(const struct catalog *catalog, image_id image);

/* Why frames of an image have no names, and what would give them names. */
struct image_lack {
	const char *cause; /* a few words, for a table */
	const char *remedy;
};

/* For an image in which symbolize_frames() left some frame with no function. Static strings. */
struct image_lack symbolize_explain(struct image_store *store, image_id image);
