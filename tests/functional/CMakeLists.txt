smx_test(functional_test SOURCES *.cpp ../support/sc_main.cpp LINK smx_functional smx_chip smx_sc_sm smx_program)
