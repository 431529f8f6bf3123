/* Java methods by the address of their Method: names, files and lines, copied once. */
#pragma once

#include "runtime/hotspot/epochs.h"

struct line_start {
	uint32_t bytecode;
	uint32_t line;
};

struct java_method {
	struct proof proof;
	uint64_t code; /* the address of its bytecodes */
	uint32_t code_size;
	uint32_t first_line;
	struct buffer text; /* its name and its file, each with a NUL */
	VECTOR(struct line_start) lines;
	struct map places; /* by bytecode index, where it is not inlined */
};

struct methods {
	struct map by_address;
	size_t bytes;
};

void methods_fini(struct methods *methods);

/* The method that was there at the sample, until the next call; NULL unless that is proven. */
struct java_method *methods_find(struct jvm *jvm, uint64_t address);

/* An index beyond its bytecodes stands for its start. */
place_id java_method_place(struct jvm *jvm, struct java_method *method, uint32_t bytecode,
			   place_id inlined_into);
