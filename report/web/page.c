#include "base/hash.h"
#include "base/text.h"
#include "report/profile/header.h"
#include "report/profile/heap_history.h"
#include "report/trace/analyses/analyses.h"
#include "report/web/assets.h"
#include "report/web/heading.h"
#include "report/web/page_data.h"

#include <errno.h>
#include <inttypes.h>

/* The policy lets the page fetch nothing, whatever a profile holds. */
static const char head[] =
	"<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<link rel=\"icon\" href=\"data:,\">\n<title>cgprof</title>\n";

static void write_notes(struct json *json, const struct profile *profile)
{
	CLEANUP(header_fini) struct header header = { 0 };

	header_add_recording(&header, profile);
	json_begin_array(json, "notes");
	vector_for_each(line, &header.lines)
		json_string(json, NULL, line->text);
	json_end_array(json);
}

/* The analysis that was asked for, if any, comes first. */
static void write_tables(struct json *json, const struct page *page, const struct results *asked)
{
	struct results results[TRACE_RESULTS_LIMIT] = { 0 };
	const size_t count = trace_analyse_all(page->profile->trace, results);

	json_begin_array(json, "tables");
	page_write_tables(json, &page->clock, asked);
	for (size_t i = 0; i < count; i++) {
		if (!asked->name || !text_equal(asked->name, results[i].name))
			page_write_tables(json, &page->clock, &results[i]);
		results_fini(&results[i]);
	}
	json_end_array(json);
}

static void write_heap(struct json *json, const struct page *page)
{
	const struct heap_history *history = page->profile->heap_history;

	if (!history || !history->step)
		return;
	json_begin_object(json, "heap");
	json_unsigned(json, "start", page_clock_time(&page->clock, history->start));
	json_unsigned(json, "step", history->step);
	page_write_column(json, "held", &history->highest, heap);
	page_write_column(json, "resident", &history->highest, resident);
	json_end_object(json);
}

static bool is_about_trace(const struct profile *profile, const struct web_options *options)
{
	return options->trace->analysis || profile_traits(profile->events.items)->is_trace;
}

static bool is_about_tree(const struct profile *profile, const struct results *asked)
{
	return text_equal(asked->name, "processes") && timeline_has_process_tree(profile->trace);
}

static void write_data(struct json *json, const struct profile *profile,
		       const struct web_options *options, const struct results *asked)
{
	CLEANUP(tracks_fini) struct tracks tracks = { 0 };
	struct page page = { .profile = profile, .options = options };
	AUTO_FREE char *title = heading_title(profile, options);
	AUTO_FREE char *filter = heading_filter(options->filter);
	AUTO_FREE char *gaps = heading_gaps(profile);
	const char *first_view = is_about_trace(profile, options) ? "tracks" : "profile";

	trace_draw(profile->trace, &tracks);
	page_clock_init(&page.clock, profile, &tracks);
	json_begin_object(json, NULL);
	json_string(json, "title", title);
	json_string(json, "firstView",
		    asked->name && !is_about_tree(profile, asked) ? "tables" : first_view);
	json_string(json, "filter", filter);
	json_string(json, "gaps", gaps);
	write_notes(json, profile);
	page_write_clock(json, &page.clock);
	page_write_profile(json, &page);
	write_heap(json, &page);
	page_write_tracks(json, &page.clock, &tracks);
	write_tables(json, &page, asked);
	json_end_object(json);
	page_clock_fini(&page.clock);
}

struct hashed_stream {
	FILE *out;
	uint64_t hash;
};

/* An error stays with `out`, where the caller finds it. */
static ssize_t write_hashed(void *cookie, const char *bytes, size_t size)
{
	struct hashed_stream *stream = cookie;

	stream->hash = hash_u64(stream->hash) ^ hash_bytes(bytes, size);
	fwrite(bytes, 1, size, stream->out);
	return (ssize_t)size;
}

/* The data's hash is the page's id, by which it knows a link that was made for other data. */
bool page_write(FILE *out, const struct profile *profile, const struct web_options *options,
		struct error *error)
{
	CLEANUP(results_fini) struct results asked = { 0 };
	const char *analysis = options->trace->analysis;
	struct hashed_stream data = { .out = out };

	if (analysis && !analyses_run(profile->trace, analysis, false, &asked, error))
		return false;

	struct json json = {
		.out = fopencookie(&data, "w", (cookie_io_functions_t){ .write = write_hashed }),
	};

	if (!json.out)
		return error_set(error, "cannot write the page: %s", strerror(errno));
	fprintf(out, "%s<style>\n%s</style>\n%s", head, asset_page_style, asset_page_body);
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
	write_data(&json, profile, options, &asked);
	fclose(json.out);
	fprintf(out, "</script>\n<script id=\"code\" type=\"module\" data-id=\"%08" PRIx32 "\">\n",
		(uint32_t)data.hash);
	fprintf(out, "%s</script>\n</html>\n", asset_page_script);
	return true;
}
