/* What only cgreport needs to know of an architecture. cgrec links none of it. */
#pragma once

#include "arch/id.h"

#include <stdbool.h>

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
	struct capstone_modes capstone;
};

extern const struct arch_display display_x86_64, display_i386, display_arm64, display_arm;

/* NULL for an unknown architecture. */
const struct arch_display *arch_display_by_id(enum arch_id id);
