#include "base/buffer.h"

#include "base/memory.h"

#include <stdio.h>

void buffer_fini(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void buffer_grow(struct buffer *buffer, size_t extra)
{
	if (extra > SIZE_MAX / 4 || buffer->size > SIZE_MAX / 4)
		memory_exhausted();
	buffer->capacity = MAX(buffer->size + extra + 64, buffer->capacity * 2);
	buffer->bytes = xreallocarray(buffer->bytes, buffer->capacity, 1);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	char *at = (char *)buffer_reserve(buffer, 64);
	size_t room = buffer->capacity - buffer->size;
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(at, room, format, arguments);
	if (length >= 0 && (size_t)length >= room) {
		room = (size_t)length + 1;
		length = vsnprintf((char *)buffer_reserve(buffer, room), room, format, again);
	}
	va_end(again);
	buffer->size += (size_t)MAX(length, 0);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}
