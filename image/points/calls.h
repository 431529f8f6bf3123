/* Where one copy of a function is entered, calls another, and returns. */
#pragma once

#include "image/points/function.h"
#include "image/points/once.h"

struct call {
	uint64_t address;
	struct position position;
};

typedef VECTOR(struct call) call_list;

void calls_find_entries(struct copy copy, address_list *entries);

/* Direct and tail calls, and the entries of copies inlined straight into this one. */
void calls_find_callee(struct binary *binary, struct copy copy, const struct typed_name *callee,
		       call_list *calls);

/* Adds the names of all that calls_find_callee() could find. */
void calls_list_callees(struct binary *binary, struct copy copy, struct string_set *names);

/* Return instructions and tail calls. Fails if one of them cannot be counted truly. */
bool calls_find_returns(const struct binary *binary, struct copy copy, address_list *returns,
			struct error *error);
