/* The calls that -finstrument-functions and -pg put into each function. */
#pragma once

#include "record/probes/subject.h"

bool hooks_are_imported(const struct subject *subject);

/*
 * Moves the functions that call no hook, as from an object that was built without them, to
 * `without`. Where the calls cannot be recognised at all, it moves none.
 */
void hooks_split_functions(const struct subject *subject, site_list *functions, site_list *without);
