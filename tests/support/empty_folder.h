/* Running a test in an empty current folder, which is removed afterwards. */
#ifndef VIC_TESTS_EMPTY_FOLDER_H
#define VIC_TESTS_EMPTY_FOLDER_H

#include "tests/support/testing.h"

#define test_in_empty_folder(test) \
    cmocka_unit_test_setup_teardown(test, enter_empty_folder, leave_empty_folder)
int enter_empty_folder(void **state);
int leave_empty_folder(void **state);

/* The names in a folder, hidden ones too, sorted and each followed by a space. Valid until the next
   call. */
const char *folder_listing(const char *folder);

void put_file(const char *path, const char *text);

/* The whole file with a 0 after it, which the caller frees. `size` may be NULL. */
char *file_contents(const char *path, size_t *size);

/* Makes writing past `bytes` in any file fail, as on a full disk; 0 lifts the limit. */
void limit_file_size(size_t bytes);

#endif
