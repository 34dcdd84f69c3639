# Included at the start of each of llama.cpp's projects. What it does at the end of the outermost halves
# the time of the build.
function(build_for_tests)
    target_compile_options(ggml-cpu PRIVATE -O2)
    target_compile_options(ggml-base PRIVATE $<$<COMPILE_LANGUAGE:C>:-O2>)
    # Most of these files take longer over their headers than over their own code.
    target_precompile_headers(llama PRIVATE <algorithm> <sstream> ${PROJECT_SOURCE_DIR}/src/llama-model.h)
endfunction()

if(PROJECT_IS_TOP_LEVEL)
    cmake_language(DEFER CALL build_for_tests)
endif()
