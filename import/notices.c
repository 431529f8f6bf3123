#include "import/notices.h"

void notices_fini(struct notices *notices)
{
	vector_fini(&notices->events);
	string_set_fini(&notices->texts);
}

static const char *keep(struct notices *notices, const char *text)
{
	return string_set_text(&notices->texts, string_set_intern(&notices->texts, text));
}

static void add_fact(struct notices *notices, struct fact fact)
{
	vector_push(&notices->events,
		    (struct event){ .kind = EVENT_FACT, .cpu = CPU_UNKNOWN, .fact = fact });
}

void notices_add_number(struct notices *notices, const char *key, uint64_t number)
{
	add_fact(notices, (struct fact){ key, "", number });
}

void notices_add_text(struct notices *notices, const char *key, const char *text)
{
	if (*text)
		add_fact(notices, (struct fact){ key, keep(notices, text), 0 });
}

void notices_warn(struct notices *notices, const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	struct event event = { .kind = EVENT_WARNING, .cpu = CPU_UNKNOWN };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&text, format, arguments);
	va_end(arguments);
	event.warning = keep(notices, buffer_text(&text));
	vector_push(&notices->events, event);
}
