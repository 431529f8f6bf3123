include $(BR2_EXTERNAL_CGPROF_PATH)/package/cgprof/cgprof.mk
