/* The code cache: which blob, a compiled method or a stub, held an address at the sample. */
#pragma once

#include "runtime/hotspot/epochs.h"

enum blob_kind {
	BLOB_STUB,
	BLOB_METHOD,
	BLOB_NATIVE_METHOD, /* the wrapper of one, which has no scopes */
	BLOB_DISPATCH,	    /* makes no frame, and jumps to a method */
	BLOB_ADAPTER,	    /* moves arguments and sp between the interpreter and compiled code */
	BLOB_HANDLE_ENTRY,  /* stands for the interpreter's entry of a method handle */
	BLOB_DEOPTIMISER,   /* replaces its caller's frame */
};

struct span {
	uint64_t start;
	uint64_t end;
};

static inline bool span_contains(struct span span, uint64_t address)
{
	return span.start <= address && address < span.end;
}

/* What never changes while a blob lives. It is compared as bytes. */
struct blob_header {
	uint64_t address;
	uint64_t name;
	struct span code;
	uint64_t frame_size;	 /* in bytes, with the return address */
	uint64_t frame_complete; /* from this address on */
	uint64_t has_oop_maps;	 /* so the VM itself walks it by `frame_size` */

	/* Of a method. */
	uint64_t id; /* no two compilations share one */
	uint64_t method;
	uint64_t entry;
	uint64_t stubs; /* where its own code ends */
	uint64_t deopt_handlers[2];
	uint64_t original_pc; /* where a deoptimised frame keeps it, from sp */
	struct span pc_descs;
	struct span scopes;
	struct span metadata;
};

enum {
	BLOB_NAME_SIZE = 64,
	CODE_HEAP_LIMIT = 4,
};

struct blob {
	struct blob_header header;
	struct proof proof;
	enum blob_kind kind;
	char name[BLOB_NAME_SIZE];
	struct map sites; /* what sites.h has worked out; from malloc */
};

static inline bool blob_is_method(const struct blob *blob)
{
	return blob->kind == BLOB_METHOD || blob->kind == BLOB_NATIVE_METHOD;
}

struct code_heap {
	struct span memory;
	uint64_t segment_map;
	unsigned segment_shift;
};

struct code_cache {
	struct code_heap heaps[CODE_HEAP_LIMIT];
	VECTOR(struct blob *) blobs; /* sorted, and none overlaps another */
	size_t site_count;
};

bool code_cache_read_heaps(struct jvm *jvm);

/* Forgets the blobs. */
void code_cache_clear(struct code_cache *cache);

bool code_cache_contains(const struct code_cache *cache, uint64_t address);

/* Until the next call. NULL unless it is proven. */
struct blob *code_cache_find(struct jvm *jvm, uint64_t address);

/* Whether it has stayed until now, so that what was just read from it is its own. */
bool blob_is_still_there(struct jvm *jvm, const struct blob *blob);
