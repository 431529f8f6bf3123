#include "import/trace/binary/payloads.h"

void payloads_fini(struct payloads *payloads)
{
	vector_for_each(type, &payloads->types)
		free(type->layout);
	vector_fini(&payloads->types);
	addresses_fini(&payloads->addresses);
}

static void learn_type(struct payloads *payloads, struct payload_type *type,
		       struct catalog *catalog, string_id format, struct event_queue *notices)
{
	const struct cursor text = cursor_over(catalog_text(catalog, format),
					       string_set_length(&catalog->strings, format));
	struct layout layout;
	struct error error;

	type->is_known = true;
	if (!layout_is_supported(&error)) {
		if (!payloads->has_named_library)
			event_queue_add_warning(notices, "%s; %s", error.cause, error.remedy);
		payloads->has_named_library = type->has_warned = true;
	} else if (layout_parse(&layout, text, &catalog->strings)) {
		type->layout = xmemdup(&layout, sizeof layout);
	}
}

bool payloads_decode(struct payloads *payloads, struct catalog *catalog, const struct event *event,
		     struct event_queue *notices, struct trace_record *record)
{
	const struct sample *sample = &event->sample;
	const struct counter counter = *catalog_counter(catalog, sample->counter);
	struct cursor payload = cursor_over(sample->payload, sample->payload_size);

	if (counter.kind != COUNTER_TRACEPOINT || !counter.format)
		return false;
	vector_extend_to(&payloads->types, (size_t)sample->counter + 1);

	struct payload_type *type = &payloads->types.items[sample->counter];

	if (!type->is_known)
		learn_type(payloads, type, catalog, counter.format, notices);
	payload.big_endian = payloads->big_endian;
	*record = (struct trace_record){ event->time, event->cpu };
	if (type->layout &&
	    layout_decode(type->layout, payload, &catalog->strings, &payloads->addresses,
			  &record->event, &record->task.tid)) {
		/* A record's ids are the kernel's own, and a sample's a pid namespace's. */
		if (record->task.tid == event->task.tid) {
			record->pid = event->task.pid;
			record->task.comm = event->task.comm;
		}
		return true;
	}
	if (!type->has_warned)
		event_queue_add_warning(
			notices,
			"records of %s do not fit its format, so the analyses leave them out",
			catalog_text(catalog, counter.name));
	type->has_warned = true;
	return false;
}
