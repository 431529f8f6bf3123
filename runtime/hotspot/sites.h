/* What one address in a blob is called, and how to step from there to the caller. */
#pragma once

#include "runtime/hotspot/code_cache.h"

enum site_step {
	SITE_UNREACHED,	    /* no call returns here */
	SITE_UNKNOWN,	    /* there is no way on */
	SITE_BY_FRAME_SIZE, /* as the VM itself does */
	SITE_BY_RULE,	    /* worked out, so the caller needs a check */
	SITE_BY_SENDER_SP,  /* as at the interpreter's entry */
	SITE_IN_HEAP,	    /* a virtual thread has its callers there */
};

struct blob_site {
	place_id place; /* 0: it could not be proven */
	enum site_step step;
	struct recovery cfa, pc, fp; /* with SITE_BY_RULE; `fp` is nothing where it is kept */
};

/* False if the blob was freed meanwhile. */
bool blob_find_site(struct jvm *jvm, struct blob *blob, uint64_t pc, bool is_return,
		    struct blob_site *site);
