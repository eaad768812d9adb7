/* Opening, sharing and closing files, files in memory, and threads. */
#include <pthread.h>

#include "show.h"

static void test_sharing(void) {
    hid_t file = new_file("shared.h5"), reader = OK(H5Fopen("shared.h5", H5F_ACC_RDONLY, P0));
    FAILS(H5Fcreate("shared.h5", H5F_ACC_TRUNC, P0, P0));
    hid_t dataset = new_list(file, "list", H5T_NATIVE_INT, 2, P0, (int[]){1, 2});
    int values[2];
    OK(H5LTread_dataset_int(reader, "list", values));
    SHOW_ALL(values);
    SHOW(H5Fget_obj_count(reader, H5F_OBJ_ALL));
    SHOW(H5Fget_obj_count(reader, H5F_OBJ_ALL | H5F_OBJ_LOCAL));
    /* The dataset keeps the file open. */
    OK(H5Fclose(reader) | H5Fclose(file));
    OK(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, P0, (int[]){3, 4}));
    OK(H5Dclose(dataset));

    FAILS(H5Fcreate("shared.h5", H5F_ACC_EXCL, P0, P0));
    reader = OK(H5Fopen("shared.h5", H5F_ACC_RDONLY, P0));
    FAILS(H5Fopen("shared.h5", H5F_ACC_RDWR, P0));
    FAILS(H5Gcreate2(reader, "group", P0, P0, P0));
    OK(H5LTread_dataset_int(reader, "list", values));
    SHOW_ALL(values);
    OK(H5Fclose(reader));
}

static void test_empty_file(void) {
    fclose(fopen("empty.h5", "w"));
    FAILS(H5Fopen("empty.h5", H5F_ACC_RDONLY, P0));
    OK(H5Fclose(OK(H5Fopen("empty.h5", H5F_ACC_RDWR, P0))));
}

static void test_degrees(void) {
    hid_t access = OK(H5Pcreate(H5P_FILE_ACCESS));
    for (int degree = H5F_CLOSE_SEMI; degree <= H5F_CLOSE_STRONG; degree++) {
        OK(H5Pset_fclose_degree(access, degree));
        hid_t file = OK(H5Fopen("shared.h5", H5F_ACC_RDWR, access)), root = OK(H5Gopen2(file, "/", P0));
        SHOW(H5Fclose(file));
        SHOW(H5Iis_valid(root));
        if (degree == H5F_CLOSE_SEMI) OK(H5Gclose(root) < 0 ? -1 : H5Fclose(file));
    }
    OK(H5Pclose(access));
}

static void test_images(void) {
    hid_t access = OK(H5Pcreate(H5P_FILE_ACCESS));
    OK(H5Pset_fapl_core(access, 1024, 0));
    hid_t file = OK(H5Fcreate("memory", H5F_ACC_TRUNC, P0, access));
    OK(H5Dclose(new_list(file, "list", H5T_NATIVE_INT, 2, P0, (int[]){8, 9})));
    OK(H5Fflush(file, H5F_SCOPE_LOCAL));
    size_t len = OK(H5Fget_file_image(file, NULL, 0));
    void *image = malloc(len);
    OK(H5Fget_file_image(file, image, len));
    OK(H5Fclose(file) | H5Pclose(access));
    FAILS(H5Fis_accessible("memory", P0));
    /* The library now owns the image. */
    file = OK(H5LTopen_file_image(image, len, H5LT_FILE_IMAGE_OPEN_RW | H5LT_FILE_IMAGE_DONT_COPY));
    int values[2];
    OK(H5LTread_dataset_int(file, "list", values));
    OK(H5LTmake_dataset_int(file, "more", 1, LIST(2), values));
    SHOW_ALL(values);
    OK(H5Fclose(file));
}

static void test_settings(void) {
    for (int is_paged = 0; is_paged < 2; is_paged++) {
        hid_t given = OK(H5Pcreate(H5P_FILE_CREATE));
        if (is_paged) OK(H5Pset_file_space_strategy(given, H5F_FSPACE_STRATEGY_PAGE, 1, 1));
        if (is_paged) OK(H5Pset_file_space_page_size(given, 8192));
        hid_t file = OK(H5Fcreate("settings.h5", H5F_ACC_TRUNC, given, P0)), told = OK(H5Fget_create_plist(file));
        H5F_fspace_strategy_t strategy;
        hbool_t persists;
        hsize_t least_hole, page;
        size_t sizes[2];
        unsigned trees[3];
        OK(H5Pget_file_space_strategy(told, &strategy, &persists, &least_hole));
        OK(H5Pget_file_space_page_size(told, &page) | H5Pget_sizes(told, sizes, sizes + 1));
        OK(H5Pget_sym_k(told, trees, trees + 1) | H5Pget_istore_k(told, trees + 2));
        SHOW_ALL(LIST(strategy, persists, least_hole, page, sizes[0], sizes[1], trees[0], trees[1], trees[2]));
        OK(H5Pclose(given) | H5Pclose(told) | H5Fclose(file));
    }
}

void test_files(void) {
    test_settings();
    test_sharing();
    test_empty_file();
    test_degrees();
    test_images();
}

static void *count_up(void *name) {
    for (int round = 0; round < 20; round++) {
        hid_t file = OK(H5Fopen("threads.h5", H5F_ACC_RDWR, P0)), dataset = OK(H5Dopen2(file, name, P0));
        int count;
        read_all(dataset, H5T_NATIVE_INT, &count);
        OK(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, P0, &(int){count + 1}));
        OK(H5Dclose(dataset) | H5Fclose(file));
    }
    return NULL;
}

/* It prints nothing, since libhdf5 need not be safe for threads. */
void test_threads(void) {
    char *names[] = {"a", "b", "c", "d"};
    pthread_t threads[4];
    hid_t file = new_file("threads.h5");
    for (int n = 0; n < 4; n++) OK(H5Dclose(new_list(file, names[n], H5T_NATIVE_INT, 1, P0, NULL)));
    OK(H5Fclose(file));
    for (int n = 0; n < 4; n++) pthread_create(&threads[n], NULL, count_up, names[n]);
    for (int n = 0; n < 4; n++) pthread_join(threads[n], NULL);
    file = OK(H5Fopen("threads.h5", H5F_ACC_RDONLY, P0));
    for (int n = 0, count; n < 4; n++) OK(H5LTread_dataset_int(file, names[n], &count) < 0 || count != 20 ? -1 : 0);
    OK(H5Fclose(file));
}
