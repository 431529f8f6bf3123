/*
 * The executable memory of a process. A space is shared by reference and copied before a change,
 * so a fork costs nothing.
 */
#pragma once

#include "arch/arch.h"
#include "base/vector.h"
#include "libsample/catalog.h"

enum {
	SPACE_REGION_LIMIT = 64 * 1024, /* the kernel's own default limit on mappings */
};

struct region {
	uint64_t start;
	uint64_t end;
	uint64_t offset; /* in the image, of `start` */
	image_id image;
};

struct space {
	uint32_t references;
	VECTOR(struct region) regions; /* sorted, and none overlaps another */
};

struct space *space_new(void);
struct space *space_share(struct space *space);

/* Gives up one reference. Accepts NULL. */
void space_release(struct space *space);

/* Replaces what the region overlaps, in a copy if the space is shared. False for no change. */
bool space_map(struct space **shared, struct region region);

static inline bool region_contains(const struct region *region, uint64_t address)
{
	return address - region->start < region->end - region->start;
}

static inline uint64_t region_offset(const struct region *region, uint64_t address)
{
	return address - region->start + region->offset;
}

/*
 * The bits of a return address that are address. A signature starts at the kernel's address size,
 * which few recordings tell, but no code lies that high.
 */
static inline uint64_t space_address_mask(const struct space *space, const struct arch *arch)
{
	const uint64_t thumb_bit = arch->has_thumb;

	if (!arch->pointer_mask || !space->regions.count)
		return ~(arch->pointer_mask | thumb_bit);

	const uint64_t highest = (vector_last(&space->regions).end - 1) | ~arch->pointer_mask;

	return UINT64_MAX >> __builtin_clzll(highest) & ~thumb_bit;
}

/* The region that holds an address, until the space changes, or NULL. */
const struct region *space_find(const struct space *space, uint64_t address);

/* The index of the first region that ends above the address. */
size_t space_first_above(const struct space *space, uint64_t address);
