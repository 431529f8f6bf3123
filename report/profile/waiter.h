/*
 * Every wait ends in the scheduler, by way of a system call and its wrapper. The function that
 * explains a wait is the innermost one outside all of those.
 */
#pragma once

#include "report/profile/profile.h"

/* The part of a waiting thread's path that ends in that function. */
path_id waiter_path(const struct profile *profile, path_id path);
