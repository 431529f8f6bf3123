/* Private copies, which work before libc or a sanitizer that replaces them has started. */
#include <string.h>

void *memcpy(void *restrict into, const void *restrict from, size_t size)
{
	typedef unsigned long __attribute__((may_alias, aligned(1))) word;
	size_t i = 0;

	for (; size - i >= sizeof(word); i += sizeof(word))
		*(word *)((char *)into + i) = *(const word *)((const char *)from + i);
	for (; i < size; i++)
		((char *)into)[i] = ((const char *)from)[i];
	return into;
}

void *memset(void *into, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)into)[i] = (char)byte;
	return into;
}

size_t strlen(const char *text)
{
	size_t length = 0;

	while (text[length])
		length++;
	return length;
}

int strncmp(const char *a, const char *b, size_t limit)
{
	for (size_t i = 0; i < limit; i++)
		if (a[i] != b[i] || !a[i])
			return (unsigned char)a[i] - (unsigned char)b[i];
	return 0;
}

char *strstr(const char *text, const char *part)
{
	for (const size_t length = strlen(part); *text; text++)
		if (strncmp(text, part, length) == 0)
			return (char *)text;
	return NULL;
}

char *stpcpy(char *restrict into, const char *restrict from)
{
	while ((*into = *from++))
		into++;
	return into;
}
