/*
 * When the pipeline runs. Each wake-up costs more than a dozen samples do, so on a calm machine the
 * main thread sleeps until a ring is three quarters full. When the target has many more threads
 * than there are CPUs, it wakes sooner, works in short turns, and has a crew behind it.
 */
#pragma once

#include "record/pipeline.h"

struct pacer;

struct pacer *pacer_new(struct pipeline *pipeline, struct error *error);
void pacer_free(struct pacer *pacer);
DEFINE_FREEP(pacer);

/* Moves events on, and leaves the pipeline to the caller. False once the stream has failed. */
bool pacer_work(struct pacer *pacer);

/* Gives up the pipeline, and sleeps until `due` at the latest. True if `wake_fd` is readable. */
bool pacer_rest(struct pacer *pacer, uint64_t due, int wake_fd);
