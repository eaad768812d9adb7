/* Selections, storage and filters. */
#include "show.h"

static void test_selections(hid_t file) {
    hid_t space = OK(H5Screate_simple(2, LIST(4, 6), LIST(H5S_UNLIMITED, 6)));
    hid_t memory = OK(H5Screate_simple(1, LIST(24), NULL));
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    FAILS(H5Dcreate2(file, "grid", H5T_STD_I32BE, space, P0, creation, P0));
    OK(H5Pset_chunk(creation, 2, LIST(3, 4)) | H5Pset_shuffle(creation) | H5Pset_deflate(creation, 4));
    OK(H5Pset_fletcher32(creation) | H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &(double){-2.5}));
    hid_t dataset = OK(H5Dcreate2(file, "grid", H5T_STD_I32BE, space, P0, creation, P0));
    int values[24], all[30];
    for (int n = 0; n < 24; n++) values[n] = n;
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, LIST(0, 0), LIST(2, 3), LIST(2, 2), LIST(1, 2)));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_XOR, LIST(0, 1), NULL, LIST(2, 2), NULL));
    SHOW(H5Sget_select_npoints(space));
    FAILS(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, P0, values));
    OK(H5Sselect_hyperslab(memory, H5S_SELECT_SET, LIST(1), LIST(2), LIST(10), NULL));
    OK(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, P0, values) | H5Dset_extent(dataset, LIST(5, 6)));
    FAILS(H5Dset_extent(dataset, LIST(5, 7)));
    read_all(dataset, H5T_NATIVE_INT, all);
    SHOW_ALL(all);

    OK(H5Sselect_elements(space, H5S_SELECT_SET, 2, LIST(2, 4, 0, 0)));
    OK(H5Sselect_elements(space, H5S_SELECT_PREPEND, 1, LIST(1, 1)));
    OK(H5Sselect_elements(memory, H5S_SELECT_SET, 3, LIST(23, 0, 5)));
    OK(H5Dread(dataset, H5T_NATIVE_INT, memory, space, P0, values));
    SHOW_ALL(values);
    OK(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, space, P0, values));
    SHOW_ALL(values);
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, LIST(0, 5), NULL, LIST(1, 3), NULL));
    SHOW(H5Sselect_valid(space));
    FAILS(H5Dread(dataset, H5T_NATIVE_INT, memory, space, P0, values));
    FAILS(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, P0, NULL));
    OK(H5Sselect_hyperslab(space, H5S_SELECT_SET, LIST(0, 0), NULL, LIST(0, 3), NULL));
    SHOW(H5Sget_select_type(space));

    hsize_t count;
    OK(H5Dflush(dataset) | H5Dget_num_chunks(dataset, H5S_ALL, &count));
    SHOW(count);
    hid_t stored = OK(H5Dget_create_plist(dataset));
    for (unsigned n = 0; n < 3; n++) {
        unsigned flags, options[2] = {0};
        char name[16];
        SHOW(H5Pget_filter2(stored, n, &flags, &(size_t){2}, options, sizeof name, name, NULL));
        printf("%s %u %u\n", name, flags, options[0]);
    }
    OK(H5Pclose(stored) | H5Dclose(dataset) | H5Pclose(creation) | H5Sclose(space) | H5Sclose(memory));
}

enum { XOR = 400 };

static herr_t choose_key(hid_t creation, hid_t type, hid_t chunk) {
    unsigned key = H5Tget_size(type) + H5Sget_simple_extent_npoints(chunk);
    return H5Pmodify_filter(creation, XOR, H5Z_FLAG_MANDATORY, 1, &key);
}

static size_t xor(unsigned flags, size_t count, const unsigned key[], size_t len, size_t *room, void **bytes) {
    for (size_t n = 0; n < len; n++) ((char *)*bytes)[n] ^= key[0];
    return len;
}

static void test_own_filter(hid_t file) {
    OK(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, XOR, 1, 1, "xor", NULL, choose_key, xor}));
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_chunk(creation, 1, LIST(4)) | H5Pset_filter(creation, XOR, H5Z_FLAG_MANDATORY, 0, NULL));
    char values[] = {1, 2, 3, 4, 5, 6, 7, 8}, chunk[4];
    OK(H5Dclose(new_list(file, "xor", H5T_NATIVE_CHAR, 8, creation, values)));
    hid_t dataset = OK(H5Dopen2(file, "xor", P0));
    OK(H5DOread_chunk(dataset, P0, LIST(4), &(uint32_t){0}, chunk) | H5Dwrite_chunk(dataset, P0, 0, LIST(0), 4, chunk));
    SHOW_ALL(chunk);
    read_all(dataset, H5T_NATIVE_CHAR, values);
    SHOW_ALL(values);
    /* Readers that lack the filter are to read the rest of the file. */
    OK(H5Dclose(dataset) | H5Pclose(creation) | H5Ldelete(file, "xor", P0));
}

/* h5repack leaves out the elements of a dataset that is said to have no storage. */
static void show_storage(hid_t dataset) {
    H5D_space_status_t status;
    OK(H5Dget_space_status(dataset, &status));
    SHOW(status);
    SHOW(H5Dget_storage_size(dataset));
}

static void test_external(hid_t file) {
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_external(creation, "outside.bin", 0, 100));
    hid_t dataset = new_list(file, "external", H5T_NATIVE_INT, 2, creation, (int[]){1, 2});
    show_storage(dataset);
    OK(H5Dclose(dataset) | H5Pclose(creation));
}

static void test_virtual(hid_t file) {
    hid_t other = new_file("source.h5"), source = new_list(other, "part", H5T_NATIVE_INT, 2, P0, (int[]){5, 6});
    hid_t whole = OK(H5Screate_simple(1, LIST(5), NULL)), part = OK(H5Dget_space(source));
    hid_t creation = OK(H5Pcreate(H5P_DATASET_CREATE));
    OK(H5Pset_fill_value(creation, H5T_NATIVE_INT, &(int){-1}));
    for (hsize_t start = 0; start < 4; start += 3) {
        OK(H5Sselect_hyperslab(whole, H5S_SELECT_SET, &start, NULL, LIST(2), NULL));
        OK(H5Pset_virtual(creation, whole, start ? "missing.h5" : "source.h5", "part", part));
    }
    hid_t dataset = new_list(file, "virtual", H5T_NATIVE_INT, 5, creation, NULL);
    int values[5];
    read_all(dataset, H5T_NATIVE_INT, values);
    SHOW_ALL(values);
    show_storage(dataset);
    OK(H5Dclose(dataset) | H5Dclose(source) | H5Pclose(creation) | H5Sclose(whole) | H5Sclose(part) | H5Fclose(other));
}

static void test_packet_table(hid_t file) {
    hid_t table = OK(H5PTcreate(file, "packets", H5T_NATIVE_INT, 2, P0));
    int values[] = {4, 5, 6};
    OK(H5PTappend(table, 3, values) | H5PTappend(table, 2, values) | H5PTread_packets(table, 2, 3, values));
    SHOW_ALL(values);
    OK(H5PTclose(table));
}

void test_elements(void) {
    hid_t file = new_file("elements.h5");
    test_selections(file);
    test_own_filter(file);
    test_external(file);
    test_virtual(file);
    test_packet_table(file);
    OK(H5Fclose(file));
}
