/* Fast, well-mixed hashes for tables in memory. They are never stored. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15u;
	value = (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9u;
	return value ^ (value >> 32);
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
	const uint8_t *at = bytes;
	uint64_t hash = size;

	for (; size >= 8; size -= 8, at += 8) {
		uint64_t word;

		memcpy(&word, at, sizeof word);
		hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
		hash ^= hash >> 32;
	}
	for (; size; size--)
		hash = (hash << 8 | hash >> 56) ^ *at++;
	return hash_u64(hash);
}
