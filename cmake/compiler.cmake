set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# Fused multiply-adds would round clock conversions differently on ARM than on x86.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
# GCC limits how much inlining may grow a unit, and so stops inlining even push_back in a large one.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=300>
                    $<$<CXX_COMPILER_ID:GNU>:--param=max-inline-insns-auto=30>)
