#include "arch/x86/decode.h"

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	REX_PRESENT = 0x40,
	REX2 = 0xd5,
	REX2_MAP_0F = 0x80,
	APX_MAP = 4,
	JMPABS = 0xa1, /* after REX2 */
};

/*
 * What follows each opcode:
 *   .  nothing          m  ModRM           b  a byte          B  ModRM and a byte
 *   w  two bytes        e  three bytes     z  2 or 4 bytes    Z  ModRM and 2 or 4 bytes
 *   v  2, 4 or 8 bytes  a  an address      f  a far pointer   j  a branch's displacement
 *   t  ModRM, and for `test` an immediate  x  no instruction
 */
static const char one_byte_shapes[] = "mmmmbz..mmmmbz.x"
				      "mmmmbz..mmmmbz.."
				      "mmmmbzx.mmmmbzx."
				      "mmmmbzx.mmmmbzx."
				      "................"
				      "................"
				      "..mmxxxxzZbB...."
				      "bbbbbbbbbbbbbbbb"
				      "BZBBmmmmmmmmmmmm"
				      "..........f....."
				      "aaaa....bz......"
				      "bbbbbbbbvvvvvvvv"
				      "BBw.mmBZe.w..b.."
				      "mmmmbbx.mmmmmmmm"
				      "bbbbbbbbjjfb...."
				      "x.xx..tt......mm";

static const char two_byte_shapes[] = "mmmmx.....x.xm.B"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmxxxxmmmmmmmm"
				      "......x.xxxxxxxx"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "BBBBmmm.mmmmmmmm"
				      "jjjjjjjjjjjjjjjj"
				      "mmmmmmmmmmmmmmmm"
				      "...mBmmm...mBmmm"
				      "mmmmmmmmmmBmmmmm"
				      "mmBmBBBm........"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm";

static const bool is_only_32_bit[256] = {
	[0x06] = true, [0x07] = true, [0x0e] = true, [0x16] = true, [0x17] = true,
	[0x1e] = true, [0x1f] = true, [0x27] = true, [0x2f] = true, [0x37] = true,
	[0x3f] = true, [0x60] = true, [0x61] = true, [0x82] = true, [0x9a] = true,
	[0xce] = true, [0xd4] = true, [0xd5] = true, [0xea] = true,
};

struct decoder {
	struct cursor bytes;
	bool is_64;
	bool short_address;
	struct x86_instruction *out;
};

/* Returns the first byte that is no prefix. */
static uint8_t read_prefixes(struct decoder *decoder)
{
	struct x86_instruction *out = decoder->out;

	for (;;) {
		const uint8_t byte = cursor_u8(&decoder->bytes);

		if (decoder->is_64 && (byte & 0xf0) == REX_PRESENT) {
			out->rex = byte;
			continue;
		}
		if (one_byte_shapes[byte] != 'x') /* which every prefix is */
			return byte;
		if (byte == 0x66)
			out->operand_size = 2;
		else if (byte == 0x67)
			decoder->short_address = true;
		else if (byte == 0xf2 || byte == 0xf3)
			out->repeat = byte;
		else if (byte == 0x64 || byte == 0x65)
			out->has_segment = true;
		else if (byte != 0xf0 && (byte & 0xe7) != 0x26)
			return byte;
		out->rex = 0; /* it counts only just before the opcode */
	}
}

/* These bytes are older instructions too, whose ModRM cannot look like what follows here. */
static bool starts_vector(const struct decoder *decoder, uint8_t byte)
{
	static const bool may_start[256] = {
		[0x62] = true, [0x8f] = true, [0xc4] = true, [0xc5] = true
	};

	if (!may_start[byte])
		return false;

	const uint8_t next = cursor_left(&decoder->bytes) ? *decoder->bytes.at : 0;

	return byte == 0x8f ? (next & 0x1f) >= 8 : decoder->is_64 || next >= 0xc0;
}

/* Returns the opcode map's number. */
static unsigned read_vector_prefix(struct decoder *decoder, uint8_t byte)
{
	static const uint8_t repeats[] = { 0, 0, 0xf3, 0xf2 };
	const uint8_t first = cursor_u8(&decoder->bytes);
	const uint8_t last = byte == 0xc5 ? first : cursor_u8(&decoder->bytes);

	if (byte == 0x62)
		cursor_skip(&decoder->bytes, 1);
	decoder->out->is_vector = true;
	decoder->out->repeat = repeats[last & 3];
	if (decoder->is_64)
		decoder->out->rex = (uint8_t)(~first >> 5 & (byte == 0xc5 ? REX_R : 7));
	if (byte == 0x62 && (first & 7) == APX_MAP) {
		decoder->out->is_apx = true;
		decoder->out->operand_size = (last & 3) == 1 && !(last & 0x80) ? 2 : 4;
	}
	return byte == 0xc5 ? 1 : first & (byte == 0x62 ? 7u : 0x1fu);
}

/* EVEX map 4 holds the older integer instructions, with their immediates. */
static char apx_shape(uint8_t opcode)
{
	switch (opcode) {
	case 0x24:
	case 0x2c:
	case 0x6b:
	case 0x80:
	case 0x83:
	case 0xc0:
	case 0xc1:
		return 'B';
	case 0x69:
	case 0x81:
		return 'Z';
	case 0xf6:
	case 0xf7:
		return 't';
	default:
		return 'm';
	}
}

/* Returns the shape of what follows. */
static char read_opcode(struct decoder *decoder)
{
	uint8_t byte = read_prefixes(decoder);
	unsigned map = 0;

	if (starts_vector(decoder, byte)) {
		map = read_vector_prefix(decoder, byte);
		byte = cursor_u8(&decoder->bytes);
		if (!map)
			return 'x';
	} else if (byte == REX2 && decoder->is_64) {
		const uint8_t bits = cursor_u8(&decoder->bytes);

		decoder->out->is_apx = true;
		decoder->out->rex = REX_PRESENT | (bits & 0x0f);
		map = !!(bits & REX2_MAP_0F);
		byte = cursor_u8(&decoder->bytes);
	} else if (byte == 0x0f) {
		byte = cursor_u8(&decoder->bytes);
		map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		if (map > 1)
			byte = cursor_u8(&decoder->bytes);
	}
	decoder->out->opcode = (uint16_t)(map << 8 | byte);
	if (map == 0 && decoder->is_64 && is_only_32_bit[byte])
		return 'x';
	if (map <= 1)
		return (map ? two_byte_shapes : one_byte_shapes)[byte];
	if (map == APX_MAP)
		return (char)(decoder->out->is_apx && decoder->is_64 ? apx_shape(byte) : 'x');
	if (map == 3 || map == 8)
		return 'B';
	return (char)(map == 7 || map == 10 ? 'Z' : map <= 9 ? 'm' : 'x');
}

static inline int64_t read_signed(struct cursor *bytes, unsigned size)
{
	switch (size) {
	case 0:
		return 0;
	case 1:
		return (int8_t)cursor_u8(bytes);
	case 2:
		return (int16_t)cursor_u16(bytes);
	case 4:
		return (int32_t)cursor_u32(bytes);
	default:
		return (int64_t)cursor_u64(bytes);
	}
}

static void read_modrm(struct decoder *decoder)
{
	struct x86_instruction *out = decoder->out;
	const uint8_t modrm = cursor_u8(&decoder->bytes), mode = modrm >> 6;
	unsigned base = modrm & 7, displacement_size = mode == 1 ? 1 : mode == 2 ? 4 : 0;

	out->reg = (uint8_t)((modrm >> 3 & 7) | (out->rex & REX_R ? 8 : 0));
	out->is_memory = mode != 3;
	if (out->is_memory && decoder->short_address && !decoder->is_64) {
		out->has_index = true; /* 16-bit addressing, which is never of the stack */
		cursor_skip(&decoder->bytes, mode ? mode : base == 6 ? 2 : 0);
		return;
	}
	out->is_rip_relative = decoder->is_64 && mode == 0 && base == X86_BP;
	if (out->is_memory && base == X86_SP) {
		const uint8_t sib = cursor_u8(&decoder->bytes);

		out->has_index = (sib >> 3 & 7) != X86_SP || (out->rex & REX_X);
		base = sib & 7;
	}
	out->rm = (uint8_t)(base | (out->rex & REX_B ? 8 : 0));
	if (mode == 0 && base == X86_BP) {
		out->rm = X86_NO_BASE;
		displacement_size = 4;
	}
	out->displacement = (int32_t)read_signed(&decoder->bytes, displacement_size);
}

static unsigned immediate_size(const struct decoder *decoder, char shape)
{
	const struct x86_instruction *out = decoder->out;
	const unsigned z = MIN(out->operand_size, 4u);

	switch (shape) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
	case 'e':
		return 2;
	case 'z':
	case 'Z':
	case 'f':
		return z;
	case 'j':
		return decoder->is_64 ? 4 : z;
	case 'v':
		return out->operand_size;
	case 'a':
		return (decoder->is_64 ? 8u : 4u) >> decoder->short_address;
	case 't':
		return (out->reg & 7) > 1 ? 0 : out->opcode & 1 ? z : 1;
	default:
		return 0;
	}
}

bool x86_measure(struct cursor bytes, bool is_64, struct x86_instruction *out)
{
	struct decoder decoder = { .bytes = { .at = bytes.at,
					      .end = bytes.at +
						     MIN(cursor_left(&bytes), X86_LENGTH_LIMIT) },
				   .is_64 = is_64,
				   .out = out };
	const uint8_t *start = decoder.bytes.at;

	*out = (struct x86_instruction){ .operand_size = 4 };

	const char shape = read_opcode(&decoder);

	if (out->rex & REX_W)
		out->operand_size = 8;
	if (shape == 'm' || shape == 'B' || shape == 'Z' || shape == 't') {
		out->modrm_at = (uint8_t)(decoder.bytes.at - start);
		read_modrm(&decoder);
	} else {
		out->reg = (uint8_t)((out->opcode & 7) | (out->rex & REX_B ? 8 : 0));
	}
	if (shape != 'm' && shape != '.')
		out->immediate = read_signed(&decoder.bytes, immediate_size(&decoder, shape));
	if (shape == 'e' || shape == 'f')
		cursor_skip(&decoder.bytes, shape == 'e' ? 1 : 2);
	out->length = (uint8_t)(decoder.bytes.at - start);
	return shape != 'x' && !decoder.bytes.failed;
}

/* Without a REX prefix, byte registers 4 to 7 are the high halves of the first four. */
static unsigned bit_of(const struct x86_instruction *instruction, unsigned number, bool is_byte)
{
	return 1u << (is_byte && !instruction->rex ? number & 3 : number);
}

static unsigned rm_bit(const struct x86_instruction *instruction, bool is_byte)
{
	return instruction->is_memory ? 0 : bit_of(instruction, instruction->rm, is_byte);
}

static unsigned written_by_one_byte(const struct x86_instruction *instruction, bool is_64)
{
	const unsigned opcode = instruction->opcode, extension = instruction->reg & 7;
	const unsigned reg = bit_of(instruction, instruction->reg, !(opcode & 1));
	const unsigned rm = rm_bit(instruction, !(opcode & 1));
	const unsigned whole_reg = 1u << instruction->reg, ax = 1 << X86_AX, dx = 1 << X86_DX;

	switch (opcode) {
	case 0x00 ... 0x37:
		return (opcode & 7) < 2 ? rm : (opcode & 7) < 4 ? reg : ax;
	case 0x40 ... 0x4f:
	case 0x58 ... 0x5f:
	case 0x69:
	case 0x6b:
	case 0x8d:
	case 0xb8 ... 0xbf:
		return whole_reg;
	case 0x63:
		return is_64 ? whole_reg : 0;
	case 0x80 ... 0x83:
		return extension == 7 ? 0 : rm;
	case 0x86:
	case 0x87:
		return reg | rm;
	case 0x88:
	case 0x89:
	case 0x8f:
	case 0xc0:
	case 0xc1:
	case 0xc6:
	case 0xc7:
	case 0xd0 ... 0xd3:
		return rm;
	case 0x8a:
	case 0x8b:
		return reg;
	case 0x90 ... 0x97:
		return instruction->reg == X86_AX ? 0 : whole_reg | ax;
	case 0x98 ... 0x99:
	case 0x9f ... 0xa1:
	case 0xcd:
		return ax | dx;
	case 0xa4 ... 0xa7:
	case 0xaa ... 0xaf:
		return ax | 1 << X86_CX | 1 << X86_SI | 1 << X86_DI;
	case 0xb0 ... 0xb7:
		return bit_of(instruction, instruction->reg, true);
	case 0xe0 ... 0xe2:
		return 1 << X86_CX;
	case 0xf6:
	case 0xf7:
		return extension < 2 ? 0 : extension < 4 ? rm : ax | dx;
	case 0xfe:
	case 0xff:
		return extension < 2 ? rm : 0;
	default:
		return 0;
	}
}

unsigned x86_written(const struct x86_instruction *instruction, bool is_64)
{
	const unsigned reg = 1u << instruction->reg, rm = rm_bit(instruction, false);
	const unsigned ax_cx_dx = 1 << X86_AX | 1 << X86_CX | 1 << X86_DX;

	if (instruction->opcode < X86_MAP_0F)
		return written_by_one_byte(instruction, is_64);
	switch (instruction->opcode) {
	case X86_MAP_0F + 0x01:
	case X86_MAP_0F + 0x05:
	case X86_MAP_0F + 0x31:
		return ax_cx_dx;
	case X86_MAP_0F + 0xa2:
		return ax_cx_dx | 1 << X86_BX;
	case X86_MAP_0F + 0x2c ... X86_MAP_0F + 0x2d:
		return instruction->repeat ? reg : 0;
	case X86_MAP_0F + 0x40 ... X86_MAP_0F + 0x4f:
		return instruction->is_vector ? 0 : reg;
	case X86_MAP_0F + 0x7e:
		return instruction->repeat ? 0 : rm;
	case X86_MAP_0F + 0x90 ... X86_MAP_0F + 0x9f:
		if (instruction->is_vector)
			return instruction->opcode == X86_MAP_0F + 0x93 ? reg : 0;
		return rm_bit(instruction, true);
	case X86_MAP_0F + 0xba:
		return (instruction->reg & 7) == 4 ? 0 : rm;
	case X86_MAP_0F + 0xa4 ... X86_MAP_0F + 0xa5:
	case X86_MAP_0F + 0xab ... X86_MAP_0F + 0xad:
	case X86_MAP_0F + 0xb3:
	case X86_MAP_0F + 0xbb:
	case X86_MAP_0F3A + 0x14 ... X86_MAP_0F3A + 0x17:
		return rm;
	case X86_MAP_0F + 0xb0 ... X86_MAP_0F + 0xb1:
	case X86_MAP_0F + 0xc7:
		return rm | ax_cx_dx;
	case X86_MAP_0F + 0xc0 ... X86_MAP_0F + 0xc1:
		return rm | reg;
	case X86_MAP_0F + 0x50:
	case X86_MAP_0F + 0xaf:
	case X86_MAP_0F + 0xb6 ... X86_MAP_0F + 0xb8:
	case X86_MAP_0F + 0xbc ... X86_MAP_0F + 0xbf:
	case X86_MAP_0F + 0xc5:
	case X86_MAP_0F + 0xc8 ... X86_MAP_0F + 0xcf:
	case X86_MAP_0F + 0xd7:
	case X86_MAP_0F38 + 0xf0 ... X86_MAP_0F38 + 0xf2:
	case X86_MAP_0F38 + 0xf5 ... X86_MAP_0F38 + 0xf7:
	case X86_MAP_0F3A + 0xf0:
		return reg;
	default:
		return 0;
	}
}

struct instruction x86_flow(const struct x86_instruction *instruction, uint64_t address, bool is_64)
{
	const unsigned extension = instruction->reg & 7;
	struct instruction flow = { .length = instruction->length };

	switch (instruction->is_vector ? 0 : instruction->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case X86_MAP_0F + 0x80 ... X86_MAP_0F + 0x8f:
		flow.conditional = true;
		__attribute__((fallthrough));
	case 0xe8:
	case 0xe9:
	case 0xeb:
		flow.flow = instruction->opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
		flow.has_target = true;
		flow.target = (address + flow.length + (uint64_t)instruction->immediate) &
			      (is_64 ? UINT64_MAX : UINT32_MAX);
		break;
	case 0xff:
		if (extension >= 2 && extension <= 5)
			flow.flow = extension < 4 ? FLOW_CALL : FLOW_JUMP;
		break;
	case JMPABS:
		if (instruction->is_apx)
			flow.flow = FLOW_JUMP;
		break;
	case 0xc2:
	case 0xc3:
		flow.flow = FLOW_RETURN;
		break;
	case 0xca ... 0xcc:
	case 0xcf:
	case 0xea:
	case 0xf4:
	case X86_MAP_0F + 0x0b:
	case X86_MAP_0F + 0xb9:
	case X86_MAP_0F + 0xff:
		flow.flow = FLOW_TRAP;
		break;
	default:
		break;
	}
	return flow;
}

/* Prefixes need no trying, since a call is still one without them. */
bool x86_follows_call(const struct code *code, uint64_t address, bool is_64)
{
	static const uint8_t lengths[] = { 5, 2, 3, 6, 4, 7 };

	for (size_t i = 0; i < ARRAY_COUNT(lengths); i++) {
		const uint64_t start = address - lengths[i];
		struct x86_instruction instruction;

		if (x86_decode(code_cursor(code, start), is_64, &instruction) &&
		    instruction.length == lengths[i] &&
		    x86_flow(&instruction, start, is_64).flow == FLOW_CALL)
			return true;
	}
	return false;
}
