/*
 * The numbers of the perf ABI. Those that came after Linux 3.7 are spelled out here, since a file
 * may be newer than the headers that this is built with.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

enum {
	RECORD_HEADER_SIZE = 8,
	RECORD_SIZE_LIMIT = UINT16_MAX,
	BUILD_ID_FIELD_SIZE = 20,
};

enum record_type {
	RECORD_MMAP2 = 10,
	RECORD_LOST_SAMPLES = 13,
	RECORD_SWITCH = 14,
	RECORD_SWITCH_CPU_WIDE = 15,
	RECORD_KSYMBOL = 17,
	RECORD_CGROUP = 19,
	RECORD_CALLCHAIN_DEFERRED = 22,
};

/* Bits of a header's `misc`, whose meaning depends on the type. */
enum {
	MISC_MMAP_DATA = 1 << 13,
	MISC_MMAP_BUILD_ID = 1 << 14,
	MISC_COMM_EXEC = 1 << 13,
	MISC_EXACT_PC = 1 << 14,
	MISC_SWITCH_OUT = 1 << 13,
	MISC_SWITCH_PREEMPTED = 1 << 14,
	MISC_FORK_ALREADY_RUNNING = 1 << 13,
	MISC_LOST_TO_FILTER = 1 << 15,
};

enum {
	SAMPLE_WEIGHT = 1 << 14,
	SAMPLE_DATA_SOURCE = 1 << 15,
	SAMPLE_IDENTIFIER = 1 << 16,
	SAMPLE_TRANSACTION = 1 << 17,
	SAMPLE_INTERRUPT_REGISTERS = 1 << 18,
	SAMPLE_PHYSICAL_ADDRESS = 1 << 19,
	SAMPLE_CGROUP = 1 << 21,
	SAMPLE_WEIGHT_STRUCT = 1 << 24,
};

enum {
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_CALL_STACK = 1 << 11,
	BRANCH_HARDWARE_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	BRANCH_ENTRY_SIZE = 24,
	KSYMBOL_REMOVED = 1 << 0,
};

/* In a chain: the user part comes in a later record, and the next entry is its cookie. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
