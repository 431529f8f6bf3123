/* All that is known of one HotSpot process. */
#pragma once

#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/methods.h"

struct jvm {
	const struct hotspot_symbols *symbols;
	uint64_t bias;
	struct jit_sample *sample; /* that is being read */

	enum layout_result state;
	uint64_t tried_at;
	bool has_started; /* the rest is filled */
	struct hotspot_layout layout;
	uint64_t call_stub_return;
	bool debugs_everywhere; /* and not only at safepoints */
	struct epochs epochs;
	struct interpreter interpreter;
	struct code_cache code;
	struct methods methods;
	struct buffer code_bytes; /* those that were read last */
};

static inline uint64_t jvm_field(const struct jvm *jvm, uint64_t object, enum hotspot_field field)
{
	return hotspot_field(&jvm->layout, jvm->sample->memory, object, field);
}

/* Its run-time address, or 0. */
static inline uint64_t jvm_symbol(const struct jvm *jvm, enum hotspot_symbol symbol)
{
	return jvm->symbols->addresses[symbol] ? jvm->bias + jvm->symbols->addresses[symbol] : 0;
}

static inline const struct hotspot_sender *jvm_sender_sp(const struct jvm *jvm)
{
	return &jvm->sample->arch->hotspot->senders[jvm->layout.version >= 20];
}

/* A number of HotSpot's compressed streams (UNSIGNED5), which since version 20 have no 0 byte. */
static inline uint32_t jvm_unpack_number(const struct jvm *jvm, struct cursor *stream)
{
	enum {
		LAST_BELOW = 192,
		BITS = 6,
		LONGEST = 5,
	};
	const uint32_t least = jvm->layout.version >= 20;
	uint32_t sum = 0, byte = LAST_BELOW;

	for (unsigned i = 0; i < LONGEST && byte >= LAST_BELOW; i++) {
		byte = cursor_u8(stream);
		sum += (byte - least) << BITS * i;
	}
	return sum;
}
