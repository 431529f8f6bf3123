"""make_memory.py MINOR < LAYOUT: writes an input for tests/fuzz/python_frames.c."""
import sys

minor = int(sys.argv[1])
at = {name: int(offset) for name, offset in map(str.split, sys.stdin)}
memory = bytearray(2560)
INTERPRETER, THREAD, INNER, OUTER, CODE, NAME, TABLE, TYPES = 64, 160, 528, 656, 784, 1024, 1120, 1200
STACK = len(memory) - 512
CALLS = [STACK + 64, STACK + 192]  # in native frames 1 and 3


def put(address, **fields):
    for name, value in fields.items():
        if isinstance(value, int):
            value = value.to_bytes(8, "little").rstrip(b"\0")
        memory[address + at[name]:address + at[name] + len(value)] = value


for index, (address, name) in enumerate([(CODE, b"code"), (NAME, b"str"), (TABLE, b"bytes")]):
    put(address, object_type=TYPES + 64 * index)
    put(TYPES + 64 * index, type_name=TYPES + 64 * index + 40)
    memory[TYPES + 64 * index + 40:TYPES + 64 * index + 40 + len(name)] = name
put(0, runtime_interpreters=INTERPRETER)
put(INTERPRETER, interpreter_threads=THREAD)
put(THREAD, thread_handle=8)
put(CODE, object_size=9, code_first_line=5, code_name=NAME, code_file=NAME, code_lines=TABLE)
put(NAME, string_length=1, string_state=0x64, string_ascii_data=b"f")
put(TABLE, object_size=6, bytes_data=b"\xe8\x02\xf7\x04\x00\x00")
for frame in INNER, OUTER:
    put(frame, frame_code=CODE, frame_instruction=4 + (minor >= 11) * (CODE + at["code_instructions"]))
if minor >= 13:
    chain = [INNER, CALLS[0], OUTER, CALLS[1]]
    for frame, previous in zip(chain, chain[1:] + [0]):
        put(frame, frame_previous=previous, frame_owner=3 * (frame in CALLS))
else:
    put(INNER, frame_previous=OUTER)
    for call, previous, frame in zip(CALLS, [CALLS[1], THREAD + at["thread_root_cframe"]], [INNER, OUTER]):
        put(call, cframe_previous=previous)
        put(call, cframe_frame=frame)
if minor in (10, 11, 12):
    put(THREAD, thread_cframe=CALLS[0])
if minor not in (11, 12):
    put(THREAD, thread_frame=INNER)
sys.stdout.buffer.write(bytes([minor - 9, 0, 0b1010, 0]) + memory)
