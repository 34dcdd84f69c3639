# Included at the start of ggml's project. Its kernels are all of llama.cpp that has to be fast.
add_compile_options(-O2)
# A fixed instruction set, so that the tests get the same answers on every machine.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    add_compile_options(-mavx2 -mfma -mf16c)
endif()
