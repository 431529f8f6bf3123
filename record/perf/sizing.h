/*
 * How large rings and dumps should be. A sample takes its whole dump's room in the ring, however
 * little of it is filled, so a ring lasts for its size over the dump's over the rate. That time
 * must cover the recorder's wait for a CPU.
 */
#pragma once

#include "record/perf/request.h"

size_t sizing_ring(const request_list *requests, size_t cpu_count);

uint32_t sizing_dump(const struct perf_request *request, size_t ring_size);

/* How long a ring lasts on a busy CPU. `dump_size` is the user's choice, or 0. */
uint64_t sizing_ring_life_ns(const request_list *requests, size_t ring_size, uint32_t dump_size);
