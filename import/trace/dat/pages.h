/* Reads one CPU's stream of a trace.dat: the kernel's ring buffer pages, entry by entry. */
#pragma once

#include "import/trace/dat/file.h"

enum dat_step {
	DAT_ENTRY,
	DAT_LOSS,   /* the kernel dropped events here */
	DAT_DAMAGE, /* what stood here cannot be read */
	DAT_CUT,    /* the file ends here, and the stream did not */
	DAT_END,
};

struct dat_pages {
	struct dat_file *file;
	struct dat_stream stream;
	size_t room;	      /* the most memory for `pages` */
	uint64_t next_offset; /* in the file */
	uint64_t pages_offset;
	uint32_t chunks_left;
	bool has_ended;
	struct buffer pages;
	struct cursor later_pages;
	struct cursor entries; /* the rest of the present page */

	uint64_t time;	     /* raw, of the latest entry */
	struct cursor entry; /* after DAT_ENTRY */
	uint64_t lost;	     /* after DAT_LOSS; 0 if the number is unknown */
};

void dat_pages_init(struct dat_pages *pages, struct dat_file *file,
		    const struct dat_stream *stream);
void dat_pages_fini(struct dat_pages *pages);
enum dat_step dat_pages_next(struct dat_pages *pages);

/* Where in the file the latest step was: its page, or the compressed chunk that holds it. */
uint64_t dat_pages_offset(const struct dat_pages *pages);
