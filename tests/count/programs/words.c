/* Prints each distinct word of a file, with the earlier word that is nearest to it. */
#include "base/file.h"
#include "base/string_set.h"
#include "base/suggest.h"
#include "base/text.h"

int main(int count, char **paths)
{
	CLEANUP(buffer_fini) struct buffer text = { 0 };
	CLEANUP(buffer_fini) struct buffer out = { 0 };
	CLEANUP(string_set_fini) struct string_set words = { 0 };
	struct error error;

	if (count != 2 || !file_read_all(paths[1], SIZE_MAX / 2, &text, &error))
		return EXIT_FAILURE;
	for (char *rest = buffer_text(&text), *word; (word = strsep(&rest, " \n"));)
		string_set_intern(&words, word);
	for (string_id id = 1; id < MIN(string_set_count(&words), 200); id++) {
		struct suggestion nearest = suggestion_for(string_set_text(&words, id));

		for (string_id earlier = 1; earlier < id; earlier++)
			suggestion_offer(&nearest, string_set_text(&words, earlier));
		text_append_printable(&out, nearest.typed);
		buffer_printf(&out, " %s\n", nearest.best ? nearest.best : "-");
	}
	return fputs(buffer_text(&out), stdout) < 0;
}
