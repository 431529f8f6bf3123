/* Where a trap is hit once for each call of a function. */
#pragma once

#include "image/points/points.h"

/*
 * Moves a site at a Go function's entry past the check of the stack, which runs again each time
 * that the stack grows or the goroutine yields. Sets `is_shared` if a loop leads to the site.
 * Leaves a site that is no entry as it is.
 */
void entry_place_trap(struct binary *binary, struct probe_site *site);
