/*
 * Where an instruction is in the source, as LLVM's sample profiles say it: by the line's distance
 * from the start of its function, so that edits elsewhere in the file do not move it.
 */
#pragma once

#include "image/binary.h"

struct position {
	const char *
		function; /* its linkage name, or else its plain one; lives as long as the binary */
	uint32_t line_offset;
	uint32_t discriminator; /* tells apart the blocks of one line; 0 unless clang made the code
				 */
};

typedef VECTOR(struct position) position_list;

/* Remembers the last function, so ask in order of address. Set `binary`, and leave the rest zero.
 */
struct position_finder {
	struct binary *binary;
	bool has_unit, has_function;
	bool is_from_clang; /* the unit */
	Dwarf_Die unit, function;
};

/*
 * Replaces `positions` with the place in the function that holds the address, and then in each that
 * is inlined there. False if the debug data lacks any of that.
 */
bool positions_find(struct position_finder *finder, uint64_t address, position_list *positions);
