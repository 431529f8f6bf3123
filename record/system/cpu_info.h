/* The CPU's model and speed from /proc/cpuinfo, which on ARM gives only numbers for the model. */
#pragma once

#include <stdint.h>

struct cpu_info {
	char model[160]; /* empty if unknown; several kinds of core are joined by " + " */
	uint64_t khz;	 /* 0 if unknown */
};

struct cpu_info cpu_info_parse(const char *text);
