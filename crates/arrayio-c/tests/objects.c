/* Groups, links, attributes and references. */
#include "show.h"

static void show_name(hid_t object) {
    char name[32] = "";
    OK(H5Iget_name(object, name, sizeof name));
    SHOW_TEXT(name);
}

/* It calls the library again, and stops at the name in `last`. */
static herr_t show_link(hid_t group, const char *name, const H5L_info2_t *info, void *last) {
    printf("link %s: %d, %lld, %d\n", name, info->type, (long long)info->corder, H5Oexists_by_name(group, name, P0));
    return strcmp(name, last) ? 0 : 7;
}

static herr_t show_object(hid_t start, const char *name, const H5O_info2_t *info, void *data) {
    printf("object %s: %d, %u, %d\n", name, info->type, info->rc, (int)info->num_attrs);
    return 0;
}

static herr_t show_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *data) {
    printf("attribute %s: %d, %d\n", name, info->corder, (int)info->data_size);
    return 0;
}

static void test_links(hid_t file, hid_t group) {
    hid_t parents = OK(H5Pcreate(H5P_LINK_CREATE));
    OK(H5Pset_create_intermediate_group(parents, 1));
    FAILS(H5Gcreate2(group, "z/y/x", P0, P0, P0));
    hid_t deep = OK(H5Gcreate2(group, "z/y/x", parents, P0, P0));
    OK(H5Lcreate_soft("nowhere", group, "soft", P0, P0) | H5Lcreate_hard(deep, ".", group, "hard", P0, P0));
    OK(H5Lcreate_external("source.h5", "/", group, "away", P0, P0));
    FAILS(H5Lcreate_soft("again", group, "soft", P0, P0));
    hsize_t position = 0;
    SHOW(H5Literate2(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, &position, show_link, "soft"));
    SHOW(position);
    SHOW(H5Literate2(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, &position, show_link, ""));
    SHOW(H5Lvisit2(group, H5_INDEX_NAME, H5_ITER_DEC, show_link, ""));
    OK(H5Lmove(group, "z/y", file, "moved", P0, P0));
    show_name(deep);
    SHOW(H5Lexists(group, "z/y", P0));
    SHOW(H5Lexists(group, "z/y/x", P0));
    SHOW(H5Lexists(group, "/", P0));

    int values[2];
    OK(H5LTread_dataset_int(group, "away/part", values) | H5LTmake_dataset_int(group, "away/new", 1, LIST(2), values));
    SHOW_ALL(values);
    OK(H5Ocopy(group, "away/new", file, "copy", P0, P0));
    OK(H5Ovisit3(file, H5_INDEX_NAME, H5_ITER_INC, show_object, NULL, H5O_INFO_ALL));
    OK(H5Gclose(deep) | H5Pclose(parents));
}

static void test_attributes(hid_t group) {
    char name[] = "?";
    for (*name = 'l'; *name >= 'a'; --*name) OK(H5LTset_attribute_int(group, ".", name, (int[]){*name, 2}, 2));
    hid_t attribute = OK(H5Aopen(group, "k", P0)), nothing = OK(H5Screate(H5S_NULL));
    OK(H5Awrite(attribute, H5T_NATIVE_DOUBLE, (double[]){1.9, 1e99}));
    FAILS(H5Acreate2(group, "k", H5T_NATIVE_INT, nothing, P0, P0));
    OK(H5Aclose(H5Acreate2(group, "empty", H5T_NATIVE_INT, nothing, P0, P0)) | H5Adelete(group, "j"));
    OK(H5Aiterate2(group, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, show_attribute, NULL));
    long values[2];
    OK(H5Aread(attribute, H5T_NATIVE_LONG, values));
    SHOW_ALL(values);
    OK(H5Aclose(attribute) | H5Sclose(nothing));
}

static void test_references(hid_t file) {
    hid_t target = OK(H5Dopen2(file, "copy", P0)), part = OK(H5Dget_space(target));
    OK(H5Sselect_hyperslab(part, H5S_SELECT_SET, LIST(1), NULL, LIST(1), NULL));
    hobj_ref_t object;
    hdset_reg_ref_t region;
    H5R_ref_t any;
    OK(H5Rcreate(&object, file, "ordered", H5R_OBJECT, -1));
    OK(H5Rcreate(&region, file, "copy", H5R_DATASET_REGION, part));
    OK(H5Rcreate_object(file, "copy", P0, &any));
    hid_t objects = new_list(file, "objects", H5T_STD_REF_OBJ, 1, P0, &object);
    hid_t regions = new_list(file, "regions", H5T_STD_REF_DSETREG, 1, P0, &region);
    hid_t anys = new_list(file, "anys", H5T_STD_REF, 1, P0, &any);
    OK(H5Rdestroy(&any));
    read_all(objects, H5T_STD_REF_OBJ, &object);
    read_all(regions, H5T_STD_REF_DSETREG, &region);
    read_all(anys, H5T_STD_REF, &any);
    hid_t first = OK(H5Rdereference2(file, P0, H5R_OBJECT, &object)), second = OK(H5Ropen_object(&any, P0, P0));
    hid_t selected = OK(H5Rget_region(file, H5R_DATASET_REGION, &region));
    hsize_t bounds[2];
    OK(H5Sget_select_bounds(selected, bounds, bounds + 1));
    SHOW_ALL(bounds);
    show_name(first);
    show_name(second);
    OK(H5DSset_scale(target, "scale") | H5DSattach_scale(objects, target, 0) | H5DSattach_scale(regions, target, 0));
    OK(H5DSdetach_scale(objects, target, 0));
    SHOW(H5DSis_attached(regions, target, 0));
    SHOW(H5DSget_num_scales(objects, 0));
    OK(H5Rdestroy(&any) | H5Oclose(first) | H5Oclose(second) | H5Sclose(selected) | H5Sclose(part));
    OK(H5Dclose(objects) | H5Dclose(regions) | H5Dclose(anys) | H5Dclose(target));
}

static void test_irregular_region(hid_t file) {
    hid_t target = new_list(file, "long", H5T_NATIVE_CHAR, 20, P0, NULL), part = OK(H5Dget_space(target));
    OK(H5Sselect_hyperslab(part, H5S_SELECT_SET, LIST(1), NULL, LIST(3), NULL));
    OK(H5Sselect_hyperslab(part, H5S_SELECT_OR, LIST(9), NULL, LIST(7), NULL));
    hdset_reg_ref_t region;
    OK(H5Rcreate(&region, file, "long", H5R_DATASET_REGION, part));
    hid_t holder = new_list(file, "blocks", H5T_STD_REF_DSETREG, 1, P0, &region);
    read_all(holder, H5T_STD_REF_DSETREG, &region);
    hid_t selected = OK(H5Rget_region(file, H5R_DATASET_REGION, &region));
    hsize_t corners[4];
    OK(H5Sget_select_hyper_blocklist(selected, 0, 2, corners));
    SHOW_ALL(corners);
    OK(H5Sclose(selected) | H5Sclose(part) | H5Dclose(holder) | H5Dclose(target));
}

void test_objects(void) {
    hid_t file = new_file("objects.h5"), creation = OK(H5Pcreate(H5P_GROUP_CREATE));
    unsigned flags = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    OK(H5Pset_link_creation_order(creation, flags) | H5Pset_attr_creation_order(creation, flags));
    hid_t group = OK(H5Gcreate2(file, "ordered", P0, creation, P0));
    test_attributes(group);
    test_links(file, group);
    test_references(file);
    test_irregular_region(file);
    OK(H5Gclose(group) | H5Pclose(creation) | H5Fclose(file));
}
