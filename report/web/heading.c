#include "report/web/heading.h"

#include "base/text.h"
#include "report/profile/facts.h"

#include <inttypes.h>

enum {
	MOST_NAMES = 8,
	FRACTION_DIGITS = 9,
};

static void append_input(struct buffer *out, const char *name, uint32_t file_count)
{
	text_append_printable(out, name);
	if (file_count > 1)
		buffer_printf(out, " (%" PRIu32 " files)", file_count);
}

/* Both sides of a comparison usually ran one command, so there the files tell them apart. */
char *heading_title(const struct profile *profile, const struct web_options *options)
{
	const char *command = profile->facts.command;
	struct buffer title = { 0 };

	if (!profile->base_events.count) {
		append_input(&title, *command ? command : text_base_name(options->first_input),
			     profile->facts.file_count);
		return buffer_text(&title);
	}

	const bool same_name = text_equal(text_base_name(options->first_input),
					  text_base_name(options->first_base));

	append_input(&title,
		     same_name ? options->first_input : text_base_name(options->first_input),
		     profile->facts.file_count);
	buffer_append_text(&title, " against ");
	append_input(&title, same_name ? options->first_base : text_base_name(options->first_base),
		     profile->base_facts.file_count);
	if (*command)
		buffer_printf(&title, ": %s", command);
	return buffer_text(&title);
}

static void append_option(struct buffer *out, const char *option, const char *value)
{
	if (!value)
		return;
	buffer_printf(out, "%s--%s ", out->size ? " " : "", option);
	text_append_printable(out, value);
}

static void append_names(struct buffer *out, const char *option, const text_list *names)
{
	for (size_t i = 0; i < MIN(names->count, MOST_NAMES); i++) {
		if (i)
			buffer_append_text(out, ",");
		else
			append_option(out, option, "");
		text_append_printable(out, names->items[i]);
	}
	if (names->count > MOST_NAMES)
		buffer_printf(out, " and %zu more", names->count - MOST_NAMES);
}

static void append_ids(struct buffer *out, const char *option, const range_list *ranges)
{
	vector_for_each(range, ranges) {
		if (range == ranges->items)
			append_option(out, option, "");
		buffer_printf(out, "%s%" PRIu64, range == ranges->items ? "" : ",", range->first);
		if (range->last != range->first)
			buffer_printf(out, "-%" PRIu64, range->last);
	}
}

/* An open end is written as nothing. */
static void append_seconds(struct buffer *out, const char *sign, uint64_t time)
{
	uint64_t fraction = time % NS_PER_SECOND;
	int digits = FRACTION_DIGITS;

	if (time == UINT64_MAX)
		return;
	buffer_printf(out, "%s%" PRIu64, sign, (uint64_t)(time / NS_PER_SECOND));
	for (; fraction && fraction % 10 == 0; digits--)
		fraction /= 10;
	if (fraction)
		buffer_printf(out, ".%0*" PRIu64, digits, fraction);
}

static void append_times(struct buffer *out, const char *sign, const range_list *ranges)
{
	vector_for_each(range, ranges) {
		append_option(out, "time", "");
		append_seconds(out, sign, range->first);
		buffer_append_text(out, ",");
		append_seconds(out, sign, range->last);
	}
}

char *heading_filter(const struct filter_options *filter)
{
	struct buffer text = { 0 };

	append_names(&text, "comms", &filter->comms);
	append_names(&text, "dsos", &filter->dsos);
	append_names(&text, "symbols", &filter->symbols);
	append_ids(&text, "pid", &filter->pids);
	append_ids(&text, "tid", &filter->tids);
	append_ids(&text, "cpu", &filter->cpus);
	append_times(&text, "", &filter->times);
	append_times(&text, "+", &filter->time_offsets);
	vector_for_each(range, &filter->time_shares) {
		append_option(&text, "time", "");
		buffer_printf(&text, "%.4g%%-%.4g%%", percent_of(range->first, TIME_SHARE_WHOLE),
			      percent_of(range->last, TIME_SHARE_WHOLE));
	}
	append_option(&text, "focus", filter->focus);
	append_option(&text, "ignore", filter->ignore);
	return buffer_text(&text);
}

static void append_gap(struct buffer *out, bool has_it, const char *gap)
{
	if (has_it)
		buffer_printf(out, "%s%s", out->size ? ", " : "", gap);
}

char *heading_gaps(const struct profile *profile)
{
	struct buffer text = { 0 };

	append_gap(&text, profile->facts.partly_read, "the input is cut short");
	append_gap(&text, facts_have_loss(&profile->facts), "some data was lost");
	append_gap(&text, trace_misses_switches(profile->trace), "task switches are missing");
	append_gap(&text, !facts_are_complete(&profile->base_facts), "the base is incomplete");
	return buffer_text(&text);
}
