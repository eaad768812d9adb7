//! The classes of property lists, and the list with the defaults of each.

use crate::c::{Id, IdKind, globals};

/// The variants are in the order of [`classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Root,
    ObjectCreate,
    StringCreate,
    GroupCreate,
    FileCreate,
    DatasetCreate,
    DatatypeCreate,
    MapCreate,
    AttributeCreate,
    LinkCreate,
    LinkAccess,
    GroupAccess,
    DatasetAccess,
    DatatypeAccess,
    MapAccess,
    AttributeAccess,
    FileAccess,
    ReferenceAccess,
    FileMount,
    DataTransfer,
    ObjectCopy,
    VolInitialize,
}

impl Class {
    pub fn id(self) -> Id {
        Id::new(IdKind::PROPERTY_CLASS, self as usize)
    }

    pub fn parent(self) -> Option<Self> {
        use Class::*;
        Some(match self {
            Root => return None,
            GroupCreate | DatasetCreate | DatatypeCreate | MapCreate => ObjectCreate,
            FileCreate => GroupCreate,
            AttributeCreate | LinkCreate => StringCreate,
            GroupAccess | DatasetAccess | DatatypeAccess | MapAccess | AttributeAccess => LinkAccess,
            ReferenceAccess => FileAccess,
            _ => Root,
        })
    }

    pub fn is_a(self, other: Self) -> bool {
        self == other || self.parent().is_some_and(|parent| parent.is_a(other))
    }
}

globals! {
    PROPERTY_CLASS, ClassNumber, fn classes() -> Class;
    H5P_CLS_ROOT_ID_g = Class::Root,
    H5P_CLS_OBJECT_CREATE_ID_g = Class::ObjectCreate,
    H5P_CLS_STRING_CREATE_ID_g = Class::StringCreate,
    H5P_CLS_GROUP_CREATE_ID_g = Class::GroupCreate,
    H5P_CLS_FILE_CREATE_ID_g = Class::FileCreate,
    H5P_CLS_DATASET_CREATE_ID_g = Class::DatasetCreate,
    H5P_CLS_DATATYPE_CREATE_ID_g = Class::DatatypeCreate,
    H5P_CLS_MAP_CREATE_ID_g = Class::MapCreate,
    H5P_CLS_ATTRIBUTE_CREATE_ID_g = Class::AttributeCreate,
    H5P_CLS_LINK_CREATE_ID_g = Class::LinkCreate,
    H5P_CLS_LINK_ACCESS_ID_g = Class::LinkAccess,
    H5P_CLS_GROUP_ACCESS_ID_g = Class::GroupAccess,
    H5P_CLS_DATASET_ACCESS_ID_g = Class::DatasetAccess,
    H5P_CLS_DATATYPE_ACCESS_ID_g = Class::DatatypeAccess,
    H5P_CLS_MAP_ACCESS_ID_g = Class::MapAccess,
    H5P_CLS_ATTRIBUTE_ACCESS_ID_g = Class::AttributeAccess,
    H5P_CLS_FILE_ACCESS_ID_g = Class::FileAccess,
    H5P_CLS_REFERENCE_ACCESS_ID_g = Class::ReferenceAccess,
    H5P_CLS_FILE_MOUNT_ID_g = Class::FileMount,
    H5P_CLS_DATASET_XFER_ID_g = Class::DataTransfer,
    H5P_CLS_OBJECT_COPY_ID_g = Class::ObjectCopy,
    H5P_CLS_VOL_INITIALIZE_ID_g = Class::VolInitialize,
}

globals! {
    PROPERTIES, ListNumber, fn default_lists() -> Class;
    H5P_LST_GROUP_CREATE_ID_g = Class::GroupCreate,
    H5P_LST_FILE_CREATE_ID_g = Class::FileCreate,
    H5P_LST_DATASET_CREATE_ID_g = Class::DatasetCreate,
    H5P_LST_DATATYPE_CREATE_ID_g = Class::DatatypeCreate,
    H5P_LST_MAP_CREATE_ID_g = Class::MapCreate,
    H5P_LST_ATTRIBUTE_CREATE_ID_g = Class::AttributeCreate,
    H5P_LST_LINK_CREATE_ID_g = Class::LinkCreate,
    H5P_LST_LINK_ACCESS_ID_g = Class::LinkAccess,
    H5P_LST_GROUP_ACCESS_ID_g = Class::GroupAccess,
    H5P_LST_DATASET_ACCESS_ID_g = Class::DatasetAccess,
    H5P_LST_DATATYPE_ACCESS_ID_g = Class::DatatypeAccess,
    H5P_LST_MAP_ACCESS_ID_g = Class::MapAccess,
    H5P_LST_ATTRIBUTE_ACCESS_ID_g = Class::AttributeAccess,
    H5P_LST_FILE_ACCESS_ID_g = Class::FileAccess,
    H5P_LST_REFERENCE_ACCESS_ID_g = Class::ReferenceAccess,
    H5P_LST_FILE_MOUNT_ID_g = Class::FileMount,
    H5P_LST_DATASET_XFER_ID_g = Class::DataTransfer,
    H5P_LST_OBJECT_COPY_ID_g = Class::ObjectCopy,
    H5P_LST_VOL_INITIALIZE_ID_g = Class::VolInitialize,
}
