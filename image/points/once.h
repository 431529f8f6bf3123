/*
 * Chooses instructions that together are hit once each time that a piece of source runs, though
 * the compiler spread it over many.
 */
#pragma once

#include "base/sorted.h"
#include "image/points/body.h"

/* What an instruction has to do with the piece; they apply in this order. */
enum node_mark {
	MARK_ENDS_BEFORE = 1 << 0, /* some other statement starts here first */
	MARK_BELONGS = 1 << 1,
	MARK_ENDS_AFTER = 1 << 2, /* some other statement starts here last */
	MARK_INNER = 1 << 3,	  /* a loop between two such nodes lies inside one run */
};

/* Appends where runs begin. `marks` has an entry for each node. */
void once_find_starts(const struct body *body, const uint8_t *marks, address_list *starts);

/*
 * Appends where the run that began at `start` has passed all nodes that belong to it. Where that is
 * a place that other paths reach too, it gives the last one before that only this run reaches.
 */
void once_find_ends(const struct body *body, const uint8_t *marks, uint32_t start,
		    address_list *ends);
