/* --list-events: the events that this user can open on this machine. */
#pragma once

#include "base/error.h"

/*
 * Each of `wanted`, which NULL ends, is one of perf's words for a kind, a shell pattern or part of
 * a name. With NULL in their place, all are printed.
 */
bool event_listing_print(const char *const *wanted, struct error *error);
