/*
 * A piece of bytecode or machine code of V8's, with the function and line that each part of it
 * runs. It is found in two steps, since finding that it is still the same is much the cheaper.
 */
#pragma once

#include "runtime/v8/functions.h"

enum v8_tier {
	V8_TIER_BYTECODE,
	V8_TIER_BASELINE,
	V8_TIER_MAGLEV,
	V8_TIER_TURBOFAN,
	V8_TIER_REGEXP,
	V8_TIER_STUB,
};

/* What tells it from any other that may come to lie at its address. */
struct v8_code_key {
	uint64_t start; /* of its first bytecode or instruction */
	uint32_t size;
	enum v8_tier tier;
	struct v8_function_key function;
	int32_t optimization; /* V8 numbers them from 0 */
};

/* Its objects, which are valid only until the next mark-compact. */
struct v8_code_objects {
	uint64_t code, shared, bytecode;
};

struct v8_site {
	uint32_t function;
	uint32_t line;
	uint32_t caller; /* 1 plus the index of the earlier site at which it is inlined, or 0 */
	place_id place;	 /* once it is needed */
};

/* It lasts until the next. Offsets count from 1, since a function's entry comes before its code. */
struct v8_range {
	uint32_t offset;
	uint32_t site;
};

typedef VECTOR(struct v8_range) v8_ranges;

/* The first function is the code's own, and the first site is that with no line. */
struct v8_code {
	struct v8_code_key key;
	VECTOR(struct v8_function) functions;
	VECTOR(struct v8_site) sites;
	v8_ranges ranges;
	v8_ranges calls;   /* return addresses of optimised code; each holds for just that offset */
	uint32_t prologue; /* the size of that of baseline code */
	uint32_t exits;	   /* the offset of its calls of the deoptimiser, or 0 */
};

/* Fills `objects->code` and `bytecode`, and the key but for its function. False if there is none.
 */
bool v8_code_find(struct v8_memory *memory, uint64_t heap, uint64_t pc, struct v8_code_key *key,
		  struct v8_code_objects *objects);
bool v8_code_of_bytecode(struct v8_memory *memory, uint64_t bytecode, struct v8_code_key *key,
			 struct v8_code_objects *objects);

/* Reads the rest of a code that has only its key. */
bool v8_code_read(struct v8_code *code, struct v8_memory *memory, struct v8_scripts *scripts,
		  const struct v8_code_objects *objects);
void v8_code_fini(struct v8_code *code);

/* The memory that it has taken. */
size_t v8_code_size(const struct v8_code *code);

/* The index of the site at an offset from the start; -1 is the entry. */
uint32_t v8_code_site(const struct v8_code *code, int64_t offset, bool is_return);

/* 0 if there is no room for more names. */
place_id v8_code_place(struct v8_code *code, struct jit_sample *sample, uint32_t site);
