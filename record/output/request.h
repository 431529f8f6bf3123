/* The background request that is being served, and when its turn has come. */
#pragma once

#include "record/output/background.h"

#include <stdint.h>

struct request {
	enum background_request kind;
	uint64_t asked_ns;
	uint64_t seen_event_time; /* the stream's newest, which has stood since `seen_ns` */
	uint64_t seen_ns;
	bool is_queued;
};

/* Takes a waiting request, unless one is being served. */
void request_take(struct request *request, struct background *background, uint64_t now);

/* Whether every sample from before the request has come through. */
bool request_has_caught_up(struct request *request, uint64_t event_time, uint64_t now);
