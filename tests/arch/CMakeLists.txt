smx_test(arch_test SOURCES *.cpp LINK smx_arch)
