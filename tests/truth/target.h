/*
 * A program that the checker runs one instruction at a time. A back end has a `struct target` as
 * its first member, and stands before the program's first instruction when it is made.
 */
#pragma once

#include "arch/arch.h"
#include "libsample/event.h"

struct target;

enum target_step {
	TARGET_STEPPED,
	TARGET_ENTERED_HANDLER, /* no instruction ran: a signal's handler is about to start */
	TARGET_ENDED,
};

typedef void target_mapping_visitor(void *context, struct mapping *mapping);

struct target {
	const struct arch *arch;
	uint32_t pid; /* of a process on this machine; 0 where mappings are opened by path alone */
	struct registers registers;
	bool is_thumb;

	enum target_step (*step)(struct target *target);
	/* Returns how many bytes could be read. */
	size_t (*read)(struct target *target, uint64_t address, void *into, size_t size);
	/* Lists the executable mappings. Called whenever the pc leaves those that are known. */
	void (*list_mappings)(struct target *target, target_mapping_visitor *visit, void *context);
	void (*free)(struct target *target);
};
