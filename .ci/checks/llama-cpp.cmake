# Included at the start of each of llama.cpp's projects. The targets exist only at the end of the outermost.
function(build_for_tests)
    # The kernels and the code that quantises are all that has to be fast.
    target_compile_options(ggml-cpu PRIVATE -O2)
    target_compile_options(ggml-base PRIVATE $<$<COMPILE_LANGUAGE:C>:-O2>)
    # Most of these files take longer over their headers than over their own code.
    target_precompile_headers(llama PRIVATE <algorithm> <sstream> ${PROJECT_SOURCE_DIR}/src/llama-model.h)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
    cmake_language(DEFER CALL build_for_tests)
endif()
