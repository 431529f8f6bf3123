#include "record/stages/event_queue.h"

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
	event_queue_add(queue, EVENT_FACT, (struct task){ 0 })->fact =
		(struct fact){ .key = key, .text = event_queue_keep_text(queue, text) };
}

void event_queue_add_number(struct event_queue *queue, const char *key, uint64_t number)
{
	event_queue_add(queue, EVENT_FACT, (struct task){ 0 })->fact =
		(struct fact){ .key = key, .text = "", .number = number };
}

static PRINTF_LIKE(2, 0) const
	char *add_note(struct event_queue *queue, const char *format, va_list arguments)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };

	buffer_vprintf(&text, format, arguments);
	event_queue_add_text(queue, FACT_NOTE, buffer_text(&text));
	return vector_last(&queue->events).fact.text;
}

void event_queue_add_note(struct event_queue *queue, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_note(queue, format, arguments);
	va_end(arguments);
}

void event_queue_add_warning(struct event_queue *queue, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	const char *text = add_note(queue, format, arguments);

	va_end(arguments);
	event_queue_add(queue, EVENT_WARNING, (struct task){ 0 })->warning = text;
}

void event_queue_end_with_wait(struct event_queue *queue, uint64_t due)
{
	queue->ends_with_wait = true;
	queue->due = due;
}

bool event_queue_take(struct event_queue *queue, uint64_t time, struct event *event)
{
	if (event_queue_is_empty(queue))
		return false;
	*event = queue->events.items[queue->taken++];
	event->time = time;
	if (queue->taken == queue->events.count)
		queue->taken = queue->events.count = 0;
	return true;
}
