#include "report/load/arguments.h"

#include <regex.h>

/* What cgrec puts before a command that only sets how long it records. */
#define TARGET                                                                                     \
	"(the whole system|cgroup [^ ]+)( on CPU [0-9,]+)?|(process|thread) [0-9,]+( "             \
	"\\([^)]*\\))?( with children)?"
#define SHELL_WORD "([^ '\\]|'[^']*'|\\\\.)+"

size_t arguments_start(const char *command)
{
	regmatch_t match;
	regex_t regex;

	if (regcomp(&regex, "^((" TARGET ")($| during " SHELL_WORD ")|" SHELL_WORD ")",
		    REG_EXTENDED) != 0)
		return 0;

	const size_t length = regexec(&regex, command, 1, &match, 0) == 0 ? (size_t)match.rm_eo : 0;

	regfree(&regex);
	return length;
}
