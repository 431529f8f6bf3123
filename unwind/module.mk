libunwinder_a_SOURCES += \
	unwind/libunwind.h \
	unwind/stage.h
