smx_test(assembly_test SOURCES *.cpp LINK smx_assembly)
