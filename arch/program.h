/* What the hooks that scan a whole file see of it. Addresses are ELF addresses. */
#pragma once

#include "arch/code.h"
#include "base/sorted.h"

struct program_segment {
	struct code bytes;
	bool is_writable;
};

struct program {
	struct code text;
	VECTOR(struct program_segment) segments; /* every PT_LOAD */
	uint64_t got;
	bool big_endian; /* of its data; instructions never are */
};

/* Data from an address to the end of its segment; a failed cursor if no segment holds it. */
static inline struct cursor program_cursor(const struct program *program, uint64_t address)
{
	struct cursor cursor = { .failed = true };

	vector_for_each(segment, &program->segments) {
		if (code_contains(&segment->bytes, address)) {
			cursor = code_cursor(&segment->bytes, address);
			break;
		}
	}
	cursor.big_endian = program->big_endian;
	return cursor;
}

/* An entry of the PLT. */
struct plt_stub {
	uint64_t start;
	uint64_t end;
	uint64_t slot; /* of the GOT, through which it jumps */
	bool is_thumb;
	bool is_numbered; /* `slot` is instead the index of its relocation in .rela.plt */
};

struct stub_scan {
	struct code code; /* one section */
	uint64_t got;
	/* False if no relocation names the slot, so that the bytes were no stub after all. */
	bool (*add)(struct stub_scan *scan, struct plt_stub stub);
};
