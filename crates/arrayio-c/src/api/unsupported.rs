//! The rest of libhdf5's public functions. Each fails with an error that names it.
//!
//! They have to exist, since a call would otherwise reach the real library, with identifiers that mean nothing to it.

use super::prelude::*;

/// The failure fills a whole register, so it suits each narrower type too. Arguments are the caller's to clean up.
macro_rules! unsupported {
    ($result:ty: $($name:ident)*) => {
        export!($(fn $name() -> Result<$result> { Err(refusal(stringify!($name))) })*);
    };
}

fn refusal(function: &str) -> arrayio::Error {
    error!(Unsupported, "{function} is not supported by arrayio's libhdf5")
}

// These fail with NULL or zero.
unsupported! {
    Size:
    H5FDopen H5Isearch H5Pget_buffer H5Pget_class_name H5Pget_driver_info H5Tfind H5VLattr_create H5VLattr_open
    H5VLdataset_create H5VLdataset_open H5VLdatatype_commit H5VLdatatype_open H5VLfile_create H5VLfile_open
    H5VLget_object H5VLgroup_create H5VLgroup_open H5VLobject H5VLobject_open H5VLunwrap_object H5VLwrap_object
}

// These fail with -1.
unsupported! {
    isize:
    H5Aclose_async H5Acreate_async H5Acreate_by_name_async H5Aexists_async H5Aexists_by_name_async H5Aopen_async
    H5Aopen_by_idx_async H5Aopen_by_name_async H5Aread_async H5Arename_async H5Arename_by_name_async H5Awrite_async
    H5Dclose_async H5Dcreate_async H5Ddebug H5Dformat_convert H5Dgather H5Dget_chunk_index_type H5Dget_space_async
    H5Diterate H5Dopen_async H5Dread_async H5Dread_multi_async H5Dscatter H5Dset_extent_async H5Dwrite_async
    H5Dwrite_multi_async H5EScancel H5ESclose H5EScreate H5ESfree_err_info H5ESget_count H5ESget_err_count
    H5ESget_err_info H5ESget_err_status H5ESget_op_counter H5ESget_requests H5ESinsert_request
    H5ESregister_complete_func H5ESregister_insert_func H5ESwait H5Eis_paused H5Epause_stack H5Eresume_stack
    H5FD_hdfs_init H5FD_mpio_init H5FDalloc H5FDclose H5FDcmp H5FDctl H5FDdelete H5FDdriver_query H5FDflush H5FDfree
    H5FDget_eoa H5FDget_eof H5FDget_vfd_handle H5FDis_driver_registered_by_name H5FDis_driver_registered_by_value
    H5FDlock H5FDonion_get_revision_count H5FDquery H5FDread H5FDread_from_selection H5FDread_selection H5FDread_vector
    H5FDread_vector_from_selection H5FDset_eoa H5FDtruncate H5FDunlock H5FDwrite H5FDwrite_from_selection
    H5FDwrite_selection H5FDwrite_vector H5FDwrite_vector_from_selection H5Fclose_async H5Fcreate_async H5Fflush_async
    H5Fformat_convert H5Fget_dset_no_attrs_hint H5Fget_eoa H5Fget_free_sections H5Fget_info1 H5Fget_mdc_hit_rate
    H5Fget_mdc_image_info H5Fget_mdc_logging_status H5Fget_mdc_size H5Fget_metadata_read_retry_info H5Fget_mpi_atomicity
    H5Fget_page_buffering_stats H5Fincrement_filesize H5Fmount H5Fopen_async H5Freopen_async H5Freset_mdc_hit_rate_stats
    H5Freset_page_buffering_stats H5Fset_dset_no_attrs_hint H5Fset_latest_format H5Fset_libver_bounds
    H5Fset_mpi_atomicity H5Fstart_mdc_logging H5Fstop_mdc_logging H5Funmount H5Gclose_async H5Gcreate_async
    H5Gget_info_async H5Gget_info_by_idx_async H5Gget_info_by_name_async H5Gopen_async H5Grefresh H5Iclear_type
    H5Idec_type_ref H5Iget_type_ref H5Iinc_type_ref H5Iiterate H5Iregister_future H5Lcreate_hard_async
    H5Lcreate_soft_async H5Lcreate_ud H5Ldelete_async H5Ldelete_by_idx_async H5Lexists_async H5Lis_registered
    H5Literate_async H5Lregister H5Lunregister H5Oare_mdc_flushes_disabled H5Oclose_async H5Ocopy_async H5Odecr_refcount
    H5Odisable_mdc_flushes H5Oenable_mdc_flushes H5Oflush_async H5Oget_info_by_name_async H5Oget_native_info
    H5Oget_native_info_by_idx H5Oget_native_info_by_name H5Oincr_refcount H5Oopen_async H5Oopen_by_idx_async
    H5Orefresh_async H5Padd_merge_committed_dtype_path H5Pcopy_prop H5Pcreate_class H5Pdecode H5Pencode1 H5Pencode2
    H5Pexist H5Pfree_merge_committed_dtype_paths H5Pget H5Pget_actual_selection_io_mode H5Pget_all_coll_metadata_ops
    H5Pget_chunk_opts H5Pget_coll_metadata_write H5Pget_data_transform H5Pget_driver_config_str H5Pget_dxpl_mpio
    H5Pget_efile_prefix H5Pget_elink_acc_flags H5Pget_elink_cb H5Pget_elink_fapl H5Pget_elink_prefix
    H5Pget_family_offset H5Pget_fapl_direct H5Pget_fapl_family H5Pget_fapl_hdfs H5Pget_fapl_mpio H5Pget_fapl_multi
    H5Pget_fapl_onion H5Pget_fapl_ros3 H5Pget_fapl_ros3_block_caching H5Pget_fapl_ros3_endpoint H5Pget_fapl_ros3_token
    H5Pget_fapl_splitter H5Pget_file_image H5Pget_file_image_callbacks H5Pget_file_space H5Pget_mcdt_search_cb
    H5Pget_mdc_image_config H5Pget_mdc_log_options H5Pget_modify_write_buf H5Pget_mpi_params H5Pget_multi_type
    H5Pget_nlinks H5Pget_no_selection_io_cause H5Pget_nprops H5Pget_object_flush_cb H5Pget_preserve
    H5Pget_relax_file_integrity_checks H5Pget_selection_io H5Pget_shared_mesg_index H5Pget_shared_mesg_nindexes
    H5Pget_shared_mesg_phase_change H5Pget_size H5Pget_type_conv_cb H5Pget_virtual_prefix H5Pget_virtual_spatial_tree
    H5Pget_vlen_mem_manager H5Pget_vol_cap_flags H5Pget_vol_info H5Pinsert1 H5Pinsert2 H5Piterate H5Pregister1
    H5Pregister2 H5Premove H5Pset H5Pset_all_coll_metadata_ops H5Pset_append_flush H5Pset_chunk_opts
    H5Pset_coll_metadata_write H5Pset_data_transform H5Pset_dataset_io_hyperslab_selection H5Pset_driver_by_name
    H5Pset_driver_by_value H5Pset_dxpl_mpio H5Pset_efile_prefix H5Pset_elink_acc_flags H5Pset_elink_cb
    H5Pset_elink_prefix H5Pset_family_offset H5Pset_fapl_direct H5Pset_fapl_family H5Pset_fapl_hdfs H5Pset_fapl_log
    H5Pset_fapl_mpio H5Pset_fapl_multi H5Pset_fapl_onion H5Pset_fapl_ros3 H5Pset_fapl_ros3_block_caching
    H5Pset_fapl_ros3_endpoint H5Pset_fapl_ros3_token H5Pset_fapl_split H5Pset_fapl_splitter H5Pset_file_space
    H5Pset_filter_callback H5Pset_mcdt_search_cb H5Pset_mdc_image_config H5Pset_mdc_log_options H5Pset_modify_write_buf
    H5Pset_mpi_params H5Pset_multi_type H5Pset_nlinks H5Pset_object_flush_cb H5Pset_relax_file_integrity_checks
    H5Pset_selection_io H5Pset_shared_mesg_index H5Pset_shared_mesg_nindexes H5Pset_shared_mesg_phase_change
    H5Pset_type_conv_cb H5Pset_virtual_prefix H5Pset_virtual_spatial_tree H5Pset_vlen_mem_manager H5Punregister
    H5Rcreate_attr H5Ropen_attr_async H5Ropen_object_async H5Ropen_region_async H5Sdecode H5Sencode1 H5Sencode2
    H5Soffset_simple H5Ssel_iter_close H5Ssel_iter_create H5Ssel_iter_get_seq_list H5Ssel_iter_reset H5Sselect_adjust
    H5Sselect_intersect_block H5Sselect_project_intersection H5Sselect_shape_same H5TSmutex_acquire
    H5TSmutex_get_attempt_count H5TSmutex_release H5Tclose_async H5Tcommit_async H5Tcompiler_conv H5Tdecode H5Tdecode1
    H5Tdecode2 H5Tencode H5Topen_async H5Trefresh H5Tunregister H5VLattr_close H5VLattr_get H5VLattr_optional
    H5VLattr_optional_op H5VLattr_read H5VLattr_specific H5VLattr_write H5VLblob_get H5VLblob_optional H5VLblob_put
    H5VLblob_specific H5VLclose_lib_context H5VLcmp_connector_cls H5VLcmp_connector_info H5VLconnector_info_to_str
    H5VLconnector_str_to_info H5VLcopy_connector_info H5VLdataset_close H5VLdataset_get H5VLdataset_optional
    H5VLdataset_optional_op H5VLdataset_read H5VLdataset_specific H5VLdataset_write H5VLdatatype_close H5VLdatatype_get
    H5VLdatatype_optional H5VLdatatype_optional_op H5VLdatatype_specific H5VLfile_close H5VLfile_get H5VLfile_optional
    H5VLfile_optional_op H5VLfile_specific H5VLfind_opt_operation H5VLfinish_lib_state H5VLfree_connector_info
    H5VLfree_lib_state H5VLfree_wrap_ctx H5VLget_cap_flags H5VLget_connector_id_by_name H5VLget_connector_id_by_value
    H5VLget_connector_name H5VLget_file_type H5VLget_value H5VLget_wrap_ctx H5VLgroup_close H5VLgroup_get
    H5VLgroup_optional H5VLgroup_optional_op H5VLgroup_specific H5VLinitialize H5VLintrospect_get_cap_flags
    H5VLintrospect_get_conn_cls H5VLintrospect_opt_query H5VLis_connector_registered_by_name
    H5VLis_connector_registered_by_value H5VLlink_copy H5VLlink_create H5VLlink_get H5VLlink_move H5VLlink_optional
    H5VLlink_optional_op H5VLlink_specific H5VLobject_copy H5VLobject_get H5VLobject_optional H5VLobject_optional_op
    H5VLobject_specific H5VLopen_lib_context H5VLoptional H5VLpeek_connector_id_by_name H5VLpeek_connector_id_by_value
    H5VLregister_connector H5VLregister_connector_by_name H5VLregister_connector_by_value H5VLregister_opt_operation
    H5VLrequest_cancel H5VLrequest_free H5VLrequest_notify H5VLrequest_optional H5VLrequest_optional_op
    H5VLrequest_specific H5VLrequest_wait H5VLrestore_lib_state H5VLretrieve_lib_state H5VLstart_lib_state H5VLterminate
    H5VLtoken_cmp H5VLtoken_from_str H5VLtoken_to_str H5VLunregister_connector H5VLunregister_opt_operation
    H5VLwrap_register H5atclose H5get_free_list_sizes
}
