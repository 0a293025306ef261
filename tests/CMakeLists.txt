# Built only on request (the preset "tests"), so that the demo does not wait for them.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

add_executable(unit-tests EXCLUDE_FROM_ALL unit/profile_test.cpp unit/table_test.cpp unit/units_test.cpp)
target_link_libraries(unit-tests PRIVATE perfloom_io perfloom_report GTest::gtest_main rapidcheck)
set_target_properties(unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
