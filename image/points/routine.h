/* One compiled function, with all that its debug data says of the source inside it. */
#pragma once

#include "base/string_set.h"
#include "image/points/body.h"
#include "image/points/matching.h"

#include <elfutils/libdw.h>

struct position {
	string_id file; /* a normalised path, or 0 */
	uint32_t line;
	uint32_t column;
};

/* The function itself, which is scope 0, or a copy of another that was inlined. */
struct scope {
	Dwarf_Die die; /* all zero with no debug data */
	uint32_t parent;
	range_list ranges;
	uint64_t entry; /* 0 unless the debug data gives it */
	struct position declared;
	struct position called;
	bool is_part; /* the later statements of a split function, so entering it is no new call */
};

struct row {
	uint64_t address;
	struct position position;
	bool is_statement;
};

struct call_site {
	uint64_t address;
	bool address_is_return;
	bool is_tail;
	const char *callee; /* or NULL */
};

struct routine {
	const char *symbol;
	VECTOR(struct scope) scopes; /* each after its parent */
	VECTOR(struct row) rows;     /* by address, then in the order of the line table */
	VECTOR(struct call_site) calls;
	/*
	 * Optimising gcc writes a statement row exactly where each statement begins, even one with
	 * no code left. Other compilers write one wherever the line changes.
	 */
	bool has_markers;
	bool is_optimised;

	/* After routine_decode(): */
	struct body body;
	uint32_t *node_scopes; /* the innermost for each node */
};

void routine_free(struct routine *routine);

/* With the symbol's cold part, if it has one. */
struct routine *routine_of_symbol(struct binary *binary, const struct symbol *symbol);

bool routine_decode(struct routine *routine, struct binary *binary, struct error *error);

/* The row that covers an address, or NULL. */
const struct row *routine_row_at(const struct routine *routine, uint64_t address);

static inline struct position routine_position_at(const struct routine *routine, uint64_t address)
{
	const struct row *row = routine_row_at(routine, address);

	return row ? row->position : (struct position){ 0 };
}

static inline bool same_line(struct position left, struct position right)
{
	return left.file == right.file && left.line == right.line;
}

static inline bool same_position(struct position left, struct position right)
{
	return same_line(left, right) && left.column == right.column;
}
