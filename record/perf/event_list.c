#include "record/perf/event_list.h"

#include "base/text.h"
#include "record/perf/event_names.h"
#include "record/perf/tracefs.h"

/* Up to a comma or brace that is not among a PMU's terms. */
static size_t name_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || !strchr(",{}", text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}

static void add_event(const char **rest, uint32_t group, event_name_list *events)
{
	CLEANUP(name_list_fini) name_list matches = { 0 };
	const char *start = *rest + strspn(*rest, " ");
	const size_t length = name_length(start);
	AUTO_FREE char *name = xstrndup(start, length);

	*rest = start + length;
	if (strpbrk(name, "*?["))
		tracefs_list(name, &matches);
	vector_for_each(match, &matches)
		vector_push(events, (struct listed_event){ xstrdup(*match), group });
	if (!matches.count)
		vector_push(events, (struct listed_event){ xstrdup(name), group });
}

static bool add_group(const char **rest, event_name_list *events)
{
	const size_t first = events->count;

	do {
		++*rest;
		add_event(rest, (uint32_t)first + 1, events);
	} while (**rest == ',');
	if (**rest != '}')
		return false;
	if (*++*rest != ':')
		return true;

	AUTO_FREE char *modifiers = xstrndup(*rest + 1, strcspn(*rest + 1, ","));

	*rest += 1 + strlen(modifiers);
	for (size_t i = first; i < events->count; i++) {
		AUTO_FREE char *name = events->items[i].name;

		events->items[i].name = event_name_with_modifiers(name, modifiers);
	}
	return true;
}

bool event_list_parse(const char *text, event_name_list *events, struct error *error)
{
	if (strlen(text) > EVENT_LIST_LENGTH_LIMIT)
		return error_set(error, "a list of events has at most %d bytes",
				 EVENT_LIST_LENGTH_LIMIT);
	for (const char *rest = text;; rest++) {
		if (*rest != '{')
			add_event(&rest, 0, events);
		else if (!add_group(&rest, events))
			break;
		if (!*rest)
			return true;
		if (*rest != ',')
			break;
	}
	error_set(error, "the braces in '%s' make no group", text);
	return error_remedy(error, "write one as '{cycles,instructions}', with the quotes");
}

void event_list_fini(event_name_list *events)
{
	vector_for_each(event, events)
		free(event->name);
	vector_fini(events);
}
