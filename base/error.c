#include "base/error.h"

#include "base/buffer.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_detail(char *text, size_t size, const char *detail)
{
	size_t used = strlen(text);

	if (snprintf(text + used, size - used, ": %s", detail) < 0)
		text[used] = '\0';
}

void error_fill(struct error *error, int system_code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->cause, sizeof error->cause, format, arguments);
	va_end(arguments);
	if (system_code)
		append_detail(error->cause, sizeof error->cause, strerror(system_code));
	error->remedy[0] = '\0';
	error->system_code = system_code;
}

void error_fill_remedy(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->remedy, sizeof error->remedy, format, arguments);
	va_end(arguments);
}

void error_fill_context(struct error *error, const char *format, ...)
{
	const struct error inner = *error;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->cause, sizeof error->cause, format, arguments);
	va_end(arguments);
	append_detail(error->cause, sizeof error->cause, inner.cause);
}

void error_print(const struct error *error)
{
	print_notice("%s%s%s", error->cause, error->remedy[0] ? "; " : "", error->remedy);
}

void print_notice(const char *format, ...)
{
	CLEANUP(buffer_fini) struct buffer message = { 0 };
	CLEANUP(buffer_fini) struct buffer line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&message, format, arguments);
	va_end(arguments);
	buffer_printf(&line, "%s: ", program_invocation_short_name);
	text_append_printable(&line, buffer_text(&message));
	buffer_append_byte(&line, '\n');
	fputs(buffer_text(&line), stderr);
}
