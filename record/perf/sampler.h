/* The sampler that reads the kernel's perf events from per-CPU rings. */
#pragma once

#include "record/options.h"
#include "record/perf/kernel.h"
#include "record/perf/request.h"
#include "record/sampler.h"

struct sampler *perf_sampler_new(const struct record_options *options, const request_list *requests,
				 const struct perf_abilities *abilities, struct catalog *catalog,
				 struct error *error);
