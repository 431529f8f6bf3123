"""make_jvm.py VERSION < runtime/hotspot/layout.c: writes an input for tests/fuzz/hotspot_frames.c."""
import collections
import re
import struct
import sys

version = int(sys.argv[1])
memory = bytearray(128)  # the symbols


def add(data, alignment=8):
    memory.extend(bytes(-len(memory) % alignment))
    memory.extend(data)
    return len(memory) - len(data)


def words(*values):
    return struct.pack(f"<{len(values)}q", *values)


def text(value):
    return add(value.encode() + b"\0", 1)


def put(address, **fields):
    for name, value in fields.items():
        if name in at:
            memory[address + at[name]:address + at[name] + 8] = words(value)
    return address


def new(kind, tail=b"", **fields):
    return put(add(bytes(sizes[kind]) + tail), **fields)


def symbol(name):
    return put(add(bytes(8) + name.encode()), STRING_LENGTH=len(name))


# Each field gets a word of its own.
at, sizes, fields, types = {}, collections.Counter(), [], []
ROW = r'\{ (\w+), "(.+?)", "(.*?)"(?:, \d)?(?:, \.(since|until) = (\d+))? \}'
for field, kind, name, bound, limit in re.findall(ROW, sys.stdin.read()):
    if (bound == "since" and version < int(limit)) or (bound == "until" and version > int(limit)):
        continue
    group = "blob" if field.startswith(("BLOB", "NMETHOD")) else field.split("_")[0]
    if not name:
        types.append((kind, field.split("_")[2]))
    elif group == "VM":
        at[field] = add(bytes(8))
    else:
        at[field] = sizes[group]
        sizes[group] += 16 if field in ("CODE_HEAP_MEMORY", "CODE_HEAP_SEGMENT_MAP") else 8
    if name:
        fields.append(words(text(kind), text(name), at[field]))
type_table = add(b"".join([words(text(kind), sizes[group]) for kind, group in types]) + bytes(8))
memory[8:96] = words(add(b"".join(fields) + bytes(8)), 24, 0, 8, 0, 16, 16, type_table, 16, 0, 8)


def packed(*numbers):
    return bytes(number + (version >= 20) for number in numbers)


pool = new("POOL", words(0, symbol("run"), symbol("A.java")), POOL_LENGTH=3, POOL_SOURCE=2,
           POOL_CLASS=new("CLASS", CLASS_NAME=symbol("p/A"), CLASS_SOURCE=2))
body = new("BODY", bytes(8) + b"\xff" + packed(0, 20) + b"\x21\0", BODY_POOL=pool, BODY_FLAGS=1,
           BODY_SIZE=sizes["BODY"] // 8 + 2, BODY_CODE_SIZE=8, BODY_NAME=1)
method = new("METHOD", METHOD_BODY=body)
name, descriptions = text("nmethod"), [text("method entry point"), text("return entry points")]

# The code cache: a compiled method with a loop and a call, and then the interpreter.
start = add(words(1), 128)
blob = new("blob")
code = add(bytes.fromhex("554883ec10 8500 ffc9 75fa e800000000 4883c410 5d c3"))
metadata = add(words(method))
scopes = add(packed(0, 0, 1, 1, 1, 1, 5))
pcs = add(words(-1, 0, 5, 4, 16, 4, 99, 0))
end = len(memory)
put(blob, BLOB_NAME=name, BLOB_CODE=code, BLOB_CODE_OFFSET=code - blob, BLOB_FRAME_SIZE=4,
    BLOB_DATA_OFFSET=metadata - blob, BLOB_FRAME_COMPLETE=5, BLOB_MUTABLE_DATA=metadata,
    BLOB_MUTABLE_SIZE=8, NMETHOD_METHOD=method, NMETHOD_ENTRY=code, NMETHOD_SCOPES=scopes,
    NMETHOD_STUB_OFFSET=metadata - blob, NMETHOD_METADATA_OFFSET=metadata - blob,
    NMETHOD_PCS_OFFSET=0 if version >= 25 else pcs - blob, NMETHOD_DEPENDENCIES_OFFSET=end - blob,
    NMETHOD_IMMUTABLE_DATA=pcs, NMETHOD_SCOPES_OFFSET=end - pcs, NMETHOD_IMMUTABLE_SIZE=end - pcs + 8)
add(memory[scopes:pcs])
codelets = [new("CODELET", bytes.fromhex("5055488bec000000"), CODELET_SIZE=24, CODELET_DESCRIPTION=description)
            for description in descriptions]
limit = len(memory)
heap = add(words(start, limit, add(bytes(range(8))), 0, 7))
put(0, VM_VERSION=version, VM_HEAP=new("HEAP"),
    VM_CODE_HEAPS=new("ARRAY", ARRAY_LENGTH=1, ARRAY_DATA=add(words(heap))),
    VM_INTERPRETER=new("QUEUE", QUEUE_BUFFER=codelets[0], QUEUE_END=48, QUEUE_LIMIT=48))

sp = add(bytes(8 * 20))
fp = sp + 8 * 16
memory[sp:sp + 64] = words(0, 0, 0, code + 16, 0, 0, fp, codelets[1] + 16)
memory[fp - 64:fp] = words(body + sizes["BODY"], 0, 0, 0, 0, method, sp, fp + 16)
sys.stdout.buffer.write(struct.pack("<BHHH", 0, code + 7, sp, fp) + memory)
