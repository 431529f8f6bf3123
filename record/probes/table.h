/*
 * The memory that cgrec shares with the preloaded library in every counted process.
 *
 * The library adds each call to an edge here, so counts outlive a crash or a kill. Edges name code
 * by file and offset, which is the same after a fork or exec, so all processes share one table
 * and it grows with the distinct edges alone. Nothing is ever removed and nothing is locked. The
 * layout is the same for 32- and 64-bit programs. cgrec does not trust what it reads here.
 */
#pragma once

#include "arch/patch_records.h"

/* Holds the path by which the library opens the table. */
#define COUNT_TABLE_VARIABLE "CGPROF_COUNT_TABLE"

enum {
	COUNT_TABLE_VERSION = 2,
	COUNT_EDGE_LIMIT = 512 * 1024,
	COUNT_SLOT_COUNT = 2 * COUNT_EDGE_LIMIT,
	COUNT_NAME_LIMIT = 2048,
	COUNT_NAME_SIZE = 2048 - 24,
	/* Threads that run at once count in different edges, and so in different cache lines. */
	COUNT_LANE_COUNT = 8,
	/* The trampolines begin with this much room for a jump into the library. */
	PATCH_GATE_SIZE = 16,
};

/* A location is a name's index plus one, above an offset in that file; or 0 for unknown code. */
#define LOCATION_OFFSET_BITS 40
#define LOCATION_IS_RETURN (UINT64_C(1) << 63)

/* A file's path, or a command's name with no inode. */
struct count_name {
	uint64_t device;
	uint64_t inode;
	uint32_t pid; /* of the first process that needed it */
	uint32_t is_ready;
	char text[COUNT_NAME_SIZE];
};

struct count_edge {
	uint64_t calls; /* non-zero only once the rest is filled in */
	uint64_t caller;
	uint64_t callee;
	uint32_t command; /* a name's index plus one */
	uint32_t lane;
} __attribute__((aligned(64)));

/* The program that cgrec was asked about. cgrec alone writes this. */
struct count_subject {
	uint64_t device;
	uint64_t inode;
	uint64_t modified_ns;
	uint64_t code_address; /* the ELF address of the trampolines */
	uint32_t code_size;
	uint32_t patch_count;
	uint32_t ignores_mcount; /* it has both kinds of hook, which would count each call twice */
	uint32_t move_count;
};

struct count_table {
	uint32_t version;
	uint32_t edge_count; /* may pass the limit */
	uint32_t name_count; /* likewise */
	uint32_t thread_count;
	uint64_t lost_calls;
	uint32_t subject_starts; /* how often the subject began to run, and to count */
	uint32_t unused;
	struct count_subject subject;

	struct count_edge edges[COUNT_EDGE_LIMIT];
	uint32_t slots[COUNT_SLOT_COUNT]; /* a hash table of edges: the index plus one */
	struct count_name names[COUNT_NAME_LIMIT];
	struct code_patch patches[]; /* then the moves in order of `copy`, then the trampolines */
};
