/* Types, and the conversions between them. */
#include "show.h"

static hid_t string(size_t size, H5T_str_t padding) {
    hid_t type = OK(H5Tcopy(H5T_C_S1));
    OK(H5Tset_size(type, size) | H5Tset_strpad(type, padding));
    return type;
}

static void test_numbers(hid_t file) {
    double doubles[] = {-1e300, -200.9, -0.9, 2.9, 7e4, 1e300};
    hid_t dataset = new_list(file, "numbers", H5T_NATIVE_DOUBLE, 6, P0, doubles);
    signed char bytes[6];
    unsigned short shorts[6];
    float floats[6];
    read_all(dataset, H5T_NATIVE_SCHAR, bytes);
    read_all(dataset, H5T_STD_U16LE, shorts);
    read_all(dataset, H5T_NATIVE_FLOAT, floats);
    SHOW_ALL(bytes);
    SHOW_ALL(shorts);
    SHOW_ALL(floats);
    FAILS(H5Dread(dataset, H5T_C_S1, H5S_ALL, H5S_ALL, P0, bytes));
    OK(H5Dclose(dataset));

    hid_t narrow = OK(H5Tcopy(H5T_STD_I16BE));
    OK(H5Tset_precision(narrow, 10) | H5Tset_offset(narrow, 3));
    dataset = new_list(file, "narrow", narrow, 4, P0, NULL);
    long longs[] = {-100000, -5, 511, 512};
    OK(H5Dwrite(dataset, H5T_NATIVE_LONG, H5S_ALL, H5S_ALL, P0, longs));
    read_all(dataset, H5T_NATIVE_LONG, longs);
    SHOW_ALL(longs);
    OK(H5Tconvert(H5T_NATIVE_LONG, H5T_NATIVE_UCHAR, 4, longs, NULL, P0));
    SHOW(((unsigned char *)longs)[2]);
    OK(H5Dclose(dataset) | H5Tclose(narrow));
}

static void test_strings(hid_t file) {
    hid_t spaced = string(6, H5T_STR_SPACEPAD), cut = string(4, H5T_STR_NULLTERM), any = string(H5T_VARIABLE, 0);
    hid_t dataset = new_list(file, "fixed", spaced, 2, P0, "ab    abcdef");
    char fixed[8];
    read_all(dataset, cut, fixed);
    SHOW_ALL(fixed);
    OK(H5Dclose(dataset));

    char *texts[] = {"one", "", NULL};
    dataset = new_list(file, "texts", any, 3, P0, texts);
    hid_t space = OK(H5Dget_space(dataset));
    read_all(dataset, any, texts);
    for (int n = 0; n < 3; n++) SHOW_TEXT(texts[n]);
    SHOW(H5Tget_class(any));
    SHOW(H5Tget_size(any));
    SHOW(H5Tdetect_class(any, H5T_VLEN));
    OK(H5Treclaim(any, space, P0, texts));
    OK(H5Dclose(dataset) | H5Sclose(space) | H5Tclose(spaced) | H5Tclose(cut) | H5Tclose(any));
}

typedef struct {
    char flag;
    char *name;
    hvl_t list;
    short pair[2];
} Record;

static void test_records(hid_t file) {
    hid_t text = string(H5T_VARIABLE, 0), list = OK(H5Tvlen_create(H5T_NATIVE_INT));
    hid_t pair = OK(H5Tarray_create2(H5T_NATIVE_SHORT, 1, LIST(2)));
    hid_t record = OK(H5Tcreate(H5T_COMPOUND, sizeof(Record)));
    OK(H5Tinsert(record, "flag", HOFFSET(Record, flag), H5T_NATIVE_CHAR));
    OK(H5Tinsert(record, "name", HOFFSET(Record, name), text));
    OK(H5Tinsert(record, "list", HOFFSET(Record, list), list));
    OK(H5Tinsert(record, "pair", HOFFSET(Record, pair), pair));
    FAILS(H5Tinsert(record, "overlap", 0, H5T_NATIVE_CHAR));
    Record records[2] = {{1, "first", {3, (int[]){7, 8, 9}}, {1, 2}}, {2, "second", {0, NULL}, {3, 4}}};
    hid_t dataset = new_list(file, "records", record, 2, P0, records);
    hid_t stored = OK(H5Dget_type(dataset)), native = OK(H5Tget_native_type(stored, H5T_DIR_DEFAULT));
    SHOW(H5Tequal(stored, record));
    SHOW(H5Tequal(native, record));
    SHOW(H5Dget_storage_size(dataset));
    for (unsigned n = 0; n < 4; n++) SHOW(H5Tget_member_class(stored, n));

    /* Members that one side lacks stay as they are, in the file and in memory. */
    hid_t part = OK(H5Tcreate(H5T_COMPOUND, 2 * sizeof(int)));
    OK(H5Tinsert(part, "other", 0, H5T_NATIVE_INT) | H5Tinsert(part, "flag", sizeof(int), H5T_NATIVE_INT));
    int parts[] = {10, 300, 20, -4};
    OK(H5Dwrite(dataset, part, H5S_ALL, H5S_ALL, P0, parts));
    read_all(dataset, part, parts);
    SHOW_ALL(parts);
    read_all(dataset, record, records);
    SHOW_TEXT(records[1].name);
    SHOW(((int *)records[0].list.p)[2]);
    SHOW(records[1].list.len);
    SHOW_ALL(records[1].pair);
    hid_t space = OK(H5Dget_space(dataset));
    hsize_t size;
    OK(H5Dvlen_get_buf_size(dataset, record, space, &size) | H5Treclaim(record, space, P0, records));
    SHOW(size);
    OK(H5Tpack(native));
    SHOW(H5Tget_size(native));
    OK(H5Dclose(dataset) | H5Sclose(space) | H5Tclose(part) | H5Tclose(native) | H5Tclose(stored));
    OK(H5Tclose(record) | H5Tclose(pair) | H5Tclose(list) | H5Tclose(text));
}

static void test_enums(hid_t file) {
    hid_t small = OK(H5Tenum_create(H5T_NATIVE_UCHAR)), wide = OK(H5Tenum_create(H5T_NATIVE_INT));
    OK(H5Tenum_insert(small, "FALSE", &(char){0}) | H5Tenum_insert(small, "TRUE", &(char){1}));
    OK(H5Tenum_insert(wide, "TRUE", &(int){-7}) | H5Tenum_insert(wide, "FALSE", &(int){70}));
    FAILS(H5Tenum_insert(wide, "TRUE", &(int){1}));
    OK(H5Tcommit2(file, "truth", small, P0, P0, P0));
    hid_t dataset = new_list(file, "truths", small, 3, P0, (char[]){1, 0, 9}), stored = OK(H5Dget_type(dataset));
    int values[3];
    read_all(dataset, wide, values);
    SHOW_ALL(values);
    read_all(dataset, H5T_NATIVE_INT, values);
    SHOW_ALL(values);
    SHOW(H5Tcommitted(stored));
    SHOW(H5Tget_sign(stored));
    OK(H5Dclose(dataset) | H5Tclose(stored) | H5Tclose(small) | H5Tclose(wide));
}

void test_conversions(void) {
    hid_t file = new_file("conversions.h5");
    test_numbers(file);
    test_strings(file);
    test_records(file);
    test_enums(file);
    OK(H5Fclose(file));
}
