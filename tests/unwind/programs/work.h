/* What the unwinder's workloads share. */
#pragma once

#define _GNU_SOURCE 1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("" ::: "memory")
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

/* Uses about `us` microseconds of CPU in the current function. */
#define BURN(us)                                                                                   \
	for (unsigned long i_ = 0, x_ = 1; i_ < (us)*600ul; i_++) {                                \
		x_ = x_ * 1664525 + i_;                                                            \
		__asm__ volatile("" : "+r"(x_));                                                   \
	}

enum {
	WORK_US = 150000
};
