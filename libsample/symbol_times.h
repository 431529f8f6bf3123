/* Which name an address of JIT code had at some time, out of all that were stored for it. */
#pragma once

#include "libsample/catalog.h"

typedef VECTOR(uint32_t) symbol_index_list;

struct timed_symbol {
	const struct stored_symbol *symbol; /* NULL if there was none, or it cannot be known */
	uint64_t from;			    /* the answer is the same for all times in this span */
	uint64_t until;
};

/* `candidates` are the catalog's symbols that hold the address. */
struct timed_symbol symbol_at_time(const struct catalog *catalog,
				   const symbol_index_list *candidates, uint64_t time);
