#include "base/text.h"
#include "report/load/facts.h"
#include "report/profile/header.h"
#include "report/trace/trace.h"
#include "report/web/assets.h"
#include "report/web/page_data.h"
#include "report/web/web.h"

/* The policy lets the page fetch nothing, whatever a profile holds. */
static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>cgprof</title>\n";

char *web_title(const struct profile *profile, const struct web_options *options)
{
	struct buffer title = { 0 };

	buffer_append_text(&title, profile->facts.command);
	if (!title.size)
		text_append_printable(&title, text_base_name(options->first_input));
	if (profile->facts.file_count > 1 && !profile->base_events.count)
		buffer_printf(&title, " (%u files)", profile->facts.file_count);
	return buffer_text(&title);
}

static void write_notes(struct json *json, const struct profile *profile)
{
	CLEANUP(header_fini) struct header header = { 0 };

	header_add_recording(&header, profile);
	json_begin_array(json, "notes");
	vector_for_each(line, &header.lines)
		json_string(json, NULL, line->text);
	json_end_array(json);
}

static void write_trace(struct json *json, const struct profile *profile)
{
	CLEANUP(tracks_fini) struct tracks tracks = { 0 };
	struct findings findings[TRACE_FINDINGS_LIMIT] = { 0 };
	const size_t count = trace_find_all(profile->trace, findings);

	trace_draw(profile->trace, &tracks);
	page_write_tracks(json, &tracks);
	json_begin_array(json, "tables");
	for (size_t i = 0; i < count; i++) {
		page_write_tables(json, &findings[i]);
		findings_fini(&findings[i]);
	}
	json_end_array(json);
}

static bool is_about_trace(const struct profile *profile, const struct web_options *options)
{
	return options->trace->analysis ||
	       profile->events.items[0].counter.kind == COUNTER_TRACEPOINT;
}

bool page_write(FILE *out, const struct profile *profile, const struct web_options *options,
		struct error *error)
{
	AUTO_FREE char *title = web_title(profile, options);
	struct json json = { out };

	(void)error;
	fprintf(out, "%s<style>\n%s</style>\n%s", head, asset_page_style, asset_page_body);
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
	json_begin_object(&json, NULL);
	json_string(&json, "title", title);
	json_string(&json, "firstView", is_about_trace(profile, options) ? "tracks" : "profile");
	json_bool(&json, "lost",
		  facts_have_loss(&profile->facts) || facts_have_loss(&profile->base_facts));
	write_notes(&json, profile);
	page_write_profile(&json, profile, options);
	write_trace(&json, profile);
	json_end_object(&json);
	fprintf(out, "</script>\n<script type=\"module\">\n%s</script>\n</html>\n",
		asset_page_script);
	return true;
}
