/*
 * Names kernel addresses from the text of kallsyms, as the kernel prints them: "NAME" or
 * "NAME [MODULE]". An address with no name is "0xADDRESS". All zero knows no names.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/string_set.h"

struct address_line {
	uint64_t address;
	size_t position; /* in the text */
};

struct addresses {
	struct buffer kallsyms; /* fill it before the first question */
	bool is_indexed;
	VECTOR(struct address_line) lines; /* of functions, by address */
	struct map names;
};

void addresses_fini(struct addresses *addresses);

/* `strings` must be the same in every call. */
string_id addresses_name(struct addresses *addresses, struct string_set *strings, uint64_t address);

/* Whether a tracer could give this address for the entry into a known function. */
bool addresses_is_entry(struct addresses *addresses, uint64_t address);
