#include "report/web/name_forms.h"

#include "base/text.h"
#include "report/format/name.h"

enum {
	LONGEST_WITHOUT_SCOPES = 60, /* bounds how many forms a name has */
};

/* How name_append_fitted() marks what it left out. */
static const char ellipsis[] = "..";

static bool is_cut_from(const char *form, const char *name)
{
	return text_ends_with(form, ellipsis) &&
	       strncmp(form, name, strlen(form) - strlen(ellipsis)) == 0;
}

void name_forms_init(struct name_forms *forms, const char *name)
{
	const char *last = name;
	size_t width = text_count_characters(name);

	*forms = (struct name_forms){ 0 };
	while (width > strlen(ellipsis) + 1 && !text_ends_with(last, ellipsis)) {
		struct buffer form = { 0 };

		name_append_fitted(&form, name, width - 1);
		if (is_cut_from(buffer_text(&form), last)) {
			buffer_fini(&form);
			break;
		}
		vector_push(&forms->list, buffer_text(&form));
		last = vector_last(&forms->list);
		width = MIN(MIN(text_count_characters(last), width - 1), LONGEST_WITHOUT_SCOPES);
	}
}

void name_forms_fini(struct name_forms *forms)
{
	vector_for_each(form, &forms->list)
		free(*form);
	vector_fini(&forms->list);
}
