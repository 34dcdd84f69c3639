# Included at the start of ggml's project. Its kernels are all of llama.cpp that has to be fast.
add_compile_options(-O2)
