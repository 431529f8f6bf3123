#include "image/files/search.h"

void search_fini(struct search *search)
{
	vector_fini(&search->debug_dirs);
	vector_fini(&search->module_paths);
	vector_fini(&search->source_dirs);
}
