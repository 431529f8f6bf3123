"""make_v8.py INDEX < SOURCES: writes an input for tests/fuzz/v8_frames.c, for that row of versions[].

The sources are that file and runtime/v8/layout.[ch].
"""
import collections
import re
import struct
import sys

PAGE = 256 * 1024
SIZE = 8192  # it divides a page, so every page's header is at offset 0
INTERPRETER = 5 * 16 + 8

index, sources = int(sys.argv[1]), sys.stdin.read()
row = re.findall(r"\{ \.major = .*?\}", sources, re.S)[index]
version = collections.defaultdict(int, {k: int(v) for k, v in re.findall(r"\.(\w+) = (\d+)", row)})
at = {name: int(value) for name, value in re.findall(r"\[V8_(\w+)\] = (\d+)", sources)}
types = re.findall(r"^\tV8_TYPE_(\w+),", sources, re.M)
memory = bytearray(128)


def words(*values):
    return struct.pack(f"<{len(values)}q", *values)


def add(data):
    memory.extend(bytes(-len(memory) % 16) + data)
    return PAGE + len(memory) - len(data)


def put(address, value):
    memory[address - PAGE:address - PAGE + 8] = words(value)


def small(value):
    return value << 32


def new(kind, fields, tail=b""):
    """`kind` is a string's type or a name, and `fields` are by offset."""
    number = 128 + types.index(kind) if kind in types else kind
    body = [add(words(meta, number << 32)) + 1] + [0] * (max(fields) // 8)
    for offset, value in fields.items():
        body[offset // 8] |= value << offset % 8 * 8
    return add(words(*body) + tail) + 1


def string(text):
    return new(8, {12: len(text)}, text.encode())


def byte_array(data):
    return new("BYTES", {8: small(len(data))}, bytes(data))


def array(*values):
    return new(255, {8: small(len(values))}, words(*values))


def code(tier, data, positions, tail=b""):
    """Returns the address of its 32 bytes of instructions, which jump to the first exit."""
    fields = {version["code_data"]: data, version["code_positions"]: positions,
              version["code_flags"]: at["BASELINE_KIND"] + tier, version["code_size"]: 32}
    whole = new("CODE", {32: 0, **fields})
    if not index:
        return whole - 1 + at["INSTRUCTIONS_START"]
    header = new("INSTRUCTIONS", {8: whole}, bytes.fromhex("7416 7414 c3").ljust(32, b"\0") + tail)
    put(whole - 1 + 32, header)
    return header - 1 + at["INSTRUCTIONS_START"]


meta = add(bytes(16)) + 1
put(meta - 1, meta)
put(PAGE + 8, PAGE)
put(PAGE + version["page_heap"], add(bytes(56) + words(1 << 32) + bytes(8 + 128 * 8)))

script = new("SCRIPT", {at["SCRIPT_SOURCE"]: string("a\nb\r\nc"), 64: small(1),
                        at["SCRIPT_NAME"]: new(9, {12: 15, 16: string("file:///"), 24: string("a%20.js")})})
scope = new("SCOPE_INFO", {8: small(1 << 12), 32: string("f"), 48: small(1), 56: small(5)})
positions = byte_array([0, 4, 4, 8])
bytecode = new("BYTECODE", {8: small(4), version["bytecode_positions"]: positions, 40: 0}, b"\5\0\5\0")
shared = new("SHARED", {8: bytecode, at["SHARED_NAME"]: scope, at["SHARED_SCRIPT"]: script})
function = new(255, {at["FUNCTION_SHARED"]: shared})

# An exit for a check and one for a call, whose translation has a frame that is inlined into another.
frame = [1, 2, 0, 0] + [0] * (index == 3)
translations = byte_array([14 if index == 3 else 12, 0, 4, 4] + 2 * frame)
deopt = array(translations, *[0] * (1 + version["deopt_shift"]), array(shared), 0, 0, small(1), shared,
              byte_array(words(4, 0)), small(24), small(1), small(1), *[0, 0, small(8)] * 2)
safepoints = (bytes(version["safepoint_count"]) + struct.pack("<II", 1, 1 | 1 << 4 | 1 << 7)).ljust(16, b"\0")
pcs = [code(0, bytecode, byte_array([4, 8, 8])) + 8, code(1, deopt, 0, safepoints + bytes([8, 1, 25, 0])) + 8,
       code(2, deopt, byte_array([0, 4, 8, 0x80, 0x80, 0x80, 0x80, 0x10])) + 8, INTERPRETER, 0]

sp = add(b"") - PAGE
for pc in pcs[1:]:
    add(words(0, small(at["BYTECODE_DATA"] + 1), bytecode, 1, function, function, len(memory) + 112, pc))
sys.stdout.buffer.write(struct.pack("<BBIHH", index, 0, pcs[0], sp, sp + 48) + memory.ljust(SIZE, b"\0"))
