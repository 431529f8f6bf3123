#include "report/profile/interpreters.h"

#include "base/text.h"

#include <ctype.h>

/* Python starts and ends in C alone, so only its loop shows that functions are missing. */
#define PYTHON_LOOP "_PyEval_EvalFrameDefault"

static const struct image_lack python = {
	"Python's functions were not read",
	"see the note, or if there is none, record with cgrec -p PID or cgrec -- COMMAND",
};

static const struct image_lack php = { "PHP's functions cannot be read",
				       "for those, use Excimer or Xdebug's profiler" };
static const struct image_lack ruby = { "Ruby's methods cannot be read",
					"for those, use rbspy or stackprof" };
static const struct image_lack perl = { "Perl's subroutines cannot be read",
					"for those, run perl -d:NYTProf" };
static const struct image_lack pypy = {
	"PyPy's functions cannot be read",
	"record the program under CPython, or run pypy3 -m cProfile"
};

static const struct {
	const char *stem;
	const struct image_lack *lack;
} files[] = {
	{ "perl", &perl },   { "php", &php },	{ "php-cgi", &php },
	{ "php-fpm", &php }, { "pypy", &pypy }, { "ruby", &ruby },
};

/* As in perl, php8.2, libperl.so.5.36 and libruby-3.1.so. */
static bool has_stem(const char *name, const char *stem)
{
	name += text_starts_with(name, "lib") ? strlen("lib") : 0;
	if (!text_starts_with(name, stem))
		return false;
	name += strlen(stem);
	return !*name || text_starts_with(name, ".so") ||
	       isdigit((unsigned char)name[*name == '-']);
}

const struct image_lack *interpreter_lack(const struct function *function)
{
	if (text_starts_with(function->name, PYTHON_LOOP))
		return &python;
	for (size_t i = 0; i < ARRAY_COUNT(files); i++)
		if (has_stem(function->library, files[i].stem))
			return files[i].lack;
	return NULL;
}
