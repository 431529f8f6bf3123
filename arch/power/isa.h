/* 64-bit Power for the symbolic executor: only the flow of control. */
#pragma once

#include "arch/symbolic/isa.h"

enum power_register {
	POWER_SP = 1,
	POWER_R3 = 3,
	POWER_LR = 13, /* in the place of the thread pointer, which no rule reads */
	POWER_R14 = 14,
	POWER_FP = 31,
	POWER_PC = 32,
};

extern const struct isa isa_power;
