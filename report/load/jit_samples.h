/*
 * The name of JIT code depends on a sample's time, and may be stored long after the sample. So
 * such samples wait, in a recording in memory at a few bytes each, until all input is read. They
 * then come back with a ready-made place for each JIT frame that has a name.
 */
#pragma once

#include "image/store/store.h"
#include "libsample/source.h"

struct jit_samples;

/* With `keeps_order`, all samples, facts and losses after the first such sample wait too. */
struct jit_samples *jit_samples_new(struct image_store *images, bool keeps_order);
void jit_samples_free(struct jit_samples *samples);
DEFINE_FREEP(jit_samples);

/* Takes every event. True if it now waits. */
bool jit_samples_hold(struct jit_samples *samples, const struct event *event);

/* Ends the holding. The source, which is borrowed, gives those events, with their hosts. */
struct source *jit_samples_release(struct jit_samples *samples);
