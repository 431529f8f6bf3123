/*
 * Which methods, inlined into one another, an address of compiled code belongs to.
 *
 * The compilers describe each call and each loop's safepoint exactly (a PcDesc). Between those,
 * a method is named only if the descriptions around the address agree on it.
 */
#pragma once

#include "runtime/hotspot/code_cache.h"

/* Whether the address is described exactly, as those are that the VM itself walks through. */
bool scopes_describe(const struct jvm *jvm, const struct blob *blob, uint64_t pc);

/* 0 on any doubt. `code` is the blob's, and is needed unless `is_described`. */
place_id scopes_place(struct jvm *jvm, const struct blob *blob, const struct code *code,
		      uint64_t pc, bool is_described);
