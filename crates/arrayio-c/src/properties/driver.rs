//! What a file access list says about where the file is kept.

use std::sync::Arc;

use crate::c::{Id, Image, ImageMemory, globals};

#[derive(Clone)]
pub struct Access {
    pub driver: Id,
    /// The core driver's setting. The engine has no use for it.
    pub increment: usize,
    /// Whether the core driver keeps the file on disk too.
    pub has_backing_store: bool,
    pub image: Option<Image>,
    pub memory: Arc<ImageMemory>,
}

impl Default for Access {
    fn default() -> Self {
        Self { driver: H5FD_SEC2_id_g, increment: 0, has_backing_store: false, image: None, memory: Arc::default() }
    }
}

impl Access {
    pub fn is_only_in_memory(&self) -> bool {
        self.driver == H5FD_CORE_id_g && !self.has_backing_store
    }
}

globals! {
    DRIVER, DriverNumber, fn drivers() -> &'static str;
    H5FD_SEC2_id_g = "sec2",
    H5FD_CORE_id_g = "core",
    H5FD_STDIO_id_g = "stdio",
    H5FD_DIRECT_id_g = "direct",
    H5FD_FAMILY_id_g = "family",
    H5FD_LOG_id_g = "log",
    H5FD_MULTI_id_g = "multi",
    H5FD_ONION_id_g = "onion",
    H5FD_ROS3_id_g = "ros3",
    H5FD_SPLITTER_id_g = "splitter",
}

globals! {
    CONNECTOR, ConnectorNumber, fn connectors() -> &'static str;
    H5VL_NATIVE_g = "native",
    H5VL_PASSTHRU_g = "pass_through",
}
