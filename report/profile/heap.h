/* What is particular to the events of a heap: their sampling error, and their header. */
#pragma once

#include "base/buffer.h"
#include "report/profile/profile.h"

/* Whether it is the memory held at one instant, so that its samples have no times. */
bool heap_is_held(const struct profile_event *event);

/* Of the weight's value. */
double heap_variance(const struct profile_event *event, const struct weight *weight);

/* Each appends a sentence. The second may have none to give. */
void heap_describe_total(const struct profile *profile, const struct profile_event *event,
			 struct buffer *text);
void heap_describe_resident(const struct profile *profile, const struct profile_event *event,
			    struct buffer *text);
