#include "libsample/event_queue.h"

#include "libsample/facts.h"

void event_queue_fini(struct event_queue *queue)
{
	vector_fini(&queue->events);
}

struct event *event_queue_add(struct event_queue *queue, enum event_kind kind, struct task task)
{
	vector_extend_to(&queue->events, queue->events.count + 1);

	struct event *event = &vector_last(&queue->events);

	event->kind = kind;
	event->cpu = CPU_UNKNOWN;
	event->task = task;
	return event;
}

void event_queue_add_text(struct event_queue *queue, const char *key, const char *text)
{
	if (*text)
		event_queue_add(queue, EVENT_FACT, (struct task){ 0 })->fact =
			(struct fact){ .key = key, .text = event_queue_keep_text(queue, text) };
}

void event_queue_add_number(struct event_queue *queue, const char *key, uint64_t number)
{
	event_queue_add(queue, EVENT_FACT, (struct task){ 0 })->fact =
		(struct fact){ .key = key, .text = "", .number = number };
}

PRINTF_LIKE(2, 0)
static const char *keep_formatted(struct event_queue *queue, const char *format, va_list arguments)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_vprintf(&text, format, arguments);
	return event_queue_keep_text(queue, buffer_text(&text));
}

void event_queue_add_warning(struct event_queue *queue, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	event_queue_add(queue, EVENT_WARNING, (struct task){ 0 })->warning =
		keep_formatted(queue, format, arguments);
	va_end(arguments);
}

void event_queue_add_note(struct event_queue *queue, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	event_queue_add_text(queue, FACT_NOTE, keep_formatted(queue, format, arguments));
	va_end(arguments);
}

void event_queue_add_urgent_note(struct event_queue *queue, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const char *text = keep_formatted(queue, format, arguments);

	va_end(arguments);
	event_queue_add_text(queue, FACT_NOTE, text);
	event_queue_add(queue, EVENT_WARNING, (struct task){ 0 })->warning = text;
}

void event_queue_end_with_wait(struct event_queue *queue, uint64_t due)
{
	queue->ends_with_wait = true;
	queue->due = due;
}

void event_queue_take_oldest(struct event_queue *queue, uint64_t time, struct event *event)
{
	*event = queue->events.items[queue->taken++];
	event->time = time;
	if (queue->taken == queue->events.count)
		queue->taken = queue->events.count = 0;
}
