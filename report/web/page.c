#include "base/text.h"
#include "report/header.h"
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

char *web_title(const struct profile *profile, const struct options *options)
{
	struct buffer title = { 0 };

	buffer_append_text(&title, profile->facts.command);
	if (!title.size && options->inputs.count)
		text_append_printable(&title, text_base_name(options->inputs.items[0]));
	if (profile->facts.file_count > 1 && !options->bases.count)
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

bool page_write(FILE *out, const struct profile *profile, const struct options *options,
		struct error *error)
{
	AUTO_FREE char *title = web_title(profile, options);
	struct json json = { out };

	(void)error;
	fprintf(out, "%s<style>\n%s</style>\n%s", head, asset_page_style, asset_page_body);
	fputs("<script id=\"data\" type=\"application/json\">\n", out);
	json_begin_object(&json, NULL);
	json_string(&json, "title", title);
	write_notes(&json, profile);
	page_write_profile(&json, profile, options);
	json_begin_array(&json, "tables");
	json_end_array(&json);
	json_end_object(&json);
	fprintf(out, "</script>\n<script type=\"module\">\n%s</script>\n</html>\n",
		asset_page_script);
	return true;
}
