/* The helpers, the errors and the identifiers. */
#include "show.h"

hid_t expect(hid_t result, int should_succeed, const char *call, const char *file, int line) {
    if ((result >= 0) == should_succeed) return result;
    fprintf(stderr, "%s:%d: %s has %s\n", file, line, call, should_succeed ? "failed" : "not failed");
    H5Eprint2(H5E_DEFAULT, stderr);
    exit(1);
}

hid_t new_file(const char *name) { return OK(H5Fcreate(name, H5F_ACC_TRUNC, P0, P0)); }

hid_t new_list(hid_t group, const char *name, hid_t type, hsize_t len, hid_t creation, const void *values) {
    hid_t space = OK(H5Screate_simple(1, &len, NULL));
    hid_t dataset = OK(H5Dcreate2(group, name, type, space, P0, creation, P0));
    if (values) OK(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, P0, values));
    OK(H5Sclose(space));
    return dataset;
}

void read_all(hid_t dataset, hid_t type, void *values) { OK(H5Dread(dataset, type, H5S_ALL, H5S_ALL, P0, values)); }

static herr_t count_failure(hid_t stack, void *count) { return ++*(int *)count; }

static herr_t show_record(unsigned depth, const H5E_error2_t *record, void *data) {
    printf("%u: %s:%u: %s\n", depth, record->func_name, record->line, record->desc);
    return 0;
}

static void test_errors(void) {
    int failures = 0;
    OK(H5Eset_auto2(H5E_DEFAULT, count_failure, &failures));
    FAILS(H5Fopen("missing.h5", H5F_ACC_RDONLY, P0));
    SHOW(H5Eget_num(H5E_DEFAULT) > 0);
    H5E_BEGIN_TRY { FAILS(H5Dclose(12345)); } H5E_END_TRY
    SHOW(failures);
    OK(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    SHOW(H5Tget_size(H5T_NATIVE_INT));
    SHOW(H5Eget_num(H5E_DEFAULT));

    hid_t class = OK(H5Eregister_class("mine", "program", "1")), stack = OK(H5Ecreate_stack());
    hid_t major = OK(H5Ecreate_msg(class, H5E_MAJOR, "large")), minor = OK(H5Ecreate_msg(class, H5E_MINOR, "small"));
    OK(H5Epush2(stack, "a.c", "inner", 1, class, major, minor, "%d of %s, %.1f", 3, "them", 0.5));
    OK(H5Epush2(stack, "a.c", "outer", 2, class, major, minor, "plain"));
    OK(H5Ewalk2(stack, H5E_WALK_DOWNWARD, show_record, NULL));
    OK(H5Epop(stack, 1));
    OK(H5Ewalk2(stack, H5E_WALK_UPWARD, show_record, NULL));
    OK(H5Eclose_stack(stack) | H5Eclose_msg(major) | H5Eclose_msg(minor) | H5Eunregister_class(class));
}

static void test_identifiers(void) {
    hid_t space = OK(H5Screate(H5S_SCALAR));
    SHOW(H5Iinc_ref(space));
    OK(H5Sclose(space));
    SHOW(H5Iget_type(space));
    SHOW(H5Idec_ref(space));
    SHOW(H5Iis_valid(space));
    SHOW(H5Iget_type(space));
    SHOW(H5Tget_size(space));
    SHOW(H5Tget_class(-1));
    FAILS(H5Sclose(space));
    FAILS(H5Tclose(H5T_NATIVE_INT));
    FAILS(H5Tset_size(H5T_C_S1, 4));
    FAILS(H5Screate_simple(33, LIST(1), NULL));
    FAILS(H5Screate_simple(1, NULL, NULL));
    FAILS(H5Screate_simple(1, LIST(4), LIST(3)));
    FAILS(H5Fopen(NULL, H5F_ACC_RDONLY, P0));
    FAILS(H5Pset_deflate(H5P_DATASET_CREATE_DEFAULT, 10));
}

int main(int count, char **arguments) {
    test_errors();
    test_identifiers();
    test_conversions();
    test_elements();
    test_objects();
    test_files();
    if (count > 1 && !strcmp(arguments[1], "threads")) test_threads();
    SHOW(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET | H5F_OBJ_GROUP | H5F_OBJ_ATTR));
    /* The library has to save this file by itself. */
    new_list(new_file("left_open.h5"), "numbers", H5T_NATIVE_INT, 3, P0, (int[]){1, 2, 3});
}
