/*
 * The addresses at which control can arrive other than from the instruction before. A patch
 * must cover none but its first. Data that is taken for a jump only makes the patching careful.
 */
#pragma once

#include "base/map.h"
#include "image/binary.h"

enum jump_target {
	JUMP_TARGET = 1 << 0,
	JUMP_TARGET_OF_SWITCH = 1 << 1, /* a jump table of its own function holds it */
};

/* Gives each such ELF address its flags. The patcher must have read_reference(). */
void jump_targets_find(struct binary *binary, struct map *targets);
