#include <gtest/gtest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  // The same cases on every run. Set RC_PARAMS="seed=N max_success=N" to try others.
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
