/* What the page and the picture say of their subject. Texts are printable; the caller frees them.
 */
#pragma once

#include "report/web/web.h"

/* What was profiled, and what it is compared with. */
char *heading_title(const struct profile *profile, const struct web_options *options);

/* The options that left samples out, as they would be typed; empty if there are none. */
char *heading_filter(const struct filter_options *filter);

/* What is missing from the inputs, in a few words; empty if nothing is. */
char *heading_gaps(const struct profile *profile);
