/* What only cgreport needs to know of an architecture. cgrec links none of it. */
#pragma once

#include "arch/code.h"
#include "arch/id.h"
#include "base/buffer.h"

/* The arguments of capstone's cs_open(). All zero in a build without it. */
struct capstone_modes {
	int arch;
	int mode;
	int thumb_mode; /* or 0 */
	bool has_att_syntax;
};

struct arch_display {
	/*
	 * From the kernel's asm/unistd.h: words that each end in a space. Names follow
	 * each other from 0, and a number says which comes next.
	 */
	const char *system_calls;
	bool has_generic_calls; /* besides those */
	bool is_rare;		/* so a trace must fit it clearly better than a common one */
	struct capstone_modes capstone;

	/* In place of capstone: appends an instruction and returns its length, or 0. May be NULL.
	 */
	size_t (*append_text)(const struct code *code, uint64_t address, struct buffer *out);
};

extern const struct arch_display display_x86_64, display_i386, display_arm64, display_arm,
	display_riscv64, display_mipsel, display_ppc64el;

/* NULL for an unknown architecture. */
const struct arch_display *arch_display_by_id(enum arch_id id);
