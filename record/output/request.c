#include "record/output/request.h"

#include "base/macros.h"

/* How long the samples taken before a request need to come out of the rings. */
#define REQUEST_DELAY_NS (300 * NS_PER_MS)
/* A stream that is silent for so long holds nothing back. */
#define REQUEST_SILENCE_NS (600 * NS_PER_MS)
/* Before Linux 4.1, events have times from another clock, which may never reach a request's. */
#define REQUEST_PATIENCE_NS (10 * NS_PER_SECOND)

void request_take(struct request *request, struct background *background, uint64_t now)
{
	if (!request->kind)
		*request = (struct request){ background_take_request(background), .asked_ns = now,
					     .seen_ns = now };
}

bool request_has_caught_up(struct request *request, uint64_t event_time, uint64_t now)
{
	if (event_time != request->seen_event_time) {
		request->seen_event_time = event_time;
		request->seen_ns = now;
	}
	return now - request->asked_ns >= REQUEST_DELAY_NS &&
	       (event_time >= request->asked_ns || now - request->seen_ns >= REQUEST_SILENCE_NS ||
		now - request->asked_ns >= REQUEST_PATIENCE_NS);
}
