libruntime_a_SOURCES += \
	runtime/call_order.c runtime/call_order.h \
	runtime/capture.h \
	runtime/go/go.c runtime/go/go.h \
	runtime/hotspot/code_cache.c runtime/hotspot/code_cache.h \
	runtime/hotspot/epochs.c runtime/hotspot/epochs.h \
	runtime/hotspot/frames.c runtime/hotspot/frames.h \
	runtime/hotspot/hotspot.c runtime/hotspot/hotspot.h \
	runtime/hotspot/interpreter.c runtime/hotspot/interpreter.h \
	runtime/hotspot/jvm.h \
	runtime/hotspot/layout.c runtime/hotspot/layout.h \
	runtime/hotspot/methods.c runtime/hotspot/methods.h \
	runtime/hotspot/scopes.c runtime/hotspot/scopes.h \
	runtime/hotspot/sites.c runtime/hotspot/sites.h \
	runtime/interleave.c runtime/interleave.h \
	runtime/jit.c runtime/jit.h \
	runtime/jit_guide.c runtime/jit_guide.h \
	runtime/lua/bytecode.c runtime/lua/bytecode.h \
	runtime/lua/calls.c runtime/lua/calls.h \
	runtime/lua/frames.c runtime/lua/frames.h \
	runtime/lua/layout.c runtime/lua/layout.h \
	runtime/lua/loaded.c runtime/lua/loaded.h \
	runtime/lua/lua.c runtime/lua/lua.h \
	runtime/lua/luajit.c runtime/lua/luajit.h \
	runtime/lua/process.c runtime/lua/process.h \
	runtime/lua/proto.c runtime/lua/proto.h \
	runtime/lua/states.c runtime/lua/states.h \
	runtime/processes.c runtime/processes.h \
	runtime/python/code.c runtime/python/code.h \
	runtime/python/frames.c runtime/python/frames.h \
	runtime/python/layout.c runtime/python/layout.h \
	runtime/python/lines.c runtime/python/lines.h \
	runtime/python/methods.c runtime/python/methods.h \
	runtime/python/process.h \
	runtime/python/python.c runtime/python/python.h \
	runtime/python/threads.c runtime/python/threads.h \
	runtime/reader.c runtime/reader.h \
	runtime/runtime.c runtime/runtime.h \
	runtime/snapshot.c runtime/snapshot.h \
	runtime/waiter.c runtime/waiter.h

libruntime_a_SOURCES += \
	runtime/v8/builtins.c runtime/v8/builtins.h \
	runtime/v8/code.c runtime/v8/code.h \
	runtime/v8/frames.c runtime/v8/frames.h \
	runtime/v8/functions.c runtime/v8/functions.h \
	runtime/v8/heap.c runtime/v8/heap.h \
	runtime/v8/isolate.c runtime/v8/isolate.h \
	runtime/v8/layout.c runtime/v8/layout.h \
	runtime/v8/objects.c runtime/v8/objects.h \
	runtime/v8/positions.c runtime/v8/positions.h \
	runtime/v8/translation.c runtime/v8/translation.h \
	runtime/v8/v8.c runtime/v8/v8.h

check_PROGRAMS += tests/runtime/layout tests/runtime/whole_system
program_tests += tests/runtime/java.bats tests/runtime/node.bats tests/runtime/python.bats
program_tests += tests/runtime/lua.bats
EXTRA_DIST += tests/runtime/programs tests/runtime/run-versions tests/runtime/stacks.bash
