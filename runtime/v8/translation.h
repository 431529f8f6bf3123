/*
 * Maglev's code has no table of source positions. But at each call and check it can be deoptimised,
 * and a "translation" describes the interpreted frames that would take its place.
 */
#pragma once

#include "runtime/v8/objects.h"

struct v8_translated_frame {
	int32_t bytecode_offset;
	uint32_t literal; /* the index of its SharedFunctionInfo */
};

typedef VECTOR(struct v8_translated_frame) v8_translated_frames;

/* Replaces `frames`, outermost first. Each instruction that is read comes off `allowance`. */
bool v8_translation_read(const struct v8_translation_format *format, struct cursor all,
			 uint32_t index, size_t *allowance, v8_translated_frames *frames);
