#include "base/text.h"

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

size_t text_decode_utf8(const char *text, uint32_t *code_point)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;

	*code_point = bytes[0];
	if (bytes[0] < 0x80)
		return bytes[0] != 0;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7fu >> length);

	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3fu);
	}
	if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return length;
}

size_t text_count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

bool text_is_control(uint32_t code_point)
{
	return code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0) ||
	       (code_point >= 0x2028 && code_point <= 0x202e) ||
	       (code_point >= 0x2066 && code_point <= 0x2069);
}

void text_append_printable(struct buffer *out, const char *text)
{
	while (*text) {
		const char *plain = text;
		uint32_t code_point;

		while (*text >= ' ' && *text <= '~')
			text++;
		buffer_append(out, plain, (size_t)(text - plain));

		size_t length = text_decode_utf8(text, &code_point);

		if (length && !text_is_control(code_point)) {
			buffer_append(out, text, length);
			text += length;
		} else if (*text) {
			buffer_printf(out, "\\x%02x", (uint8_t)*text++);
		}
	}
}

void text_append_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		buffer_append_text(out, word);
		return;
	}
	buffer_append_byte(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			buffer_append_text(out, "'\\''");
		else
			buffer_append_byte(out, (uint8_t)*word);
	buffer_append_byte(out, '\'');
}

void text_append_hex(struct buffer *out, const uint8_t *bytes, size_t size)
{
	static const uint8_t digits[] = "0123456789abcdef";

	for (size_t i = 0; i < size; i++) {
		buffer_append_byte(out, digits[bytes[i] >> 4]);
		buffer_append_byte(out, digits[bytes[i] & 15]);
	}
}
