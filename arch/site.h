/*
 * A place in some code for which a rule is wanted, and all that is known about it. It holds no
 * registers and no stack, so the answer can be cached. Addresses are those of `code`.
 */
#pragma once

#include "arch/code.h"

enum thumb_state {
	THUMB_UNKNOWN, /* an interrupted pc: sampled registers hold no CPSR */
	THUMB_NO,
	THUMB_YES,
};

struct site {
	uint64_t address; /* without the Thumb bit */
	bool is_return;	  /* the call just before `address` is under way */
	enum thumb_state thumb;
	struct code code; /* the whole executable segment, or a window on JIT code */
	bool is_jit;

	/* The symbol or FDE that covers the site, without the Thumb bit; both 0 for none. */
	uint64_t function_start;
	uint64_t function_end;
	uint64_t entry; /* the file's e_entry as it stands, or 0 */

	struct code exidx;	     /* PT_ARM_EXIDX, or empty */
	const struct code *segments; /* the file's bytes of every PT_LOAD */
	size_t segment_count;

	/* A slot for what the architecture learns about a whole image; NULL for JIT code. */
	void **notes;
};

/* A cursor from any address of the file, such as one in .ARM.extab; failed if there is none. */
static inline struct cursor site_cursor(const struct site *site, uint64_t address)
{
	for (size_t i = 0; i < site->segment_count; i++)
		if (code_contains(&site->segments[i], address))
			return code_cursor(&site->segments[i], address);
	return code_cursor(&site->code, address);
}
