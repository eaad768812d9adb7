/* These files make one program, which prints what each call gives. It has to print the same on libhdf5 and on arrayio.
   `cargo xtask check c-interface` builds and runs it. */
#include <hdf5.h>
#include <hdf5_hl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define P0 H5P_DEFAULT
#define LIST(...) ((hsize_t[]){__VA_ARGS__})

#define SHOW(value) printf("%s = %lld\n", #value, (long long)(value))
#define SHOW_TEXT(text) printf("%s = \"%s\"\n", #text, (text) ? (const char *)(text) : "(null)")
#define SHOW_ALL(array)                                                                                                \
    do {                                                                                                               \
        printf("%s =", #array);                                                                                        \
        for (size_t n = 0; n < sizeof(array) / sizeof(*(array)); n++) printf(" %.17g", (double)(array)[n]);            \
        puts("");                                                                                                      \
    } while (0)

/* Ends the program unless the call succeeds, or unless it fails. */
#define OK(call) expect((call), 1, #call, __FILE__, __LINE__)
#define FAILS(call) expect((call), 0, #call, __FILE__, __LINE__)

hid_t expect(hid_t result, int should_succeed, const char *call, const char *file, int line);
hid_t new_file(const char *name);
/* A dataset with one axis, which gets `values` unless that is null. */
hid_t new_list(hid_t group, const char *name, hid_t type, hsize_t len, hid_t creation, const void *values);
void read_all(hid_t dataset, hid_t type, void *values);

void test_conversions(void), test_elements(void), test_files(void), test_objects(void), test_threads(void);
