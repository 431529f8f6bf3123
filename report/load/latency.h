/*
 * Finds what share of each sample was elapsed time: one over the number of threads that were
 * running.
 *
 * A sample stands for the CPU time just before it, so the samples themselves show how many threads
 * ran at each instant. The shares then add up to the time in which any did. A sample is held back
 * until no later one can overlap it.
 */
#pragma once

#include "libsample/source.h"

/* It fails at the end if the input's samples have no times. */
struct source *latency_stage_new(struct source *inner, const struct catalog *catalog);

/* Of the sample that was given last. */
double latency_stage_share(const struct source *source);
